//! Where a chunk's blocks are stored, and reading one of them.

use std::mem;
use std::ops::Range;

use array_core::internal::{Input, owned};
use array_core::{MemorySource, Result};

use crate::blocks::Blocks;
use crate::states::States;

/// Gives a stored chunk without its checksum, if that is right.
pub(crate) type Verify = fn(&[u8]) -> Result<&[u8]>;

pub(super) struct Table {
    /// A copy of a stored chunk that has a checksum, so that only bytes that were verified are decoded.
    verified: Option<Input<'static>>,
    ranges: Vec<Range<usize>>,
}

impl Table {
    pub(super) fn read(blocks: &dyn Blocks, stored: &Input<'_>, verify: Option<Verify>) -> Result<Self> {
        let verified = verify.map(|verify| verified_copy(stored, verify)).transpose()?;
        let ranges = blocks.locate(verified.as_ref().unwrap_or(stored))?;
        Ok(Self { verified, ranges })
    }

    /// The bytes of its copy of the stored chunk.
    pub(super) fn copied_len(&self) -> usize {
        self.verified.as_ref().map_or(0, |copy| copy.len() as usize)
    }

    pub(super) fn over<'a>(&'a self, blocks: &'a dyn Blocks, stored: &'a Input<'a>) -> Stored<'a> {
        Stored { blocks, bytes: self.verified.as_ref().unwrap_or(stored), ranges: &self.ranges }
    }
}

fn verified_copy(stored: &Input<'_>, verify: Verify) -> Result<Input<'static>> {
    let mut bytes = owned(stored.read(0, stored.len())?)?;
    bytes.truncate(verify(&bytes)?.len());
    Input::new(MemorySource::new(bytes))
}

/// The stored blocks.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    blocks: &'a dyn Blocks,
    bytes: &'a Input<'a>,
    ranges: &'a [Range<usize>],
}

/// The memory into which a thread reads stored blocks.
#[derive(Default)]
struct ReadBuffer(Vec<u8>);

impl Stored<'_> {
    /// Reads a block, and fills `output` with it.
    pub(super) fn decode(self, block: usize, output: &mut [u8], states: &mut States) -> Result<()> {
        let range = &self.ranges[block];
        let mut buffer = mem::take(&mut states.get::<ReadBuffer>().0);
        let stored = self.bytes.read_in(range.start as u64, range.len() as u64, &mut buffer)?;
        self.blocks.decode(stored, output, states)?;
        states.get::<ReadBuffer>().0 = buffer;
        Ok(())
    }
}
