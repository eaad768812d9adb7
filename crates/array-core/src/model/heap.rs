//! Variable-length values and references in memory.
//!
//! An element keeps the size and layout that its file gives it, but each pointer in it is replaced by a little-endian
//! index into a [`Heap`], with zero for null. [`Resolve`] makes that replacement, and [`Store`] undoes it.

use std::slice::ChunksExact;

use super::dtype::clear_gaps;
use crate::model::{
    DType, Kind, Limit, Limits, Reference, ReferenceKind, Result, copied, ensure, reserve, with_capacity,
};

/// What the pointers of an array in memory point to.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Heap {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    references: Vec<Reference>,
    /// Counts of ticks, with `None` for NaT. If this list is there, each time in an element is a position in it.
    times: Option<Vec<Option<i128>>>,
    /// The `ReadBytes` limit, since many pointers of a file may share one large object.
    most_bytes: u64,
    /// What was cleared away, which still counts towards the limit.
    cleared_bytes: u64,
}

/// Follows the pointers of stored elements. A pointer of zero bytes is null, and is never passed in.
#[doc(hidden)]
pub trait Resolve {
    /// Appends the stored bytes of a sequence to `out`, and returns false if the pointer is null after all.
    fn sequence(&mut self, pointer: &[u8], item_size: usize, out: &mut Vec<u8>) -> Result<bool>;

    /// Appends the bytes of a string up to its first NUL, and returns false if the pointer is null after all.
    fn string(&mut self, pointer: &[u8], out: &mut Vec<u8>) -> Result<bool> {
        let start = out.len();
        let exists = self.sequence(pointer, 1, out)?;
        if let Some(length) = memchr::memchr(0, &out[start..]) {
            out.truncate(start + length);
        }
        Ok(exists)
    }

    fn reference(&mut self, pointer: &[u8], kind: ReferenceKind) -> Result<Reference>;

    /// About how many bytes these pointers to strings or sequences lead to, if that is cheap to tell.
    fn expected_bytes(&self, _pointers: ChunksExact<'_, u8>, _item_size: usize) -> u64 {
        0
    }
}

/// Makes pointers for elements that are about to be stored. Null ones are set to zero bytes without it.
#[doc(hidden)]
pub trait Store {
    /// Stores the bytes of a string, or of a sequence of `count` items, and writes the whole of `pointer`.
    fn sequence(&mut self, bytes: &[u8], count: usize, pointer: &mut [u8]) -> Result<()>;

    fn reference(&mut self, reference: &Reference, kind: ReferenceKind, pointer: &mut [u8]) -> Result<()>;
}

impl Default for Heap {
    fn default() -> Self {
        Self::new()
    }
}

impl Heap {
    pub const fn new() -> Self {
        Self {
            bytes: Vec::new(),
            ends: Vec::new(),
            references: Vec::new(),
            times: None,
            most_bytes: u64::MAX,
            cleared_bytes: 0,
        }
    }

    /// With room for `count` short strings or sequences.
    pub(crate) fn with_capacity(count: u64) -> Result<Self> {
        const USUAL_BYTES: u64 = 32;
        Ok(Self {
            bytes: with_capacity(count.saturating_mul(USUAL_BYTES))?,
            ends: with_capacity(count)?,
            ..Self::new()
        })
    }

    pub(crate) fn within(limits: &Limits) -> Self {
        Self { most_bytes: limits.get(Limit::ReadBytes), ..Self::new() }
    }

    pub(crate) fn has_same_entries(&self, other: &Self) -> bool {
        (&self.bytes, &self.ends, &self.references) == (&other.bytes, &other.ends, &other.references)
    }

