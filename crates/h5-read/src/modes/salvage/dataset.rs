//! Reads all that is stored for a dataset of a damaged file, and leaves its storage with only what is intact.

use std::ops::Range;
use std::sync::Arc;

use array_core::internal::parallel::lock;
use array_core::internal::{Backend, Dims, element_count};
use array_core::{Block, DType, Error, ReadArray, Result};
use h5_format::message::layout::Chunking;
use h5_format::message::{Layout, MessageType};

use super::contiguous::WithHoles;
use super::loss::Lost;
use super::runs::{Runs, boxes};
use super::{Salvager, chunks, contiguous};
use crate::objects::{Chunked, Dataset, Descent, Pointers, Storage, Stored, elements, fill_bytes, layout_of};
use crate::structure::{ChunkIndex, ChunkList, is_damage};

/// What reading a whole dataset has shown.
#[derive(Default)]
pub(super) struct Findings {
    pub losses: Vec<(Lost, Error)>,
    pub intact_chunks: ChunkList,
    /// The elements of contiguous storage whose bytes are gone.
    pub holes: Vec<Range<u64>>,
}

impl Findings {
    pub fn add(&mut self, runs: &Runs, shape: &[u64]) {
        self.losses.extend(runs.boxes(shape).map(|(block, cause)| (Lost::Elements(block), cause.clone())));
    }

    pub fn all_lost(dataset: &Dataset, cause: &Error) -> Self {
        let whole = Block::new(&vec![0; dataset.shape().len()], dataset.shape());
        let losses = (whole.element_count() > 0).then(|| (Lost::Elements(whole), cause.clone()));
        Self { losses: losses.into_iter().collect(), ..Self::default() }
    }
}

pub(super) fn intact_storage(salvager: &Salvager, dataset: &Dataset) -> Result<Stored> {
    // A damaged layout or type is an error, since nothing can be made of the elements then.
    dataset.element().check_readable()?;
    let (fill, lost_fill) = intact_fill(dataset)?;
    let scan_once = |scan: &dyn Fn() -> Result<Findings>| -> Result<Arc<Findings>> {
        let address = dataset.header().address;
        if let Some(known) = lock(&salvager.findings).get(&address) {
            return Ok(known.clone());
        }
        let mut findings = scan()?;
        findings.losses.extend(lost_fill.clone().map(|cause| (Lost::FillValue, cause)));
        Ok(lock(&salvager.findings).entry(address).or_insert(Arc::new(findings)).clone())
    };
    let storage = match (layout_of(dataset)?, dataset.layout()?) {
        (Layout::Chunked(chunking), _) => {
            let mut chunked = Chunked::open(dataset, &Chunking { address: None, ..chunking.clone() })?;
            let findings = scan_once(&|| chunks::scan(dataset, &chunked, &chunking, lost_fill.as_ref()))?;
            chunked.index = ChunkIndex::of_list(findings.intact_chunks.clone(), chunked.chunk_bytes());
            Storage::Chunked(chunked.into())
        }
        (Layout::Contiguous { address: Some(address), size }, crate::Layout::Contiguous) => {
            let findings = scan_once(&|| contiguous::scan(dataset, address, size))?;
            match findings.holes.is_empty() {
                true => Storage::open(dataset)?,
                false => Storage::Partial(Box::new(WithHoles::new(dataset, address, findings)?)),
            }
        }
        _ => {
            let storage = Storage::open(dataset)?;
            scan_once(&|| scan_other_layout(dataset, &storage, lost_fill.as_ref()))?;
            storage
        }
    };
    Ok(Stored { storage, fill })
}

fn scan_other_layout(dataset: &Dataset, storage: &Storage, lost_fill: Option<&Error>) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut runs = Runs::default();
    // The lost part of a header could have named external files.
    match (storage, lost_fill.or(dataset.header().damage.as_ref())) {
        (Storage::Unwritten, Some(cause)) => findings = Findings::all_lost(dataset, cause),
        (Storage::Virtual, Some(cause)) if lost_fill.is_some() => findings = Findings::all_lost(dataset, cause),
        (Storage::Compact(bytes), _) => {
            add_lost_pointers(&mut runs, 0, bytes, dataset.dtype(), &mut Pointers::new(dataset.container()))?;
        }
        (Storage::External(external), _) if dataset.dtype().has_pointers() => {
            let input = external.input(dataset.container())?;
            let pointers = &mut Pointers::new(dataset.container());
            add_lost_pointers(&mut runs, 0, &input.read(0, input.len())?, dataset.dtype(), pointers)?;
        }
        (Storage::External(external), _) => {
            let size = dataset.dtype().size() as u64;
            let missing = external.coverage(dataset.container())?.into_iter().filter_map(|file| file.missing);
            if !dataset.container().opening().fills_missing {
                missing.for_each(|(bytes, cause)| runs.add(bytes.start / size..bytes.end.div_ceil(size), &cause));
            }
        }
        _ => {}
    }
    findings.add(&runs, dataset.shape());
    Ok(findings)
}

