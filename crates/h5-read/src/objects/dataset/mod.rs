//! Datasets: arrays that are read on demand.

mod chunk_blocks;
mod chunk_reader;
pub(crate) mod chunked;
mod chunks;
mod external;
mod filling;
mod read_ahead;
mod refresh;
mod scales;
pub(crate) mod short_chunk;
pub(crate) mod storage;
mod times;
mod verify;

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex, OnceLock};

use array_core::internal::{Backend, Context, Dims, Plan, StoredOrder, Target, error};
use array_core::{DType, DynArray, Limits, ReadArray, Result};
use chunked::Chunked;
pub use chunks::Chunk;
use chunks::KeptChunks;
pub use external::ExternalFile;
pub use filling::{AllocationTime, FillTime};
use h5_filters::StoredFilter;
use h5_format::StoredType;
use h5_format::message::{self, Dataspace, FilterPipeline, MessageType, UNLIMITED};
use storage::{Storage, Stored};

use crate::objects::{Datatype, Descent, ElementType, Mode, Node, Virtual, at_once, elements};
use crate::structure::stored_filters;

/// How a dataset's elements are stored.
///
/// ```
/// use h5_read::Layout;
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let file = h5_read::File::open("climate.h5")?;
/// let temperature = file.dataset("surface/temperature")?;
/// assert_eq!(temperature.layout()?, Layout::Chunked);
/// assert_eq!(temperature.chunk_shape(), Some(&[3, 36, 72][..]));
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Within its header.
    Compact,
    /// In one stretch of the file.
    Contiguous,
    /// In chunks of one shape, which may be filtered or missing.
    ///
    /// Some instruments store short chunks at the edges. Such a chunk is read if it has every element inside the
    /// dataset: as the start of a whole chunk, or else as exactly the box inside the dataset. Any other length is an
    /// error.
    Chunked,
    /// As raw bytes in other files.
    External,
    /// In other datasets.
    ///
    /// An unlimited axis extends as far as any source does when the dataset is opened, and numbered sources end at the
    /// first gap. A source may have another type, but its records must have all the members of the virtual dataset's.
    Virtual,
}

/// An array in a file. It is read through [`ReadArray`], and dereferences to its [`Node`].
///
/// A dataset whose type or filter is not supported can still be opened and described; only its reads fail.
///
/// ```
/// use h5_read::{File, ReadArray, sel};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let temperature = File::open("climate.h5")?.dataset("surface/temperature")?;
/// let series = temperature.read_slice::<f64>(sel![.., 10, 20])?;
/// assert_eq!(series.shape(), [12]);
///
/// let mut sum = 0.0;
/// for block in temperature.blocks(64 << 20) {
///     sum += temperature.read_slice::<f64>(block.selection())?.iter().sum::<f64>();
/// }
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset(Arc<Inner>);

struct Inner {
    node: Node,
    space: Dataspace,
    element: ElementType,
    chunk_shape: Option<Dims>,
    /// Read with the header, since the mappings decide the shape.
    mappings: Option<Box<Result<Virtual>>>,
    stored: OnceLock<Stored>,
    kept_chunks: OnceLock<Arc<KeptChunks>>,
    /// The same dataset in the snapshot that was taken after a writer paused, so that its index is opened only once.
    successor: Mutex<Option<Dataset>>,
}

impl Dataset {
    pub(crate) fn open(node: &Node, descent: &Descent) -> Result<Self> {
        let space = node.container().decode_message(node.header(), MessageType::DATASPACE, Dataspace::decode)?;
        let mut space = space.ok_or_else(|| error!(Corrupt, "it has no dataspace"))?;
        let (chunk_shape, mappings) = match layout_of(node) {
            Ok(message::Layout::Chunked(chunking)) => (Some(chunking.shape), None),
            Ok(message::Layout::Virtual { collection, index }) => {
                (None, Some(Box::new(Virtual::open(node, collection, index, &mut space, descent))))
            }
            // A damaged layout fails what needs it.
            _ => (None, None),
        };
        Ok(Self(Arc::new(Inner {
            node: node.clone(),
            space,
            element: ElementType::of(node),
            chunk_shape,
            mappings,
            stored: OnceLock::new(),
            kept_chunks: OnceLock::new(),
            successor: Mutex::default(),
        })))
    }

