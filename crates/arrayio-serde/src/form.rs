//! What writer and reader agree on about the stored form of a value. Files keep these names, so they cannot change.

use std::fmt;

use array_core::ErrorKind;
use array_core::internal::serde::{DateText, Meaning};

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

/// The structs that serde has for the times of the standard library, with their fields.
pub const SYSTEM_TIME: (&str, [&str; 2]) = ("SystemTime", ["secs_since_epoch", "nanos_since_epoch"]);
pub const DURATION: (&str, [&str; 2]) = ("Duration", ["secs", "nanos"]);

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
    Array(usize, Meaning),
    /// A sequence of numbers that are not [plain](Meaning::Plain).
    Sequence(Meaning),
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
const SEQUENCE: &str = "sequence";
/// What follows the word for an array or a sequence.
const MEANINGS: [(Meaning, &str); 5] = [
    (Meaning::OptionalFloats, " with NaN for none"),
    (Meaning::Dates(DateText::Day), " of days"),
    (Meaning::Dates(DateText::Civil), " of civil times"),
    (Meaning::Dates(DateText::Utc), " of UTC times"),
    (Meaning::Plain, ""),
];

impl Mark {
    /// What the numbers of an array with this mark stand for.
    pub fn meaning(self) -> Meaning {
        if let Self::Array(_, meaning) | Self::Sequence(meaning) = self { meaning } else { Meaning::Plain }
    }

    fn parse_array(text: &str) -> Option<Self> {
        let (meaning, kind) = MEANINGS.iter().find_map(|&(meaning, end)| Some((meaning, text.strip_suffix(end)?)))?;
        if kind == SEQUENCE {
            return Some(Self::Sequence(meaning));
        }
        Some(Self::Array(kind.strip_suffix(ARRAY_SUFFIX)?.parse().ok()?, meaning))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let word = WORDS.iter().find(|(_, word)| *word == text).map(|&(mark, _)| mark);
        word.or_else(|| Self::parse_array(text))
            .ok_or_else(|| Failure::new(ErrorKind::Unsupported, format_args!("{MARK_NAME} {text:?} is unknown")))
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = MEANINGS.iter().find(|(meaning, _)| *meaning == self.meaning()).map_or("", |(_, end)| end);
        match self {
            Self::Array(axes, _) => write!(f, "{axes}{ARRAY_SUFFIX}{end}"),
            Self::Sequence(_) => write!(f, "{SEQUENCE}{end}"),
            _ => WORDS.iter().filter(|(mark, _)| mark == self).try_for_each(|(_, word)| f.write_str(word)),
        }
    }
}
