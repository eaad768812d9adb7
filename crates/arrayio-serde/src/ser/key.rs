//! The key of a map as text.

use std::fmt::{self, Write};

use serde::Serialize;
use serde::ser::Error;

use crate::failure::{Failure, Result};

pub struct Key {
    pub text: String,
    /// Whether the text is JSON for something other than a string.
    pub is_json: bool,
}

impl Key {
    /// Strings, numbers and unit variants are spelled as they print, and all else as JSON.
    pub fn new<T: Serialize + ?Sized>(key: &T) -> Result<Self> {
        let json = serde_json::to_string(key).map_err(|error| Failure::custom(format_args!("in a key: {error}")))?;
        let mut text = String::new();
        Ok(match write!(text, "{}", Printed(key)) {
            Ok(()) => Self { is_json: text == json, text },
            Err(fmt::Error) => Self { text: json, is_json: true },
        })
    }
}

/// serde's serializer for formatters prints what is a single word, and refuses the rest.
struct Printed<'a, T: ?Sized>(&'a T);

impl<T: Serialize + ?Sized> fmt::Display for Printed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.serialize(f)
    }
}
