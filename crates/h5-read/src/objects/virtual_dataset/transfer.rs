//! Moves elements from one source into the result, a bounded batch at a time.

use std::ops::Range;

use array_core::internal::{Backend, Context, Dims, Plan, Referent, Target, error, strides};
use array_core::{DType, DynArray, Error, ReadArray, Reference, Result};
use h5_format::virtual_mapping::OWN_FILE;

use super::Descent;
use super::overlap::Stretch;
use super::sources::SourceName;
use crate::objects::{Dataset, FILL_ADVICE, read_with};
use crate::structure::{AxisBlocks, Hyperslab, hull};

const BATCH_BYTES: u64 = 8 << 20;
const MAX_STRETCHES: usize = 1 << 17;

/// Reading one element by its coordinates costs about as much as reading this many as part of a box.
const POINT_COST: u64 = 8;
const MAX_POINTS: usize = 1 << 16;

pub(super) struct Transfer<'a, 't> {
    dtype: &'a DType,
    name: &'a SourceName,
    source: &'a Dataset,
    /// The shape in which `source` is read.
    shape: Dims,
    descent: &'a Descent,
    part: &'a Hyperslab,
    /// The axes of `part`, if it is regular.
    axes: Option<Vec<AxisBlocks>>,
    target: &'a mut Target<'t>,
    stretches: Vec<Stretch>,
    pending: u64,
    batch: u64,
}

impl<'a, 't> Transfer<'a, 't> {
    pub fn new(
        dataset: &'a Dataset,
        name: &'a SourceName,
        source: &'a Dataset,
        part: &'a Hyperslab,
        target: &'a mut Target<'t>,
        descent: &'a Descent,
    ) -> Self {
        let batch = (BATCH_BYTES / source.dtype().size() as u64).max(chunk_row(source)).max(1);
        let dtype = dataset.dtype();
        let shape = readable_shape(source, part);
        let axes = part.regular_axes();
        Self { dtype, name, source, shape, descent, part, axes, target, stretches: Vec::new(), pending: 0, batch }
    }

