//! Makes and edits files with the bookkeeping that netCDF-C needs to read them and add to them.

pub(crate) mod attributes;
mod books;
mod builder;
mod dimensions;
mod elements;
mod groups;
mod import;
mod named_types;

use std::collections::HashMap;
use std::path::Path;
use std::{fmt, mem};

use array_core::Result;
use array_core::internal::{ensure, error};
use h5_conventions::netcdf::{CLASSIC_MODEL, NOT_A_COORDINATE, PROPERTIES};
use h5_write::{Handle, Location, Place, WriteOptions};

pub(crate) use self::attributes::text;
use self::books::Books;
pub use self::builder::VariableBuilder;
pub(crate) use self::dimensions::create_bare_scale;
pub use self::groups::GroupBuilder;
pub use self::import::Import;
pub use self::named_types::DatatypeBuilder;
use crate::{File, names};

/// Makes or edits a netCDF-4 file that netCDF-C can read and append to. It has the calls and the crash safety of
/// [`h5_write::Writer`]: changes become permanent at [`flush`](Self::flush) or [`finish`](Self::finish).
///
/// Objects are named by a [`Location`]. Missing groups are made on demand, and names are stored in Unicode's NFC. A
/// file in netCDF's classic model stays in that model.
pub struct Writer {
    out: h5_write::Writer,
    books: Books,
    /// The paths of new variables. Their datasets get their names last, so their handles do not know them.
    paths: HashMap<Handle, String>,
}

