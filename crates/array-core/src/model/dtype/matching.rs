//! Which member of one record gives its value to a member of another.

use super::Field;
use crate::model::{Heap, Result};

/// Encodes a member's default into its bytes.
pub(crate) type EncodeDefault = fn(&mut [u8], &mut Heap) -> Result<()>;

/// How a member of a Rust type finds its counterpart in a file.
#[derive(Clone, Copy, Debug)]
pub enum Matching {
    /// An ordinary member, which the file must have.
    Name,
    /// A member with `#[element(default)]`.
    NameOrDefault(EncodeDefault),
    /// An item of a tuple.
    NameOrPosition,
}

/// No file stores it, so it does not make two types differ.
impl PartialEq for Matching {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Matching {}

impl Field {
    pub(crate) fn with_matching(self, matching: Matching) -> Self {
        Self { matching, ..self }
    }

    pub(crate) fn default_encoder(&self) -> Option<EncodeDefault> {
        if let Matching::NameOrDefault(encode) = self.matching { Some(encode) } else { None }
    }
}

/// Whether `tuple` is one, and `other` has as many members, none of which is named like an item of it.
pub(crate) fn match_by_position(tuple: &[Field], other: &[Field]) -> bool {
    let is_unmatched_item = |item: &Field| {
        matches!(item.matching, Matching::NameOrPosition) && other.iter().all(|member| member.name != item.name)
    };
    tuple.len() == other.len() && tuple.iter().all(is_unmatched_item)
}
