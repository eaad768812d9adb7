//! The mappings of a virtual dataset as the file states them, for programs that inspect or rebuild one.

use std::fmt;
use std::ops::Range;

use array_core::internal::{Context, ensure, error};
use array_core::{ReadArray, Result};
use h5_format::global_heap::Id;
use h5_format::message::{Layout, UNLIMITED};
use h5_format::selection::{self, Selection};
use h5_format::virtual_mapping;

use super::sources::is_numbered;
use crate::objects::{Dataset, Dataspace, Name, Region, Selected, layout_of};
use crate::structure::{AxisBlocks, GlobalHeap, Hyperslab};

/// Says that some elements of a virtual dataset are those of a source; see [`Dataset::virtual_sources`].
///
/// The two selections have the same number of elements, which are paired in C order. In the names, `%%` stands for `%`,
/// and `%b` for the number of a block of an unlimited target.
///
/// ```
/// # let mut out = h5_write::Writer::in_memory();
/// # let odd = h5_write::VirtualSource::new(".", "odd", [3]);
/// # out.dataset("frames").shape([6]).map(h5_read::sel![1..6;2], odd).create::<u8>()?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// let frames = file.dataset("frames")?;
/// for mapping in frames.virtual_sources()? {
///     let count = mapping.target().region(&frames)?.count();
///     println!("{count} elements come from {} in {}", mapping.dataset_name(), mapping.file_name());
/// }
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct VirtualMapping {
    file: Name,
    dataset: Name,
    source: StoredSelection,
    target: StoredSelection,
}

impl VirtualMapping {
    /// A mapping as `H5Pset_virtual` takes it, for a writer's `copy_mapping`. The names are patterns, as stored.
    ///
    /// # Errors
    /// If a name is invalid, a selection has points, or the two do not have the same number of elements.
    pub fn new(target: &Dataspace, file: &[u8], dataset: &[u8], source: &Dataspace) -> Result<Self> {
        let mut is_series = false;
        for name in [file, dataset] {
            ensure!(
                !name.is_empty() && !name.contains(&0),
                InvalidInput,
                "a source's names cannot be empty or hold a NUL"
            );
            is_series |= is_numbered(name).map_err(|_| error!(InvalidInput, "in a source's names, write % as %%"))?;
        }
        // The elements of each source in a series, or of each step along an axis without bound.
        let per_step = |space: &Dataspace, takes_block: bool| {
            let positions = |axis: &HyperslabAxis| match axis.count().zip(axis.block()) {
                Some((count, block)) => count * block,
                None => axis.block().filter(|_| takes_block).unwrap_or(1),
            };
            space.regular().map(|axes| axes.iter().map(positions).fold(1, u64::saturating_mul))
        };
        let agrees = match (target.count(), source.count()) {
            (None, None) => !is_series && per_step(target, false) == per_step(source, false),
            (None, given) => is_series && per_step(target, true) == given,
            (wanted, given) => !is_series && wanted == given,
        };
        ensure!(agrees, InvalidInput, "the two selections of a mapping have different numbers of elements");
        Ok(Self {
            file: Name::new(file.into()),
            dataset: Name::new(dataset.into()),
            source: StoredSelection(source.to_stored()?),
            target: StoredSelection(target.to_stored()?),
        })
    }

    /// The source's file, with U+FFFD for bytes that are not UTF-8. `.` is the virtual dataset's own file.
    pub fn file_name(&self) -> &str {
        self.file.text()
    }

    /// The exact bytes of [`file_name`](Self::file_name).
    pub fn file_name_bytes(&self) -> &[u8] {
        self.file.bytes()
    }

    /// The source's path in its file, with U+FFFD for bytes that are not UTF-8.
    pub fn dataset_name(&self) -> &str {
        self.dataset.text()
    }

    /// The exact bytes of [`dataset_name`](Self::dataset_name).
    pub fn dataset_name_bytes(&self) -> &[u8] {
        self.dataset.bytes()
    }

    /// The elements of the source. This is h5py's `src_space`.
    pub fn source(&self) -> &StoredSelection {
        &self.source
    }

    /// The elements of the virtual dataset. This is h5py's `vspace`.
    pub fn target(&self) -> &StoredSelection {
        &self.target
    }
}

/// One side of a [`VirtualMapping`]: everything, a regular hyperslab, or a list of blocks.
///
/// ```
/// # let mut out = h5_write::Writer::in_memory();
/// # let odd = h5_write::VirtualSource::new(".", "odd", [3]);
/// # out.dataset("frames").shape([6]).map(h5_read::sel![1..6;2], odd).create::<u8>()?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// let frames = file.dataset("frames")?;
/// let mappings = frames.virtual_sources()?;
/// assert_eq!(mappings[0].target().region(&frames)?.count(), 3);
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct StoredSelection(Selection);

impl StoredSelection {
    fn new(selection: Selection) -> Result<Self> {
        ensure!(!matches!(selection, Selection::Points { .. }), Unsupported, "a list of points cannot be mapped");
        // The oldest encoding lists the blocks of regular hyperslabs too.
        let axes = match &selection {
            Selection::Blocks { rank, corners } if !corners.is_empty() => {
                Hyperslab::of_corners(corners, *rank)?.regular_axes()
            }
            _ => None,
        };
        Ok(Self(axes.map_or(selection, |axes| Selection::Regular(axes.iter().map(AxisBlocks::stored).collect()))))
    }

    #[doc(hidden)]
    pub fn as_stored(&self) -> &Selection {
        &self.0
    }

    /// Whether it is all of a dataset, whatever its shape.
    pub fn is_all(&self) -> bool {
        self.0 == Selection::All
    }

