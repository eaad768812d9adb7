//! Borrowed values, arrays, sequences and references as elements.

use std::sync::Arc;

use super::{Element, Storable, decode_all, encode_all};
use crate::model::dtype::VARIABLE_SLOT;
use crate::model::{DType, Heap, Kind, Plain, Reference, ReferenceKind, Result, zeroed_bytes};

impl<T: Storable> Storable for &T {
    const SIZE: usize = T::SIZE;

    fn dtype() -> DType {
        T::dtype()
    }

    fn encode(&self, bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
        T::encode(self, bytes, heap)
    }
}

impl<T: Storable, const N: usize> Storable for [T; N] {
    const SIZE: usize = N * T::SIZE;
    const IS_NUMERIC: bool = T::IS_NUMERIC;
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

impl<T: Storable> Storable for &[T] {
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

impl<T: Storable> Storable for Vec<T> {
    const SIZE: usize = VARIABLE_SLOT;

    fn dtype() -> DType {
        <&[T]>::dtype()
    }

    fn encode(&self, bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
        self.as_slice().encode(bytes, heap)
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
