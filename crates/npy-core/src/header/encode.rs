//! From a [`Header`] to the bytes that `np.save` writes.

use array_core::internal::{Dims, bail, byte_count, ensure};
use array_core::{DType, Result};

use super::{Header, MAGIC, MAX_RANK, descr, is_same_in_both_orders, preamble_len, repr};

const ALIGNMENT: usize = 64;

/// NumPy leaves room for this many digits in the extent along which an array can grow.
const GROWTH_DIGITS: usize = 21;

impl Header {
    /// A header in the oldest version that can hold it, and its bytes. `dtype` must be one of NumPy's.
    pub(crate) fn encode(dtype: DType, shape: Dims, fortran_order: bool) -> Result<(Self, Vec<u8>)> {
        ensure!(shape.len() <= MAX_RANK, InvalidInput, "NumPy holds at most {MAX_RANK} axes, not {}", shape.len());
        let fortran_order = fortran_order && !is_same_in_both_orders(&shape);
        let data_len = checked_len(&shape, &dtype)?;
        let mut header = Self { version: 1, dtype, shape, fortran_order, data_offset: 0, data_len };
        let text = header.text()?;
        let digits = header.growth_axis().map_or(GROWTH_DIGITS, |axis| header.shape[axis].to_string().len());
        let latin_1 = to_latin_1(&text);
        let text_len = latin_1.as_ref().map_or(text.len(), Vec::len) + GROWTH_DIGITS - digits + 1;
        // A header that happens to be aligned gets a whole further block of padding.
        let len_in = |version| ((preamble_len(version) + text_len) / ALIGNMENT + 1) * ALIGNMENT;
        header.version = match latin_1 {
            Some(_) if len_in(1) - preamble_len(1) <= u16::MAX.into() => 1,
            Some(_) => 2,
            None => 3,
        };
        header.data_offset = len_in(header.version) as u64;
        let bytes = header.frame(latin_1.as_deref().unwrap_or(text.as_bytes()))?;
        Ok((header, bytes))
    }

    /// The axis that varies slowest in the file.
    pub(crate) fn growth_axis(&self) -> Option<usize> {
        self.shape.len().checked_sub(1).map(|last| if self.fortran_order { last } else { 0 })
    }

    /// This header with `count` more positions on `axis`, in the same version and length, and its bytes.
    pub(crate) fn grown(&self, axis: usize, count: u64) -> Result<(Self, Vec<u8>)> {
        let mut grown = self.clone();
        grown.shape[axis] = grown.shape[axis].saturating_add(count);
        grown.data_len = checked_len(&grown.shape, &grown.dtype)?;
        let text = grown.text()?;
        let bytes = match to_latin_1(&text) {
            _ if self.version == 3 => grown.frame(text.as_bytes())?,
            Some(latin_1) => grown.frame(&latin_1)?,
            None => bail!(Unsupported, "the header's field names cannot be rewritten in its version of the format"),
        };
        Ok((grown, bytes))
    }

    fn text(&self) -> Result<String> {
        let order = if self.fortran_order { "True" } else { "False" };
        let descr = descr::encode(&self.dtype)?;
        let shape = repr::tuple(&self.shape);
        Ok(format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}"))
    }

    /// Puts the preamble before `text`, and pads it up to the data.
    fn frame(&self, text: &[u8]) -> Result<Vec<u8>> {
        let start = preamble_len(self.version);
        let len = self.data_offset as usize;
        ensure!(
            start + text.len() < len,
            Unsupported,
            "the header has no room for shape {:?}; save the array anew",
            self.shape
        );
        let Ok(text_len) = u32::try_from(len - start) else {
            bail!(InvalidInput, "a header of {len} bytes is too long")
        };
        let mut bytes = [&MAGIC[..], &[self.version, 0], &text_len.to_le_bytes()].concat();
        bytes.truncate(start);
        bytes.extend_from_slice(text);
        bytes.resize(len - 1, b' ');
        bytes.push(b'\n');
        Ok(bytes)
    }
}

/// NumPy counts bytes in an `i64`, and leaves out empty axes when it checks that.
fn checked_len(shape: &[u64], dtype: &DType) -> Result<u64> {
    let without_empty: Dims = shape.iter().map(|&extent| extent.max(1)).collect();
    let fits = byte_count(&without_empty, dtype.size().max(1)).is_ok_and(|len| len <= i64::MAX as u64);
    ensure!(fits, InvalidInput, "shape {shape:?} of {dtype} is too large for NumPy");
    byte_count(shape, dtype.size())
}

fn to_latin_1(text: &str) -> Option<Vec<u8>> {
    text.chars().map(|character| character.try_into().ok()).collect()
}
