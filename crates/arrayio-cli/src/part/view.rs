//! A slice that is fitted to its array, and read block by block.

use std::iter;
use std::ops::Range;

use anyhow::{Result, ensure};
use arrayio::{AnyArray, DType, DynArray, ReadArray, Selection, Selector, Value, npy};

use super::{Block, Index, Slice, blocks};
use crate::references::Targets;

const BLOCK_BYTES: u64 = 32 << 20;
/// What variable-length elements point to is not known before they are read, so few are taken at a time.
const BLOCK_POINTERS: u64 = 1 << 14;

/// The positions that a view takes from one axis of its array.
#[derive(Clone)]
enum Pick {
    /// The view lacks this axis.
    One(u64),
    Stride {
        start: i128,
        step: i128,
        count: u64,
    },
    List(Vec<u64>),
}

impl Pick {
    fn new(index: &Index, axis: usize, extent: u64) -> Result<Self> {
        let length = i128::from(extent);
        let from_end = |at: i128| if at < 0 { at + length } else { at };
        let position = |&at: &i128| {
            ensure!((0..length).contains(&from_end(at)), "index {at} is outside axis {axis} of size {extent}");
            Ok(from_end(at) as u64)
        };
        Ok(match *index {
            Index::One(at) => Self::One(position(&at)?),
            Index::List(ref list) => Self::List(list.iter().map(position).collect::<Result<_>>()?),
            Index::Ellipsis => Self::whole(extent),
            Index::Range { start, stop, step } => {
                let (first, end) = if step > 0 { (0, length) } else { (length - 1, -1) };
                let clamp = |at| from_end(at).clamp(first.min(end), first.max(end));
                let (start, stop) = (start.map_or(first, clamp), stop.map_or(end, clamp));
                let distance = ((stop - start) * step.signum()).max(0).unsigned_abs();
                Self::Stride { start, step, count: distance.div_ceil(step.unsigned_abs()) as u64 }
            }
        })
    }

    fn whole(extent: u64) -> Self {
        Self::Stride { start: 0, step: 1, count: extent }
    }

    fn len(&self) -> Option<u64> {
        match self {
            Self::One(_) => None,
            Self::Stride { count, .. } => Some(*count),
            Self::List(list) => Some(list.len() as u64),
        }
    }

    fn position(&self, at: u64) -> u64 {
        match self {
            Self::One(position) => *position,
            Self::Stride { start, step, .. } => (start + step * i128::from(at)) as u64,
            Self::List(list) => list[at as usize],
        }
    }

    fn selector(&self, part: Range<u64>) -> Selector {
        match *self {
            Self::Stride { step, .. } if step > 0 && !part.is_empty() => {
                Selector::from(self.position(part.start)..=self.position(part.end - 1)).step_by(step as u64)
            }
            _ => part.map(|at| self.position(at)).collect::<Vec<_>>().into(),
        }
    }
}

/// An array, or a slice of it, that has not been read yet.
#[derive(Clone)]
pub struct View {
    array: AnyArray,
    targets: Targets,
    member: Option<String>,
    dtype: DType,
    picks: Vec<Pick>,
    shape: Vec<u64>,
}

impl View {
    pub fn whole(array: AnyArray, targets: Targets) -> Self {
        let picks = array.shape().iter().copied().map(Pick::whole).collect();
        Self { member: None, dtype: array.dtype().clone(), picks, shape: array.shape().to_vec(), array, targets }
    }

    /// The same array under `slice`.
    pub fn sliced(self, slice: &Slice) -> Result<Self> {
        let (array, rank) = (&self.array, self.array.shape().len());
        let given = slice.indices.iter().filter(|index| **index != Index::Ellipsis).count();
        ensure!(given <= rank, "the slice has {given} indices, but the array only {rank} axes");
        let copies = |index: &Index| if *index == Index::Ellipsis { rank - given } else { 1 };
        let indices = slice
            .indices
            .iter()
            .flat_map(|index| iter::repeat_n(index, copies(index)))
            .chain(iter::repeat(&Index::ALL));
        let axes = array.shape().iter().zip(indices).enumerate();
        let picks = axes.map(|(axis, (&extent, index))| Pick::new(index, axis, extent)).collect::<Result<_>>()?;
        let dtype = match &slice.member {
            Some(name) => array.field(name)?.dtype().clone(),
            None => array.dtype().clone(),
        };
        Ok(Self { member: slice.member.clone(), dtype, ..self }.with_picks(picks))
    }

