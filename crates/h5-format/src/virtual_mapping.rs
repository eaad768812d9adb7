//! The global heap object that lists where a virtual dataset's elements come from (section III.F).

use array_core::Result;
use array_core::internal::error;

use crate::selection::Selection;
use crate::{Decoder, Encoder, Sizes, checksum};

// Version 1, from HDF5 2.0, can refer to the name in an earlier entry.
const SHARED_FILE: u8 = 0x01;
const SHARED_DATASET: u8 = 0x02;
const SAME_FILE: u8 = 0x04;

/// The name that stands for the virtual dataset's own file.
pub const OWN_FILE: &[u8] = b".";

/// The elements of `source`, in order, are those of `target` in the virtual dataset. In the names, `%b` is the number
/// of a block of an unlimited `target`, and `%%` is `%`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping<'a> {
    pub file: &'a [u8],
    pub dataset: &'a [u8],
    pub source: Selection,
    pub target: Selection,
}

pub fn decode(bytes: &[u8], sizes: Sizes) -> Result<Vec<Mapping<'_>>> {
    let d = &mut Decoder::new(checksum::strip(bytes)?, sizes);
    let version = d.version(0..=1)?;
    let mut mappings: Vec<Mapping> = Vec::new();
    for _ in 0..d.length()? {
        let flags = if version == 0 { 0 } else { d.flags(SHARED_FILE | SHARED_DATASET | SAME_FILE)? };
        let earlier = |d: &mut Decoder| {
            let number = d.length()?;
            (usize::try_from(number).ok().and_then(|number| mappings.get(number)))
                .ok_or_else(|| error!(Corrupt, "a mapping takes a name from number {number}, which is not before it"))
        };
        let file = match flags {
            _ if flags & SAME_FILE != 0 => OWN_FILE,
            _ if flags & SHARED_FILE != 0 => earlier(d)?.file,
            _ => d.c_string()?,
        };
        let dataset = if flags & SHARED_DATASET != 0 { earlier(d)?.dataset } else { d.c_string()? };
        mappings.push(Mapping { file, dataset, source: Selection::decode(d)?, target: Selection::decode(d)? });
    }
    Ok(mappings)
}

/// Writes version 0, which every libhdf5 with virtual datasets reads.
pub fn encode(mappings: &[Mapping<'_>], e: &mut Encoder) {
    e.u8(0).length(mappings.len() as u64);
    for mapping in mappings {
        e.c_string(mapping.file).c_string(mapping.dataset);
        mapping.source.encode(e);
        mapping.target.encode(e);
    }
    e.checksum();
}