    /// How far each axis can grow; `None` is without bound.
    pub fn max_shape(&self) -> Vec<Option<u64>> {
        let max_shape = if self.0.space.is_null { &[0] } else { self.0.space.max_shape() };
        max_shape.iter().map(|&extent| (extent != UNLIMITED).then_some(extent)).collect()
    }

    /// The element type exactly as it is stored, for a writer.
    ///
    /// It can differ from `dtype`, which shows h5py's enum of `FALSE` and `TRUE` as `bool`, and its compound of `r` and
    /// `i` as a complex number.
    ///
    /// # Errors
    /// If it is damaged or of an unknown class. `dtype` is then an opaque type.
    pub fn stored_type(&self) -> Result<&StoredType> {
        self.0.element.stored().context(|| self.place())
    }

    /// The committed datatype that it uses, if any.
    ///
    /// # Errors
    /// If that is damaged.
    pub fn committed_type(&self) -> Result<Option<Datatype>> {
        self.0.element.committed(self)
    }

    /// How its elements are stored.
    ///
    /// # Errors
    /// If its layout message is damaged.
    pub fn layout(&self) -> Result<Layout> {
        Ok(match layout_of(self).context(|| self.place())? {
            message::Layout::Compact(_) => Layout::Compact,
            message::Layout::Contiguous { .. } if self.header().first(MessageType::EXTERNAL_FILES).is_some() => {
                Layout::External
            }
            message::Layout::Contiguous { .. } => Layout::Contiguous,
            message::Layout::Chunked(_) => Layout::Chunked,
            message::Layout::Virtual { .. } => Layout::Virtual,
        })
    }

    /// The shape of its chunks, if it is chunked.
    pub fn chunk_shape(&self) -> Option<&[u64]> {
        self.0.chunk_shape.as_deref()
    }

    /// The filters of its chunks, in the order in which they were applied.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// let filters = file.dataset("surface/temperature")?.filters()?;
    /// assert!(filters.iter().any(|filter| filter.name() == "deflate"));
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If their description is damaged.
    pub fn filters(&self) -> Result<Vec<StoredFilter>> {
        let pipeline =
            self.container().decode_message(self.header(), MessageType::FILTER_PIPELINE, FilterPipeline::decode);
        Ok(stored_filters(pipeline.context(|| self.place())?.unwrap_or_default()))
    }

    /// The value of the elements that were never written, as a scalar. `None` stands for zeros and empty values.
    ///
    /// # Errors
    /// If the value is damaged, or its type cannot be read.
    pub fn fill_value(&self) -> Result<Option<DynArray>> {
        let value = self.while_current(|| {
            let bytes = match self.container().salvage() {
                Some(salvage) => salvage.fill_bytes(self)?,
                None => storage::fill_bytes(self)?,
            };
            self.fill_scalar(&bytes)
        });
        value.context(|| self.place())
    }

    /// Whether it states a fill value other than zeros that is never to be written (h5py's `fill_time="never"`), and
    /// that [`fill_value`](Self::fill_value) therefore does not give.
    ///
    /// # Errors
    /// If the value is damaged.
    #[doc(hidden)]
    pub fn has_unused_fill_value(&self) -> Result<bool> {
        let stated = self.container().damage().skip(storage::stated_fill(self)).context(|| self.place())?;
        let (bytes, is_in_effect) = stated.unwrap_or_default();
        Ok(!is_in_effect && bytes.iter().any(|&byte| byte != 0))
    }

    /// The bytes that its elements take in this file, after filters. Variable-length data is not counted.
    ///
    /// # Errors
    /// If its layout or its index is damaged.
    pub fn storage_size(&self) -> Result<u64> {
        let size = self.with_retries(&at_once, |dataset| match &dataset.stored()?.storage {
            Storage::Compact(bytes) => Ok(bytes.len() as u64),
            Storage::Contiguous { size, .. } => Ok(*size),
            Storage::Partial(partial) => Ok(partial.size()),
            Storage::Chunked(chunked) => chunked.storage_size(dataset.store()),
            Storage::Unwritten | Storage::External(_) | Storage::Virtual => Ok(0),
        });
        size.context(|| self.place())
    }

