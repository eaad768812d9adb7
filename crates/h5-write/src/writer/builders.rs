//! The choices for a new group or committed datatype.

use array_core::{DType, Result};
use h5_format::StoredType;

use super::location::OwnedPlace;
use super::{Location, Writer};
use crate::engine::{Handle, Tracking, TypeChoice};

/// Describes a new group. Made by [`Writer::group`].
///
/// ```
/// let mut out = h5_write::Writer::in_memory();
/// let runs = out.group("2024/runs").track_order(true).create()?;
/// out.dataset((&runs, "first")).write([1, 2, 3])?;
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is made until `create`"]
pub struct GroupBuilder<'a> {
    writer: &'a mut Writer,
    place: OwnedPlace,
    tracking: Tracking,
}

impl<'a> GroupBuilder<'a> {
    pub(super) fn new(writer: &'a mut Writer, at: impl Location) -> Self {
        Self { place: OwnedPlace::new(at), tracking: writer.engine.defaults().tracking, writer }
    }

    /// Whether links and attributes keep their creation order. The default is that of the
    /// [`WriteOptions`](crate::WriteOptions).
    pub fn track_order(self, track: bool) -> Self {
        Self { tracking: Tracking { link_order: track, attribute_order: track, ..self.tracking }, ..self }
    }

    /// Whether attributes keep their creation order, whatever links do. Call it after [`track_order`](Self::track_order).
    pub fn track_attr_order(self, track: bool) -> Self {
        Self { tracking: Tracking { attribute_order: track, ..self.tracking }, ..self }
    }

    /// Whether it records when it was made. The default is that of the [`WriteOptions`](crate::WriteOptions).
    pub fn track_times(self, track: bool) -> Self {
        Self { tracking: Tracking { times: track, ..self.tracking }, ..self }
    }

    /// Makes the group, and any missing parents.
    ///
    /// # Errors
    /// If the name is invalid or taken.
    pub fn create(self) -> Result<Handle> {
        let Self { writer, place, tracking } = self;
        writer.attempt(place.borrowed(), |engine| engine.links().create_group(place.borrowed(), tracking))
    }
}

/// Describes a new committed datatype. Made by [`Writer::datatype`].
///
/// ```
/// use h5_write::{DType, Writer};
///
/// let mut out = Writer::in_memory();
/// let kelvin = out.datatype("types/kelvin").create(DType::of::<f32>())?;
/// out.dataset("temperature").dtype(&kelvin).write([273.25, 280.5])?;
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is made until `create`"]
pub struct DatatypeBuilder<'a> {
    writer: &'a mut Writer,
    place: OwnedPlace,
    tracking: Tracking,
}

impl<'a> DatatypeBuilder<'a> {
    pub(super) fn new(writer: &'a mut Writer, at: impl Location) -> Self {
        Self { place: OwnedPlace::new(at), tracking: writer.engine.defaults().tracking, writer }
    }

    /// Whether the attributes keep their creation order. The default is that of the
    /// [`WriteOptions`](crate::WriteOptions).
    pub fn track_order(self, track: bool) -> Self {
        Self { tracking: Tracking { attribute_order: track, ..self.tracking }, ..self }
    }

    /// Whether it records when it was made. The default is that of the [`WriteOptions`](crate::WriteOptions).
    pub fn track_times(self, track: bool) -> Self {
        Self { tracking: Tracking { times: track, ..self.tracking }, ..self }
    }

    /// Makes the datatype, and any missing parents.
    ///
    /// # Errors
    /// If the name is invalid or taken, HDF5 has no such type, or it is a committed one already.
    pub fn create(self, dtype: impl ToDatatype) -> Result<Handle> {
        let Self { writer, place, tracking } = self;
        writer.attempt(place.borrowed(), |engine| {
            engine.datasets().commit_type(place.borrowed(), dtype.type_choice(), tracking)
        })
    }
}

/// The type that a dataset or an attribute has in the file.
///
/// It is a [`DType`], which is laid out as h5py would; a [`StoredType`] from a reader, which is kept exactly; or the
/// [`Handle`] of a committed datatype, which is shared.
///
/// ```
/// use h5_write::{DType, Writer};
///
/// let mut out = Writer::in_memory();
/// out.dataset("described").dtype(DType::of::<u8>()).write([1, 2])?;
/// let byte = out.datatype("byte").create(DType::of::<u8>())?;
/// out.dataset("shared").dtype(&byte).write([1, 2])?;
/// # Ok::<(), h5_write::Error>(())
/// ```
pub trait ToDatatype {
    #[doc(hidden)]
    fn type_choice(&self) -> TypeChoice;
}

impl ToDatatype for DType {
    fn type_choice(&self) -> TypeChoice {
        TypeChoice::Described(self.clone())
    }
}

impl ToDatatype for StoredType {
    fn type_choice(&self) -> TypeChoice {
        TypeChoice::Stored(self.clone())
    }
}

impl ToDatatype for Handle {
    fn type_choice(&self) -> TypeChoice {
        TypeChoice::Committed(self.clone())
    }
}

impl<T: ToDatatype + ?Sized> ToDatatype for &T {
    fn type_choice(&self) -> TypeChoice {
        T::type_choice(self)
    }
}
