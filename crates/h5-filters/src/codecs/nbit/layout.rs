//! Which bits of an element are stored, and how the client values describe that.
//!
//! A description is a class, a size, and what that class needs: for a number its byte order, precision and offset; for
//! an array the description of an item; for a record the number of members, and each one's offset and description.

use std::ops::Range;
use std::slice;

use array_core::internal::{bail, ensure, error};
use array_core::{ByteOrder, DType, Kind, Result};

use crate::codecs::bit_reader::BitReader;
use crate::codecs::bit_writer::BitWriter;
use crate::codecs::numbers::Numbers;
use crate::codecs::significant_bits::SignificantBits;

const MAX_DEPTH: u32 = 64;

/// The classes.
const NUMBER: u32 = 1;
const ARRAY: u32 = 2;
const RECORD: u32 = 3;
const BYTES: u32 = 4;

pub(super) struct Layout {
    pub(super) size: usize,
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
    pub(super) fn of(dtype: &DType) -> Self {
        let number = |SignificantBits { bits, order }| Class::Number {
            is_big_endian: order == ByteOrder::Big,
            bits: bits.start.into()..bits.end.into(),
        };
        let class = match dtype.kind() {
            Kind::Int(int) => number(SignificantBits::of_int(*int)),
            Kind::Float(float) => number(SignificantBits::of_float(*float)),
            Kind::Array(item, _) => Class::Array(Box::new(Self::of(item))),
            Kind::Record(fields) => {
                Class::Record(fields.iter().map(|field| (field.offset(), Self::of(field.dtype()))).collect())
            }
            _ => Class::Bytes,
        };
        Self { size: dtype.size(), class }
    }

    /// Gaps between the members of a record do not count.
    pub(super) fn drops_bits(&self) -> bool {
        match &self.class {
            Class::Number { bits, .. } => *bits != (0..8 * self.size as u64),
            Class::Array(item) => item.drops_bits(),
            Class::Record(members) => members.iter().any(|(_, member)| member.drops_bits()),
            Class::Bytes => false,
        }
    }

    pub(super) fn describe(&self, values: &mut Vec<u32>) {
        let size = self.size as u32;
        match &self.class {
            Class::Number { is_big_endian, bits } => {
                let precision = (bits.end - bits.start) as u32;
                let offset = bits.start as u32;
                values.extend([NUMBER, size, (*is_big_endian).into(), precision, offset]);
            }
            Class::Array(item) => {
                values.extend([ARRAY, size]);
                item.describe(values);
            }
            Class::Record(members) => {
                values.extend([RECORD, size, members.len() as u32]);
                for (offset, member) in members {
                    values.push(*offset as u32);
                    member.describe(values);
                }
            }
            Class::Bytes => values.extend([BYTES, size]),
        }
    }

    pub(super) fn parse(values: &mut slice::Iter<'_, u32>, depth: u32) -> Result<Self> {
        ensure!(depth < MAX_DEPTH, Corrupt, "the client values nest types more than {MAX_DEPTH} deep");
        let class = next(values)?;
        let size = next(values)? as usize;
        ensure!(size > 0, Corrupt, "the client values describe an empty type");
        let class = match class {
            NUMBER => {
                let order = next(values)?;
                let precision = u64::from(next(values)?);
                let offset = u64::from(next(values)?);
                let bits = offset..offset + precision;
                let fits = order <= 1 && precision > 0 && bits.end <= 8 * size as u64;
                ensure!(fits, Corrupt, "bits {bits:?} in byte order {order} are no number of {size} bytes");
                Class::Number { is_big_endian: order == 1, bits }
            }
            ARRAY => Class::Array(Box::new(Self::parse(values, depth + 1)?)),
            RECORD => Class::Record(Self::parse_members(values, size, depth + 1)?),
            BYTES => Class::Bytes,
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
            let offset = next(values)? as usize;
            let member = Self::parse(values, depth)?;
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

    /// The type, offset and precision of a number of a usual size, which can be handled in batches.
    fn as_number(&self) -> Option<(Numbers, u32, u32)> {
        match (&self.class, self.size) {
            (&Class::Number { is_big_endian, ref bits }, size @ (1 | 2 | 4 | 8)) => {
                Some((Numbers { size, is_big_endian }, bits.start as u32, (bits.end - bits.start) as u32))
            }
            _ => None,
        }
    }

    pub(super) fn pack_chunk(&self, elements: &[u8], writer: &mut BitWriter<'_>) {
        let Some((numbers, offset, precision)) = self.as_number() else { return self.pack_all(elements, writer) };
        numbers.read(elements, |batch| {
            batch.iter_mut().for_each(|number| *number = *number >> offset & u64::MAX >> (64 - precision));
            writer.put_many(precision, batch);
            Some(())
        });
    }

    fn pack_all(&self, elements: &[u8], writer: &mut BitWriter<'_>) {
        elements.chunks_exact(self.size).for_each(|element| self.pack(element, writer));
    }

    fn pack(&self, element: &[u8], writer: &mut BitWriter<'_>) {
        match &self.class {
            Class::Number { is_big_endian, bits } => {
                for (index, bits) in parts_of_number(self.size, *is_big_endian, bits) {
                    writer.put((element[index] >> bits.start).into(), bits.len() as u32);
                }
            }
            Class::Array(item) => item.pack_all(element, writer),
            Class::Record(members) => {
                members.iter().for_each(|(offset, member)| member.pack(&element[*offset..][..member.size], writer));
            }
            Class::Bytes => element.iter().for_each(|&byte| writer.put(byte.into(), 8)),
        }
    }

    pub(super) fn unpack_chunk(&self, reader: &mut BitReader<'_>, elements: &mut [u8]) {
        let Some((numbers, offset, precision)) = self.as_number() else {
            elements.fill(0);
            return self.unpack_all(reader, elements);
        };
        numbers.write(elements, |batch| {
            reader.take_many(precision, batch);
            batch.iter_mut().for_each(|number| *number <<= offset);
        });
    }

    fn unpack_all(&self, reader: &mut BitReader<'_>, elements: &mut [u8]) {
        elements.chunks_exact_mut(self.size).for_each(|element| self.unpack(reader, element));
    }

    fn unpack(&self, reader: &mut BitReader<'_>, element: &mut [u8]) {
        match &self.class {
            Class::Number { is_big_endian, bits } => {
                for (index, bits) in parts_of_number(self.size, *is_big_endian, bits) {
                    element[index] = (reader.take(bits.len() as u32) << bits.start) as u8;
                }
            }
            Class::Array(item) => item.unpack_all(reader, element),
            Class::Record(members) => {
                for (offset, member) in members {
                    member.unpack(reader, &mut element[*offset..][..member.size]);
                }
            }
            Class::Bytes => element.fill_with(|| reader.take(8) as u8),
        }
    }
}

/// The index of each byte that holds some of `bits`, and which of its bits those are. The most significant comes first.
fn parts_of_number(size: usize, is_big_endian: bool, bits: &Range<u64>) -> impl Iterator<Item = (usize, Range<u8>)> {
    (bits.start / 8..bits.end.div_ceil(8)).rev().map(move |byte| {
        let index = if is_big_endian { size - 1 - byte as usize } else { byte as usize };
        (index, bits.start.saturating_sub(8 * byte) as u8..(bits.end - 8 * byte).min(8) as u8)
    })
}
