//! The places from which a large deflated member can be inflated without what precedes them.
//!
//! The writer cuts the contents into segments, and lets no match reach back beyond the start of its own. The deflate
//! stream then ends with a record for each segment but the first, and with [`END`].
//!
//! A record is spelled in empty stored blocks, whose first byte has five bits that every inflater ignores (RFC 1951,
//! 3.2.4). So the member is ordinary zip, and unlike an extra field, the records cannot outlive the stream that they
//! describe when another program recompresses it. They have one size, so any is found with one read.

use array_core::Result;
use array_core::internal::Input;
use crc32fast::Hasher;

/// The contents between two checkpoints.
pub(crate) const SEGMENT_BYTES: usize = 1 << 20;

/// Smaller members have no checkpoints, since they are quick to inflate and each checkpoint costs some compression.
pub(crate) const MIN_MEMBER_BYTES: u64 = 4 << 20;

/// The stream's final block.
pub(crate) const END: [u8; BLOCK_BYTES] = [1, 0, 0, 0xff, 0xff];

const BLOCK_BYTES: usize = 5;
const FREE_BITS: usize = 5;
const BLOCK_HEADER_BITS: usize = 3;

/// From the lowest bit up, a record has the offset in 56 bits, the CRC, and a CRC that vouches for the record.
const RECORD_BLOCKS: usize = 24;
const RECORD_BYTES: usize = RECORD_BLOCKS * BLOCK_BYTES;
const CRC_SHIFT: u32 = 56;
const CHECK_SHIFT: u32 = 88;

/// The start of a segment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Checkpoint {
    /// Its position in the deflate stream.
    pub(crate) offset: u64,
    /// The CRC-32 of all contents before it.
    pub(crate) crc: u32,
}

impl Checkpoint {
    /// The record of a `segment` in a member whose contents have this `size`.
    pub(crate) fn record(self, segment: u64, size: u64) -> [u8; RECORD_BYTES] {
        let mut check = Hasher::new();
        [self.offset, self.crc.into(), segment, size].iter().for_each(|number| check.update(&number.to_le_bytes()));
        let bits =
            u128::from(self.offset) | u128::from(self.crc) << CRC_SHIFT | u128::from(check.finalize()) << CHECK_SHIFT;
        let mut record = [0; RECORD_BYTES];
        for (index, block) in record.as_chunks_mut().0.iter_mut().enumerate() {
            *block = [((bits >> (FREE_BITS * index)) as u8) << BLOCK_HEADER_BITS, 0, 0, 0xff, 0xff];
        }
        record
    }

    /// The checkpoints of the segments from `first` to `last`, which start within the member and not at 0. `None` if the
    /// stream lacks any, as those of other writers do.
    pub(crate) fn read(stream: &Input<'_>, size: u64, first: u64, last: u64) -> Result<Option<Vec<Self>>> {
        let from_end = (size.div_ceil(SEGMENT_BYTES as u64) - first) * RECORD_BYTES as u64 + END.len() as u64;
        if size < MIN_MEMBER_BYTES || stream.len() < from_end {
            return Ok(None);
        }
        let start = stream.len() - from_end;
        let mut records = vec![[0; RECORD_BYTES]; (last + 1 - first) as usize];
        stream.read_exact(start, records.as_flattened_mut())?;
        let parse = |(record, segment): (&[u8; RECORD_BYTES], u64)| {
            let free_bits = record.iter().step_by(BLOCK_BYTES).map(|byte| byte >> BLOCK_HEADER_BITS);
            let bits = free_bits.rfold(0, |bits, more| bits << FREE_BITS | u128::from(more));
            let found = Self { offset: (bits % (1 << CRC_SHIFT)) as u64, crc: (bits >> CRC_SHIFT) as u32 };
            (found.record(segment, size) == *record && found.offset < start).then_some(found)
        };
        Ok(records.iter().zip(first..).map(parse).collect())
    }
}
