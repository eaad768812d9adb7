//! The mappings of a new virtual dataset (section III.F).

use std::borrow::Borrow;

use array_core::internal::{Axis, Context, Dims, Plan, ensure, error};
use array_core::{Error, Result, Selection, ToShape};
use h5_format::global_heap::Id;
use h5_format::message::{Dataspace, UNLIMITED};
use h5_format::selection::{self, Pattern};
use h5_format::virtual_mapping::{self, Mapping};
use h5_read::VirtualMapping;

use crate::engine::File;
use crate::store::encoded;

/// A list of indices becomes a block for each run in it, times those of the other axes.
const MAX_BLOCKS: u64 = 1 << 20;

/// A dataset, or a part of one, that gives elements to a virtual dataset; see
/// [`DatasetBuilder::map`](crate::DatasetBuilder::map). It need not exist yet.
///
/// ```
/// use h5_write::{VirtualSource, Writer, sel};
///
/// let mut out = Writer::in_memory();
/// let first_ten = VirtualSource::new("scan.h5", "frames", [1000]).slice(sel![..10]);
/// out.dataset("preview").shape([10]).map(sel![..], first_ten).create::<u16>()?;
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct VirtualSource {
    file: Vec<u8>,
    dataset: Vec<u8>,
    shape: Result<Dims>,
    part: Option<Selection>,
    /// The axis of the source, and that of the virtual dataset.
    growing_axes: Option<(usize, usize)>,
}

impl VirtualSource {
    /// All of the dataset at the path `dataset` in `file`, which has `shape`. The file `"."` is the one that is being
    /// written; other relative names start at its folder.
    pub fn new(file: impl AsRef<[u8]>, dataset: impl AsRef<[u8]>, shape: impl ToShape) -> Self {
        let file = file.as_ref().into();
        let dataset = dataset.as_ref().into();
        Self { file, dataset, shape: shape.to_shape(), part: None, growing_axes: None }
    }

    /// Only a part of the dataset.
    pub fn slice(self, part: impl Borrow<Selection>) -> Self {
        Self { part: Some(part.borrow().clone()), ..self }
    }

    /// Lets the mapping grow with the source. Both selections have a range without an end on their axis, such as `1..;2`,
    /// and the virtual dataset, which is unlimited on its own, is as long as its sources make it.
    pub fn growing(self, source_axis: usize, virtual_axis: usize) -> Self {
        Self { growing_axes: Some((source_axis, virtual_axis)), ..self }
    }
}

/// One mapping of a new dataset.
#[derive(Debug)]
pub enum NewMapping {
    Described(Selection, VirtualSource),
    /// That of another dataset with the same shape, and perhaps another name for its file.
    Copied(VirtualMapping, Option<Vec<u8>>),
}

pub fn not_writable() -> Error {
    error!(Unsupported, "a virtual dataset has no elements of its own; write to its sources")
}

/// Checks the mappings of a dataset with `space`, and puts them into the global heap.
pub fn store(mappings: &[NewMapping], space: &Dataspace, file: &mut File) -> Result<Id> {
    let names = mappings.iter().map(|mapping| match mapping {
        NewMapping::Described(_, source) => Ok((escaped(&source.file)?, escaped(&source.dataset)?)),
        NewMapping::Copied(stored, Some(file)) => Ok((escaped(file)?, stored.dataset_name_bytes().into())),
        NewMapping::Copied(stored, None) => Ok((stored.file_name_bytes().into(), stored.dataset_name_bytes().into())),
    });
    let names = names.collect::<Result<Vec<_>>>()?;
    let mut stored = Vec::new();
    for (number, (mapping, (file, dataset))) in mappings.iter().zip(&names).enumerate() {
        let (target, source) = match mapping {
            NewMapping::Described(target, source) => match source.growing_axes {
                Some(axes) => growing_selections(target, space, source, axes),
                None => selections(target, &space.shape, source),
            },
            NewMapping::Copied(stored, _) => (stored.target().dataspace(Some(&space.shape)))
                .map(|_| (stored.target().as_stored().clone(), stored.source().as_stored().clone())),
        }
        .context(|| format!("mapping {number}"))?;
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
    let target = Plan::new(target, shape)?;
    let source_shape = source.shape.clone()?;
    let from =
        source.part.as_ref().map_or_else(|| Plan::whole(&source_shape), |part| Plan::new(part, &source_shape))?;
    let wanted = target.len();
    let given = from.len();
    ensure!(wanted == given, InvalidInput, "{wanted} elements cannot come from {given}");
    let is_all = source.part.is_none() && !from.is_empty();
    Ok((hyperslab(&target)?, if is_all { selection::Selection::All } else { hyperslab(&from)? }))
}

fn growing_selections(
    target: &Selection,
    space: &Dataspace,
    source: &VirtualSource,
    (source_axis, axis): (usize, usize),
) -> Result<(selection::Selection, selection::Selection)> {
    let is_unlimited = space.max_shape().get(axis) == Some(&UNLIMITED);
    ensure!(is_unlimited, InvalidInput, "axis {axis} of the virtual dataset is not unlimited");
    let (target, wanted) = endless(target, space.shape.clone(), axis)?;
    let (from, given) = endless(&source.part.clone().unwrap_or_default(), source.shape.clone()?, source_axis)?;
    ensure!(wanted == given, InvalidInput, "steps of {wanted} elements cannot come from steps of {given}");
    Ok((target, from))
}

/// The hyperslab that goes on for ever along `axis`, and its elements at each step there.
fn endless(part: &Selection, mut shape: Dims, axis: usize) -> Result<(selection::Selection, u64)> {
    /// A range shows its start and its step only where it has room for two positions.
    const ROOM: u64 = 1 << 24;

    let extent = shape.get_mut(axis).ok_or_else(|| error!(InvalidInput, "there is no axis {axis}"))?;
    *extent = extent.saturating_add(ROOM);
    let plan = Plan::new(part, &shape)?;
    let patterns: Option<Vec<_>> = plan.axes().iter().map(Pattern::of_axis).collect();
    match (patterns, plan.axes().get(axis)) {
        (Some(mut patterns), Some(&Axis::Stride { start, step, count }))
            if count > 1 && !plan.is_empty() && start + count * step >= shape[axis] =>
        {
            patterns[axis] = Pattern { start, stride: step, count: UNLIMITED, block: 1 };
            Ok((selection::Selection::Regular(patterns), plan.len() / count))
        }
        _ => Err(error!(InvalidInput, "a growing mapping needs ranges, and on axis {axis} one without an end")),
    }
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
