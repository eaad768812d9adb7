//! The bytes of an element that belong to no member. In memory they can hold anything, such as a dropped field.

use std::ops::Range;

use super::{DType, Kind};

impl DType {
    #[doc(hidden)]
    pub fn has_gaps(&self) -> bool {
        !Gaps::of(self).is_empty()
    }
}

/// The gaps of a type, counted from the start of an element.
#[derive(Default)]
pub(crate) struct Gaps {
    ranges: Vec<Range<usize>>,
    arrays: Vec<ArrayWithGaps>,
}

/// Its gaps are listed for one item, since a type can state billions of them in a few bytes.
struct ArrayWithGaps {
    span: Range<usize>,
    item_size: usize,
    of_item: Gaps,
}

impl Gaps {
    pub fn of(dtype: &DType) -> Self {
        let mut gaps = Self::default();
        gaps.add(dtype, 0);
        gaps.ranges.retain(|gap| !gap.is_empty());
        gaps
    }

    fn add(&mut self, dtype: &DType, start: usize) {
        match &dtype.kind {
            Kind::Record(fields) => {
                let mut members: Vec<_> = fields.iter().collect();
                members.sort_by_key(|field| field.offset);
                let mut end = 0;
                for field in members {
                    self.ranges.push(start + end..start + field.offset);
                    self.add(&field.dtype, start + field.offset);
                    end = end.max(field.span().end);
                }
                self.ranges.push(start + end..start + dtype.size);
            }
            Kind::Array(base, _) if dtype.size > 0 => {
                let of_item = Self::of(base);
                if !of_item.is_empty() {
                    self.arrays.push(ArrayWithGaps { span: start..start + dtype.size, item_size: base.size, of_item });
                }
            }
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty() && self.arrays.is_empty()
    }

    /// Whether they hold only zeros in each of `elements`, which have `size` bytes.
    pub fn are_clear(&self, elements: &[u8], size: usize) -> bool {
        elements.chunks_exact(size).all(|element| {
            self.ranges.iter().all(|gap| element[gap.clone()].iter().all(|&byte| byte == 0))
                && self
                    .arrays
                    .iter()
                    .all(|array| array.of_item.are_clear(&element[array.span.clone()], array.item_size))
        })
    }

    pub fn clear(&self, elements: &mut [u8], size: usize) {
        for element in elements.chunks_exact_mut(size) {
            self.ranges.iter().for_each(|gap| element[gap.clone()].fill(0));
            self.arrays.iter().for_each(|array| array.of_item.clear(&mut element[array.span.clone()], array.item_size));
        }
    }
}
