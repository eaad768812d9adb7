//! What a Rust type means by its stored type, beyond what a file can say.

use super::{DType, EncodeDefault, Kind, TimeBase, TimeUnit};
use crate::model::{Heap, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Role {
    /// Present for an `Option`.
    pub(crate) encode_none: Option<EncodeDefault>,
    /// Whether it is a string that holds one `char`.
    pub(crate) is_character: bool,
    /// Whether it is a time that is being read, as a position in the heap's list of times. Those have more than 64 bits.
    pub(crate) is_time_index: bool,
}

impl Role {
    pub(crate) const PLAIN: Self = Self { encode_none: None, is_character: false, is_time_index: false };
    pub(crate) const CHARACTER: Self = Self { is_character: true, ..Self::PLAIN };
    const TIME_INDEX: Self = Self { is_time_index: true, ..Self::PLAIN };
}

/// Two types differ only if their bytes mean different things.
impl PartialEq for Role {
    fn eq(&self, other: &Self) -> bool {
        self.is_time_index == other.is_time_index
    }
}

impl Eq for Role {}

impl DType {
    pub(crate) fn role(&self) -> Role {
        self.role
    }

    pub(crate) fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Whether this is the type of Rust's `char`, which is a string of a known width.
    #[doc(hidden)]
    pub fn is_character(&self) -> bool {
        self.role.is_character
    }

    pub(crate) fn has_options(&self) -> bool {
        self.contains(|dtype| dtype.role.encode_none.is_some())
    }

    /// Puts `None` into each `Option` of an element.
    pub(crate) fn encode_nones(&self, element: &mut [u8], heap: &mut Heap) -> Result<()> {
        match (self.role.encode_none, &self.kind) {
            (Some(encode), _) => encode(element, heap),
            (_, Kind::Array(base, _)) => {
                element.chunks_exact_mut(base.size.max(1)).try_for_each(|item| base.encode_nones(item, heap))
            }
            _ => self.fields().iter().try_for_each(|field| field.dtype.encode_nones(&mut element[field.span()], heap)),
        }
    }

    /// Whether this type counts nanoseconds, and `stored` has a unit that reaches further than they do in 64 bits.
    pub(crate) fn has_narrower_times_than(&self, stored: &Self) -> bool {
        let nanosecond = TimeUnit::new(1, TimeBase::Nanoseconds);
        self.contains(|dtype| dtype.time_unit() == Some(nanosecond))
            && stored.untagged().contains(|dtype| dtype.time_unit().is_some_and(|unit| unit != nanosecond))
    }

    /// The same layout, in which each time is a position in the heap.
    pub(crate) fn with_time_indices(&self) -> Result<Self> {
        self.map_leaves(&mut |leaf| match &leaf.kind {
            Kind::Sequence(base) => base.with_time_indices().map(Self::sequence),
            _ if leaf.time_unit().is_some() => Ok(leaf.clone().with_role(Role::TIME_INDEX)),
            _ => Ok(leaf.clone()),
        })
    }

    fn time_unit(&self) -> Option<TimeUnit> {
        if let Kind::DateTime(_, unit) | Kind::TimeDelta(_, unit) = self.kind { Some(unit) } else { None }
    }
}
