//! What writer and reader agree on about the stored form of a value. Files keep these names, so they cannot change.

use std::fmt;

use array_core::ErrorKind;

use crate::failure::{Failure, Result};

/// The attribute that holds a [`Mark`], and the member of an archive that lists them.
pub const MARK_NAME: &str = "__serde__";
/// The only member of a group that has [`Mark::Value`] or [`Mark::Some`].
pub const VALUE_NAME: &str = "value";
/// The members of the record that stands for an `Option` in an array with a `None`.
pub const OPTION_MEMBERS: [&str; 2] = ["is_some", VALUE_NAME];
/// The struct that ndarray's arrays and ours serialise as.
pub const ARRAY_STRUCT: &str = "Array";
pub const ARRAY_FIELDS: [&str; 3] = ["v", "dim", "data"];
/// The newtypes in which the `half` crate serialises the bits of its floats.
pub const F16_NEWTYPE: &str = "f16";
pub const BF16_NEWTYPE: &str = "bf16";

/// How deep groups may nest. It keeps a cycle of links from overflowing the stack.
pub const MAX_DEPTH: usize = 128;

pub fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Failure::new(ErrorKind::Limit, format_args!("groups nest more than {MAX_DEPTH} deep")));
    }
    Ok(())
}

/// Says what an object stands for, where its form alone could mean something else.
///
/// A Rust type mostly says what it wants, so files without marks can be read. Untagged enums and flattened structs do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A group whose members are named by their positions.
    List,
    /// A group whose names are JSON for keys that are not strings.
    JsonKeys,
    /// A root group around a value that is no group.
    Value,
    /// A group around a `None` or a unit, which tells `Some(None)` from `None`.
    Some,
    /// The bytes of a string that holds a NUL.
    Text,
    /// An array with a shape of this many axes. Any further ones belong to its elements.
    Array(usize),
    /// An empty array that stands for `None` in an archive.
    None,
    /// An empty array that stands for an empty group in an archive.
    EmptyGroup,
}

const WORDS: [(Mark, &str); 7] = [
    (Mark::List, "list"),
    (Mark::JsonKeys, "json keys"),
    (Mark::Value, "value"),
    (Mark::Some, "some"),
    (Mark::Text, "text"),
    (Mark::None, "none"),
    (Mark::EmptyGroup, "empty group"),
];
const ARRAY_SUFFIX: &str = "-d array";

impl Mark {
    pub fn parse(text: &str) -> Result<Self> {
        let word = WORDS.iter().find(|(_, word)| *word == text).map(|&(mark, _)| mark);
        word.or_else(|| text.strip_suffix(ARRAY_SUFFIX)?.parse().ok().map(Self::Array))
            .ok_or_else(|| Failure::new(ErrorKind::Unsupported, format_args!("{MARK_NAME} {text:?} is unknown")))
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array(axes) => write!(f, "{axes}{ARRAY_SUFFIX}"),
            _ => WORDS.iter().filter(|(mark, _)| mark == self).try_for_each(|(_, word)| f.write_str(word)),
        }
    }
}
