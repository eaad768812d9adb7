//! The external data files message (section IV.A.2.h).

use array_core::Result;
use array_core::internal::ensure;

use crate::{Address, Decoder, Encoder};

/// The pieces of other files that hold, one after another, the bytes of a contiguous dataset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalFiles {
    /// The local heap with the names.
    pub heap: Address,
    pub files: Vec<ExternalFile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExternalFile {
    pub name_offset: u64,
    pub offset: u64,
    /// `None` for a last piece without bound.
    pub size: Option<u64>,
}

impl ExternalFiles {
    pub fn decode(d: &mut Decoder) -> Result<Self> {
        d.version(1..=1)?;
        d.skip(3)?;
        let allocated = d.u16()?;
        let used = d.u16()?;
        ensure!(used <= allocated, Corrupt, "{used} of {allocated} slots are in use");
        let heap = d.defined_address("the heap of names")?;
        let files = d.repeat(used.into(), |d| {
            let name_offset = d.length()?;
            let offset = d.length()?;
            Ok(ExternalFile { name_offset, offset, size: d.optional_uint(d.sizes.length.into())? })
        })?;
        Ok(Self { heap, files })
    }

    pub fn encode(&self, e: &mut Encoder) {
        let count = self.files.len() as u16;
        e.u8(1).zeros(3).u16(count).u16(count).address(self.heap);
        for file in &self.files {
            e.length(file.name_offset).length(file.offset).length(file.size.unwrap_or(u64::MAX));
        }
    }
}
