//! Filter 5: only the significant bits of each number, packed together.
//!
//! The client values are their own count, a flag that no bit was dropped, the number of elements, and a description of
//! the element type (libhdf5's `H5Znbit.c`).

use std::ops::Range;
use std::slice;

use array_core::Result;
use array_core::internal::{bail, ensure, error};

use super::bit_reader::BitReader;
use crate::filter::{claim, read_only};
use crate::{Call, ChunkInfo, Filter};

const MAX_DEPTH: u32 = 64;

pub(super) struct Nbit;

impl Filter for Nbit {
    fn decode(&self, input: &[u8], output: &mut [u8], call: &mut Call<'_>) -> Result<usize> {
        let &[_, is_unchanged, count, ref description @ ..] = call.client_values() else {
            bail!(Corrupt, "there are too few client values");
        };
        if is_unchanged != 0 {
            claim(output, input.len())?.copy_from_slice(input);
            return Ok(input.len());
        }
        let layout = Layout::parse(&mut description.iter(), 0)?;
        let output = claim(output, (count as usize).saturating_mul(layout.size))?;
        output.fill(0);
        layout.unpack_all(&mut BitReader::new(input), output)?;
        Ok(output.len())
    }

    fn configure(&self, _: &[u32], _: &ChunkInfo) -> Result<Vec<u32>> {
        read_only()
    }
}

/// Which bits of a type are stored.
struct Layout {
    size: usize,
    class: Class,
}

enum Class {
    Number { is_big_endian: bool, bits: Range<u64> },
    Array(Box<Layout>),
    Record(Vec<(usize, Layout)>),
    Bytes,
}

fn next(values: &mut slice::Iter<'_, u32>) -> Result<u32> {
    values.next().copied().ok_or_else(|| error!(Corrupt, "the client values end within a type"))
}

impl Layout {
    fn parse(values: &mut slice::Iter<'_, u32>, depth: u32) -> Result<Self> {
        ensure!(depth < MAX_DEPTH, Corrupt, "the client values nest types more than {MAX_DEPTH} deep");
        let (class, size) = (next(values)?, next(values)? as usize);
        ensure!(size > 0, Corrupt, "the client values describe an empty type");
        let class = match class {
            1 => {
                let (order, precision, offset) = (next(values)?, u64::from(next(values)?), u64::from(next(values)?));
                let bits = offset..offset + precision;
                let fits = order <= 1 && precision > 0 && bits.end <= 8 * size as u64;
                ensure!(fits, Corrupt, "bits {bits:?} in byte order {order} are no number of {size} bytes");
                Class::Number { is_big_endian: order == 1, bits }
            }
            2 => Class::Array(Box::new(Self::parse(values, depth + 1)?)),
            3 => Class::Record(Self::parse_members(values, size, depth + 1)?),
            4 => Class::Bytes,
            _ => bail!(Corrupt, "the client values name the unknown class {class}"),
        };
        Ok(Self { size, class })
    }

    fn parse_members(values: &mut slice::Iter<'_, u32>, size: usize, depth: u32) -> Result<Vec<(usize, Self)>> {
        let mut members: Vec<(usize, Self)> = Vec::new();
        let mut free = size;
        for _ in 0..next(values)? {
            ensure!(
                !members.last().is_some_and(|(_, last)| last.derails_libhdf5()),
                Unsupported,
                "libhdf5 does not store the members that follow an array of records or of arrays"
            );
            let (offset, member) = (next(values)? as usize, Self::parse(values, depth)?);
            ensure!(member.size <= free && offset <= size - member.size, Corrupt, "a member lies outside its record");
            free -= member.size;
            members.push((offset, member));
        }
        Ok(members)
    }

    /// Whether libhdf5 loses its place in the client values after this type, and so packs the wrong bytes.
    fn derails_libhdf5(&self) -> bool {
        match &self.class {
            Class::Array(item) => matches!(item.class, Class::Array(_) | Class::Record(_)),
            Class::Record(members) => members.last().is_some_and(|(_, last)| last.derails_libhdf5()),
            Class::Number { .. } | Class::Bytes => false,
        }
    }

    fn unpack_all(&self, reader: &mut BitReader<'_>, elements: &mut [u8]) -> Result<()> {
        elements.chunks_exact_mut(self.size).try_for_each(|element| self.unpack(reader, element))
    }

    fn unpack(&self, reader: &mut BitReader<'_>, element: &mut [u8]) -> Result<()> {
        match &self.class {
            Class::Number { is_big_endian, bits } => {
                for byte in (bits.start / 8..bits.end.div_ceil(8)).rev() {
                    let (low, high) = (bits.start.max(8 * byte), bits.end.min(8 * byte + 8));
                    let index = if *is_big_endian { self.size - 1 - byte as usize } else { byte as usize };
                    element[index] = (reader.take((high - low) as u32)? << (low % 8)) as u8;
                }
            }
            Class::Array(item) => item.unpack_all(reader, element)?,
            Class::Record(members) => {
                for (offset, member) in members {
                    member.unpack(reader, &mut element[*offset..][..member.size])?;
                }
            }
            Class::Bytes => {
                for byte in element {
                    *byte = reader.take(8)? as u8;
                }
            }
        }
        Ok(())
    }
}
