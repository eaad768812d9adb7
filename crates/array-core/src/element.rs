//! Rust types that arrays can hold.

/// A Rust type that arrays can hold.
pub trait Element {
    #[doc(hidden)]
    fn dtype() -> crate::DType;
}
