//! Moves a `Vec` of numbers or of `[T; N]` between memory and a file without a copy: `#[serde(with = "arrayio::serde::bulk")]`.
//!
//! Numbers are stored as without it, and times and `Option`s of floats as an [`Element`] is. Other formats, such as JSON,
//! still see a sequence.
//! An [`Array`](crate::Array) goes this way by itself.
//!
//! ```
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Layer {
//!     #[serde(with = "arrayio_serde::bulk")]
//!     weights: Vec<f32>,
//! }
//!
//! let layer = Layer { weights: vec![0.5, 2.0] };
//! assert_eq!(serde_json::to_string(&layer)?, r#"{"weights":[0.5,2.0]}"#);
//! # Ok::<(), serde_json::Error>(())
//! ```

use array_core::Element;
use array_core::internal::serde as shortcut;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Serialises numbers from where they lie in memory.
///
/// # Errors
/// Those of the serializer.
pub fn serialize<T: Element + Serialize, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    shortcut::serialize(None, values, serializer)
}

/// Deserialises numbers by one read into their `Vec`.
///
/// # Errors
/// Those of the deserializer.
pub fn deserialize<'de, T: Element + Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    shortcut::deserialize_vec(from)
}
