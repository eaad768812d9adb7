//! What a function returns to C, and which value says that it has failed.

use arrayio::Result;

use super::{Id, IdKind, Opaque};

pub trait Returned {
    type C;
    const FAILURE: Self::C;

    fn into_c(self) -> Result<Self::C>;
}

/// A `size_t` or `hsize_t`, which is zero after a failure.
pub struct Size(pub u64);

/// A `haddr_t`, in which `None` is `HADDR_UNDEF`.
pub struct Address(pub Option<u64>);

macro_rules! returned {
    ($($rust:ty => $c:ty, $failure:expr, $convert:expr;)*) => {$(
        impl Returned for Result<$rust> {
            type C = $c;
            const FAILURE: $c = $failure;

            fn into_c(self) -> Result<$c> {
                self.map($convert)
            }
        }
    )*};
}

returned! {
    () => i32, -1, |()| 0;
    bool => i32, -1, i32::from;
    i32 => i32, -1, |value| value;
    isize => isize, -1, |value| value;
    Id => Id, Id(-1), |id| id;
    IdKind => IdKind, IdKind::BAD, |kind| kind;
    Size => u64, 0, |size| size.0;
    Address => u64, u64::MAX, |address| address.0.unwrap_or(u64::MAX);
    Opaque => Opaque, Opaque::NULL, |pointer| pointer;
}
