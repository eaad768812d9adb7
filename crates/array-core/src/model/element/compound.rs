//! Strings, arrays, sequences and references as elements.

use std::sync::Arc;

use super::{Element, Storable, decode_all, encode_all};
use crate::model::dtype::VARIABLE_SLOT;
use crate::model::{
    DType, Encoding, Error, Heap, Kind, Padding, Plain, Reference, ReferenceKind, Result, StringType, copied, error,
    zeroed_bytes,
};

impl Storable for &str {
    const SIZE: usize = VARIABLE_SLOT;

    fn dtype() -> DType {
        DType::unchecked(Self::SIZE, Kind::VarString(StringType::new(Encoding::Utf8, Padding::NullTerminated)))
    }

    fn encode(&self, bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
        heap.push_bytes(self.as_bytes(), bytes)
    }
}

impl Storable for String {
    const SIZE: usize = VARIABLE_SLOT;

    fn dtype() -> DType {
        <&str>::dtype()
    }

    fn encode(&self, bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
        self.as_str().encode(bytes, heap)
    }
}

impl Element for String {
    #[inline]
    fn decode(bytes: &[u8], heap: &Heap) -> Result<Self> {
        String::from_utf8(copied(heap.bytes(bytes))?).map_err(|error| not_utf8(error.utf8_error()))
    }
}

pub(crate) fn not_utf8(error: std::str::Utf8Error) -> Error {
    error!(TypeMismatch, "a string is not UTF-8 ({error}); read it as Vec<u8>")
}

impl<T: Storable, const N: usize> Storable for [T; N] {
    const SIZE: usize = N * T::SIZE;
    const PLAIN: Option<Plain<Self>> = match T::PLAIN {
        Some(plain) => Some(plain.of_array()),
        None => None,
    };

    fn dtype() -> DType {
        let item = T::dtype();
        let kind = match item.kind() {
            Kind::Array(base, inner) => {
                Kind::Array(base.clone(), [N as u64].iter().chain(&inner[..]).copied().collect())
            }
            _ => Kind::Array(Arc::new(item), Arc::new([N as u64])),
        };
        DType::unchecked(Self::SIZE, kind)
    }

    fn encode(&self, bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
        encode_all(self, bytes, heap)
    }
}

impl<T: Element, const N: usize> Element for [T; N] {
    fn decode(bytes: &[u8], heap: &Heap) -> Result<Self> {
        let mut failure = Ok(());
        let items: [Option<T>; N] = std::array::from_fn(|index| {
            T::decode(&bytes[index * T::SIZE..][..T::SIZE], heap).map_err(|error| failure = Err(error)).ok()
        });
        failure.map(|()| items.map(|item| item.expect("no item failed")))
    }
}

impl<T: Storable> Storable for Vec<T> {
    const SIZE: usize = VARIABLE_SLOT;

    fn dtype() -> DType {
        DType::sequence(T::dtype())
    }

    fn encode(&self, bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
        if let Some(plain) = T::PLAIN {
            return heap.push_bytes(plain.bytes(self), bytes);
        }
        let mut items = zeroed_bytes(self.len() as u64 * T::SIZE as u64)?;
        encode_all(self, &mut items, heap)?;
        heap.push_bytes(&items, bytes)
    }
}

impl<T: Element> Element for Vec<T> {
    fn decode(bytes: &[u8], heap: &Heap) -> Result<Self> {
        let items = heap.bytes(bytes);
        decode_all(items, items.len().checked_div(T::SIZE).unwrap_or(0), heap)
    }
}

impl Storable for Reference {
    const SIZE: usize = ReferenceKind::Object.standard_size();

    fn dtype() -> DType {
        DType::reference(ReferenceKind::Object)
    }

    fn encode(&self, bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
        heap.push_reference(self.clone(), bytes)
    }
}

impl Element for Reference {
    fn decode(bytes: &[u8], heap: &Heap) -> Result<Self> {
        Ok(heap.reference(bytes))
    }
}
