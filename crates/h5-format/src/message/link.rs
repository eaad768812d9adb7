//! The link message: one name in a group (section IV.A.2.g).

use array_core::Result;
use array_core::internal::{bail, ensure};

use super::{charset_of, until_nul};
use crate::{Address, Decoder, Encoder, bytes_to_hold};

const NAME_WIDTH: u8 = 0x03;
const HAS_ORDER: u8 = 0x04;
const HAS_KIND: u8 = 0x08;
const HAS_CHARSET: u8 = 0x10;

const HARD: u8 = 0;
const SOFT: u8 = 1;
const EXTERNAL: u8 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link<'a> {
    pub name: &'a [u8],
    pub creation_order: Option<u64>,
    pub target: LinkTarget<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkTarget<'a> {
    Hard(Address),
    Soft(&'a [u8]),
    External { file: &'a [u8], path: &'a [u8] },
    UserDefined { kind: u8, data: &'a [u8] },
}

impl<'a> Link<'a> {
    pub fn decode(d: &mut Decoder<'a>) -> Result<Self> {
        d.version(1..=1)?;
        let flags = d.flags(NAME_WIDTH | HAS_ORDER | HAS_KIND | HAS_CHARSET)?;
        let kind = if flags & HAS_KIND != 0 { d.u8()? } else { HARD };
        let creation_order = (flags & HAS_ORDER != 0).then(|| d.u64()).transpose()?;
        d.skip(usize::from(flags & HAS_CHARSET != 0))?;
        let name_size = d.uint(1 << (flags & NAME_WIDTH))?;
        let name = until_nul(d.bytes(name_size.try_into().unwrap_or(usize::MAX))?);
        ensure!(!name.is_empty(), Corrupt, "a link has no name");
        Ok(Self { name, creation_order, target: LinkTarget::decode(d, kind)? })
    }

    /// Fails, before it writes anything, if the target is longer than its size field can say.
    pub fn encode(&self, e: &mut Encoder) -> Result<()> {
        let (kind, value_size) = match self.target {
            LinkTarget::Hard(_) => (HARD, 0),
            LinkTarget::Soft(path) => (SOFT, path.len()),
            LinkTarget::External { file, path } => (EXTERNAL, file.len() + path.len() + 3),
            LinkTarget::UserDefined { kind, data } => (kind, data.len()),
        };
        ensure!(value_size <= u16::MAX.into(), InvalidInput, "a link's target cannot take {value_size} bytes");
        let width = bytes_to_hold(self.name.len() as u64).next_power_of_two();
        let charset = charset_of(self.name);
        let flags = width.ilog2() as u8
            | (u8::from(self.creation_order.is_some()) * HAS_ORDER)
            | (u8::from(kind != HARD) * HAS_KIND)
            | (charset * HAS_CHARSET);
        e.u8(1).u8(flags);
        if kind != HARD {
            e.u8(kind);
        }
        if let Some(order) = self.creation_order {
            e.u64(order);
        }
        if charset != 0 {
            e.u8(charset);
        }
        e.uint(self.name.len() as u64, width).bytes(self.name);
        match self.target {
            LinkTarget::Hard(address) => e.address(address),
            LinkTarget::Soft(data) | LinkTarget::UserDefined { data, .. } => e.u16(value_size as u16).bytes(data),
            LinkTarget::External { file, path } => e.u16(value_size as u16).u8(0).c_string(file).c_string(path),
        };
        Ok(())
    }
}

impl<'a> LinkTarget<'a> {
    fn decode(d: &mut Decoder<'a>, kind: u8) -> Result<Self> {
        if kind == HARD {
            return d.defined_address("a hard link's target").map(Self::Hard);
        }
        let data = d.u16().and_then(|size| d.bytes(size.into()))?;
        Ok(match kind {
            SOFT => Self::Soft(until_nul(data)),
            EXTERNAL => {
                let d = &mut Decoder::new(data, d.sizes);
                d.version(0..=0)?;
                Self::External { file: d.c_string()?, path: until_nul(d.rest()) }
            }
            ..EXTERNAL => bail!(Corrupt, "link type {kind} is reserved"),
            _ => Self::UserDefined { kind, data },
        })
    }
}
