//! Conversion between element types: planned once for a pair of types, then run over many elements.

mod bits;
mod bulk;
mod float;
mod native;
pub(crate) mod number;
mod regrouping;
mod rules;
mod sentinel;
pub(crate) mod text;
pub(crate) mod time;

use std::borrow::Cow;
use std::collections::HashMap;

use self::number::{Number, NumberType};
pub(crate) use self::regrouping::Regrouping;
use self::sentinel::Sentinel;
use self::text::ByteString;
use self::time::Rescaling;
use crate::engine::copy::strided::{self, Strides};
use crate::model::dtype::EncodeDefault;
use crate::model::element::time::widened;
use crate::model::{
    ByteOrder, DType, Heap, RawArray, Result, byte_count, copied, element_count, ensure, error, to_usize, zeroed_bytes,
};

/// How much a conversion may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Only between types for which no value can change: the rule for reading.
    Lossless,
    /// Between any numbers, but a value that would change is an error: the rule for writing.
    Checked,
    /// Like `Checked`, but members of a record may be left out, as in any read.
    CheckedRead,
    /// Between any numbers: floats round to nearest, and integers are truncated and saturate, as in libhdf5.
    Cast,
}

#[derive(Debug)]
pub(crate) struct Converter {
    from_size: usize,
    to_size: usize,
    step: Step,
}

#[derive(Debug)]
enum Step {
    Copy,
    /// Reverses the bytes of each word of this width.
    Swap(usize),
    /// Converts between the numbers that Rust has, by a loop that the compiler vectorizes.
    Native {
        kernel: native::Kernel,
        swap: bool,
    },
    Number {
        from: NumberType,
        to: NumberType,
        is_checked: bool,
        /// A fast loop that is tried first. If it finds a value that changes, the general code runs to name that value.
        shortcut: Option<native::CheckedKernel>,
    },
    /// Converts to an enum, by looking each value up.
    Variant {
        from: NumberType,
        to: NumberType,
        values: HashMap<i128, i128>,
    },
    /// Converts an enum to a variable-length string with the name of its value.
    Name {
        from: NumberType,
        names: HashMap<i128, String>,
    },
    Time(Box<Rescaling>),
    /// Converts a time without the bound of 64 bits, and adds it to the heap.
    TimeIndex(Box<Converter>),
    /// Replaces the value that stands for `None`, and converts all others.
    Optional(Box<Sentinel>, Box<Converter>),
    /// Gives a member that the source lacks its default.
    Default(EncodeDefault),
    /// Converts this many values in each element.
    Repeat(usize, Box<Converter>),
    Members(Vec<Member>),
    Bytes {
        from: ByteString,
        to: ByteString,
    },
    /// Converts to a sequence, from a sequence or from an array of this length.
    Sequence {
        length: Option<usize>,
        items: Box<Converter>,
    },
    /// Converts to a pointer of another width.
    Pointer,
}

#[derive(Debug)]
struct Member {
    from_offset: usize,
    to_offset: usize,
    converter: Converter,
}

/// Elements are taken this many bytes at a time where they are visited more than once.
const BLOCK_BYTES: usize = 8 << 10;

impl Converter {
    pub(crate) fn copy(size: usize) -> Self {
        Self { from_size: size, to_size: size, step: Step::Copy }
    }

    /// Makes this conversion start from the member at `offset` of a record of `record_size` bytes.
    pub(crate) fn enter_record(&mut self, offset: usize, record_size: usize) {
        let to_size = self.to_size;
        let converter = std::mem::replace(self, Self::copy(0));
        let step = Step::Members(vec![Member { from_offset: offset, to_offset: 0, converter }]);
        *self = Self { from_size: record_size, to_size, step };
    }

    #[allow(clippy::wrong_self_convention, reason = "the counterpart of `to_size`")]
    pub(crate) fn from_size(&self) -> usize {
        self.from_size
    }

    pub(crate) fn to_size(&self) -> usize {
        self.to_size
    }

    pub(crate) fn is_copy(&self) -> bool {
        matches!(self.step, Step::Copy)
    }

    /// Converts a fill value; an empty one stands for zero bytes.
    pub(crate) fn one(&self, element: &[u8]) -> Result<Vec<u8>> {
        if element.is_empty() && self.is_copy() {
            return Ok(vec![0]);
        }
        if element.is_empty() && self.from_size > 0 {
            return self.one(&zeroed_bytes(self.from_size as u64)?);
        }
        let size = self.from_size;
        ensure!(element.len() == size, Corrupt, "a fill value has {} bytes, but an element {size}", element.len());
        let mut converted = zeroed_bytes(self.to_size as u64)?;
        self.run(element, &mut converted, 1, &mut Heap::new())?;
        Ok(converted)
    }

    /// Converts `count` elements that lie side by side. Variable-length values are read from `heap`, and added to it.
    pub(crate) fn run(&self, from: &[u8], to: &mut [u8], count: usize, heap: &mut Heap) -> Result<()> {
        self.run_strided(from, to, Strides { from: self.from_size, to: self.to_size }, count, heap)
    }

