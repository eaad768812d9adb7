//! From bytes to a [`Header`].

use std::borrow::Cow;
use std::io::Read;

use array_core::internal::{Context, Dims, Input, bail, byte_count, ensure, error, reserve, to_usize};
use array_core::{Limit, Limits, Result};

use super::literal::{self, Literal};
use super::{Header, MAGIC, descr, preamble_len};

/// One page, and one block of direct I/O. It holds the header of all but very wide records.
const FIRST_READ: u64 = 4096;

/// The longest preamble. No valid header is shorter.
const PREAMBLE: usize = 12;

impl Header {
    /// Reads the header of `file`. That takes one read, and a second if the header is long. Also returns the bytes that were read.
    #[doc(hidden)]
    pub fn read_at_start<'a>(file: &'a Input<'_>, limits: &Limits) -> Result<(Self, Cow<'a, [u8]>)> {
        let mut bytes = file.read(0, file.len().min(FIRST_READ))?;
        let (_, len) = version_and_len(&bytes, limits)?;
        if len > bytes.len() && len as u64 <= file.len() {
            let rest = file.read(bytes.len() as u64, (len - bytes.len()) as u64)?;
            reserve(bytes.to_mut(), rest.len())?;
            bytes.to_mut().extend_from_slice(&rest);
        }
        let header = Self::decode(&bytes, limits)?;
        header.check_fits(file.len())?;
        Ok((header, bytes))
    }

    /// Consumes exactly the header. `None` if the stream is at its end.
    #[doc(hidden)]
    pub fn read_next(stream: &mut dyn Read, limits: &Limits) -> Result<Option<Self>> {
        let mut bytes = Vec::with_capacity(128);
        if stream.take(PREAMBLE as u64).read_to_end(&mut bytes)? == 0 {
            return Ok(None);
        }
        let (_, len) = version_and_len(&bytes, limits)?;
        stream.take(len.saturating_sub(bytes.len()) as u64).read_to_end(&mut bytes)?;
        Self::decode(&bytes, limits).map(Some)
    }

    /// `bytes` may go on after the header.
    pub(crate) fn decode(bytes: &[u8], limits: &Limits) -> Result<Self> {
        let (version, len) = version_and_len(bytes, limits)?;
        let found = bytes.len();
        ensure!(len <= found, Corrupt, "truncated: the .npy header of {len} bytes is cut short");
        let text = to_text(&bytes[preamble_len(version)..len], version);
        text.and_then(|text| Self::from_text(&text, version, len as u64, limits)).context(|| ".npy header")
    }

    fn from_text(text: &str, version: u8, data_offset: u64, limits: &Limits) -> Result<Self> {
        let Literal::Dict(entries) = literal::parse(text, limits)? else { bail!(Corrupt, "not a dictionary") };
        let [mut descr, mut order, mut shape] = [None; 3];
        for (key, value) in &entries {
            match key.as_str() {
                Some("descr") => descr = Some(value),
                Some("fortran_order") => order = Some(value),
                Some("shape") => shape = Some(value),
                other => bail!(Corrupt, "unknown key {:.40?}", other.unwrap_or("(no string)")),
            }
        }
        let Some(&Literal::Bool(fortran_order)) = order else {
            bail!(Corrupt, "'fortran_order' is missing, or neither True nor False")
        };
        let Some(Literal::Tuple(extents)) = shape else { bail!(Corrupt, "'shape' is missing, or no tuple") };
        let shape: Dims = descr::extents(extents)?;
        let dtype = descr::decode(descr.ok_or_else(|| error!(Corrupt, "'descr' is missing"))?, 0, limits)?;
        let data_len = byte_count(&shape, dtype.size()).ok().filter(|&len| len <= i64::MAX as u64);
        let data_len = data_len.ok_or_else(|| error!(Corrupt, "shape {shape:?} of {dtype} is larger than any file"))?;
        Ok(Self { version, dtype, shape, fortran_order, data_offset, data_len })
    }
}

/// The major version, and the length of the whole header with its preamble.
fn version_and_len(bytes: &[u8], limits: &Limits) -> Result<(u8, usize)> {
    let is_npy = bytes.iter().zip(MAGIC).all(|(found, wanted)| found == wanted);
    ensure!(is_npy || !bytes.starts_with(b"PK"), Corrupt, "not an .npy file but a zip archive, such as an .npz");
    ensure!(is_npy, Corrupt, "not an .npy file: it does not start with \\x93NUMPY");
    let Some(&[.., major, minor, a, b, c, d]) = bytes.first_chunk::<PREAMBLE>() else {
        bail!(Corrupt, "truncated: {} bytes are too few for an .npy header", bytes.len())
    };
    let text_len = match (major, minor) {
        (1, 0) => u16::from_le_bytes([a, b]).into(),
        (2 | 3, 0) => u32::from_le_bytes([a, b, c, d]),
        _ => bail!(Unsupported, "version {major}.{minor} of the .npy format is unknown"),
    };
    let len = preamble_len(major) as u64 + u64::from(text_len);
    limits.check(Limit::HeaderBytes, len)?;
    Ok((major, to_usize(len)?))
}

fn to_text(bytes: &[u8], version: u8) -> Result<Cow<'_, str>> {
    let bytes = bytes.trim_ascii_end();
    if version < 3 && !bytes.is_ascii() {
        return Ok(bytes.iter().map(|&latin_1| char::from(latin_1)).collect());
    }
    str::from_utf8(bytes).map(Cow::Borrowed).map_err(|cause| error!(Corrupt, "not UTF-8: {cause}"))
}
