//! The filter pipeline message (section IV.A.2.l).

use array_core::Result;
use array_core::internal::ensure;

use super::{Generation, until_nul};
use crate::{Decoder, Encoder};

/// Version 2 stores no name for the filters below this id, which are libhdf5's own.
const FIRST_NAMED_ID: u16 = 256;

/// The filters in the order in which they are applied on writing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FilterPipeline(pub Vec<FilterDescription>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilterDescription {
    pub id: u16,
    /// May be empty.
    pub name: Vec<u8>,
    pub is_optional: bool,
    pub client_values: Vec<u32>,
}

impl FilterPipeline {
    /// A chunk's filter mask has one bit for each.
    pub const MAX_FILTERS: usize = 32;

    pub fn decode(d: &mut Decoder) -> Result<Self> {
        let version = d.version(1..=2)?;
        let count = d.u8()?;
        ensure!(usize::from(count) <= Self::MAX_FILTERS, Corrupt, "{count} filters are too many");
        if version == 1 {
            d.skip(6)?;
        }
        d.repeat(count.into(), |d| FilterDescription::decode(d, version)).map(Self)
    }

    pub fn encode(&self, e: &mut Encoder, generation: Generation) {
        let (version, unit) = if generation == Generation::Classic { (1, 8) } else { (2, 1) };
        let e = &mut e.nested();
        e.u8(version).u8(self.0.len() as u8).align(unit);
        for filter in &self.0 {
            let has_name_field = version == 1 || filter.id >= FIRST_NAMED_ID;
            let has_name = has_name_field && !filter.name.is_empty();
            e.u16(filter.id);
            if has_name_field {
                e.u16(if has_name { (filter.name.len() + 1).next_multiple_of(unit) as u16 } else { 0 });
            }
            e.u16(filter.is_optional.into()).u16(filter.client_values.len() as u16);
            if has_name {
                e.c_string(&filter.name).align(unit);
            }
            for &value in &filter.client_values {
                e.u32(value);
            }
            e.align(unit);
        }
    }
}

impl FilterDescription {
    fn decode(d: &mut Decoder, version: u8) -> Result<Self> {
        let id = d.u16()?;
        let name_size = if version == 1 || id >= FIRST_NAMED_ID { d.u16()? } else { 0 };
        let flags = d.u16()?;
        let value_count = d.u16()?;
        let name = until_nul(d.bytes(name_size.into())?).to_vec();
        let client_values = d.repeat(value_count.into(), Decoder::u32)?;
        if version == 1 && value_count % 2 == 1 {
            d.skip(4)?;
        }
        Ok(Self { id, name, is_optional: flags & 1 != 0, client_values })
    }
}
