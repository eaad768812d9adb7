//! Finds the fixed-width strings that hold an array's variable-length ones, since NumPy has no others.

use crate::model::{ByteOrder, DType, Encoding, Heap, Kind, RawArray, Result};

/// The longest value so far of each variable-length string in a type.
#[derive(Debug)]
pub struct TextWidths<'a> {
    dtype: &'a DType,
    /// One width for each string, in the order of `DType::map_leaves`.
    widths: Vec<Width>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Width {
    characters: usize,
    bytes: usize,
    has_other_than_utf8: bool,
}

impl<'a> TextWidths<'a> {
    /// Starts without any value.
    pub fn new(dtype: &'a DType) -> Self {
        Self { dtype, widths: vec![Width::default(); strings_in(dtype)] }
    }

    /// Takes in `array`, which has this type.
    pub fn measure(&mut self, array: &RawArray<'_>) {
        measure(self.dtype, array.bytes(), array.heap(), &mut self.widths);
    }

    /// The type with NumPy's `U` for each of those strings, at least 1 wide. Where any value is not UTF-8, the encoding
    /// is unknown, so it has `S`, which keeps the bytes.
    pub fn fitting_dtype(&self) -> Result<DType> {
        let mut widths = self.widths.iter().copied();
        self.dtype.map_leaves(&mut |leaf| {
            if !matches!(leaf.kind(), Kind::VarString(_)) {
                return Ok(leaf.clone());
            }
            let width = widths.next().unwrap_or_default();
            if width.has_other_than_utf8 {
                DType::fixed_string(width.bytes, Encoding::Ascii)
            } else {
                DType::fixed_string(4 * width.characters.max(1), Encoding::Utf32(ByteOrder::NATIVE))
            }
        })
    }
}

fn strings_in(dtype: &DType) -> usize {
    match dtype.kind() {
        Kind::VarString(_) => 1,
        Kind::Array(base, _) => strings_in(base),
        _ => dtype.fields().iter().map(|field| strings_in(field.dtype())).sum(),
    }
}

/// `widths` has one entry for each string in `dtype`.
fn measure(dtype: &DType, elements: &[u8], heap: &Heap, mut widths: &mut [Width]) {
    if elements.is_empty() || widths.is_empty() {
        return;
    }
    match dtype.kind() {
        Kind::Array(base, _) => measure(base, elements, heap, widths),
        Kind::Record(fields) => {
            for field in fields.iter() {
                let (own, later) = widths.split_at_mut(strings_in(field.dtype()));
                for record in elements.chunks_exact(dtype.size()) {
                    measure(field.dtype(), &record[field.span()], heap, own);
                }
                widths = later;
            }
        }
        _ => elements.chunks_exact(dtype.size()).for_each(|pointer| widths[0].widen_for(heap.bytes(pointer))),
    }
}

impl Width {
    fn widen_for(&mut self, text: &[u8]) {
        self.bytes = self.bytes.max(text.len());
        match str::from_utf8(text) {
            Ok(text) => self.characters = self.characters.max(text.chars().count()),
            Err(_) => self.has_other_than_utf8 = true,
        }
    }
}