    /// Where the elements of a contiguous dataset lie in the file. `None` for other layouts, and before any is written.
    ///
    /// # Errors
    /// If its layout is damaged.
    pub fn byte_range(&self) -> Result<Option<Range<u64>>> {
        self.note_located();
        let range = self.with_retries(&at_once, |dataset| match dataset.stored()?.storage {
            Storage::Contiguous { offset, size, .. } => Ok(Some(offset..offset + size)),
            Storage::Partial(_) => Err(error!(Corrupt, "part of its data is lost")),
            _ => Ok(None),
        });
        range.context(|| self.place())
    }

    fn note_located(&self) {
        if let Mode::View(watch) = self.container().mode() {
            watch.note_located(self.header().address);
        }
    }

    pub(crate) fn space(&self) -> &Dataspace {
        &self.0.space
    }

    pub(crate) fn element(&self) -> &ElementType {
        &self.0.element
    }

    /// Whether its [`layout`](Self::layout) is virtual.
    #[doc(hidden)]
    pub fn is_virtual(&self) -> bool {
        self.0.mappings.is_some()
    }

    /// Whether requests to its file are as dear as those over a network.
    #[doc(hidden)]
    pub fn is_distant(&self) -> bool {
        self.store().input().is_distant()
    }

    pub(crate) fn chunked(&self) -> Result<Option<&Chunked>> {
        Ok(if let Storage::Chunked(chunked) = &self.stored()?.storage { Some(chunked) } else { None })
    }

    /// Opens its storage on the first call. A failure is not kept, since the source may recover.
    pub(crate) fn stored(&self) -> Result<&Stored> {
        match self.0.stored.get() {
            Some(stored) => Ok(stored),
            None => self.while_current(|| Stored::open(self)).map(|stored| self.0.stored.get_or_init(|| stored)),
        }
    }

    pub(crate) fn mappings(&self) -> Result<&Virtual> {
        let mappings = self.0.mappings.as_deref().ok_or_else(|| error!(Corrupt, "it has no mappings"))?;
        mappings.as_ref().map_err(Clone::clone)
    }
}

pub(crate) fn layout_of(node: &Node) -> Result<message::Layout<'_>> {
    let layout = node.header().decode(node.store(), MessageType::LAYOUT, message::Layout::decode)?;
    layout.ok_or_else(|| error!(Corrupt, "it has no layout message"))
}

impl Backend for Dataset {
    fn stored_shape(&self) -> &[u64] {
        elements::shape_of(&self.0.space)
    }

    fn stored_dtype(&self) -> &DType {
        self.0.element.dtype()
    }

    fn fill(&self, plan: &Plan, target: &mut Target) -> Result<()> {
        self.fill_within(plan, target, None)
    }

    fn stores_null(&self) -> bool {
        self.0.space.is_null
    }

    fn stored_chunk(&self) -> Option<&[u64]> {
        self.chunk_shape()
    }

    fn stored_order(&self) -> Option<StoredOrder> {
        Some(StoredOrder::default())
    }

    fn read_limits(&self) -> &Limits {
        self.store().limits()
    }

    fn error_place(&self) -> String {
        self.place()
    }

    fn check_readable(&self) -> Result<()> {
        self.0.element.check_readable()?;
        let check = |dataset: &Self| match dataset.stored()?.storage {
            Storage::Virtual => dataset.mappings().map(drop),
            _ => Ok(()),
        };
        // A success needs no check for a writer, since the read that follows makes its own.
        check(self).or_else(|error| match self.container().state() {
            Some(state) if state.is_watched() => self.with_retries(&at_once, check),
            _ => Err(error),
        })
    }
}

impl ReadArray for Dataset {}

impl Deref for Dataset {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0.node
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset({:?}, {:?}, {})", self.0.node, self.shape(), self.dtype())
    }
}
