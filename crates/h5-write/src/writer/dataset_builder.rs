//! The choices for a new dataset.

use std::borrow::Borrow;

use array_core::internal::Mode;
use array_core::{DType, Error, Result, Selection, Storable, ToArray, ToShape};
use h5_filters::{Codec, StoredFilter};
use h5_format::message::UNLIMITED;
use h5_read::{FillTime, VirtualMapping};

use super::location::OwnedPlace;
use super::{Location, ToDatatype, Writer};
use crate::engine::dataset::{NewMapping, Settings, Stretch, VirtualSource};
use crate::engine::{Handle, Initial, Tracking, TypeChoice};

/// How long an axis may become: an integer, or `None` for no bound.
///
/// ```
/// let mut out = h5_write::Writer::in_memory();
/// out.dataset("bounded").shape([0, 3]).max_shape([100, 3]).create::<f32>()?;
/// out.dataset("endless").shape([0, 3]).max_shape([None, Some(3)]).create::<f32>()?;
/// # Ok::<(), h5_write::Error>(())
/// ```
pub trait MaxExtent {
    /// The bound, if there is one.
    ///
    /// # Errors
    /// If it is negative.
    fn bound(&self) -> Result<Option<u64>>;
}

impl MaxExtent for Option<u64> {
    fn bound(&self) -> Result<Option<u64>> {
        Ok(*self)
    }
}

impl<E: MaxExtent> MaxExtent for &E {
    fn bound(&self) -> Result<Option<u64>> {
        E::bound(self)
    }
}

macro_rules! max_extents {
    ($($integer:ty),*) => {$(
        impl MaxExtent for $integer {
            fn bound(&self) -> Result<Option<u64>> {
                Ok([*self].to_shape()?.first().copied())
            }
        }
    )*};
}
max_extents!(i32, i64, u32, u64, usize);

/// Describes a new dataset. Made by [`Writer::dataset`], and ended by [`write`](Self::write) or
/// [`create`](Self::create), which report any mistake in the description.
///
/// Storage is contiguous unless chunks, filters or growth are asked for. Then a chunk shape is chosen if none is given.
///
/// ```
/// use h5_write::{Writer, sel};
///
/// let mut out = Writer::in_memory();
/// out.dataset("small").write([1.5, 2.5])?;
/// let image = out.dataset("image").shape([512, 512]).chunks([64, 64]).fill_value(-1).create::<i16>()?;
/// out.write_slice(&image, sel![0, ..3], [7, 8, 9])?;
/// # Ok::<(), h5_write::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is made until `write` or `create`"]
pub struct DatasetBuilder<'a> {
    writer: &'a mut Writer,
    place: OwnedPlace,
    settings: Settings,
    dtype: Option<TypeChoice>,
    tracking: Tracking,
    mistake: Option<Error>,
}

