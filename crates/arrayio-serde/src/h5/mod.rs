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
/// | Rust | HDF5 |
/// | --- | --- |
/// | struct, map | a group; a map keeps its order |
/// | number, `bool`, `char`, string, unit variant | an attribute if it is a struct's field, and otherwise a scalar dataset |
/// | `None`, `()` | the same, with a null dataspace (`h5py.Empty`); `Some(x)` is stored as `x` |
/// | bytes, sequence or tuple of numbers or strings of one type | a dataset; an empty sequence has no known type, and becomes `f64` |
/// | nested sequences of equal lengths | one dataset with more axes |
/// | `Array`, ndarray's arrays | a dataset of their shape; an `Array` of dates or of optional floats is stored as its [`Element`](crate::Element) type is |
/// | `SystemTime`, `Duration` | `datetime64[ns]` and `timedelta64[ns]`, or seconds and nanoseconds if the value does not fit those |
/// | list of numbers in a `serde_json::Value` | one dataset if some type holds them all exactly, so `[0, 0.5]` is loaded as `[0.0, 0.5]` |
/// | sequence of structs or tuples whose fields are scalars, strings, `[T; N]` or such structs | a dataset of records; a tuple's members are `0`, `1`, ... |
/// | `Option`s in a dataset, if any is `None` | records of `is_some` and `value` |
/// | any other sequence or tuple: ragged, mixed, or of arrays | a group with members `0`, `1`, ... |
/// | variant with contents | a group with one member, named after the variant; `tag`, `content` and `untagged` work as in JSON |
/// | `i128`, `u128` | 64 bits if all values fit, and otherwise decimal strings |
/// | `half::f16`, `half::bf16` | floats of 16 bits |
/// | string with a NUL | a dataset of its UTF-8 bytes |
///
/// A map key that is a number is written as it prints, and a tuple or struct as JSON. In a name, `/` becomes `%2F` and
/// NUL `%00`, and `%_` is put before an empty name, `.` and `..`. A value at the root that is not a group is stored
/// under the name `value`. Where the stored form is ambiguous, as for a group that is a list, an attribute `__serde__`
/// says what is meant.
///
/// At most one dataset is buffered at a time. A `Vec<Vec<f32>>` with rows of one length is one dataset, and a
/// `Vec<Array<f32>>` is many. An `Array` of numbers needs no buffer, and neither does a `Vec` with
/// [`bulk`](crate::bulk).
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
/// - A struct takes attributes and members by name. A struct with a field `data` can take a dataset, whose attributes
///   then fill its other fields.
/// - From a dataset of records, a struct or a map takes the columns. Values without names, such as a row of numbers,
///   fill a tuple but not a struct.
/// - A number converts to any type that holds its exact value, so 2.0 can be a `u8`, but an `f64` array with 0.1 is not
///   a `Vec<f32>`. A scalar also converts to the `f32` with the same decimal digits, so Python's `0.001` fills `rate:
///   f32`.
/// - `datetime64` and `timedelta64` fill the time types of the standard library, chrono and jiff. An integer gets their
///   ticks, and NaT is `None`.
/// - A NaN from another program is `None` in an `Array` of `Option`s, and `Some` elsewhere.
/// - An array of one element can be a scalar, and a complex number a pair. HDF5's enums match by name.
/// - A group is a sequence if its members are numbered from 0, or are `arr_0` and so on, as `np.savez` names them.
///
/// For `flatten`, `untagged`, and `tag` without `content`, serde itself copies the values first and converts them by
/// its own rules. That is slower. It also rounds numbers that become floats, fills a struct from a sequence by
/// position, and refuses integers of 128 bits and floats of 16.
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
