//! The mappings of a new virtual dataset (section III.F).

use std::borrow::Borrow;

use array_core::internal::{Axis, Context, Dims, Plan, ensure, error};
use array_core::{Error, Result, Selection, ToShape};
use h5_format::global_heap::Id;
use h5_format::selection::{self, Pattern};
use h5_format::virtual_mapping::{self, Mapping};

use crate::file::{File, encoded};

/// A list of indices becomes a block for each run in it, times those of the other axes.
const MAX_BLOCKS: u64 = 1 << 20;

/// A dataset, or a part of one, that gives elements to a virtual dataset; see
/// [`DatasetBuilder::map`](crate::DatasetBuilder::map). It need not exist yet.
#[derive(Clone, Debug)]
#[must_use]
pub struct VirtualSource {
    file: Vec<u8>,
    dataset: Vec<u8>,
    shape: Result<Dims>,
    part: Option<Selection>,
}

impl VirtualSource {
    /// All of the dataset at the path `dataset` in `file`, which has `shape`. The file `"."` is the one that is being
    /// written; other relative names start at its folder.
    pub fn new(file: impl AsRef<[u8]>, dataset: impl AsRef<[u8]>, shape: impl ToShape) -> Self {
        Self { file: file.as_ref().into(), dataset: dataset.as_ref().into(), shape: shape.to_shape(), part: None }
    }

    /// Only a part of the dataset.
    pub fn slice(self, part: impl Borrow<Selection>) -> Self {
        Self { part: Some(part.borrow().clone()), ..self }
    }
}

pub fn not_writable() -> Error {
    error!(Unsupported, "a virtual dataset has no elements of its own; write to its sources")
}

/// Checks the mappings of a dataset with `shape`, and puts them into the global heap.
pub fn store(mappings: &[(Selection, VirtualSource)], shape: &[u64], file: &mut File) -> Result<Id> {
    let names = mappings.iter().map(|(_, source)| Ok((escaped(&source.file)?, escaped(&source.dataset)?)));
    let names = names.collect::<Result<Vec<_>>>()?;
    let mut stored = Vec::new();
    for (number, ((target, source), (file, dataset))) in mappings.iter().zip(&names).enumerate() {
        let (target, source) = selections(target, shape, source).context(|| format!("mapping {number}"))?;
        stored.push(Mapping { file, dataset, source, target });
    }
    let bytes = encoded(file.disk.sizes(), |e| virtual_mapping::encode(&stored, e));
    file.heap.insert(&bytes, &mut file.disk)
}

fn selections(
    target: &Selection,
    shape: &[u64],
    source: &VirtualSource,
) -> Result<(selection::Selection, selection::Selection)> {
    let (target, source_shape) = (Plan::new(target, shape)?, source.shape.clone()?);
    let from =
        source.part.as_ref().map_or_else(|| Plan::whole(&source_shape), |part| Plan::new(part, &source_shape))?;
    let (wanted, given) = (target.len(), from.len());
    ensure!(wanted == given, InvalidInput, "{wanted} elements cannot come from {given}");
    let is_all = source.part.is_none() && !from.is_empty();
    Ok((hyperslab(&target)?, if is_all { selection::Selection::All } else { hyperslab(&from)? }))
}

/// In a mapping's names, `%` starts a pattern.
fn escaped(name: &[u8]) -> Result<Vec<u8>> {
    ensure!(!name.is_empty() && !name.contains(&0), InvalidInput, "a source's names cannot be empty or hold a NUL");
    Ok(name.split(|&byte| byte == b'%').collect::<Vec<_>>().join(&b"%%"[..]))
}

/// libhdf5 maps no points, and takes the elements of a hyperslab in C order.
fn hyperslab(plan: &Plan) -> Result<selection::Selection> {
    ensure!(plan.points().is_none(), Unsupported, "points cannot be mapped");
    if plan.is_empty() || plan.extent().is_empty() {
        return Ok(if plan.is_empty() { selection::Selection::None } else { selection::Selection::All });
    }
    if let Some(patterns) = plan.axes().iter().map(Pattern::of_axis).collect() {
        return Ok(selection::Selection::Regular(patterns));
    }
    let runs = plan.axes().iter().map(runs).collect::<Result<Vec<_>>>()?;
    let count = runs.iter().map(|runs| runs.len() as u64).fold(1, u64::saturating_mul);
    ensure!(count <= MAX_BLOCKS, Limit, "the selection has {count} blocks");
    let mut corners = Vec::new();
    for number in 0..count as usize {
        let mut stride = count as usize;
        let block = Vec::from_iter(runs.iter().map(|runs| {
            stride /= runs.len();
            runs[number / stride % runs.len()]
        }));
        corners.extend(block.iter().map(|(first, _)| first).chain(block.iter().map(|(_, last)| last)));
    }
    Ok(selection::Selection::Blocks { rank: runs.len(), corners })
}

/// The first and the last index of each run of consecutive ones.
fn runs(axis: &Axis) -> Result<Vec<(u64, u64)>> {
    if let Axis::Stride { start, step: 1, count } = *axis {
        return Ok(vec![(start, start + count - 1)]);
    }
    ensure!(axis.count() <= MAX_BLOCKS << 6, Limit, "the selection has too many blocks");
    let mut runs: Vec<(u64, u64)> = Vec::new();
    for index in (0..axis.count()).map(|position| axis.at(position)) {
        match runs.last_mut() {
            Some((_, last)) if index <= *last => return Err(error!(Unsupported, "mapped indices have to increase")),
            Some((_, last)) if index == *last + 1 => *last = index,
            _ => runs.push((index, index)),
        }
    }
    Ok(runs)
}
