//! Any serde value as groups, datasets and attributes of an HDF5 file.
//!
//! [`save`] and [`load`] take a whole file. [`write()`] and [`read`] take one place in a file that is open.

mod node;
mod sink;

use std::path::Path;

use array_core::{ErrorKind, Result};
use h5_read::{File, Group};
use h5_write::{DatasetBuilder, Writer};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::node::Stored;
use self::sink::FileSink;
use crate::{de, name, ser};

/// Writes `value` as a new file, which replaces any at `path` once it is complete.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.h5");
/// #[derive(serde::Serialize)]
/// struct Run { rate: f64, losses: Vec<f32> }
///
/// arrayio_serde::h5::save(&path, &Run { rate: 0.01, losses: vec![0.9, 0.4] })?;
/// assert!(h5_read::File::open(&path)?.has_attr("rate")?);
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// As for [`write()`], and if the file cannot be made. An old file then stays as it was.
pub fn save<T: Serialize + ?Sized>(path: impl AsRef<Path>, value: &T) -> Result<()> {
    let mut out = Writer::options().track_order(true).track_attr_order(false).create(path)?;
    write(&mut out, "/", value)?;
    out.finish()
}

/// Reads a whole file as a `T`.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.h5");
/// # arrayio_serde::h5::save(&path, &std::collections::BTreeMap::from([("losses", [0.5f32, 0.25])]))?;
/// #[derive(serde::Deserialize)]
/// struct Run { losses: Vec<f64>, note: Option<String> }
///
/// let run: Run = arrayio_serde::h5::load(&path)?;
/// assert_eq!((run.losses, run.note), (vec![0.5, 0.25], None));
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// As for [`read`], and if the file cannot be opened.
pub fn load<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T> {
    read(&*File::open(path)?, "/")
}

/// Writes `value` under the new name `path`, or with `"/"` into the root, beside what that holds.
///
/// ```
/// let mut out = h5_write::Writer::in_memory();
/// arrayio_serde::h5::write(&mut out, "mesh/points", &vec![[0.0, 0.5, 1.0]; 4])?;
/// assert_eq!(out.shape("mesh/points")?, [4, 3]);
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// If a name is taken, two keys of a map have the same name, groups nest more than 128 deep, the value's `Serialize`
/// fails, or writing does. What the call had written is then removed again.
pub fn write<T: Serialize + ?Sized>(out: &mut Writer, path: &str, value: &T) -> Result<()> {
    write_with(out, path, value, |dataset| dataset)
}

/// Like [`write()`], with `configure` to choose the chunks and filters of each dataset that has an axis and elements.
///
/// ```
/// let mut out = h5_write::Writer::in_memory();
/// arrayio_serde::h5::write_with(&mut out, "counts", &vec![7u32; 100_000], |dataset| dataset.shuffle().deflate(4))?;
/// assert!(out.into_bytes()?.len() < 20_000);
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// As for [`write()`], and if a dataset cannot have what `configure` chooses.
pub fn write_with<T: Serialize + ?Sized>(
    out: &mut Writer,
    path: &str,
    value: &T,
    mut configure: impl FnMut(DatasetBuilder<'_>) -> DatasetBuilder<'_>,
) -> Result<()> {
    let path = name::normalize(path);
    let mut sink = FileSink::new(out, &path, &mut configure)?;
    let outcome = ser::write(&mut sink, &path, value).inspect_err(|_| sink.undo());
    outcome.map_err(|failure| failure.into_error(out.filename(), &path))
}

/// Reads the group, dataset or attribute at `path` as a `T`. Only what `T` asks for is read.
///
/// ```
/// # let mut out = h5_write::Writer::in_memory();
/// # out.dataset("mesh/points").shape([2, 3]).write([0, 1, 2, 3, 4, 5])?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "mesh.h5")?;
/// let points: Vec<[u8; 3]> = arrayio_serde::h5::read(&file, "mesh/points")?;
/// assert_eq!(points, [[0, 1, 2], [3, 4, 5]]);
/// # Ok::<(), arrayio_serde::Error>(())
/// ```
///
/// # Errors
/// [`NotFound`](crate::ErrorKind::NotFound) if the object or a field is missing, and
/// [`TypeMismatch`](crate::ErrorKind::TypeMismatch) if a value has another form or a number would change. Also if reading
/// fails. The message has the path of the value.
pub fn read<T: DeserializeOwned>(group: &Group, path: impl AsRef<[u8]>) -> Result<T> {
    let path = path.as_ref();
    let (node, place) = match group.get(path) {
        Ok(object) => (Stored::Object(object.clone()), object.path().to_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => find_attribute(group, path).ok_or(error)?,
        Err(error) => return Err(error),
    };
    de::read(node).map_err(|failure| failure.into_error(group.file().filename(), &place))
}

/// The attribute that the last part of `path` names, and its place in the file.
fn find_attribute(group: &Group, path: &[u8]) -> Option<(Stored, String)> {
    let (owner, name) = path.split_at(path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1));
    let owner = group.get(if owner.is_empty() { b"." } else { owner }).ok()?;
    let attribute = owner.attr(name).ok()?;
    let place = name::join(owner.path().trim_end_matches('/'), attribute.name());
    Some((Stored::Attribute(attribute), place))
}
