//! Element types as the file stores them, and committed datatypes.

use std::borrow::Cow;
use std::sync::Arc;

use array_core::internal::{Mode, RawArray, bail, ensure};
use array_core::{DType, Result};
use h5_format::StoredType;
use h5_format::message::{Generation, Part, Shared};
use h5_format::object_header::HeaderFormat;

use crate::file::{File, encoded};
use crate::location::OwnedPlace;
use crate::object::{Body, ObjectId};
use crate::{Handle, Location, Writer};

/// A file has few types, which come again and again.
const REMEMBERED_TYPES: usize = 16;

/// The type that a dataset or an attribute has in the file.
///
/// It is a [`DType`], which is laid out as h5py would; a [`StoredType`] from a reader, which is kept exactly; or the
/// [`Handle`] of a committed datatype, which is shared.
pub trait ToDatatype {
    #[doc(hidden)]
    fn type_choice(&self) -> TypeChoice;
}

#[derive(Debug)]
pub enum TypeChoice {
    Described(DType),
    Stored(StoredType),
    Committed(Handle),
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

pub struct FileType {
    dtype: DType,
    /// A datatype message, or a pointer to the committed one.
    message: Vec<u8>,
    committed: Option<ObjectId>,
    /// Whether libhdf5 accepts `message` only in a header of version 2.
    pub needs_checksum: bool,
}

impl FileType {
    fn new(stored: &StoredType) -> Result<Arc<Self>> {
        let dtype = stored.dtype()?.clone();
        ensure!(dtype.size() > 0, Unsupported, "HDF5 has no type of zero bytes, such as {dtype}");
        let (message, needs_checksum) =
            (encoded(|e| stored.datatype().encode(e)), stored.datatype().needs_checksummed_header());
        Ok(Arc::new(Self { dtype, message, committed: None, needs_checksum }))
    }

    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    pub fn part(&self) -> Part<'_> {
        Part { bytes: &self.message, is_shared: self.committed.is_some() }
    }

    pub fn convert<'a>(&self, data: RawArray<'a>) -> Result<RawArray<'a>> {
        if *data.dtype() == self.dtype { Ok(data) } else { data.convert(&self.dtype, Mode::Checked) }
    }

    /// The elements as they are stored. What they point to goes to the file's heap.
    pub fn store<'a>(&self, data: RawArray<'a>, file: &mut File) -> Result<Cow<'a, [u8]>> {
        self.convert(data)?.into_stored(file)
    }
}

/// Remembers how the latest types are stored.
pub struct Types {
    generation: Generation,
    latest: Vec<(DType, Arc<FileType>)>,
}

impl Types {
    pub fn new(generation: Generation) -> Self {
        Self { generation, latest: Vec::new() }
    }

    pub fn of(&mut self, dtype: &DType) -> Result<Arc<FileType>> {
        if let Some((_, known)) = self.latest.iter().find(|(described, _)| described == dtype) {
            return Ok(known.clone());
        }
        let new = FileType::new(&StoredType::from_dtype(dtype, self.generation)?)?;
        self.latest.truncate(REMEMBERED_TYPES - 1);
        self.latest.insert(0, (dtype.clone(), new.clone()));
        Ok(new)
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
    tracks_order: bool,
}

impl DatatypeBuilder<'_> {
    /// Whether the attributes keep their creation order. The default is that of the
    /// [`WriteOptions`](crate::WriteOptions).
    pub fn track_order(self, track: bool) -> Self {
        Self { tracks_order: track, ..self }
    }

    /// Makes the datatype, and any missing parents.
    ///
    /// # Errors
    /// If the name is invalid or taken, HDF5 has no such type, or it is a committed one already.
    pub fn create(self, dtype: impl ToDatatype) -> Result<Handle> {
        let Self { writer, place, tracks_order } = self;
        writer.attempt(place.borrowed(), |writer| {
            let (vacancy, datatype) = (writer.vacancy(place.borrowed())?, writer.chosen_type(dtype.type_choice())?);
            ensure!(datatype.committed.is_none(), InvalidInput, "the type is committed already; use `hard_link`");
            let size = datatype.message.len();
            ensure!(size <= HeaderFormat::MAX_MESSAGE_SIZE, InvalidInput, "a datatype cannot take {size} bytes");
            let id = writer.link_new(vacancy, |writer| writer.objects.add(Body::Datatype(datatype), tracks_order));
            // A home also leaves libhdf5 the room that it needs to add to so small a header.
            writer.objects.reserve_address(id, &mut writer.file.disk).map(|_| writer.handle(id))
        })
    }
}

impl Writer {
    /// Starts a committed datatype: a type that is an object of its own, which datasets and attributes can share.
    pub fn datatype(&mut self, path: impl Location) -> DatatypeBuilder<'_> {
        DatatypeBuilder {
            place: path.place().to_owned(),
            tracks_order: self.options.tracks_attribute_order,
            writer: self,
        }
    }

    pub(crate) fn chosen_type(&mut self, choice: TypeChoice) -> Result<Arc<FileType>> {
        match choice {
            TypeChoice::Described(dtype) => self.types.of(&dtype),
            TypeChoice::Stored(stored) => FileType::new(&stored.for_writing(self.types.generation)?),
            TypeChoice::Committed(handle) => {
                let id = self.find(handle.place())?;
                let Body::Datatype(datatype) = &self.objects[id].body else {
                    bail!(InvalidInput, "the handle given as a type is no committed datatype");
                };
                let dtype = datatype.dtype.clone();
                let shared = Shared::Committed(self.objects.reserve_address(id, &mut self.file.disk)?);
                Ok(Arc::new(FileType {
                    dtype,
                    message: encoded(|e| shared.encode(e)),
                    committed: Some(id),
                    needs_checksum: false,
                }))
            }
        }
    }

    /// A committed datatype counts its uses with its links, so that libhdf5 keeps it when its name is deleted.
    pub(crate) fn count_use(&mut self, datatype: &FileType) {
        datatype.committed.into_iter().for_each(|id| self.objects.count_link(id));
    }
}