    pub(crate) fn run_strided(
        &self,
        from: &[u8],
        to: &mut [u8],
        strides: Strides,
        count: usize,
        heap: &mut Heap,
    ) -> Result<()> {
        let Self { from_size, to_size, .. } = *self;
        let is_packed = count <= 1 || strides == Strides { from: from_size, to: to_size };
        match &self.step {
            _ if count == 0 || to_size == 0 => {}
            Step::Copy => strided::copy(from, to, strides, to_size, count),
            Step::Swap(width) if is_packed => {
                native::swap(&from[..count * from_size], &mut to[..count * to_size], *width)
            }
            Step::Native { kernel, swap } if is_packed => kernel(&from[..count * from_size], to, *swap),
            Step::Number { from: number, shortcut: Some(keeps_all), .. }
                if is_packed && keeps_all(&from[..count * from_size], to, number.order() != ByteOrder::NATIVE) => {}
            Step::Repeat(length, items) if is_packed => items.run(from, to, count * length, heap)?,
            Step::Swap(_) | Step::Native { .. } if from_size <= 16 && count > 16 => {
                self.run_packed_copies(from, to, strides, count, heap)?
            }
            Step::Members(members) => run_members(members, from, to, strides, count, heap)?,
            _ => {
                for index in 0..count {
                    self.run_one(
                        &from[index * strides.from..][..from_size],
                        &mut to[index * strides.to..][..to_size],
                        heap,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Brings scattered numbers together, so that the fast loops can have them.
    fn run_packed_copies(
        &self,
        from: &[u8],
        to: &mut [u8],
        strides: Strides,
        count: usize,
        heap: &mut Heap,
    ) -> Result<()> {
        const AT_ONCE: usize = 128;
        let [before, after] = &mut [[0; AT_ONCE * 16]; 2];
        let Self { from_size, to_size, .. } = *self;
        for first in (0..count).step_by(AT_ONCE) {
            let count = AT_ONCE.min(count - first);
            strided::copy(
                &from[first * strides.from..],
                before,
                Strides { to: from_size, ..strides },
                from_size,
                count,
            );
            self.run(before, after, count, heap)?;
            strided::copy(after, &mut to[first * strides.to..], Strides { from: to_size, ..strides }, to_size, count);
        }
        Ok(())
    }

    fn run_one(&self, source: &[u8], target: &mut [u8], heap: &mut Heap) -> Result<()> {
        match &self.step {
            Step::Number { from, to, is_checked, .. } => {
                let value = from.load(source);
                to.store(value, target);
                let is_kept = || from.holds_exactly(value, source) && to.load(target).is_same(value);
                ensure!(!is_checked || is_kept(), TypeMismatch, "the value {value} would change in the new type");
            }
            Step::Variant { from, to, values } => {
                let value = from.load(source);
                let known = values.get(&value.to_i128());
                let known = known.ok_or_else(|| error!(TypeMismatch, "{value} is no value of the enum"))?;
                to.store(Number::Int(*known), target);
            }
            Step::Name { from, names } => {
                let value = from.load(source);
                let name = names.get(&value.to_i128());
                let name = name.ok_or_else(|| error!(TypeMismatch, "the value {value} has no name in its enum"))?;
                heap.push_bytes(name.as_bytes(), target)?;
            }
            Step::Time(rescaling) => rescaling.convert(source, target)?,
            Step::TimeIndex(time) => {
                let ticks = if let Step::Time(rescaling) = &time.step {
                    rescaling.count(source, Some)?
                } else {
                    time.run(source, target, 1, heap)?;
                    widened(bytemuck::pod_read_unaligned(target))
                };
                target.copy_from_slice(&heap.push_time(ticks).to_ne_bytes());
            }
            Step::Optional(none, _) if *source == none.old => target.copy_from_slice(&none.new),
            Step::Optional(_, some) => some.run(source, target, 1, heap)?,
            Step::Default(encode) => encode(target, heap)?,
            Step::Bytes { from, to } => text::convert(*from, source, *to, target, heap)?,
            Step::Sequence { length: None, .. } if Heap::is_null(source) => target.fill(0),
            Step::Sequence { length, items } => {
                let stored = copied(if length.is_some() { source } else { heap.bytes(source) })?;
                let count = length.unwrap_or(stored.len() / items.from_size.max(1));
                let mut converted = zeroed_bytes((count as u64).saturating_mul(items.to_size as u64))?;
                items.run(&stored, &mut converted, count, heap)?;
                heap.push_bytes(&converted, target)?;
            }
            Step::Pointer => Heap::copy_pointer(source, target)?,
            Step::Copy | Step::Swap(_) | Step::Native { .. } | Step::Repeat(..) | Step::Members(_) => {
                self.run(source, target, 1, heap)?;
            }
        }
        Ok(())
    }
}

impl RawArray<'_> {
    /// The same values in another type, without a copy if the bytes stay the same. Writers use [`Mode::Checked`].
    pub fn convert(mut self, to: &DType, mode: Mode) -> Result<Self> {
        let converter = Converter::new(&self.dtype, to, mode)?;
        if !converter.is_copy() {
            let mut bytes = zeroed_bytes(byte_count(&self.shape, to.size())?)?;
            if self.dtype.is_plain_number() && to.is_plain_number() {
                converter.run_in_parallel(&self.bytes, &mut bytes)?;
            } else {
                converter.run(&self.bytes, &mut bytes, to_usize(element_count(&self.shape)?)?, self.heap.to_mut())?;
            }
            self.bytes = Cow::Owned(bytes);
        }
        Ok(Self { dtype: to.clone(), ..self })
    }
}

fn run_members(
    members: &[Member],
    from: &[u8],
    to: &mut [u8],
    strides: Strides,
    count: usize,
    heap: &mut Heap,
) -> Result<()> {
    let at_once = (BLOCK_BYTES / strides.from.max(1)).max(32);
    for first in (0..count).step_by(at_once) {
        for Member { from_offset, to_offset, converter } in members {
            let from = &from[first * strides.from + from_offset..];
            let to = &mut to[first * strides.to + to_offset..];
            converter.run_strided(from, to, strides, at_once.min(count - first), heap)?;
        }
    }
    Ok(())
}
