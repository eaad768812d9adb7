//! `hid_t`, and the exported variables that hold predefined ones.

/// The values of `H5I_type_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct IdKind(pub i32);

impl IdKind {
    pub const BAD: Self = Self(-1);
    pub const FILE: Self = Self(1);
    pub const GROUP: Self = Self(2);
    pub const TYPE: Self = Self(3);
    pub const SPACE: Self = Self(4);
    pub const DATASET: Self = Self(5);
    pub const ATTRIBUTE: Self = Self(7);
    pub const DRIVER: Self = Self(8);
    pub const CONNECTOR: Self = Self(9);
    pub const PROPERTY_CLASS: Self = Self(10);
    pub const PROPERTIES: Self = Self(11);
    pub const ERROR_CLASS: Self = Self(12);
    pub const ERROR_MESSAGE: Self = Self(13);
    pub const ERROR_STACK: Self = Self(14);
    /// Programs register kinds of their own from this one on.
    pub const FIRST_FREE: Self = Self(17);
    /// What an `H5R_ref_t` holds. libhdf5 has no such kind.
    pub const REFERENCE: Self = Self(127);
}

/// As in libhdf5, the highest byte is the kind, and no identifier is ever given out twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Id(pub i64);

impl Id {
    /// `H5P_DEFAULT`, `H5S_ALL` and `H5E_DEFAULT`.
    pub const DEFAULT: Self = Self(0);
    const KIND_SHIFT: u32 = 56;

    pub const fn new(kind: IdKind, number: usize) -> Self {
        Self((kind.0 as i64) << Self::KIND_SHIFT | number as i64)
    }

    pub const fn kind(self) -> IdKind {
        IdKind((self.0 >> Self::KIND_SHIFT) as i32)
    }

    pub const fn number(self) -> usize {
        (self.0 & ((1 << Self::KIND_SHIFT) - 1)) as usize
    }
}

/// Exports a variable for each predefined identifier of a kind, and defines a function that lists what they stand for.
/// The variables are constant, so they are right before any call.
macro_rules! globals {
    ($kind:ident, $numbers:ident, fn $list:ident() -> $item:ty; $($name:ident = $value:expr,)*) => {
        #[allow(non_camel_case_types)]
        enum $numbers { $($name),* }

        $(
            #[allow(unsafe_code, non_upper_case_globals)]
            #[unsafe(no_mangle)]
            pub static $name: $crate::c::Id = $crate::c::Id::new($crate::c::IdKind::$kind, $numbers::$name as usize);
        )*

        pub fn $list() -> Vec<$item> {
            vec![$($value),*]
        }
    };
}
pub(crate) use globals;