impl Writer {
    /// Starts a new file, which replaces any other at `path`.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::create`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Self::options().create(path)?)
    }

    /// Opens a file to add to it or change it.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::edit`] and [`new`](Self::new).
    pub fn edit(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Self::options().edit(path)?)
    }

    /// Starts a file in memory, which [`into_bytes`](Self::into_bytes) returns.
    pub fn in_memory() -> Self {
        Self::options().in_memory().and_then(Self::new).expect("an empty file in memory has nothing to refuse")
    }

    /// The HDF5 options that netCDF needs. Adjust them, open a writer with them, and pass that to [`new`](Self::new).
    pub fn options() -> WriteOptions {
        h5_write::Writer::options().track_order(true).track_attr_order(true)
    }

    /// Wraps an HDF5 writer, whose file may have contents already.
    ///
    /// # Errors
    /// If it does not track the order of names, without which netCDF cannot add to a file, or its dimensions are malformed.
    pub fn new(mut out: h5_write::Writer) -> Result<Self> {
        let books = open_books(&mut out)?;
        Ok(Self { out, books, paths: HashMap::new() })
    }

    /// Borrows an HDF5 writer to make `changes` by netCDF's rules. The caller flushes or finishes it afterwards.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and those of `changes`.
    pub fn within<T>(out: &mut h5_write::Writer, changes: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let books = open_books(out)?;
        let mut writer = Self { out: mem::replace(out, h5_write::Writer::in_memory()), books, paths: HashMap::new() };
        let outcome = changes(&mut writer);
        *out = writer.out;
        outcome
    }

    /// Makes the file keep to netCDF's classic model: no groups, few types and one unlimited dimension.
    ///
    /// # Errors
    /// If it has contents already, and is not in that model.
    pub fn keep_to_classic_model(&mut self) -> Result<()> {
        if !self.books.is_classic_model {
            let file = File::new(&self.out.view("/")?.file())?;
            let is_empty = file.groups().is_empty() && file.dimensions().is_empty() && file.variables().is_empty();
            ensure!(is_empty, InvalidInput, "the file is not in netCDF's classic model");
            self.out.set_attr("/", CLASSIC_MODEL, 1_i32)?;
            self.books.is_classic_model = true;
        }
        Ok(())
    }

    /// The root group.
    pub fn root(&self) -> Handle {
        self.out.root()
    }

    /// Whether there is a variable, a group or a named type at `path`.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::contains`].
    pub fn contains(&self, path: impl Location) -> Result<bool> {
        let path = self.path_of(path)?;
        let is_bare_dimension = self.books.dimensions.contains_key(&path);
        Ok(path.is_empty()
            || self.books.variables.contains_key(&path)
            || (!is_bare_dimension && self.out.contains(&*path)?))
    }

    /// Makes everything so far survive a crash, after which netCDF-C reads the file as it is.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::flush`].
    pub fn flush(&mut self) -> Result<()> {
        self.out.flush()
    }

    /// Drops all changes since the last flush.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::rollback`].
    pub fn rollback(&mut self) -> Result<()> {
        self.out.rollback()?;
        self.books = open_books(&mut self.out)?;
        self.paths.retain(|_, path| self.books.variables.contains_key(path));
        Ok(())
    }

    /// Flushes for the last time.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::finish`].
    pub fn finish(self) -> Result<()> {
        self.out.finish()
    }

    /// Completes a file that is in memory, and returns it.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::into_bytes`].
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        self.out.into_bytes()
    }

    /// The writer of the HDF5 file, for views and for what netCDF does not concern. It takes the same handles.
    pub fn hdf5(&mut self) -> &mut h5_write::Writer {
        &mut self.out
    }

    /// The path of a variable or group in the [HDF5 file](Self::hdf5), which can differ from the one that netCDF shows.
    ///
    /// # Errors
    /// If there is no such object.
    pub fn hdf5_path(&self, object: impl Location) -> Result<String> {
        self.stored_path(&self.path_of(object)?)
    }

    /// Gives the writer of the HDF5 file back, with all that is not flushed yet.
    pub fn into_hdf5(self) -> h5_write::Writer {
        self.out
    }

    /// The path that netCDF shows, with a slash before each name.
    fn path_of(&self, object: impl Location) -> Result<String> {
        let path = match object.place() {
            Place::Path { base: None, path } => names::absolute(utf8(path)?),
            Place::Path { base: Some(base), path } => {
                let start = self.paths.get(base).cloned().map_or_else(|| shown_path(base.place()), Ok)?;
                start + &names::absolute(utf8(path)?)
            }
            place => shown_path(place)?,
        };
        Ok(self.books.spelled(path))
    }

    /// The path of something that is to be made.
    fn new_path(&self, at: impl Location) -> Result<String> {
        let path = self.path_of(at)?;
        let (group, name) = names::split(&path);
        names::check(name)?;
        ensure!(!name.starts_with(NOT_A_COORDINATE), InvalidInput, "netCDF keeps the name {name:?} for itself");
        self.missing_groups(group)?;
        Ok(path)
    }

    /// `path`, or the first that is free of those that have `_1`, `_2` and so on after it.
    fn free_path(&self, path: &str) -> Result<String> {
        let mut free = path.to_owned();
        let mut number = 0;
        while self.out.contains(&*free)? {
            number += 1;
            free = format!("{path}_{number}");
        }
        self.new_path(free)
    }
}

/// Reads the books, and marks the file as netCDF's if nothing does yet.
fn open_books(out: &mut h5_write::Writer) -> Result<Books> {
    let books = Books::read(&out.view("/")?.file())?;
    if !books.is_marked {
        let properties = concat!("version=2,arrayio=", env!("CARGO_PKG_VERSION"));
        out.set_attr("/", PROPERTIES, attributes::text(properties.as_bytes())?)?;
    }
    Ok(books)
}

/// The path of an object that the HDF5 writer or one of its views has named.
fn shown_path(place: Place<'_>) -> Result<String> {
    let stored = place.to_string();
    ensure!(stored.starts_with('/'), InvalidInput, "netCDF has no objects without a name");
    Ok(names::absolute(&stored.replace(&format!("/{NOT_A_COORDINATE}"), "/")))
}

fn utf8(name: &[u8]) -> Result<&str> {
    str::from_utf8(name).map_err(|_| error!(InvalidInput, "netCDF's names are UTF-8, unlike {}", name.escape_ascii()))
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Writer").field(&self.out).finish()
    }
}
