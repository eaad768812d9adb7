//! Numbers and `bool` as elements.

use super::{Element, Storable};
use crate::model::{ByteOrder, DType, FloatFormat, FloatType, Heap, IntType, Kind, Result};

/// Implements the element traits for types that are `bytemuck::Pod`.
macro_rules! plain_elements {
    ($($number:ty => $kind:expr),* $(,)?) => {$(
        impl $crate::model::Storable for $number {
            const SIZE: usize = size_of::<Self>();
            const IS_NUMERIC: bool = true;
            const PLAIN: Option<$crate::model::Plain<Self>> = Some($crate::model::Plain::POD);

            #[inline]
            fn dtype() -> $crate::DType {
                $crate::DType::unchecked(Self::SIZE, $kind)
            }

            #[inline]
            fn encode(&self, bytes: &mut [u8], _: &mut $crate::model::Heap) -> $crate::Result<()> {
                bytes.copy_from_slice(bytemuck::bytes_of(self));
                Ok(())
            }
        }

        impl $crate::Element for $number {
            #[inline]
            fn decode(bytes: &[u8], _: &$crate::model::Heap) -> $crate::Result<Self> {
                Ok(bytemuck::pod_read_unaligned(bytes))
            }
        }

        $crate::model::raw::scalars!($number);
    )*};
}
#[allow(unused_imports, reason = "for the optional number types")]
pub(crate) use plain_elements;

pub(crate) const fn native(format: FloatFormat) -> FloatType {
    FloatType::new(format, ByteOrder::NATIVE)
}

macro_rules! integers {
    ($($int:ty)*) => {
        plain_elements!($($int => Kind::Int(IntType::new(<$int>::MIN != 0, <$int>::BITS, ByteOrder::NATIVE))),*);
    };
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
plain_elements!(f32 => Kind::Float(native(FloatFormat::F32)), f64 => Kind::Float(native(FloatFormat::F64)));

/// Implements the element traits for `Option`s of floats, in which NaN stands for `None`.
macro_rules! optional_floats {
    ($($float:ty),*) => {$(
        impl $crate::Storable for Option<$float> {
            const SIZE: usize = size_of::<$float>();
            const IS_NUMERIC: bool = true;

            fn dtype() -> $crate::DType {
                $crate::model::derive::optional::<$float>(|bytes, heap| Self::None.encode(bytes, heap))
            }

            #[inline]
            fn encode(&self, mut bytes: &mut [u8], heap: &mut $crate::model::Heap) -> $crate::Result<()> {
                $crate::model::derive::put_optional(self.as_ref(), &<$float>::NAN, &mut bytes, heap)
            }
        }

        impl $crate::Element for Option<$float> {
            #[inline]
            fn decode(mut bytes: &[u8], heap: &$crate::model::Heap) -> $crate::Result<Self> {
                $crate::model::derive::take_optional(&<$float>::NAN, &mut bytes, heap)
            }
        }

        $crate::model::raw::scalars!(Option<$float>);
    )*};
}
#[allow(unused_imports, reason = "for the optional number types")]
pub(crate) use optional_floats;
optional_floats!(f32, f64);

impl Storable for bool {
    const SIZE: usize = 1;

    fn dtype() -> DType {
        DType::unchecked(1, Kind::Bool)
    }

    #[inline]
    fn encode(&self, bytes: &mut [u8], _: &mut Heap) -> Result<()> {
        bytes[0] = u8::from(*self);
        Ok(())
    }
}

impl Element for bool {
    #[inline]
    fn decode(bytes: &[u8], _: &Heap) -> Result<Self> {
        Ok(bytes[0] != 0)
    }
}
