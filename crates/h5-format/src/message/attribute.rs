//! The attribute message (section IV.A.2.m).

use array_core::Result;
use array_core::internal::error;

use super::{Generation, charset_of, until_nul};
use crate::{Decoder, Encoder};

const SHARED_DATATYPE: u8 = 0x01;
const SHARED_DATASPACE: u8 = 0x02;

/// An attribute whose datatype and dataspace stay encoded, so that it can be listed whatever they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute<'a> {
    pub name: &'a [u8],
    pub datatype: Part<'a>,
    pub dataspace: Part<'a>,
    /// The elements. Padding may follow them.
    pub data: &'a [u8],
}

/// The content of a message within another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    pub bytes: &'a [u8],
    /// Whether `bytes` hold a [`Shared`](super::Shared) in place of the message.
    pub is_shared: bool,
}

impl<'a> Attribute<'a> {
    pub fn decode(d: &mut Decoder<'a>) -> Result<Self> {
        let version = d.version(1..=3)?;
        let flags = if version == 1 { d.u8().map(|_| 0)? } else { d.flags(SHARED_DATATYPE | SHARED_DATASPACE)? };
        let name_size = d.u16()?;
        let datatype_size = d.u16()?;
        let dataspace_size = d.u16()?;
        if version == 3 {
            d.skip(1)?;
        }
        let mut field = |size: u16| -> Result<&'a [u8]> {
            let size = usize::from(size);
            Ok(&d.bytes(if version == 1 { size.next_multiple_of(8) } else { size })?[..size])
        };
        let name = until_nul(field(name_size)?);
        let datatype = Part { bytes: field(datatype_size)?, is_shared: flags & SHARED_DATATYPE != 0 };
        let dataspace = Part { bytes: field(dataspace_size)?, is_shared: flags & SHARED_DATASPACE != 0 };
        Ok(Self { name, datatype, dataspace, data: d.rest() })
    }

    /// Fails, before it writes anything, if the name or a part is longer than its size field can say.
    pub fn encode(&self, e: &mut Encoder, generation: Generation) -> Result<()> {
        let size = |bytes: usize, of: &str| {
            u16::try_from(bytes).map_err(|_| error!(InvalidInput, "an attribute's {of} cannot take {bytes} bytes"))
        };
        let name_size = size(self.name.len() + 1, "name")?;
        let datatype_size = size(self.datatype.bytes.len(), "datatype")?;
        let dataspace_size = size(self.dataspace.bytes.len(), "dataspace")?;
        let flags = (u8::from(self.datatype.is_shared) * SHARED_DATATYPE)
            | (u8::from(self.dataspace.is_shared) * SHARED_DATASPACE);
        let (version, unit) = match generation {
            Generation::Classic if flags == 0 => (1, 8),
            Generation::Classic => (2, 1),
            Generation::V18 => (3, 1),
        };
        let e = &mut e.nested();
        e.u8(version).u8(flags).u16(name_size).u16(datatype_size).u16(dataspace_size);
        if version == 3 {
            e.u8(charset_of(self.name));
        }
        e.c_string(self.name).align(unit);
        e.bytes(self.datatype.bytes).align(unit).bytes(self.dataspace.bytes).align(unit).bytes(self.data);
        Ok(())
    }
}