    fn with_picks(self, picks: Vec<Pick>) -> Self {
        Self { shape: picks.iter().filter_map(Pick::len).collect(), picks, ..self }
    }

    /// Only the first and last `edge` positions of each axis that has more than those.
    pub fn edges(&self, edge: u64) -> Self {
        let shorten = |pick: &Pick| match pick.len() {
            Some(length) if length > 2 * edge => {
                Pick::List((0..edge).chain(length - edge..length).map(|at| pick.position(at)).collect())
            }
            _ => pick.clone(),
        };
        self.clone().with_picks(self.picks.iter().map(shorten).collect())
    }

    /// The array that this is a part of.
    pub fn array(&self) -> &AnyArray {
        &self.array
    }

    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    pub fn is_null(&self) -> bool {
        self.array.is_null()
    }

    /// The number of elements, saturating.
    pub fn count(&self) -> u64 {
        blocks::product(self.shape.iter().copied())
    }

    /// The bytes that the elements take in memory, saturating.
    pub fn bytes(&self) -> u64 {
        self.count().saturating_mul(self.dtype.size() as u64)
    }

    /// Where position `at` of the view's `axis` lies in the array.
    pub fn position(&self, axis: usize, at: u64) -> u64 {
        self.picks.iter().filter(|pick| pick.len().is_some()).nth(axis).map_or(at, |pick| pick.position(at))
    }

    /// Where the `index`th element of `block` lies in the array, on the axes that the view has.
    pub fn coordinates(&self, block: &[Range<u64>], mut index: u64) -> Vec<u64> {
        let mut coordinates = vec![0; block.len()];
        for (axis, range) in block.iter().enumerate().rev() {
            let length = range.end - range.start;
            coordinates[axis] = self.position(axis, range.start + index % length);
            index /= length;
        }
        coordinates
    }

    /// Fails if no value could be read, as for an unknown type, even where there is none to read.
    pub fn check(&self) -> Result<()> {
        if !self.shape.is_empty() {
            self.read(&[])?;
        }
        Ok(())
    }

    /// Axes that `block` lacks are empty.
    pub fn read(&self, block: &[Range<u64>]) -> Result<DynArray> {
        let mut ranges = block.iter().cloned();
        let selector = |pick: &Pick| match pick {
            Pick::One(position) => Selector::from(*position),
            _ => pick.selector(ranges.next().unwrap_or_default()),
        };
        let selection: Selection = self.picks.iter().map(selector).collect();
        Ok(match &self.member {
            Some(name) => self.array.field(name)?.read_slice_dyn(selection)?,
            None => self.array.read_slice_dyn(selection)?,
        })
    }

    /// Visits all elements in C order, with one block in memory at a time.
    pub fn for_each_value(&self, mut visit: impl FnMut(Value<'_>) -> Result<()>) -> Result<()> {
        self.blocks_in_c_order(u64::MAX).try_for_each(|block| self.read(&block)?.values().try_for_each(&mut visit))
    }

    /// How many elements are read at a time.
    pub fn block_length(&self) -> u64 {
        let length = (BLOCK_BYTES / self.dtype.size().max(1) as u64).max(1);
        if self.dtype.has_pointers() { length.min(BLOCK_POINTERS) } else { length }
    }

    /// Blocks that hold each element once, in the order that is cheapest to read.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        blocks::aligned(&self.shape, &self.chunk_shape(), self.block_length())
    }

    /// Blocks that hold the first `limit` elements in C order, and no others.
    pub fn blocks_in_c_order(&self, limit: u64) -> impl Iterator<Item = Block> + use<> {
        blocks::in_c_order(&self.shape, self.count().min(limit), self.block_length())
    }

    /// The extents of the boxes that are cheapest to read whole.
    pub fn chunk_shape(&self) -> Vec<u64> {
        let chunk = if let AnyArray::Dataset(dataset) = &self.array { dataset.chunk_shape() } else { None };
        let extent = |(axis, pick): (usize, &Pick)| match (pick, chunk.and_then(|chunk| chunk.get(axis))) {
            (Pick::Stride { step: 1, .. }, Some(&extent)) => Some(extent.max(1)),
            _ => pick.len().map(|_| 1),
        };
        self.picks.iter().enumerate().filter_map(extent).collect()
    }

    /// The type in which NumPy holds the values. Strings of any length are read to find their width.
    pub fn numpy_type(&self) -> Result<DType> {
        Ok(match &self.member {
            Some(name) => npy::dtype_for(&self.array.field(name)?)?,
            None => npy::dtype_for(&self.array)?,
        })
    }
}
