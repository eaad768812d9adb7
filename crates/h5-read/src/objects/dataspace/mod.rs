//! Dataspaces as libhdf5's interface has them: a shape, with a selection that is built up step by step.

mod selected;

use std::ops::Range;

use array_core::internal::{Dims, Referent, bail, element_count, ensure, strides};
use array_core::{Reference, Result, Selection, ToShape};
use h5_format::message::MAX_RANK;
use h5_format::{Encoder, Sizes, selection};

pub(crate) use self::selected::Selected;
use crate::objects::HyperslabAxis;
use crate::structure::Hyperslab;

/// A shape and some of its elements, as in libhdf5's `H5S` calls and h5py's `h5s`. Most programs want `sel!` instead.
///
/// The elements of hyperslabs come in C order, and points in the order in which they were given. As in libhdf5, they may
/// lie outside the shape until they are used.
///
/// ```
/// use h5_read::{Combine, Dataspace, DynArray, HyperslabAxis, ReadArray};
///
/// let mut space = Dataspace::new([10])?;
/// space.select_hyperslab(&[HyperslabAxis::new(6, 1, Some(1), Some(2))], Combine::Set)?;
/// space.select_hyperslab(&[HyperslabAxis::new(0, 2, Some(2), Some(1))], Combine::Or)?;
/// let data = DynArray::new([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])?;
/// assert_eq!(data.read_slice::<i32>(space.selection_in(data.shape())?)?[..], [0, 2, 6, 7]);
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dataspace {
    shape: Dims,
    selected: Selected,
}

/// What is selected after a hyperslab has been combined with the selection so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// The hyperslab alone.
    Set,
    /// What either has.
    Or,
    /// What both have.
    And,
    /// What just one has.
    Xor,
    /// What was selected, without the hyperslab. This is libhdf5's `NOTB`.
    OnlyOld,
    /// The hyperslab, without what was selected. This is libhdf5's `NOTA`.
    OnlyNew,
}

impl Dataspace {
    /// All elements of `shape`.
    ///
    /// # Errors
    /// If it has more axes than HDF5 allows, or over 2^64 elements.
    pub fn new(shape: impl ToShape) -> Result<Self> {
        Self::with(shape.to_shape()?, Selected::All)
    }

    pub(crate) fn with(shape: Dims, selected: Selected) -> Result<Self> {
        ensure!(shape.len() <= MAX_RANK, InvalidInput, "HDF5 allows {MAX_RANK} axes, not {}", shape.len());
        element_count(&shape)?;
        let rank = selected.rank().unwrap_or(shape.len());
        ensure!(rank == shape.len(), InvalidInput, "a selection of {rank} axes does not suit shape {shape:?}");
        Ok(Self { shape, selected })
    }

    /// The same selection in another shape.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and if the selection has another number of axes.
    pub fn with_shape(&self, shape: impl ToShape) -> Result<Self> {
        Self::with(shape.to_shape()?, self.selected.clone())
    }

    /// Its shape.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Selects every element.
    pub fn select_all(&mut self) {
        self.selected = Selected::All;
    }

    /// Selects no element.
    pub fn select_none(&mut self) {
        self.selected = Selected::Hyperslab(Hyperslab::EMPTY);
    }

    /// Selects points, whose `coordinates` follow one another.
    ///
    /// # Errors
    /// If the shape has no axes, or the last point is incomplete.
    pub fn select_points(&mut self, coordinates: Vec<u64>) -> Result<()> {
        let rank = self.shape.len();
        let are_whole = rank > 0 && coordinates.len().is_multiple_of(rank);
        ensure!(are_whole, InvalidInput, "{} coordinates are no points of {rank} axes", coordinates.len());
        self.selected = Selected::Points { rank, coordinates };
        Ok(())
    }

    /// Combines the selection with a regular hyperslab.
    ///
    /// # Errors
    /// If it has another number of axes than the shape, or its blocks overlap. Also as for [`combine`](Self::combine).
    pub fn select_hyperslab(&mut self, axes: &[HyperslabAxis], how: Combine) -> Result<()> {
        self.combine(&Self::with(self.shape.clone(), Selected::regular(axes)?)?, how)
    }

    /// Combines the selection with that of `other`.
    ///
    /// # Errors
    /// If the two have different numbers of axes. Points and hyperslabs without bound can only be [set](Combine::Set).
    pub fn combine(&mut self, other: &Self, how: Combine) -> Result<()> {
        let (shape, given) = (&self.shape, &other.shape);
        ensure!(shape.len() == given.len(), InvalidInput, "a selection in {given:?} does not suit shape {shape:?}");
        let keeps: fn(bool, bool) -> bool = match how {
            Combine::Set => {
                self.selected = other.selected.clone();
                return Ok(());
            }
            Combine::Or => match &mut self.selected {
                Selected::Hyperslab(own) => return own.add(&*other.hyperslab()?),
                _ => |old, new| old || new,
            },
            Combine::And => |old, new| old && new,
            Combine::Xor => |old, new| old != new,
            Combine::OnlyOld => |old, new| old && !new,
            Combine::OnlyNew => |old, new| new && !old,
        };
        self.selected = Selected::Hyperslab(self.hyperslab()?.combined(&*other.hyperslab()?, keeps)?);
        Ok(())
    }