    /// The bytes that all its strings and sequences take.
    pub fn byte_len(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn is_null(pointer: &[u8]) -> bool {
        index_in(pointer) == 0
    }

    pub(crate) fn copy_pointer(from: &[u8], to: &mut [u8]) -> Result<()> {
        set_index(to, index_in(from))
    }

    /// The bytes of a string or sequence; none for a null pointer.
    #[inline]
    pub(crate) fn bytes(&self, pointer: &[u8]) -> &[u8] {
        match *self.ends.get(..index_in(pointer)).unwrap_or_default() {
            [] => &[],
            [end] => &self.bytes[..end],
            [.., start, end] => &self.bytes[start..end],
        }
    }

    pub(crate) fn reference(&self, pointer: &[u8]) -> Reference {
        self.references.get(index_in(pointer).wrapping_sub(1)).cloned().unwrap_or_default()
    }

    pub(crate) fn references_mut(&mut self) -> &mut [Reference] {
        &mut self.references
    }

    pub(crate) fn push_bytes(&mut self, bytes: &[u8], pointer: &mut [u8]) -> Result<()> {
        reserve(&mut self.bytes, bytes.len())?;
        self.bytes.extend_from_slice(bytes);
        self.close_entry(pointer)
    }

    /// From now on times are kept here, where 64 bits do not bound them.
    pub(crate) fn keep_times(&mut self) {
        self.times = Some(Vec::new());
    }

    pub(crate) fn has_times(&self) -> bool {
        self.times.is_some()
    }

    pub(crate) fn time(&self, index: i64) -> Option<i128> {
        *self.times.as_ref()?.get(index as usize)?
    }

    /// Returns the position of the time.
    pub(crate) fn push_time(&mut self, ticks: Option<i128>) -> i64 {
        let times = self.times.get_or_insert_default();
        times.push(ticks);
        times.len() as i64 - 1
    }

    fn used_bytes(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..])
    }

    /// Forgets all entries, and returns how many bytes they took.
    pub(crate) fn clear(&mut self) -> usize {
        let used = self.used_bytes();
        self.cleared_bytes += used as u64;
        self.bytes.clear();
        self.ends.clear();
        self.references.clear();
        self.times.iter_mut().for_each(Vec::clear);
        used
    }

    #[inline]
    fn close_entry(&mut self, pointer: &mut [u8]) -> Result<()> {
        let used = self.cleared_bytes + self.used_bytes() as u64;
        if used > self.most_bytes {
            Limits::DEFAULT.with(Limit::ReadBytes, self.most_bytes).check(Limit::ReadBytes, used)?;
        }
        reserve(&mut self.ends, 1)?;
        self.ends.push(self.bytes.len());
        set_index(pointer, self.ends.len())
    }

    pub(crate) fn push_reference(&mut self, reference: Reference, pointer: &mut [u8]) -> Result<()> {
        if reference.is_null() {
            return set_index(pointer, 0);
        }
        reserve(&mut self.references, 1)?;
        self.references.push(reference);
        set_index(pointer, self.references.len())
    }

    /// Allocates for many strings or sequences at once, which gets huge pages where growing would not. A failure is left
    /// to the growth, since the pointers may be wrong.
    fn make_room_for(&mut self, dtype: &DType, elements: &[u8], file: &dyn Resolve) {
        const LEAST_BYTES: usize = 1 << 20;

        let item_size = match dtype.kind() {
            _ if elements.len() < LEAST_BYTES || !self.ends.is_empty() => return,
            Kind::VarString(_) => 1,
            Kind::Sequence(base) => base.size(),
            _ => return,
        };
        let pointers = elements.chunks_exact(dtype.size());
        self.ends = with_capacity(pointers.len() as u64).unwrap_or_default();
        self.bytes = with_capacity(file.expected_bytes(pointers, item_size).min(self.most_bytes)).unwrap_or_default();
    }

    /// Replaces the stored pointers in `elements` by pointers into this heap.
    pub(crate) fn resolve(&mut self, dtype: &DType, elements: &mut [u8], file: &mut dyn Resolve) -> Result<()> {
        self.make_room_for(dtype, elements, file);
        for_each_pointer(dtype, elements, &mut |kind, pointer| match kind {
            _ if index_in(pointer) == 0 && pointer.iter().all(|&byte| byte == 0) => Ok(()),
            Kind::Reference(kind) => self.push_reference(file.reference(pointer, *kind)?, pointer),
            Kind::Sequence(base) if base.has_pointers() => {
                let mut items = Vec::new();
                if !file.sequence(pointer, base.size(), &mut items)? {
                    return set_index(pointer, 0);
                }
                self.resolve(base, &mut items, file)?;
                self.push_bytes(&items, pointer)
            }
            _ => {
                let exists = match kind {
                    Kind::Sequence(base) => file.sequence(pointer, base.size(), &mut self.bytes)?,
                    _ => file.string(pointer, &mut self.bytes)?,
                };
                if exists { self.close_entry(pointer) } else { set_index(pointer, 0) }
            }
        })
    }

    /// Replaces the pointers into this heap in `elements` by stored ones.
    pub fn store(&self, dtype: &DType, elements: &mut [u8], file: &mut dyn Store) -> Result<()> {
        for_each_pointer(dtype, elements, &mut |kind, pointer| match kind {
            _ if Self::is_null(pointer) => set_index(pointer, 0),
            Kind::Reference(kind) => file.reference(&self.reference(pointer), *kind, pointer),
            Kind::Sequence(base) => {
                let mut items = clear_gaps(base, self.bytes(pointer).into())?;
                if base.has_pointers() {
                    items = copied(&items)?.into();
                    self.store(base, items.to_mut(), file)?;
                }
                file.sequence(&items, items.len() / base.size().max(1), pointer)
            }
            _ => {
                let text = self.bytes(pointer);
                ensure!(!text.contains(&0), InvalidInput, "a variable-length string cannot hold a NUL");
                file.sequence(text, text.len(), pointer)
            }
        })
    }
}