    pub fn add(&mut self, mut stretch: Stretch) -> Result<()> {
        if stretch.number + stretch.len > self.part.count {
            return Err(too_small(self.source));
        }
        while stretch.len > 0 {
            let len = stretch.len.min(self.batch - self.pending);
            match self.stretches.last_mut() {
                Some(last) if (last.result + last.len, last.number + last.len) == (stretch.result, stretch.number) => {
                    last.len += len;
                }
                _ => self.stretches.push(Stretch { len, ..stretch }),
            }
            self.pending += len;
            stretch = Stretch { result: stretch.result + len, number: stretch.number + len, len: stretch.len - len };
            if self.pending == self.batch || self.stretches.len() == MAX_STRETCHES {
                self.flush()?;
            }
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.pending == 0 {
            return Ok(());
        }
        let stretches = std::mem::take(&mut self.stretches);
        let wanted = std::mem::take(&mut self.pending);
        let bounds = self.axes.as_ref().map(|axes| Bounds::around(&stretches, axes));
        match bounds.filter(|bounds| bounds.volume() / POINT_COST <= wanted) {
            Some(bounds) => self.move_box(&stretches, &bounds),
            None => self.move_points(&stretches),
        }
    }

    fn move_box(&mut self, stretches: &[Stretch], bounds: &Bounds) -> Result<()> {
        let axes =
            self.axes.iter().flatten().zip(&bounds.ranges).map(|(positions, range)| positions.axis(range.clone()));
        let values = self.read(Plan::from_axes(&self.shape, axes))?;
        stretches.iter().try_for_each(|stretch| {
            let first = bounds.index_of(stretch.number);
            self.target.put(stretch.result, &values, first..first + stretch.len)
        })
    }

    fn move_points(&mut self, stretches: &[Stretch]) -> Result<()> {
        let mut elements = stretches.iter().flat_map(|s| (0..s.len).map(|step| (s.result + step, s.number + step)));
        loop {
            let batch: Vec<(u64, u64)> = elements.by_ref().take(MAX_POINTS).collect();
            if batch.is_empty() {
                return Ok(());
            }
            let coordinates = batch.iter().flat_map(|&(_, number)| self.part.point(number)).collect();
            let values = self.read(Plan::from_points(&self.shape, batch.len() as u64, coordinates))?;
            batch.iter().zip(0..).try_for_each(|(&(result, _), at)| self.target.put(result, &values, at..at + 1))?;
        }
    }

    /// Reads the source, and converts to the virtual dataset's type.
    fn read(&self, plan: Result<Plan>) -> Result<DynArray> {
        let plan = plan.map_err(|_| too_small(self.source))?;
        let read = || -> Result<DynArray> {
            self.source.check_readable()?;
            let fill = |target: &mut Target| self.source.fill_within(&plan, target, Some(self.descent));
            let mut values =
                read_with(&plan, self.source.dtype(), self.source.read_limits(), &fill)?.astype(self.dtype)?;
            if self.name.file != OWN_FILE && self.dtype.has_pointers() {
                values.references_mut().iter_mut().for_each(|reference| point_into(reference, &self.name.file));
            }
            Ok(values)
        };
        read().context(|| self.source.place())
    }
}

/// Sources are often mapped before they are written. Where one has yet to grow, libhdf5 reads its missing chunks.
fn readable_shape(source: &Dataset, part: &Hyperslab) -> Dims {
    let mut shape = Dims::from_slice(source.shape());
    if source.chunk_shape().is_some() && source.container().fills_missing() {
        for ((extent, range), max) in shape.iter_mut().zip(part.bounds()).zip(source.max_shape()) {
            *extent = range.end.min(max.unwrap_or(u64::MAX)).max(*extent);
        }
    }
    shape
}

/// Fails unless `count` elements of `part` can be read.
pub(super) fn check_reach(source: &Dataset, part: &Hyperslab, count: u64) -> Result<()> {
    if count <= part.count && part.fits(&readable_shape(source, part)) { Ok(()) } else { Err(too_small(source)) }
}

fn too_small(source: &Dataset) -> Error {
    let place = source.place();
    let shape = source.shape();
    let can_grow = shape.iter().zip(source.max_shape()).any(|(&extent, max)| max.is_none_or(|max| max > extent));
    if can_grow && !source.container().fills_missing() {
        return error!(NotFound, "{place}: a mapping reaches beyond its present shape {shape:?}; {FILL_ADVICE}");
    }
    error!(Corrupt, "{place}: a mapping reaches outside its shape {shape:?}")
}

/// Fails if the elements of `source` cannot become those of `dataset`.
pub(super) fn check_type(source: &Dataset, dataset: &Dataset) -> Result<()> {
    DynArray::null(source.dtype().clone()).astype(dataset.dtype()).map(drop).context(|| source.place())
}

/// An address from a source means nothing in the virtual dataset's own file.
fn point_into(reference: &mut Reference, file: &[u8]) {
    if let Some(referent) = reference.referent().filter(|referent| referent.file.is_none()) {
        *reference = Reference::to(Referent { file: Some(file.into()), ..referent.clone() });
    }
}

/// The elements from one chunk boundary of the first axis to the next. A smaller batch would decode chunks again and
/// again where they do not fit the cache.
fn chunk_row(source: &Dataset) -> u64 {
    let Some(chunk) = source.chunk_shape() else { return 0 };
    let mut axes = chunk.iter().zip(source.shape()).skip_while(|(chunk, extent)| **chunk == 1 || **extent == 1);
    axes.next().map_or(0, |(&chunk, _)| axes.fold(chunk, |count, (_, &extent)| count.saturating_mul(extent)))
}

/// The bounding box of some elements of a regular hyperslab. It counts selected positions only, as if the hyperslab were
/// a dense array. Elements with consecutive numbers are consecutive in the box too, so a stretch is copied in one piece.
pub(super) struct Bounds {
    pub ranges: Vec<Range<u64>>,
    /// The strides of that dense array.
    strides: Dims,
}

impl Bounds {
    pub fn around(stretches: &[Stretch], axes: &[AxisBlocks]) -> Self {
        let strides = strides(&axes.iter().map(|positions| positions.len).collect::<Dims>());
        let range_on = |(positions, stride): (&AxisBlocks, &u64)| {
            let covered = stretches.iter().map(|stretch| {
                let first = stretch.number / stride;
                let last = (stretch.number + stretch.len - 1) / stride;
                // A stretch that runs on into the next row needs the whole axis.
                let wraps = first / positions.len != last / positions.len;
                if wraps { 0..positions.len } else { first % positions.len..last % positions.len + 1 }
            });
            covered.reduce(hull).unwrap_or_default()
        };
        Self { ranges: axes.iter().zip(&strides).map(range_on).collect(), strides }
    }

    pub fn volume(&self) -> u64 {
        self.ranges.iter().map(|range| range.end - range.start).product()
    }

    fn index_of(&self, mut number: u64) -> u64 {
        self.ranges.iter().zip(&self.strides).fold(0, |index, (range, stride)| {
            let on_axis = number / stride;
            number %= stride;
            index * (range.end - range.start) + on_axis - range.start
        })
    }
}
