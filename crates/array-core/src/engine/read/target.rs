//! The result of a read, as a format sees it: it takes elements of the stored type, and converts them on the way in.

use std::ops::Range;

use crate::engine::convert::Converter;
use crate::engine::copy::strided;
use crate::engine::{DynArray, Tiles};
use crate::model::{DType, Heap, Kind, Plan, Resolve, Result, ensure};

/// Takes the elements of a filled result, with their pointers as they are stored.
pub(super) type Consumer<'a> = dyn FnMut(&mut [u8], &mut dyn Resolve) -> Result<()> + 'a;

/// A result that is being filled. The `copy` module adds the reads from contiguous storage.
#[allow(missing_debug_implementations, reason = "it holds a closure")]
pub struct Target<'a> {
    bytes: &'a mut [u8],
    dtype: DType,
    converter: Converter,
    heap: Heap,
    consumer: Option<&'a mut Consumer<'a>>,
    is_consumed: bool,
}

impl<'a> Target<'a> {
    pub(super) fn new(bytes: &'a mut [u8], dtype: DType, converter: Converter, heap: Heap) -> Self {
        Self { bytes, dtype, converter, heap, consumer: None, is_consumed: false }
    }

    /// Fills the result and hands it to `consumer`: from within `fill` if that can be, so that no heap is built.
    pub(super) fn fill_for(
        mut self,
        consumer: &'a mut Consumer<'a>,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.consumer = Some(consumer);
        fill(&mut self)?;
        match self.consumer {
            Some(consume) if !self.is_consumed => consume(self.bytes, &mut &self.heap),
            _ => Ok(()),
        }
    }

    /// A result that takes the stored bytes as they are.
    pub fn unconverted(bytes: &'a mut [u8], element_size: usize) -> Self {
        let dtype = DType::unchecked(element_size, Kind::Opaque(Default::default()));
        Self::new(bytes, dtype, Converter::copy(element_size), Heap::new())
    }

    pub(super) fn into_heap(self) -> Heap {
        self.heap
    }

    pub(super) fn converter_mut(&mut self) -> &mut Converter {
        &mut self.converter
    }

    pub(crate) fn stored_size(&self) -> u64 {
        self.converter.from_size() as u64
    }

    /// The whole result, if it is the whole array with its bytes unchanged.
    pub fn as_whole_array(&mut self, plan: &Plan) -> Option<&mut [u8]> {
        if plan.is_whole() { self.as_stretch() } else { None }
    }

    /// The whole result, if stored bytes go into it unchanged.
    pub fn as_stretch(&mut self) -> Option<&mut [u8]> {
        self.converter.is_copy().then_some(self.bytes)
    }

    /// Cuts the result along a grid of chunks, for any number of workers.
    ///
    /// # Panics
    /// If `plan` has another length than the one that this result was made for.
    pub fn tiles(&mut self, plan: &Plan, chunk: &[u64]) -> Result<Tiles<'_>> {
        Tiles::new(plan, chunk, &self.converter, self.bytes)
    }

    /// Sets all elements, from stored ones that are in the order of the result.
    pub fn copy_selected(&mut self, stored: &[u8]) -> Result<()> {
        let count = stored.len().checked_div(self.converter.from_size()).unwrap_or(0);
        self.converter.run(stored, self.bytes, count, &mut Heap::new())
    }

    /// Sets every element to `element`. An empty one stands for zero bytes.
    pub fn fill(&mut self, element: &[u8]) -> Result<()> {
        if !self.bytes.is_empty() {
            strided::repeat(&self.converter.one(element)?, self.bytes);
        }
        Ok(())
    }

    /// Follows the stored pointers of the whole result, which must not be changed afterwards.
    pub fn resolve(&mut self, file: &mut dyn Resolve) -> Result<()> {
        self.is_consumed = true;
        match &mut self.consumer {
            Some(consume) => consume(self.bytes, file),
            None => self.resolve_background(file),
        }
    }

    /// Lets the result be filled once more, even after [`resolve`](Self::resolve).
    pub fn restart(&mut self) {
        self.heap.clear();
        self.is_consumed = false;
    }

    /// Like [`resolve`](Self::resolve), for a result into which elements are yet to be [`put`](Self::put).
    pub fn resolve_background(&mut self, file: &mut dyn Resolve) -> Result<()> {
        self.heap.resolve(&self.dtype, self.bytes, file)
    }

    /// Sets the elements from position `at` on to the elements `range` of `source`, which has the stored type. Their
    /// pointers are followed at once.
    pub fn put(&mut self, at: u64, source: &DynArray, range: Range<u64>) -> Result<()> {
        let from_size = self.converter.from_size();
        let to_size = self.converter.to_size();
        ensure!(source.dtype().size() == from_size, TypeMismatch, "{} is not the stored type", source.dtype());
        let count = (range.end - range.start) as usize;
        let from = &source.0.bytes()[range.start as usize * from_size..][..count * from_size];
        let to = &mut self.bytes[at as usize * to_size..][..count * to_size];
        self.converter.run(from, to, count, &mut self.heap)?;
        self.heap.resolve(&self.dtype, to, &mut source.0.heap())
    }
}
