//! Which offsets of a file have bytes.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::State;

pub(super) enum Reach {
    /// The offsets below this length.
    Whole(u64),
    /// The offsets below a length that a writer is raising.
    Growing(Arc<State>),
    /// The ranges of several files, in order. There can be vast gaps between them.
    Parts { parts: Vec<Part>, size: u64 },
}

#[derive(Clone)]
pub(crate) struct Part {
    pub range: Range<u64>,
    pub path: PathBuf,
}

impl Reach {
    pub fn of_parts(parts: Vec<Part>) -> Self {
        Self::Parts { size: parts.iter().map(|part| part.range.end - part.range.start).sum(), parts }
    }

    pub fn parts(&self) -> &[Part] {
        if let Self::Parts { parts, .. } = self { parts } else { &[] }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Whole(size) | Self::Parts { size, .. } => *size,
            Self::Growing(state) => state.len(),
        }
    }

    /// How many of the `wanted` bytes from `offset` on there are, up to the first gap.
    #[inline]
    pub fn available(&self, offset: u64, wanted: u64) -> u64 {
        let end = match self {
            Self::Whole(len) => *len,
            Self::Growing(state) => state.len_reaching(offset.saturating_add(wanted)),
            Self::Parts { parts, .. } => end_of_stretch(parts, offset, offset.saturating_add(wanted)),
        };
        end.saturating_sub(offset).min(wanted)
    }
}

/// Follows adjoining parts from `offset`, until they reach `goal`.
fn end_of_stretch(parts: &[Part], offset: u64, goal: u64) -> u64 {
    let mut end = offset;
    for part in &parts[parts.partition_point(|part| part.range.end <= offset)..] {
        if part.range.start > end || end >= goal {
            break;
        }
        end = part.range.end;
    }
    end
}
