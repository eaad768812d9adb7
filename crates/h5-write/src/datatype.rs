//! Element types as the file stores them, and committed datatypes.

use std::borrow::Cow;
use std::sync::Arc;

use array_core::internal::{Mode, RawArray, bail, ensure};
use array_core::{DType, Result};
use h5_format::message::{Generation, MessageType, Part, Shared};
use h5_format::object_header::HeaderFormat;
use h5_format::{Sizes, StoredType};

use crate::file::{File, encoded};
use crate::location::OwnedPlace;
use crate::object::{Body, Draft, Found, ObjectId, Tracking};
use crate::{Format, Handle, Location, Writer};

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
    pub fn new(stored: &StoredType, sizes: Sizes) -> Result<Arc<Self>> {
        let dtype = stored.dtype()?.clone();
        ensure!(dtype.size() > 0, Unsupported, "HDF5 has no type of zero bytes, such as {dtype}");
        let message = encoded(sizes, |e| stored.datatype().encode(e));
        let needs_checksum = stored.datatype().needs_checksummed_header();
        Ok(Arc::new(Self { dtype, message, committed: None, needs_checksum }))
    }

    pub fn dtype(&self) -> &DType {
        &self.dtype
    }

    pub fn part(&self) -> Part<'_> {
        Part { bytes: &self.message, is_shared: self.committed.is_some() }
    }

    /// The draft of an object that has this type.
    pub fn draft(&self, body: Body, format: Format, tracking: Tracking) -> Draft {
        let mut draft = Draft::new(body, format, tracking);
        if self.needs_checksum {
            draft.header.require_version_2();
        }
        draft
    }

    pub fn convert<'a>(&self, data: RawArray<'a>) -> Result<RawArray<'a>> {
        if *data.dtype() == self.dtype { data } else { data.convert(&self.dtype, Mode::Checked)? }.with_clear_gaps()
    }

    /// The elements as they are stored. What they point to goes to the file's heap.
    pub fn store<'a>(&self, data: RawArray<'a>, file: &mut File) -> Result<Cow<'a, [u8]>> {
        self.convert(data)?.into_stored(file)
    }
}

/// Remembers how the latest types are stored.
pub struct Types {
    generation: Generation,
    sizes: Sizes,
    latest: Vec<(DType, Arc<FileType>)>,
}

impl Types {
    pub fn new(generation: Generation, sizes: Sizes) -> Self {
        Self { generation, sizes, latest: Vec::new() }
    }

    pub fn of(&mut self, dtype: &DType) -> Result<Arc<FileType>> {
        if let Some((_, known)) = self.latest.iter().find(|(described, _)| described == dtype) {
            return Ok(known.clone());
        }
        let standard = StoredType::from_dtype(dtype, self.generation)?;
        let new =
            if self.sizes == Sizes::STANDARD { FileType::new(&standard, self.sizes) } else { self.like(&standard) }?;
        self.latest.truncate(REMEMBERED_TYPES - 1);
        self.latest.insert(0, (dtype.clone(), new.clone()));
        Ok(new)
    }

    fn like(&self, stored: &StoredType) -> Result<Arc<FileType>> {
        FileType::new(&stored.for_writing(self.generation, self.sizes)?, self.sizes)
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

impl DatatypeBuilder<'_> {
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
        writer.attempt(place.borrowed(), |writer| {
            let vacancy = writer.vacancy(place.borrowed())?;
            let datatype = writer.chosen_type(dtype.type_choice())?;
            ensure!(datatype.committed.is_none(), InvalidInput, "the type is committed already; use `hard_link`");
            let size = datatype.message.len();
            ensure!(size <= HeaderFormat::MAX_MESSAGE_SIZE, InvalidInput, "a datatype cannot take {size} bytes");
            let draft = datatype.draft(Body::NewDatatype(datatype.clone()), writer.format, tracking);
            let id = writer.link_new(vacancy, |writer| writer.objects.add(draft, None, &mut writer.file.disk))?;
            // A reserved block has the room that so small a header needs in order to grow.
            writer.objects.reserve_address(id, &mut writer.file.disk).map(|_| writer.make_handle(id, place.borrowed()))
        })
    }
}

impl Writer {
    /// Starts a committed datatype: a type that is an object of its own, which datasets and attributes can share.
    pub fn datatype(&mut self, path: impl Location) -> DatatypeBuilder<'_> {
        DatatypeBuilder { place: path.place().to_owned(), tracking: self.tracking, writer: self }
    }

    pub(crate) fn chosen_type(&mut self, choice: TypeChoice) -> Result<Arc<FileType>> {
        match choice {
            TypeChoice::Described(dtype) => self.types.of(&dtype),
            TypeChoice::Stored(stored) => self.types.like(&stored),
            TypeChoice::Committed(handle) => {
                let id = self.open(handle.place())?;
                let dtype = self.committed_dtype(id)?;
                let disk = &mut self.file.disk;
                self.objects.prepare(id, disk)?;
                let shared = Shared::Committed(self.objects.reserve_address(id, disk)?);
                let message = encoded(disk.sizes(), |e| shared.encode(e));
                Ok(Arc::new(FileType { dtype, message, committed: Some(id), needs_checksum: false }))
            }
        }
    }

    fn committed_dtype(&self, id: ObjectId) -> Result<DType> {
        let pending = self.objects.pending(Found::Known(id));
        if let Some(Body::NewDatatype(datatype)) = pending.map(|draft| &draft.body) {
            return Ok(datatype.dtype.clone());
        }
        if pending.is_none_or(Draft::is_datatype) {
            let snapshot = self.file.disk.snapshot()?;
            let header = snapshot.header(self.objects.placed_address(Found::Known(id)))?;
            if let Some(frame) = header.first(MessageType::DATATYPE).filter(|_| header.is_datatype()) {
                return snapshot.datatype(header.part(frame))?.dtype().cloned();
            }
        }
        bail!(InvalidInput, "the handle given as a type is no committed datatype")
    }

    /// A committed datatype counts its uses with its links, so that libhdf5 keeps it when its name is deleted.
    pub(crate) fn count_use(&mut self, datatype: &FileType) -> Result<()> {
        datatype.committed.map_or(Ok(()), |id| self.objects.count_link(id, &mut self.file.disk))
    }
}
