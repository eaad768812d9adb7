//! The header of an `.npy` file: a magic string, a version, a length and a Python dictionary (`numpy.lib.format`).

mod decode;
pub(crate) mod descr;
mod encode;
mod literal;
mod repr;
mod string;

use array_core::internal::{Dims, Input, Plan, ReadForward, Target, ensure};
use array_core::{DType, Result};

/// What every `.npy` file starts with.
pub const MAGIC: &[u8; 6] = b"\x93NUMPY";

/// NumPy's bound on the number of axes.
const MAX_RANK: usize = 64;

/// What an `.npy` file says about its array.
///
/// ```
/// use npy_core::File;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("counts.npy");
/// npy_core::save(&path, [1u16, 2, 3])?;
/// let file = File::open(&path)?;
/// let header = file.header();
/// assert_eq!((header.shape(), header.data_offset(), header.data_len()), (&[3][..], 128, 6));
/// # Ok::<(), npy_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    version: u8,
    dtype: DType,
    shape: Dims,
    fortran_order: bool,
    data_offset: u64,
    data_len: u64,
}

impl Header {
    /// The version of the format: `(1, 0)`, `(2, 0)` or `(3, 0)`.
    pub fn version(&self) -> (u8, u8) {
        (self.version, 0)
    }

    /// The type of the elements.
    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    /// The extent of each axis; empty for a scalar.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Whether the first axis varies fastest in the file. Reads give C order either way.
    pub fn fortran_order(&self) -> bool {
        self.fortran_order
    }

    /// Where the elements start, counted from the header's first byte.
    pub fn data_offset(&self) -> u64 {
        self.data_offset
    }

    /// The bytes that the elements take.
    pub fn data_len(&self) -> u64 {
        self.data_len
    }

    /// Whether the elements lie in the file as they do in a result.
    #[doc(hidden)]
    pub fn is_c_contiguous(&self) -> bool {
        !self.fortran_order || is_same_in_both_orders(&self.shape)
    }

    /// Describes the same bytes as an array in C order.
    #[doc(hidden)]
    pub fn use_stored_order(&mut self) {
        if std::mem::take(&mut self.fortran_order) {
            self.shape.reverse();
        }
    }

    #[doc(hidden)]
    pub fn data_end(&self) -> u64 {
        self.data_offset + self.data_len
    }

    /// An error unless a file of `len` bytes holds all the elements.
    #[doc(hidden)]
    pub fn check_fits(&self, len: u64) -> Result<()> {
        let Self { shape, dtype, data_len, .. } = self;
        let found = len.saturating_sub(self.data_offset);
        ensure!(
            *data_len <= found,
            Corrupt,
            "truncated: shape {shape:?} of {dtype} needs {data_len} bytes, but {found} follow the header"
        );
        Ok(())
    }

    /// Reads from `file`, which starts with this header.
    #[doc(hidden)]
    pub fn fill(&self, plan: &Plan, target: &mut Target<'_>, file: &Input<'_>) -> Result<()> {
        match self.fortran_order {
            true => target.read_fortran(plan, file, self.data_offset),
            false => target.read_contiguous(plan, file, self.data_offset),
        }
    }

    /// Like [`fill`](Self::fill), for a file that is read front to back.
    #[doc(hidden)]
    pub fn fill_forward(&self, plan: &Plan, target: &mut Target<'_>, file: &mut ReadForward<'_>) -> Result<()> {
        let mut data = |offset, buffer: &mut [u8]| file(self.data_offset + offset, buffer);
        match self.fortran_order {
            true => target.read_fortran_stream(plan, &mut data),
            false => target.read_stream(plan, &mut data),
        }
    }
}

fn is_same_in_both_orders(shape: &[u64]) -> bool {
    shape.contains(&0) || shape.iter().filter(|&&extent| extent > 1).count() <= 1
}

/// The magic string, the version and the length of the text, which has two bytes in version 1 and four later.
fn preamble_len(version: u8) -> usize {
    MAGIC.len() + if version == 1 { 4 } else { 6 }
}
