//! Changes to an HDF5 file that keep its convention.

mod attributes;
mod copies;
mod elements;
mod names;
mod pytables;

use array_core::{Error, ErrorKind, Result};

use crate::{h5, matlab};

/// Changes an HDF5 file so that the program which it is for, netCDF-C, MATLAB or PyTables, reads what was meant. What
/// cannot be done so is refused. In other files it follows HDF5's rules, except that attributes keep their types, and
/// that datasets with CF's attributes are packed.
///
/// ```
/// use arrayio::{DynArray, Editor, ReadArray, h5, sel};
///
/// let mut out = h5::Writer::in_memory();
/// out.dataset("t").write([0i16; 4])?;
/// out.set_attr("t", "scale_factor", 0.01)?;
///
/// Editor::new(&mut out).assign("t", sel![0], None, &DynArray::new(285.0)?)?;
/// assert_eq!(out.view("t")?.into_dataset()?.read::<i16>()?[0], 28500);
/// # Ok::<(), arrayio::Error>(())
/// ```
///
/// The changes count once the writer is flushed or finished. After an error, [`rollback`](h5::Writer::rollback) takes
/// back whatever part of the call was done.
///
/// | file | what the editor does | what it refuses |
/// | --- | --- | --- |
/// | netCDF | packs values, stores NaN as the fill value, takes dates for times, and gives attributes the types that CF prescribes | a value that would read as missing; a change to `_FillValue`; moving a dimension or type out of a variable's reach |
/// | MATLAB | uses MATLAB's order of axes, moves and removes a cell with its items, and keeps structs' lists of fields | names that MATLAB does not allow; elements of objects and sparse matrices |
/// | PyTables | moves and removes a table with its indexes, and marks those of changed columns as outdated | moving or removing a part of a pandas frame |
#[derive(Debug)]
pub struct Editor<'w> {
    out: &'w mut h5::Writer,
    is_raw: bool,
    rounds_floats: bool,
}

/// Whose rules a file follows.
#[derive(Clone, Copy, PartialEq)]
enum Convention {
    Raw,
    Matlab,
    Pytables,
    /// netCDF's for the objects that are netCDF's, and CF's for packed datasets.
    Other,
}

impl<'w> Editor<'w> {
    /// An editor that follows the convention of the file that `out` writes.
    pub fn new(out: &'w mut h5::Writer) -> Self {
        Self { out, is_raw: false, rounds_floats: false }
    }

    /// An editor that knows only HDF5: values and names are stored as they are given, and bring their own types.
    pub fn raw(out: &'w mut h5::Writer) -> Self {
        Self { is_raw: true, ..Self::new(out) }
    }

    /// Converts floats to narrower ones as a [`cast`](crate::ReadArray::cast) does. By default it is an error if one
    /// changes, except in netCDF's variables, where all values are rounded to what the variable can hold.
    #[must_use]
    pub fn round_floats(self, rounds_floats: bool) -> Self {
        Self { rounds_floats, ..self }
    }

    fn convention(&mut self) -> Result<Convention> {
        if self.is_raw {
            return Ok(Convention::Raw);
        }
        let file = self.out.view("/")?.file();
        Ok(if matlab::File::new(&file).is_marked()? {
            Convention::Matlab
        } else if h5_conventions::pytables::has_root_mark(&file) {
            Convention::Pytables
        } else {
            Convention::Other
        })
    }
}

/// Adds the way past a convention to the errors with which it refuses something.
fn by_convention<T>(outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| match error.kind() {
        ErrorKind::Unsupported | ErrorKind::InvalidInput | ErrorKind::Corrupt => {
            Error::new(error.kind(), format_args!("{error}; Editor::raw takes the file as it is stored"))
        }
        _ => error,
    })
}
