//! The bytes of an element that belong to no member. In memory they can hold anything, such as a dropped field.

use std::ops::Range;

use super::{DType, Kind};

impl DType {
    #[doc(hidden)]
    pub fn has_gaps(&self) -> bool {
        !self.gaps().is_empty()
    }

    /// The gaps in ascending order, counted from the start of an element.
    pub(crate) fn gaps(&self) -> Vec<Range<usize>> {
        match &self.kind {
            Kind::Record(fields) => {
                let mut members: Vec<_> = fields.iter().collect();
                members.sort_by_key(|field| field.offset);
                let mut gaps = Vec::new();
                let mut end = 0;
                for field in members {
                    gaps.push(end..field.offset);
                    gaps.extend(shifted(&field.dtype.gaps(), field.offset));
                    end = end.max(field.span().end);
                }
                gaps.push(end..self.size);
                gaps.retain(|gap| !gap.is_empty());
                gaps
            }
            Kind::Array(base, _) => match &base.gaps()[..] {
                [] => Vec::new(),
                gaps => (0..self.size).step_by(base.size).flat_map(|start| shifted(gaps, start)).collect(),
            },
            _ => Vec::new(),
        }
    }
}

fn shifted(gaps: &[Range<usize>], by: usize) -> impl Iterator<Item = Range<usize>> {
    gaps.iter().map(move |gap| gap.start + by..gap.end + by)
}
