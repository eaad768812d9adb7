//! Tuples as records.

use super::derive::{put, take, tuple};
use super::{Element, Storable};
use crate::model::{DType, Heap, RawArray, Result, ToArray};

/// Calls a macro for each length of tuple up to 12, as far as the standard library's traits go, with a type name and
/// an index for each item.
macro_rules! for_tuples {
    ($implement:ident) => {
        $crate::model::element::for_tuples!($implement [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($implement:ident [$($done:tt)*]) => {};
    ($implement:ident [$($done:tt)*] $item:ident $index:tt $($rest:tt)*) => {
        $implement!($($done)* $item $index);
        $crate::model::element::for_tuples!($implement [$($done)* $item $index] $($rest)*);
    };
}
pub(crate) use for_tuples;

/// Without `do_not_recommend`, tuples would fill the list of other types in each compiler error.
macro_rules! tuple_element {
    ($($item:ident $index:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($item: Storable),*> Storable for ($($item,)*) {
            const SIZE: usize = 0 $(+ $item::SIZE)*;

            fn dtype() -> DType {
                tuple([$($item::dtype()),*])
            }

            fn encode(&self, mut bytes: &mut [u8], heap: &mut Heap) -> Result<()> {
                $(put(&self.$index, &mut bytes, heap)?;)*
                Ok(())
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($item: Element),*> Element for ($($item,)*) {
            fn decode(mut bytes: &[u8], heap: &Heap) -> Result<Self> {
                Ok(($(take::<$item>(&mut bytes, heap)?,)*))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($item: Storable),*> ToArray for ($($item,)*) {
            fn to_raw(&self) -> Result<RawArray<'_>> {
                RawArray::from_values(&[], std::slice::from_ref(self))
            }
        }
    };
}
for_tuples!(tuple_element);