/// Takes values over from another heap.
impl Resolve for &Heap {
    fn sequence(&mut self, pointer: &[u8], _: usize, out: &mut Vec<u8>) -> Result<bool> {
        reserve(out, self.bytes(pointer).len())?;
        out.extend_from_slice(self.bytes(pointer));
        Ok(true)
    }

    fn string(&mut self, pointer: &[u8], out: &mut Vec<u8>) -> Result<bool> {
        self.sequence(pointer, 1, out)
    }

    fn reference(&mut self, pointer: &[u8], _: ReferenceKind) -> Result<Reference> {
        Ok(Heap::reference(self, pointer))
    }
}

type Visit<'a> = dyn FnMut(&Kind, &mut [u8]) -> Result<()> + 'a;

/// Visits each variable-length value and reference in `elements`, with its kind.
pub fn for_each_pointer(dtype: &DType, elements: &mut [u8], visit: &mut Visit<'_>) -> Result<()> {
    if dtype.size() == 0 || !dtype.has_pointers() {
        return Ok(());
    }
    match dtype.kind() {
        Kind::Array(base, _) => for_each_pointer(base, elements, visit),
        Kind::Record(fields) => elements.chunks_exact_mut(dtype.size()).try_for_each(|record| {
            fields.iter().try_for_each(|field| for_each_pointer(field.dtype(), &mut record[field.span()], visit))
        }),
        kind => elements.chunks_exact_mut(dtype.size()).try_for_each(|pointer| visit(kind, pointer)),
    }
}

#[inline]
fn index_in(pointer: &[u8]) -> usize {
    match pointer.first_chunk() {
        Some(word) => u64::from_le_bytes(*word) as usize,
        None => pointer.iter().rev().fold(0, |index, &byte| index << 8 | usize::from(byte)),
    }
}

#[inline]
fn set_index(pointer: &mut [u8], index: usize) -> Result<()> {
    let word = (index as u64).to_le_bytes();
    // This is the usual size of a pointer, and with the size known it takes one move.
    if let Ok(whole) = <&mut [u8; 16]>::try_from(&mut *pointer) {
        *whole = (index as u128).to_le_bytes();
        return Ok(());
    }
    pointer.fill(0);
    match pointer.first_chunk_mut() {
        Some(start) => *start = word,
        None => pointer.copy_from_slice(&word[..pointer.len()]),
    }
    ensure!(
        index_in(pointer) == index,
        Limit,
        "one read holds too many references for {}-byte addresses",
        pointer.len()
    );
    Ok(())
}
