//! Any serde value as the arrays of an `.npz` archive, which are named by their paths: `encoder/weights`.
//!
//! [`save`] and [`load`] take a whole file. [`write()`] and [`read`] take the names below one path of an open archive.

mod node;
mod sink;

use std::path::Path;

use ::npz::{ArrayBuilder, File, Writer};
use array_core::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::node::Folder;
use self::sink::{ArchiveSink, Configure};
use crate::{de, name, ser};

/// The members of the table in which an archive lists its marks.
const MARK_COLUMNS: [&str; 2] = ["path", "mark"];

/// Writes `value` as a new archive, which replaces any file at `path` once it is complete.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.npz");
/// #[derive(serde::Serialize)]
/// struct Run { rate: f64, losses: Vec<f32> }
///
/// arrayio_serde::npz::save(&path, &Run { rate: 0.01, losses: vec![0.9, 0.4] })?;
/// assert_eq!(npz::File::open(&path)?.members().len(), 2);
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// As for [`write()`], and if the file cannot be made. An old file then stays as it was.
pub fn save<T: Serialize + ?Sized>(path: impl AsRef<Path>, value: &T) -> Result<()> {
    let mut archive = Writer::create(&path)?;
    write_named(&mut archive, &path.as_ref().to_string_lossy(), "/", value, &mut |array| array)?;
    archive.finish()
}

/// Reads a whole archive as a `T`.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.npz");
/// # arrayio_serde::npz::save(&path, &std::collections::BTreeMap::from([("losses", [0.5f32, 0.25])]))?;
/// #[derive(serde::Deserialize)]
/// struct Run { losses: Vec<f64> }
///
/// assert_eq!(arrayio_serde::npz::load::<Run>(&path)?.losses, [0.5, 0.25]);
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// As for [`read`], and if the file cannot be opened.
pub fn load<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T> {
    read_named(&File::open(&path)?, &path.as_ref().to_string_lossy(), "/")
}

/// Adds `value` under the name `path`, or with `"/"` at the top of the archive.
///
/// Values take the forms that `h5::write` lists, as arrays named by their paths, such as `layers/0/weights`. A scalar
/// is an array without axes, and `None` and an empty group are empty arrays. If any form is ambiguous, a table
/// `__serde__` says what is meant. A name that has both a `:` or `\` and a character outside ASCII is an error.
///
/// ```
/// let mut archive = npz::Writer::new(std::io::sink());
/// arrayio_serde::npz::write(&mut archive, "mesh/points", &vec![[0.0, 0.5, 1.0]; 4])?;
/// archive.finish()?;
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// If a name is taken, two keys of a map have the same name, groups nest more than 128 deep, the value's `Serialize`
/// fails, or writing does. An archive cannot take arrays back, so drop it then in place of finishing it.
pub fn write<T: Serialize + ?Sized>(archive: &mut Writer<'_>, path: &str, value: &T) -> Result<()> {
    write_with(archive, path, value, |array| array)
}

/// Like [`write()`], with `configure` to choose the compression of each array that has an axis.
///
/// ```
/// let mut bytes = Vec::new();
/// let mut archive = npz::Writer::new(&mut bytes);
/// arrayio_serde::npz::write_with(&mut archive, "counts", &vec![7u32; 100_000], |array| array.deflate(6))?;
/// archive.finish()?;
/// assert!(bytes.len() < 20_000);
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// As for [`write()`], and if an array cannot have what `configure` chooses.
pub fn write_with<'a, T: Serialize + ?Sized>(
    archive: &mut Writer<'a>,
    path: &str,
    value: &T,
    mut configure: impl for<'w> FnMut(ArrayBuilder<'w, 'a>) -> ArrayBuilder<'w, 'a>,
) -> Result<()> {
    write_named(archive, "", path, value, &mut configure)
}

/// Reads the array named `path`, or the arrays below that path, as a `T`. Only what `T` asks for is read. Values are
/// converted by the rules that `h5::read` lists.
///
/// ```
/// # let mut bytes = Vec::new();
/// # let mut out = npz::Writer::new(&mut bytes);
/// # out.array("mesh/sizes").write([3i64, 4])?;
/// # out.finish()?;
/// # let archive = npz::File::options().open_source(npz::MemorySource::new(bytes), "mesh.npz")?;
/// #[derive(serde::Deserialize)]
/// struct Mesh { sizes: Vec<usize> }
///
/// assert_eq!(arrayio_serde::npz::read::<Mesh>(&archive, "mesh")?.sizes, [3, 4]);
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// [`NotFound`](crate::ErrorKind::NotFound) if the path or a field is missing, and
/// [`TypeMismatch`](crate::ErrorKind::TypeMismatch) if a value has another form or a number would change. Also if reading
/// fails. The message has the path of the value.
pub fn read<T: DeserializeOwned>(archive: &File, path: &str) -> Result<T> {
    read_named(archive, "", path)
}

/// Errors call the archive `file`.
fn write_named<'a, T: Serialize + ?Sized>(
    archive: &mut Writer<'a>,
    file: &str,
    path: &str,
    value: &T,
    configure: Configure<'_, 'a>,
) -> Result<()> {
    let path = name::normalize(path);
    let mut sink = ArchiveSink::new(archive, configure);
    ser::write(&mut sink, &path, value).map_err(|failure| failure.into_error(file, &path))?;
    sink.write_marks(&path)
}

/// Errors call the archive `file`.
fn read_named<T: DeserializeOwned>(archive: &File, file: &str, path: &str) -> Result<T> {
    let path = name::normalize(path);
    let read = || de::read(Folder::of_archive(archive)?.find(&path)?);
    read().map_err(|failure| failure.into_error(file, &path))
}