    /// Whether it is all of the shape, whatever that becomes.
    pub fn is_all(&self) -> bool {
        matches!(self.selected, Selected::All)
    }

    /// The number of selected elements; `None` is without bound.
    pub fn count(&self) -> Option<u64> {
        match &self.selected {
            Selected::Points { rank, coordinates } => Some((coordinates.len() / rank) as u64),
            _ => self.hyperslab().ok().map(|hyperslab| hyperslab.count),
        }
    }

    /// The coordinates of its points, one after another, if it is a list of points.
    pub fn points(&self) -> Option<&[u64]> {
        if let Selected::Points { coordinates, .. } = &self.selected { Some(coordinates) } else { None }
    }

    /// What it takes of each axis, if it is a regular hyperslab.
    pub fn regular(&self) -> Option<Vec<HyperslabAxis>> {
        self.selected.patterns().map(|patterns| patterns.into_iter().map(HyperslabAxis).collect())
    }

    /// Disjoint boxes that make it up, each as a range on every axis.
    ///
    /// # Errors
    /// If it is a list of points, or has no bound.
    pub fn blocks(&self) -> Result<Vec<Vec<Range<u64>>>> {
        self.hyperslab().map(|hyperslab| hyperslab.boxes())
    }

    /// The least box around the selection, unless that is empty. On an axis without bound, it ends at `u64::MAX`.
    pub fn bounds(&self) -> Option<Vec<Range<u64>>> {
        (self.count() != Some(0)).then(|| self.selected.bounds(&self.shape))
    }

    /// What reads or writes these elements in an array of `shape`. The result's own shape is not specified.
    ///
    /// # Errors
    /// If they do not all lie in that shape.
    pub fn selection_in(&self, shape: &[u64]) -> Result<Selection> {
        self.check_within(shape)?;
        Ok(match &self.selected {
            Selected::Points { rank, coordinates } => Selection::points(coordinates.chunks(*rank)),
            _ => self.hyperslab()?.flat_selection(shape.len()),
        })
    }

    /// The selected elements in their order, as ranges of their numbers in C order. With these, a program gathers from
    /// a buffer of this shape, or scatters into one.
    ///
    /// # Errors
    /// If they do not all lie in the shape.
    pub fn runs(&self) -> Result<Vec<Range<u64>>> {
        self.check_within(&self.shape)?;
        let mut runs = Vec::new();
        if let Selected::Points { rank, coordinates } = &self.selected {
            let strides = strides(&self.shape);
            for point in coordinates.chunks(*rank) {
                let number = point.iter().zip(&strides).map(|(at, stride)| at * stride).sum();
                push_run(&mut runs, number..number + 1);
            }
        } else if self.count() != Some(0) {
            self.hyperslab()?.for_each_run(&self.shape, 0, &mut |run| push_run(&mut runs, run));
        }
        Ok(runs)
    }

    /// A reference to these elements of the dataset that `dataset` refers to. Blocks stay blocks, however they combine.
    ///
    /// # Errors
    /// If the elements do not all lie in the shape, or `dataset` is null.
    pub fn region_in(&self, dataset: &Reference) -> Result<Reference> {
        let Some(dataset) = dataset.referent() else { bail!(InvalidInput, "the reference is null") };
        self.check_within(&self.shape)?;
        let selection = match &self.selected {
            Selected::Points { rank, coordinates } => {
                selection::Selection::Points { rank: *rank, coordinates: coordinates.to_vec() }
            }
            _ => self.to_stored()?,
        };
        let mut region = Vec::new();
        // A selection holds no addresses or lengths, so it is the same in any file.
        selection.encode(&mut Encoder::new(&mut region, Sizes::STANDARD));
        Ok(Reference::to(Referent { region: Some(region), ..dataset.clone() }))
    }

    /// The selection as a mapping of a virtual dataset states it.
    pub(crate) fn to_stored(&self) -> Result<selection::Selection> {
        Ok(match (&self.selected, self.selected.patterns()) {
            (Selected::Points { .. }, _) => bail!(Unsupported, "points cannot be mapped"),
            _ if self.count() == Some(0) => selection::Selection::None,
            (Selected::All, _) => selection::Selection::All,
            (_, Some(patterns)) => selection::Selection::Regular(patterns),
            (_, None) => {
                let mut corners = Vec::new();
                for block in self.blocks()? {
                    corners
                        .extend(block.iter().map(|range| range.start).chain(block.iter().map(|range| range.end - 1)));
                }
                selection::Selection::Blocks { rank: self.shape.len(), corners }
            }
        })
    }

    fn check_within(&self, shape: &[u64]) -> Result<()> {
        let bounds = self.bounds().unwrap_or_default();
        let fits = shape.len() == self.shape.len() && bounds.iter().zip(shape).all(|(range, &end)| range.end <= end);
        ensure!(fits, OutOfBounds, "the selection within {bounds:?} does not lie in shape {shape:?}");
        Ok(())
    }

    fn hyperslab(&self) -> Result<std::borrow::Cow<'_, Hyperslab>> {
        self.selected.hyperslab(&self.shape)
    }
}

/// Adds a run to a list, or to its last one if that ends where this starts.
pub(crate) fn push_run(runs: &mut Vec<Range<u64>>, run: Range<u64>) {
    match runs.last_mut() {
        Some(last) if last.end == run.start => last.end = run.end,
        _ => runs.push(run),
    }
}
