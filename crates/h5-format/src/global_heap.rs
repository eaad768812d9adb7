//! Global heap collections, which hold variable-length data and region references (section III.E).

use std::ops::Range;

use array_core::Result;
use array_core::internal::{ensure, error};

use crate::{Address, Decoder, Encoder, Sizes};

/// libhdf5 reads this much of a collection before it knows its size, and refuses a smaller one.
pub const MIN_COLLECTION_SIZE: usize = 4096;

const ALIGNMENT: usize = 8;

/// The size of a collection's header, and also of each object's. Both are padded, whatever the width of lengths.
pub const fn header_size(sizes: Sizes) -> usize {
    (8 + sizes.lengths(1)).next_multiple_of(ALIGNMENT)
}

/// What an object of `len` bytes takes of its collection.
pub const fn object_size(len: usize, sizes: Sizes) -> usize {
    header_size(sizes) + len.next_multiple_of(ALIGNMENT)
}

/// Where an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub collection: Address,
    pub index: u32,
}

impl Id {
    /// `None` is the null id, whose address is zero or undefined.
    #[inline]
    pub fn decode(d: &mut Decoder<'_>) -> Result<Option<Self>> {
        let address = d.address()?;
        let index = d.u32()?;
        Ok(address.filter(|address| address.0 != 0).map(|collection| Self { collection, index }))
    }
}

/// A collection whose objects have been located.
#[derive(Debug)]
pub struct Collection {
    bytes: Vec<u8>,
    /// Ordered by index.
    objects: Vec<(u16, Range<usize>)>,
}

impl Collection {
    /// The size of the whole collection, from its first [`header_size`] bytes.
    pub fn decode_size(d: &mut Decoder<'_>) -> Result<u64> {
        d.signature(b"GCOL")?;
        d.version(1..=1)?;
        d.skip(3)?;
        let size = d.length()?;
        ensure!(
            size >= header_size(d.sizes) as u64,
            Corrupt,
            "a collection of {size} bytes has no room for its header"
        );
        Ok(size)
    }

    /// `bytes` is the whole collection, with its header.
    pub fn decode(bytes: Vec<u8>, sizes: Sizes) -> Result<Self> {
        Self::decode_size(&mut Decoder::new(&bytes, sizes))?;
        let header = header_size(sizes);
        let mut objects = Vec::new();
        let mut position = header;
        while let Some(rest) = bytes.get(position..).filter(|rest| rest.len() >= header) {
            let mut d = Decoder::new(rest, sizes);
            let index = d.u16()?;
            d.skip(6)?;
            let len = usize::try_from(d.length()?).unwrap_or(usize::MAX);
            if index == 0 {
                // Free space counts its own header.
                position = position.saturating_add(len.max(header));
                continue;
            }
            ensure!(len <= rest.len() - header, Corrupt, "object {index} reaches past the end of its collection");
            objects.push((index, position + header..position + header + len));
            position += object_size(len, sizes);
        }
        objects.sort_by_key(|(index, _)| *index);
        Ok(Self { bytes, objects })
    }

    #[inline]
    pub fn object(&self, index: u32) -> Result<&[u8]> {
        // Objects are numbered from 1 without gaps, unless some were deleted.
        let usual = self.objects.get((index as usize).wrapping_sub(1)).filter(|(found, _)| u32::from(*found) == index);
        let search = || self.objects.binary_search_by_key(&index, |(found, _)| (*found).into()).ok();
        let found = usual.or_else(|| search().map(|position| &self.objects[position]));
        let (_, range) = found.ok_or_else(|| error!(Corrupt, "the collection has no object {index}"))?;
        Ok(&self.bytes[range.clone()])
    }

    /// The index and the bytes of each object, in the order of their indexes.
    pub fn objects(&self) -> impl Iterator<Item = (u16, &[u8])> {
        self.objects.iter().map(|(index, range)| (*index, &self.bytes[range.clone()]))
    }

    /// Bytes held, for a cache's accounts.
    pub fn weight(&self) -> usize {
        self.bytes.len() + size_of_val(&self.objects[..])
    }

    pub fn encode_header(size: u64, e: &mut Encoder<'_>) {
        e.bytes(b"GCOL").u8(1).zeros(3).length(size).align(ALIGNMENT);
    }

    #[inline]
    pub fn encode_object(index: u16, data: &[u8], e: &mut Encoder<'_>) {
        e.u16(index).zeros(6).length(data.len() as u64).align(ALIGNMENT).bytes(data).align(ALIGNMENT);
    }

    /// Marks the last `size` bytes as free. A rest too short for the mark is free without one.
    pub fn encode_free_space(size: usize, e: &mut Encoder<'_>) {
        if size >= header_size(e.sizes) {
            e.zeros(8).length(size as u64).align(ALIGNMENT);
        }
    }
}