    /// What it takes of each axis, if it is a regular hyperslab. A range may come as one block or as many of one element.
    pub fn regular(&self) -> Option<Vec<HyperslabAxis>> {
        let Selection::Regular(axes) = &self.0 else { return None };
        Some(axes.iter().copied().map(HyperslabAxis).collect())
    }

    /// Its blocks, each as a range on every axis, if it is neither [all](Self::is_all) nor [regular](Self::regular).
    pub fn blocks(&self) -> Option<Vec<Vec<Range<u64>>>> {
        match &self.0 {
            Selection::None => Some(Vec::new()),
            Selection::Blocks { rank, corners } => {
                let ranges = |block: &[u64]| (0..*rank).map(|axis| block[axis]..block[rank + axis] + 1).collect();
                Some(corners.chunks(2 * rank).map(ranges).collect())
            }
            _ => None,
        }
    }

    /// These elements of `shape`. The file does not state the shape of a source, so `None` takes the least that has them.
    ///
    /// # Errors
    /// If the shape has another number of axes.
    pub fn dataspace(&self, shape: Option<&[u64]>) -> Result<Dataspace> {
        let selected = Selected::of_stored(&self.0)?;
        let end = |range: Range<u64>| if range.end == UNLIMITED { range.start } else { range.end };
        Dataspace::with(shape.map_or_else(|| selected.bounds(&[]).into_iter().map(end).collect(), Into::into), selected)
    }

    /// These elements of `dataset`, for reading. An unlimited selection ends where the dataset does.
    ///
    /// # Errors
    /// If the dataset has another number of axes.
    pub fn region(&self, dataset: &Dataset) -> Result<Region> {
        Region::of(dataset.clone(), Ok(self.0.clone()))
    }
}

impl fmt::Debug for StoredSelection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.regular(), self.blocks()) {
            (Some(axes), _) => f.debug_tuple("Regular").field(&axes).finish(),
            (_, Some(blocks)) => f.debug_tuple("Blocks").field(&blocks).finish(),
            _ => f.write_str("All"),
        }
    }
}

/// Evenly spaced blocks along one axis of a [regular](StoredSelection::regular) hyperslab.
///
/// ```
/// # let mut out = h5_write::Writer::in_memory();
/// # let odd = h5_write::VirtualSource::new(".", "odd", [3]);
/// # out.dataset("frames").shape([6]).map(h5_read::sel![1..6;2], odd).create::<u8>()?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// let mappings = file.dataset("frames")?.virtual_sources()?;
/// let axes = mappings[0].target().regular().expect("it takes every second frame");
/// assert_eq!((axes[0].start(), axes[0].stride(), axes[0].count()), (1, 2, Some(3)));
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HyperslabAxis(pub(crate) selection::Pattern);

impl HyperslabAxis {
    /// `count` blocks of `block` positions, `stride` apart. `None` is without bound, which only a mapping can use.
    pub fn new(start: u64, stride: u64, count: Option<u64>, block: Option<u64>) -> Self {
        Self(selection::Pattern { start, stride, count: count.unwrap_or(UNLIMITED), block: block.unwrap_or(UNLIMITED) })
    }

    /// The first position of the first block.
    pub fn start(&self) -> u64 {
        self.0.start
    }

    /// The distance from the start of one block to that of the next.
    pub fn stride(&self) -> u64 {
        self.0.stride
    }

    /// The number of blocks; `None` is without bound.
    pub fn count(&self) -> Option<u64> {
        Some(self.0.count).filter(|&count| count != UNLIMITED)
    }

    /// The length of each block; `None` is without bound.
    pub fn block(&self) -> Option<u64> {
        Some(self.0.block).filter(|&block| block != UNLIMITED)
    }
}

impl Dataset {
    /// The mappings of a virtual dataset, of which later ones cover earlier ones. There are none for other layouts.
    /// Their sources need not exist.
    ///
    /// # Errors
    /// If the mappings are damaged.
    pub fn virtual_sources(&self) -> Result<Vec<VirtualMapping>> {
        self.stored_mappings().context(|| self.place())
    }

    /// For each mapping of a virtual dataset, the least box around the elements that it covers, as a range on each axis.
    /// Everything outside them is the fill value. There are none for other layouts.
    ///
    /// # Errors
    /// If its mappings are damaged.
    #[doc(hidden)]
    pub fn virtual_bounds(&self) -> Result<Vec<Vec<Range<u64>>>> {
        if self.layout()? != crate::Layout::Virtual {
            return Ok(Vec::new());
        }
        let mappings = self.mappings().context(|| self.place())?;
        Ok(mappings.iter().filter_map(|mapping| mapping.bounds(self.shape())).collect())
    }

    fn stored_mappings(&self) -> Result<Vec<VirtualMapping>> {
        let Layout::Virtual { collection: Some(collection), index } = layout_of(self)? else { return Ok(Vec::new()) };
        let mut heap = GlobalHeap::new(self.store());
        let stored = heap.object(Id { collection, index });
        let stored = stored.and_then(|bytes| virtual_mapping::decode(bytes, self.store().sizes()));
        let mut name_bytes = 0;
        let describe = |virtual_mapping::Mapping { file, dataset, source, target }| {
            // Many mappings can share one long name in the file.
            name_bytes += (file.len() + dataset.len()) as u64;
            self.store().check_listing(name_bytes)?;
            let source = StoredSelection::new(source)?;
            let target = StoredSelection::new(target)?;
            Ok(VirtualMapping { file: Name::new(file.into()), dataset: Name::new(dataset.into()), source, target })
        };
        stored.context(|| "virtual mappings")?.into_iter().map(describe).collect()
    }
}
