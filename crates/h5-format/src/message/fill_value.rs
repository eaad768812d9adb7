//! The old and the new fill value message (sections IV.A.2.e and f).

use array_core::Result;

use super::Generation;
use crate::{Decoder, Encoder};

const UNDEFINED: u8 = 0x10;
const HAS_VALUE: u8 = 0x20;

/// When libhdf5 reserves a dataset's storage. It needs `Early` for compact data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllocationTime {
    Early = 1,
    Late = 2,
    Incremental = 3,
}

/// When libhdf5 writes the fill value to new storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FillTime {
    OnAllocation = 0,
    Never = 1,
    IfSet = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FillValue<'a> {
    pub allocation_time: AllocationTime,
    pub fill_time: FillTime,
    /// One element as stored. Empty for the default of all zeros.
    pub value: &'a [u8],
}

impl<'a> FillValue<'a> {
    pub fn decode(d: &mut Decoder<'a>) -> Result<Self> {
        let (allocation_time, fill_time, has_value) = if d.version(1..=3)? < 3 {
            (d.u8()?, d.u8()?, d.u8()? != 0)
        } else {
            let flags = d.flags(0x0f | UNDEFINED | HAS_VALUE)?;
            (flags & 3, flags >> 2 & 3, flags & HAS_VALUE != 0)
        };
        Ok(Self {
            allocation_time: match allocation_time {
                1 => AllocationTime::Early,
                3 => AllocationTime::Incremental,
                _ => AllocationTime::Late,
            },
            fill_time: match fill_time {
                0 => FillTime::OnAllocation,
                1 => FillTime::Never,
                _ => FillTime::IfSet,
            },
            value: if has_value { decode_value(d)? } else { &[] },
        })
    }

    pub fn decode_old(d: &mut Decoder<'a>) -> Result<Self> {
        Ok(Self { allocation_time: AllocationTime::Late, fill_time: FillTime::IfSet, value: decode_value(d)? })
    }

    pub fn encode(&self, e: &mut Encoder, generation: Generation) {
        let allocation_time = self.allocation_time as u8;
        let fill_time = self.fill_time as u8;
        match generation {
            Generation::Classic => e.bytes(&[2, allocation_time, fill_time, 1]),
            Generation::V18 if self.value.is_empty() => {
                e.bytes(&[3, allocation_time | fill_time << 2]);
                return;
            }
            Generation::V18 => e.bytes(&[3, allocation_time | fill_time << 2 | HAS_VALUE]),
        };
        self.encode_old(e);
    }

    pub fn encode_old(&self, e: &mut Encoder) {
        e.u32(self.value.len() as u32).bytes(self.value);
    }
}

fn decode_value<'a>(d: &mut Decoder<'a>) -> Result<&'a [u8]> {
    // libhdf5 reads the size as signed, and a negative one as no value.
    let size = d.u32()?.cast_signed();
    d.bytes(size.try_into().unwrap_or(0))
}
