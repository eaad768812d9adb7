//! Changes a MAT-file so that MATLAB can go on using it.

mod numbers;
mod place;
mod rewriting;
mod structure;

use std::borrow::Borrow;

use array_core::internal::{Context, Plan, bail, ensure};
use array_core::{ReadArray, Result, Selection};
use h5_read::path;
use h5_write::{CopyBuilder, Handle};

use crate::names::{Names, is_users};
use crate::stored::Form;
use crate::{Variable, arrays};
use place::Place;

/// Changes the values of a MAT-file in MATLAB's terms, and keeps its bookkeeping right.
///
/// Paths name variables and the fields of structs. What is refused is an error of kind `InvalidInput` or `Unsupported`,
/// and changes nothing. Datasets and groups that are no values of MATLAB's follow HDF5's rules.
///
/// ```
/// use h5_matlab::{DynArray, Editor, Value, Writer, h5, sel};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("results.mat");
/// # let mut out = Writer::create(&path)?;
/// # out.write("weights", &Value::array([1.0, 2.0, 3.0])?)?;
/// # out.finish()?;
/// let mut out = h5::Writer::edit(&path)?;
/// let mut editor = Editor::new(&mut out);
/// editor.assign("weights", sel![0, 1..], &DynArray::new(0.5)?)?;
/// editor.rename("weights", "model/weights")?;
/// out.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Editor<'w> {
    out: &'w mut h5_write::Writer,
}

impl<'w> Editor<'w> {
    /// `out` writes a MAT-file. The changes count once it is flushed or finished.
    pub fn new(out: &'w mut h5_write::Writer) -> Self {
        Self { out }
    }

    /// Sets a part of the [`array`](Variable::array) of a value, as NumPy's `array[part] = source` does. No value may change
    /// on the way, unless `source` is a [`cast`](ReadArray::cast).
    ///
    /// Numbers are written in bounded memory. Text can have any length, and spaces make the rows of a `char` equally long.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::assign`], and for sparse matrices, objects, and what is no array.
    pub fn assign(
        &mut self,
        path: impl AsRef<[u8]>,
        part: impl Borrow<Selection>,
        source: &impl ReadArray,
    ) -> Result<()> {
        let part = part.borrow();
        let Some(value) = self.locate(path.as_ref(), |out, path| Place::of(out, path)?.value(out))? else {
            return self.out.assign(path.as_ref(), part, source);
        };
        if let Form::Numbers(dataset, _) = &value.form {
            return numbers::assign(self.out, &value, dataset, part, source);
        }
        self.locate(path.as_ref(), |out, path| match &value.form {
            Form::Char(_) => rewriting::assign_rows(out, path, &value, part, source),
            Form::Cell(cells) => rewriting::assign_items(out, &value, cells, part, source),
            Form::Empty if value.has_no_elements() => Plan::new(part, arrays::of(&value)?.shape()).map(drop),
            Form::Sparse(_) => bail!(Unsupported, "the elements of a sparse matrix cannot be set"),
            Form::Object => bail!(Unsupported, "only MATLAB can change an object of class {}", value.class),
            _ => bail!(InvalidInput, "a struct has no elements; name one of its fields"),
        })
    }

    /// Appends `source` to an array of numbers, along the first of MATLAB's axes that can grow and that suits the shape
    /// of `source`. On all other axes the shapes must be equal. If `source` lacks that axis, it is one step along it.
    ///
    /// # Errors
    /// As for [`assign`](Self::assign), and if it has no such axis. `save` makes arrays that cannot grow, unlike `matfile`.
    pub fn append(&mut self, path: impl AsRef<[u8]>, source: &impl ReadArray) -> Result<()> {
        let Some(value) = self.locate(path.as_ref(), |out, path| Place::of(out, path)?.value(out))? else {
            return self.out.append_from(path.as_ref(), source);
        };
        match &value.form {
            Form::Numbers(dataset, _) => numbers::append(self.out, &value, dataset, source),
            Form::Empty => bail!(Unsupported, "{}: an empty array is stored without room to grow", value.place()),
            Form::Sparse(_) => bail!(Unsupported, "{}: a sparse matrix cannot grow", value.place()),
            _ => {
                bail!(Unsupported, "{}: only arrays of numbers can grow, and this is a {}", value.place(), value.class)
            }
        }
    }

    /// Checks that an attribute may be set, renamed or removed, or that another may get its name.
    ///
    /// # Errors
    /// If it is one by which MATLAB describes its values.
    pub fn check_attr(&mut self, path: impl AsRef<[u8]>, name: impl AsRef<[u8]>) -> Result<()> {
        let name = String::from_utf8_lossy(name.as_ref());
        self.locate(path.as_ref(), |_, _| {
            ensure!(is_users(&name), InvalidInput, "the attribute {name} is MATLAB's bookkeeping");
            Ok(())
        })
    }

    /// Renames or moves a variable or a field. Structs on the way to `new` are made if they are missing.
    ///
    /// # Errors
    /// If `old` does not exist or is a part of MATLAB's bookkeeping, MATLAB does not allow `new`, it is taken, or a field
    /// would leave or enter an array of structs.
    pub fn rename(&mut self, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Result<()> {
        self.locate(old.as_ref(), |out, old| structure::rename(out, old, &path::relative(new.as_ref())))
    }

    /// Removes a variable or a field, with the items and objects that nothing else uses.
    ///
    /// # Errors
    /// If it does not exist, is a part of MATLAB's bookkeeping, or holds an object whose contents cannot be told from those
    /// of the objects that stay, as with Java's.
    pub fn remove(&mut self, path: impl AsRef<[u8]>) -> Result<()> {
        self.locate(path.as_ref(), structure::remove)
    }

    /// Adds a value of this or another MAT-file as it is stored, with its items. `run` gets the copy, to choose its
    /// storage and to `create` it.
    ///
    /// # Errors
    /// If MATLAB does not allow the name, it is taken, `run` fails, or both files have objects and the value holds one.
    pub fn copy(
        &mut self,
        path: impl AsRef<[u8]>,
        value: &Variable,
        run: impl FnOnce(CopyBuilder<'_>) -> Result<Handle>,
    ) -> Result<()> {
        let mut names = Names::default();
        let vacancy = self.locate(path.as_ref(), |out, path| names.vacancy(out, path))?;
        // The source can be a view, which a new field would end, so the copy gets its name last.
        let copy = run(self.out.copy(h5_write::Unnamed, value.object()).expand_refs(true).for_matlab())?;
        structure::mark_as_value(self.out, &copy, value.class())?;
        names.link(self.out, vacancy, &copy)?;
        names.list_fields(self.out)
    }

    /// Calls `change` with the normal form of `path`, and names that in an error.
    fn locate<T>(&mut self, path: &[u8], change: impl FnOnce(&mut h5_write::Writer, &[u8]) -> Result<T>) -> Result<T> {
        let path = path::relative(path);
        change(self.out, &path).context(|| String::from_utf8_lossy(&path)).context(|| self.out.filename())
    }
}
