//! Elements in the memory of a program that is written for libhdf5, and the conversions that it expects.

mod elements;
mod layout;
mod rules;
mod text;

pub use self::elements::{Elements, ElementsMut, PointerSink, PointerSource};
pub use self::layout::TypeClass;
use crate::engine::convert::Converter;
use crate::model::{Heap, Padding, ReferenceKind, Result, byte_count, ensure, zeroed_bytes};

/// A conversion by libhdf5's rules, which refuse no value.
///
/// Numbers change as under [`ReadArray::cast`](crate::ReadArray::cast), and strings are cut to fit. Members of records
/// and values of enums match by name. A member that the source lacks stays as it is in the target, and so do gaps. A
/// value that an enum lacks has all bits set. Booleans have to be given as the enums that store them.
///
/// ```
/// use array_core::foreign::Conversion;
/// use array_core::{DType, DynArray, ReadArray};
///
/// let signed = DynArray::new([-1i8, 5])?;
/// let mut unsigned = DynArray::zeroed([2], DType::of::<u8>())?;
/// Conversion::new(signed.dtype(), unsigned.dtype())?.run((&signed).into(), (&mut unsigned).into())?;
/// assert_eq!(unsigned.read::<u8>()?[..], [0, 5]);
/// # Ok::<(), array_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Conversion {
    from_size: usize,
    to_size: usize,
    step: Step,
}

#[derive(Debug)]
enum Step {
    Copy,
    Cast(Converter),
    Text {
        from: Padding,
        to: Padding,
    },
    /// The stored bytes of each value of one enum, in order, with those of its namesake in the other.
    Names(Vec<(Vec<u8>, Vec<u8>)>),
    Members {
        members: Vec<Member>,
        is_partial: bool,
    },
    Array(Box<Conversion>),
    String,
    Sequence(Box<Conversion>),
    Reference {
        from: ReferenceKind,
        to: ReferenceKind,
    },
}

#[derive(Debug)]
struct Member {
    from_offset: usize,
    to_offset: usize,
    conversion: Conversion,
}

impl Conversion {
    /// Whether all bytes stay as they are.
    pub fn is_copy(&self) -> bool {
        matches!(self.step, Step::Copy)
    }

    /// Whether it is between numbers, so that a [cast](crate::ReadArray::cast) can make it in the course of a read.
    pub fn is_cast(&self) -> bool {
        matches!(self.step, Step::Cast(_))
    }

    /// Whether the target has members that the source lacks, so that its earlier values matter.
    pub fn is_partial(&self) -> bool {
        match &self.step {
            Step::Members { members, is_partial } => {
                *is_partial || members.iter().any(|member| member.conversion.is_partial())
            }
            Step::Array(items) => items.is_partial(),
            _ => false,
        }
    }

    /// Converts all of `from` into `to`.
    ///
    /// # Errors
    /// If the two do not hold the same number of elements, or a pointer cannot be followed or made.
    pub fn run(&self, from: Elements<'_>, to: ElementsMut<'_>) -> Result<()> {
        let count = from.bytes.len() / self.from_size;
        let fits =
            from.bytes.len() == count * self.from_size && Some(to.bytes.len()) == count.checked_mul(self.to_size);
        ensure!(fits, InvalidInput, "the source and the target of a conversion have different numbers of elements");
        self.convert(from.bytes, to.bytes, from.pointers, to.pointers)
    }

    fn convert(
        &self,
        from: &[u8],
        to: &mut [u8],
        source: &dyn PointerSource,
        sink: &mut dyn PointerSink,
    ) -> Result<()> {
        match &self.step {
            Step::Copy => to.copy_from_slice(from),
            Step::Cast(converter) => converter.run(from, to, from.len() / self.from_size, &mut Heap::new())?,
            Step::Array(items) => items.convert(from, to, source, sink)?,
            _ => {
                for (from, to) in from.chunks_exact(self.from_size).zip(to.chunks_exact_mut(self.to_size)) {
                    self.convert_one(from, to, source, sink)?;
                }
            }
        }
        Ok(())
    }

    fn convert_one(
        &self,
        from: &[u8],
        to: &mut [u8],
        source: &dyn PointerSource,
        sink: &mut dyn PointerSink,
    ) -> Result<()> {
        match &self.step {
            Step::Copy | Step::Cast(_) | Step::Array(_) => self.convert(from, to, source, sink)?,
            Step::Text { from: old, to: new } => text::convert(from, *old, to, *new),
            Step::Names(names) => match names.binary_search_by(|(value, _)| value[..].cmp(from)) {
                Ok(index) => to.copy_from_slice(&names[index].1),
                Err(_) => to.fill(0xff),
            },
            Step::Members { members, .. } => {
                for Member { from_offset, to_offset, conversion } in members {
                    let from = &from[*from_offset..][..conversion.from_size];
                    conversion.convert_one(from, &mut to[*to_offset..][..conversion.to_size], source, sink)?;
                }
            }
            Step::String => match source.string(from) {
                Some(text) => sink.put_string(text, to)?,
                None => to.fill(0),
            },
            Step::Sequence(items) => {
                let old = source.sequence(from, items.from_size)?;
                let count = old.len() / items.from_size;
                if count == 0 {
                    to.fill(0);
                } else if items.is_copy() {
                    sink.put_sequence(old, count, to)?;
                } else {
                    let mut new = zeroed_bytes(byte_count(&[count as u64], items.to_size)?)?;
                    items.convert(old, &mut new, source, sink)?;
                    sink.put_sequence(&new, count, to)?;
                }
            }
            Step::Reference { from: old, to: new } => match source.reference(from, *old)? {
                reference if reference.is_null() => to.fill(0),
                reference => sink.put_reference(reference, *new, to)?,
            },
        }
        Ok(())
    }
}