/// Adds the `elements`, which are numbered from `first`, whose pointers lead to something that is lost.
pub(super) fn add_lost_pointers(
    runs: &mut Runs,
    first: u64,
    elements: &[u8],
    dtype: &DType,
    pointers: &mut Pointers,
) -> Result<()> {
    if !dtype.has_pointers() {
        return Ok(());
    }
    for (position, element) in (first..).zip(elements.chunks_exact(dtype.size())) {
        if let Err(cause) = pointers.check(dtype, element) {
            runs.add(position..position + 1, &damage_or_fail(cause)?);
        }
    }
    Ok(())
}

pub(super) fn damage_or_fail(error: Error) -> Result<Error> {
    if is_damage(&error) { Ok(error) } else { Err(error) }
}

/// The fill value, or zeros and the reason why it is lost.
pub(super) fn intact_fill(dataset: &Dataset) -> Result<(Vec<u8>, Option<Error>)> {
    let damage = dataset.container().damage();
    let header = dataset.header();
    let check = |fill: Vec<u8>| match fill.is_empty() {
        true => Ok(fill),
        false => elements::scalar(dataset.container(), &fill, dataset.dtype()).map(|_| fill),
    };
    let fill = damage.skip(fill_bytes(dataset).and_then(check))?.unwrap_or_default();
    let is_stated = header.has(MessageType::FILL_VALUE) || header.has(MessageType::OLD_FILL_VALUE);
    let lost_message = if is_stated { None } else { header.damage.clone() };
    Ok((fill, damage.cause().or(lost_message)))
}

/// `None` unless the dataset's file is being salvaged.
fn findings_of(dataset: &Dataset) -> Result<Option<Arc<Findings>>> {
    let Some(salvager) = Salvager::of(dataset) else { return Ok(None) };
    // Opening the storage makes the findings.
    dataset.stored()?;
    Ok(lock(&salvager.findings).get(&dataset.header().address).cloned())
}

pub(super) fn first_loss(dataset: &Dataset, descent: &Descent) -> Result<Option<Error>> {
    Ok(lost_values(dataset, descent)?.into_iter().next().map(|(_, cause)| cause))
}

/// What a dataset has lost. For a virtual one, that includes the box around each mapping whose source has losses or
/// cannot be read.
pub(super) fn lost_values(dataset: &Dataset, descent: &Descent) -> Result<Vec<(Lost, Error)>> {
    dataset.check_readable()?;
    let mut losses = findings_of(dataset)?.map(|findings| findings.losses.clone()).unwrap_or_default();
    if !dataset.is_virtual() {
        return Ok(losses);
    }
    for mapping in dataset.mappings()?.iter() {
        let Some(bounds) = mapping.bounds(dataset.shape()) else { continue };
        let inner = descent.deeper(dataset)?;
        let damage = dataset.container().damage();
        let lost = match damage.skip(mapping.source(dataset, &inner))? {
            Some(Some((source, _))) => first_loss(&source, &inner)?,
            Some(None) if dataset.container().opening().fills_missing => None,
            Some(None) => Some(mapping.missing_source(dataset, &inner)?),
            None => damage.cause(),
        };
        let (origin, shape): (Dims, Dims) = bounds.iter().map(|on| (on.start, on.end - on.start)).unzip();
        losses.extend(lost.map(|cause| (Lost::SomeElements(Block::new(&origin, &shape)), cause)));
    }
    Ok(losses)
}

impl Dataset {
    /// If part of its contiguous storage is lost, the boxes that are not. They spare a copy the rest.
    #[doc(hidden)]
    pub fn salvaged_blocks(&self) -> Result<Option<Vec<Block>>> {
        let Some(findings) = findings_of(self)?.filter(|findings| !findings.holes.is_empty()) else { return Ok(None) };
        let starts = [0].into_iter().chain(findings.holes.iter().map(|hole| hole.end));
        let ends = findings.holes.iter().map(|hole| hole.start).chain([element_count(self.shape())?]);
        Ok(Some(starts.zip(ends).flat_map(|(start, end)| boxes(self.shape(), start..end)).collect()))
    }
}