impl<'a> DatasetBuilder<'a> {
    pub(super) fn new(writer: &'a mut Writer, at: impl Location) -> Self {
        Self {
            place: OwnedPlace::new(at),
            tracking: writer.engine.defaults().tracking,
            writer,
            settings: Settings::default(),
            dtype: None,
            mistake: None,
        }
    }

    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| _ = self.mistake.get_or_insert(error)).ok()
    }

    /// The shape; `()` is a scalar. [`write`](Self::write) takes that of its data by default, and lays a flat list out
    /// in this one.
    pub fn shape(mut self, shape: impl ToShape) -> Self {
        self.settings.shape = self.note(shape.to_shape());
        self
    }

    /// The shape that the dataset may grow to, such as `[20, 30]`, or `[None, Some(30)]` as a reader
    /// [gives it](h5_read::Dataset::max_shape). `None` is the same as [`unlimited`](Self::unlimited).
    pub fn max_shape(mut self, shape: impl IntoIterator<Item = impl MaxExtent>) -> Self {
        let extents = shape.into_iter().map(|extent| Ok(extent.bound()?.unwrap_or(UNLIMITED)));
        self.settings.max_shape = self.note(extents.collect());
        self
    }

    /// Lets an axis grow without bound.
    pub fn unlimited(mut self, axis: usize) -> Self {
        self.settings.unlimited.push(axis);
        self
    }

    /// The type in the file, if it is not that of the data. Values are converted, and one that would change is an
    /// error.
    pub fn dtype(mut self, dtype: impl ToDatatype) -> Self {
        self.dtype = Some(dtype.type_choice());
        self
    }

    /// The shape of the chunks.
    pub fn chunks(mut self, shape: impl ToShape) -> Self {
        self.settings.chunks = self.note(shape.to_shape());
        self
    }

    /// Stores it in chunks of a shape that is chosen for it, as h5py's `chunks=True` does. Chunks that are never
    /// written take no room.
    ///
    /// Starting from the dataset's shape, the longest axis is halved until a chunk has at most 1 MiB. An axis that can
    /// grow starts at one element instead, and is doubled until a chunk has 32 KiB.
    pub fn auto_chunks(mut self) -> Self {
        self.settings.auto_chunks = true;
        self
    }

    /// Keeps the elements in the dataset's header, which has room for just under 64 KiB.
    pub fn compact(mut self) -> Self {
        self.settings.compact = true;
        self
    }

    /// What the elements that were never written read as. The default is `None` for each `Option` in the Rust type, and
    /// otherwise zeros. A lossy filter keeps it exact.
    ///
    /// If a dataset of variable-length values has a fill value, write every chunk. libhdf5 can read its missing chunks
    /// only while the file is open for writing, even in files of its own.
    pub fn fill_value(mut self, value: impl ToArray) -> Self {
        self.settings.fill_value = self.note(value.to_raw().map(|value| Box::new(value.into_owned())));
        self
    }

    /// When new storage gets the fill value. With [`FillTime::Never`] the value is only stated, and elements that were
    /// never written read as zeros. A type with variable-length values or references cannot have that.
    pub fn fill_time(mut self, time: FillTime) -> Self {
        self.settings.fill_time = time;
        self
    }

    /// Shuffles bytes before all other filters but scale-offset and N-bit, which helps them to compress numbers.
    pub fn shuffle(mut self) -> Self {
        self.settings.shuffle = true;
        self
    }

    /// Compresses with deflate (h5py's gzip), at a level from 0 to 9. Every HDF5 reader has it.
    pub fn deflate(self, level: u32) -> Self {
        self.filter(Codec::deflate(level))
    }

    /// Adds any filter, after those that were added before.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("counts").shuffle().filter(h5_write::Codec::lzf()).write([7u32; 1000])?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    pub fn filter(mut self, codec: Codec) -> Self {
        self.settings.codecs.push(codec);
        self
    }

    /// Adds a checksum to each chunk, after all other filters.
    pub fn fletcher32(mut self) -> Self {
        self.settings.fletcher32 = true;
        self
    }

    /// Lists the filters exactly as another file does, for the same type and [`chunks`](Self::chunks). They need not be
    /// available if all chunks come through [`Writer::write_chunk`].
    pub fn stored_filters(mut self, filters: impl IntoIterator<Item = StoredFilter>) -> Self {
        self.settings.stored_filters = filters.into_iter().collect();
        self
    }

    /// Whether the attributes keep their creation order. The default is that of the
    /// [`WriteOptions`](crate::WriteOptions).
    pub fn track_order(mut self, track: bool) -> Self {
        self.tracking.attribute_order = track;
        self
    }

    /// Whether it records when it was made. The default is that of the [`WriteOptions`](crate::WriteOptions).
    pub fn track_times(mut self, track: bool) -> Self {
        self.tracking.times = track;
        self
    }

    /// Makes it a virtual dataset, whose elements in `part` are those of `source`, both taken in C order. Call it once
    /// for each source. All other elements are the fill value. Such a dataset needs libhdf5 1.10. To change it, write to
    /// its [`source_parts`](h5_read::Dataset::source_parts).
    ///
    /// ```
    /// use h5_write::{VirtualSource, Writer, sel};
    ///
    /// let mut out = Writer::in_memory();
    /// let monday = VirtualSource::new("monday.h5", "x", [9]);
    /// let tuesday = VirtualSource::new("tuesday.h5", "x", [9]);
    /// out.dataset("week").shape([7, 9]).map(sel![0], monday).map(sel![1], tuesday).create::<f32>()?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    pub fn map(mut self, part: impl Borrow<Selection>, source: VirtualSource) -> Self {
        self.settings.mappings.get_or_insert_default().push(NewMapping::Described(part.borrow().clone(), source));
        self
    }

    /// Like [`map`](Self::map), with a mapping of another virtual dataset that has the same shape, or one that is
    /// [made from dataspaces](VirtualMapping::new). With `file`, the source is looked for there instead.
    pub fn copy_mapping(mut self, mapping: VirtualMapping, file: Option<&[u8]>) -> Self {
        self.settings.mappings.get_or_insert_default().push(NewMapping::Copied(mapping, file.map(Vec::from)));
        self
    }

    /// Makes it a virtual dataset even if [`map`](Self::map) is never called, as when a list of sources is empty.
    pub fn virtual_layout(mut self) -> Self {
        self.settings.mappings.get_or_insert_default();
        self
    }

    /// Keeps the next `size` bytes of its elements in another file, from `offset` on. Call it once for each stretch.
    /// The last may have the size `u64::MAX`, for no bound.
    ///
    /// A relative name starts at the folder of the HDF5 file. Writing makes the file if it is missing and
    /// [`WriteOptions::reading`](crate::WriteOptions::reading) allows it. What it holds already stays as the elements.
    ///
    /// Such a dataset cannot have variable-length values, references or a fill value. Its elements are overwritten in
    /// place, so neither a rollback nor a crash restores them.
    pub fn external(mut self, file: impl AsRef<[u8]>, offset: u64, size: u64) -> Self {
        self.settings.external.push(Stretch {
            name: file.as_ref().into(),
            offset,
            size: (size != u64::MAX).then_some(size),
        });
        self
    }

    /// Makes the dataset with `data` as its elements.
    ///
    /// A `Vec<[f32; 3]>` gives the shape `(n,)` and an array type, which h5py slices poorly. For the shape `(n, 3)`,
    /// add `.dtype(DType::of::<f32>())`.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("names").write(["Oslo", "Bergen"])?;
    /// out.dataset("grid").shape([2, 3]).deflate(4).write([1, 2, 3, 4, 5, 6])?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is invalid or taken, the description is impossible, or the data does not fit the shape or the type.
    /// Nothing has then been added to the file. Also if writing fails.
    pub fn write(self, data: impl ToArray) -> Result<Handle> {
        self.finish(data.to_raw().map(|data| Initial { data: Some(data), mode: Mode::Checked, element: None }))
    }

    /// Like [`write`](Self::write), but numbers round, truncate and saturate to fit the [`dtype`](Self::dtype), as
    /// under [`ReadArray::cast`](array_core::ReadArray::cast).
    ///
    /// ```
    /// use h5_write::{DType, ReadArray, Writer};
    ///
    /// let mut out = Writer::in_memory();
    /// out.dataset("levels").dtype(DType::of::<u8>()).write_cast([2.9, -1.0, 300.0])?;
    /// assert_eq!(out.view("levels")?.into_dataset()?.read::<u8>()?[..], [2, 0, 255]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`write`](Self::write), except that every number fits.
    pub fn write_cast(self, data: impl ToArray) -> Result<Handle> {
        self.finish(data.to_raw().map(|data| Initial { data: Some(data), mode: Mode::Cast, element: None }))
    }

    /// Makes the dataset without writing any element. It needs a [`shape`](Self::shape), and holds `T` unless a
    /// [`dtype`](Self::dtype) was given. The shape counts whole `T`s, so `n` by 3 floats are `create::<f32>()`, to which
    /// `[f32; 3]` can be written.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// let frames = out.dataset("frames").shape([0, 4]).unlimited(0).create::<u16>()?;
    /// out.append(&frames, [1u16, 2, 3, 4])?;
    /// assert_eq!(out.shape(&frames)?, [1, 4]);
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is invalid or taken, or the description is impossible. Nothing has then been added to the file.
    pub fn create<T: Storable>(self) -> Result<Handle> {
        self.finish(Ok(Initial { data: None, mode: Mode::Checked, element: Some(DType::of::<T>()) }))
    }

    /// Like [`create`](Self::create), for a type that is known only at run time.
    ///
    /// # Errors
    /// As for [`create`](Self::create), and if no [`dtype`](Self::dtype) was given.
    pub fn create_dyn(self) -> Result<Handle> {
        self.finish(Ok(Initial { data: None, mode: Mode::Checked, element: None }))
    }

    fn finish(self, initial: Result<Initial<'_>>) -> Result<Handle> {
        let Self { writer, place, settings, dtype, tracking, mistake } = self;
        writer.attempt(place.borrowed(), |engine| {
            let initial = mistake.map_or(initial, Err)?;
            engine.datasets().create(place.borrowed(), settings, dtype, tracking, initial)
        })
    }
}
