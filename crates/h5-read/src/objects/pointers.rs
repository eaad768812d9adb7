//! Follows the pointers in elements: to variable-length data in the global heap, and references.

use std::slice::ChunksExact;
use std::sync::Arc;

use array_core::internal::{Referent, Resolve, copied, ensure, for_each_pointer, reserve};
use array_core::{DType, Kind, Limit, Reference, ReferenceKind, Result};
use foldhash::HashSet;
use h5_format::global_heap::Id;
use h5_format::{Address, Decoder, reference};

use crate::objects::Container;
use crate::store::Store;
use crate::structure::GlobalHeap;

/// The size of libhdf5's `H5R_ref_t`.
const REFERENCE_IN_MEMORY: usize = 64;
/// A string or a reference up to this size costs little more than its pointer, however often it repeats, as a fill
/// value does.
const SHORT: usize = 64;

/// Follows the pointers of one read, or of one check.
pub(crate) struct Pointers<'a> {
    file: &'a Arc<Container>,
    heap: GlobalHeap<'a>,
    /// The bytes that were taken from the heap.
    copied: u64,
    checked: Option<HashSet<Id>>,
    /// Whether a check fails on references that lead to no object of this file.
    refuses_dangling: bool,
}

impl<'a> Pointers<'a> {
    #[inline]
    pub fn new(file: &'a Arc<Container>) -> Self {
        Self { file, heap: GlobalHeap::new(file.store()), copied: 0, checked: None, refuses_dangling: false }
    }

    /// Pointers whose check also finds dangling references. To a salvage they are no loss.
    pub fn verifying(file: &'a Arc<Container>) -> Self {
        Self { refuses_dangling: file.salvage().is_none(), ..Self::new(file) }
    }

    /// Where the items of a sequence are and their bytes, or `None` for a null pointer.
    #[inline]
    fn items(&mut self, pointer: &[u8], item_size: usize) -> Result<Option<(Id, &[u8])>> {
        let d = &mut Decoder::new(pointer, self.file.store().sizes());
        let (count, Some(id)) = (d.u32()?, Id::decode(d)?) else { return Ok(None) };
        let bytes = if count == 0 { &[] } else { self.heap.object(id)? };
        let holds = |size: usize| u64::from(count) * size as u64 == bytes.len() as u64;
        // libhdf5 packs new references, but stores as many bytes as they take in memory.
        let is_padded = || item_size == reference::size(ReferenceKind::Any, d.sizes) && holds(REFERENCE_IN_MEMORY);
        ensure!(
            holds(item_size) || is_padded(),
            Corrupt,
            "object {} of the global heap collection at address {} has {} bytes, not {count} items of {item_size}",
            id.index,
            id.collection,
            bytes.len()
        );
        Ok(Some((id, &bytes[..count as usize * item_size])))
    }

    /// Checks all that `elements` point to, and copies only what has further pointers, once.
    pub fn check(&mut self, dtype: &DType, elements: &[u8]) -> Result<()> {
        if !dtype.has_pointers() {
            return Ok(());
        }
        for_each_pointer(dtype, &mut copied(elements)?, &mut |kind, pointer| match kind {
            Kind::Reference(kind) => self.check_reference(pointer, *kind),
            Kind::Sequence(base) => self.check_sequence(base, pointer),
            _ => self.items(pointer, 1).map(drop),
        })
    }

    /// The header of a removed object stays until its space is used again, so only the lack of a name tells.
    fn check_reference(&mut self, pointer: &[u8], kind: ReferenceKind) -> Result<()> {
        let reference = self.reference(pointer, kind)?;
        if self.refuses_dangling
            && let Some(&Referent { address, file: None, .. }) = reference.referent()
        {
            let has_name = self.file.first_paths().contains(Address(address));
            ensure!(has_name, NotFound, "a reference dangles: no link leads to an object at address {address}");
        }
        Ok(())
    }

    fn check_sequence(&mut self, base: &DType, pointer: &[u8]) -> Result<()> {
        let Some((id, _)) = self.items(pointer, base.size())?.filter(|(_, items)| !items.is_empty()) else {
            return Ok(());
        };
        if base.has_pointers() && self.checked.get_or_insert_default().insert(id) {
            let items = copied(self.heap.object(id)?)?;
            self.check(base, &items)?;
        }
        Ok(())
    }
}

impl Resolve for Pointers<'_> {
    #[inline]
    fn sequence(&mut self, pointer: &[u8], item_size: usize, out: &mut Vec<u8>) -> Result<bool> {
        let Some((_, bytes)) = self.items(pointer, item_size)? else { return Ok(false) };
        let len = bytes.len();
        reserve(out, len)?;
        out.extend_from_slice(bytes);
        // Larger items can be further pointers, which multiply.
        if item_size > 1 || len > SHORT {
            count_copy(&mut self.copied, len, self.file.store())?;
        }
        Ok(true)
    }

    /// A pointer starts with its count of items. Pointers that share no target lead to no more than the file has.
    fn expected_bytes(&self, pointers: ChunksExact<'_, u8>, item_size: usize) -> u64 {
        let counts = pointers.filter_map(<[u8]>::first_chunk).map(|count| u64::from(u32::from_le_bytes(*count)));
        counts.fold(0, u64::saturating_add).saturating_mul(item_size as u64).min(self.file.store().size())
    }

    fn reference(&mut self, pointer: &[u8], kind: ReferenceKind) -> Result<Reference> {
        let d = &mut Decoder::new(pointer, self.file.store().sizes());
        let reference = reference::decode(d, kind, |collection, index| {
            let store = self.file.store();
            let bytes = self.heap.object(Id { collection, index })?;
            if bytes.len() > SHORT {
                count_copy(&mut self.copied, bytes.len(), store)?;
            }
            Ok(bytes)
        });
        Ok(reference?.at_home_in(&self.file.opening().home))
    }
}

/// The global heap is never compressed, so more bytes than the file has come from pointers that share their target.
#[inline]
fn count_copy(copied: &mut u64, len: usize, store: &Store) -> Result<()> {
    *copied += len as u64;
    store.limits().check(Limit::RepeatedBytes, copied.saturating_sub(store.size()))
}
