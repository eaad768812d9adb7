//! Parts of datasets, which stay consistent along the dimensions that the datasets share.

use std::borrow::Borrow;
use std::collections::HashMap;

use array_core::internal::{Axis, Context, Plan, ensure};
use array_core::{ReadArray, Result, Selection, Selector, Slice};
use h5_read::{Dataset, File, ObjectId};

use super::axes::{AxisGraph, AxisId, has_named_axes};
use super::by_object::is_same_file;

/// Which elements are taken of the datasets in one file; for [`CopyBuilder::subset`](super::CopyBuilder::subset).
///
/// Axes that have a dimension scale in common, as the variables on a netCDF dimension do, are cut together with that
/// scale. An index leaves such an axis, or one with a label, in place with length 1.
///
/// A variable that is shorter than its unlimited dimension gives only the positions that it has.
///
/// ```
/// use h5_write::{Subset, Writer, sel};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_write::File::open("climate.h5")?;
/// let latitudes = file.dataset("coordinates/latitude")?;
/// let subset = Subset::new(&file).along("month", 0..4)?.slice(&latitudes, sel![..;2])?;
/// let mut out = Writer::in_memory();
/// out.copy("/", &file).subset(subset).create()?;
/// assert_eq!(out.shape("surface/temperature")?, [4, 18, 72]);
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Subset {
    file: File,
    /// Making it reads the whole file, so that waits until it is needed.
    graph: Option<AxisGraph>,
    /// The positions that are taken along each axis that is cut.
    cuts: HashMap<AxisId, Axis>,
    /// The parts of datasets that have no named axes.
    slices: HashMap<ObjectId, Selection>,
}

impl Subset {
    /// Starts with all elements of `file`.
    pub fn new(file: &File) -> Self {
        Self { file: file.clone(), graph: None, cuts: HashMap::new(), slices: HashMap::new() }
    }

    /// Takes these positions along a dimension. It is named by an axis label, or by the name or path of its scale. A
    /// name stands for all dimensions that have it, in any group.
    ///
    /// # Errors
    /// If there is no such dimension, the positions do not fit it, it is cut otherwise already, or its axes differ in
    /// length without being unlimited.
    pub fn along(mut self, dimension: &str, positions: impl Into<Selector>) -> Result<Self> {
        let selection = Selection::from_iter([positions.into()]);
        let named = self.graph().named(dimension).context(|| self.file.filename().to_owned())?;
        for (dataset, axis) in named {
            let cut = |length| Ok(Plan::new(&selection, &[length])?.axes()[0].clone());
            self.cut(&dataset, axis, cut).context(|| format!("dimension {dimension:?}"))?;
        }
        Ok(self)
    }

    /// Takes a part of one dataset, and so of all that share its dimensions.
    ///
    /// # Errors
    /// As for [`along`](Self::along), and if the dataset is of another file or `part` is a list of points.
    pub fn slice(mut self, dataset: &Dataset, part: impl Borrow<Selection>) -> Result<Self> {
        let part = part.borrow();
        let path = dataset.path();
        ensure!(is_same_file(dataset, &self.file), InvalidInput, "{path} is in another file than the subset");
        Slice::new(dataset.clone(), part)?;
        if !has_named_axes(dataset)? {
            let earlier = self.slices.insert(dataset.id(), part.clone());
            ensure!(earlier.is_none_or(|earlier| earlier == *part), InvalidInput, "{path} is cut in two ways");
            return Ok(self);
        }
        for (axis, positions) in Plan::new(part, dataset.shape())?.axes().iter().enumerate() {
            if *positions != Axis::whole(dataset.shape()[axis]) {
                self.cut(dataset, axis, |_| Ok(positions.clone()))?;
            }
        }
        Ok(self)
    }

    /// What is taken of a dataset; `None` if that is all.
    ///
    /// # Errors
    /// If the dataset is shorter than its unlimited dimension, and a position that it lacks comes before one that it
    /// has.
    pub fn selection_of(&self, dataset: &Dataset) -> Result<Option<Selection>> {
        self.selection_in(dataset, dataset.shape())
    }

    /// Like [`selection_of`](Self::selection_of), for the dataset seen in another `shape`: padded to the lengths of its
    /// dimensions, as netCDF shows it, or without its last axes.
    ///
    /// # Errors
    /// As for [`selection_of`](Self::selection_of).
    pub fn selection_in(&self, dataset: &Dataset, shape: &[u64]) -> Result<Option<Selection>> {
        if !self.concerns(dataset) {
            return Ok(None);
        }
        if let Some(part) = self.slices.get(&dataset.id()) {
            return Ok(Some(part.clone()));
        }
        let selector = |(axis, &extent): (usize, &u64)| {
            let Some(cut) = self.cuts.get(&AxisId::new(dataset, axis)) else { return Ok(Selector::from(..)) };
            let count = count_within(cut, extent);
            Ok(match *cut {
                Axis::Stride { start, step, .. } => {
                    Selector::from(start..start.saturating_add(count.saturating_mul(step))).step_by(step)
                }
                Axis::List(ref list) => {
                    let first = &list[..count as usize];
                    let path = dataset.path();
                    let is_prefix = first.iter().all(|&at| at < extent);
                    ensure!(
                        is_prefix,
                        InvalidInput,
                        "{path} is shorter than its dimension, so that must keep its order"
                    );
                    Selector::from(first)
                }
            })
        };
        shape.iter().enumerate().map(selector).collect::<Result<_>>().map(Some)
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    pub(super) fn is_whole(&self) -> bool {
        self.cuts.is_empty() && self.slices.is_empty()
    }

    pub(super) fn concerns(&self, dataset: &Dataset) -> bool {
        let is_cut = |axis| self.cuts.contains_key(&AxisId::new(dataset, axis));
        is_same_file(dataset, &self.file)
            && (self.slices.contains_key(&dataset.id()) || (0..dataset.shape().len()).any(is_cut))
    }

    /// The shape of a dataset after its dimensions are cut.
    pub(super) fn shape_of(&self, dataset: &Dataset) -> Vec<u64> {
        let length = |(axis, &extent): (usize, &u64)| {
            self.cuts.get(&AxisId::new(dataset, axis)).map_or(extent, |cut| count_within(cut, extent))
        };
        dataset.shape().iter().enumerate().map(length).collect()
    }

    fn graph(&mut self) -> &AxisGraph {
        self.graph.get_or_insert_with(|| AxisGraph::of(&self.file))
    }

    /// `positions` is given the length of the dimension.
    fn cut(&mut self, dataset: &Dataset, axis: usize, positions: impl FnOnce(u64) -> Result<Axis>) -> Result<()> {
        let positions = positions(self.graph().common_length(dataset, axis)?)?;
        for key in self.graph().connected(AxisId::new(dataset, axis)) {
            let is_same = self.cuts.insert(key, positions.clone()).is_none_or(|earlier| earlier == positions);
            ensure!(is_same, InvalidInput, "the dimension of axis {axis} of {} is cut in two ways", dataset.path());
        }
        Ok(())
    }
}

/// How many of the positions exist on an axis of this extent.
fn count_within(positions: &Axis, extent: u64) -> u64 {
    match *positions {
        Axis::Stride { start, step, count } => extent.saturating_sub(start).div_ceil(step).min(count),
        Axis::List(ref list) => list.iter().filter(|&&at| at < extent).count() as u64,
    }
}
