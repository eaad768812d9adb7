//! Reads all that is stored for a dataset of a damaged file, and leaves its storage with only what is intact.

mod chunks;
mod contiguous;

use std::ops::Range;
use std::sync::Arc;

use array_core::internal::parallel::lock;
use array_core::internal::{Backend, Context, element_count};
use array_core::{Block, DType, Error, ReadArray, Result};
pub(super) use contiguous::Mended;
use h5_format::message::layout::Chunking;
use h5_format::message::{Layout, MessageType};

use super::chunked::Chunked;
use super::storage::{Storage, Stored, fill_bytes};
use super::{Dataset, layout_of};
use crate::chunk_index::{ChunkIndex, ChunkList};
use crate::elements;
use crate::pointers::Pointers;
use crate::salvage::{Damage, Lost, Runs, Salvage, boxes, is_damage};
use crate::virtual_dataset::Descent;

/// What reading a whole dataset has shown.
#[derive(Default)]
pub(crate) struct Findings {
    losses: Vec<(Lost, Error)>,
    intact_chunks: ChunkList,
    /// The elements of contiguous storage whose bytes are gone.
    holes: Vec<Range<u64>>,
}

impl Findings {
    fn add(&mut self, runs: &Runs, shape: &[u64]) {
        self.losses.extend(runs.boxes(shape).map(|(block, cause)| (Lost::Elements(block), cause.clone())));
    }

    fn all_lost(dataset: &Dataset, cause: &Error) -> Self {
        let whole = Block::new(&vec![0; dataset.shape().len()], dataset.shape());
        let losses = (whole.element_count() > 0).then(|| (Lost::Elements(whole), cause.clone()));
        Self { losses: losses.into_iter().collect(), ..Self::default() }
    }
}

impl Stored {
    pub fn salvage(dataset: &Dataset, salvage: &Salvage) -> Result<Self> {
        // A damaged layout or type is an error, since nothing can be made of the elements then.
        dataset.0.element.check_readable()?;
        let (fill, lost_fill) = dataset.intact_fill()?;
        let remembered = |survey: &dyn Fn() -> Result<Findings>| -> Result<Arc<Findings>> {
            let address = dataset.header().address;
            if let Some(known) = lock(&salvage.findings).get(&address) {
                return Ok(known.clone());
            }
            let mut findings = survey()?;
            findings.losses.extend(lost_fill.clone().map(|cause| (Lost::FillValue, cause)));
            Ok(lock(&salvage.findings).entry(address).or_insert(Arc::new(findings)).clone())
        };
        let (storage, findings) = match (layout_of(dataset)?, dataset.layout()?) {
            (Layout::Chunked(chunking), _) => {
                let mut chunked = Chunked::open(dataset, &Chunking { address: None, ..chunking.clone() })?;
                let findings = remembered(&|| chunks::survey(dataset, &chunked, &chunking, lost_fill.as_ref()))?;
                chunked.index = ChunkIndex::of_list(findings.intact_chunks.clone(), chunked.chunk_bytes());
                (Storage::Chunked(chunked.into()), findings)
            }
            (Layout::Contiguous { address: Some(address), size }, super::Layout::Contiguous) => {
                let findings = remembered(&|| contiguous::survey(dataset, address, size))?;
                match findings.holes.is_empty() {
                    true => (Storage::open(dataset)?, findings),
                    false => (Storage::Mended(Mended::new(dataset, address, findings.clone())?), findings),
                }
            }
            _ => {
                let storage = Storage::open(dataset)?;
                let findings = remembered(&|| survey_rest(dataset, &storage, lost_fill.as_ref()))?;
                (storage, findings)
            }
        };
        Ok(Self { storage, fill, findings: Some(findings) })
    }
}

fn survey_rest(dataset: &Dataset, storage: &Storage, lost_fill: Option<&Error>) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut runs = Runs::default();
    // The lost part of a header could have named external files.
    match (storage, lost_fill.or(dataset.header().damage.as_ref())) {
        (Storage::Unwritten, Some(cause)) => findings = Findings::all_lost(dataset, cause),
        (Storage::Virtual, _) => lost_fill.into_iter().for_each(|cause| findings = Findings::all_lost(dataset, cause)),
        (Storage::Compact(bytes), _) => {
            add_lost_pointers(&mut runs, 0, bytes, dataset.dtype(), &mut Pointers::new(dataset.store()))?;
        }
        (Storage::External(external), _) if dataset.dtype().has_pointers() => {
            let input = external.input(dataset.container())?;
            let pointers = &mut Pointers::new(dataset.store());
            add_lost_pointers(&mut runs, 0, &input.read(0, input.len())?, dataset.dtype(), pointers)?;
        }
        (Storage::External(external), _) => {
            let size = dataset.dtype().size() as u64;
            let missing = external.parts(dataset.container())?.into_iter().filter_map(|part| part.missing);
            if !dataset.store().session.options.fills_missing {
                missing.for_each(|(bytes, cause)| runs.add(bytes.start / size..bytes.end.div_ceil(size), &cause));
            }
        }
        _ => {}
    }
    findings.add(&runs, dataset.shape());
    Ok(findings)
}

/// Adds the `elements`, which are numbered from `first`, whose pointers lead to something that is lost.
fn add_lost_pointers(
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

fn damage_or_fail(error: Error) -> Result<Error> {
    if is_damage(&error) { Ok(error) } else { Err(error) }
}

impl Dataset {
    /// The fill value, or zeros and the reason why it is lost.
    pub(super) fn intact_fill(&self) -> Result<(Vec<u8>, Option<Error>)> {
        let damage = Damage::of(self.store());
        let header = self.header();
        let check = |fill: Vec<u8>| match fill.is_empty() {
            true => Ok(fill),
            false => elements::scalar(self.store(), &fill, self.dtype()).map(|_| fill),
        };
        let fill = damage.skip(fill_bytes(self).and_then(check))?.unwrap_or_default();
        let is_stated = header.first(MessageType::FILL_VALUE).or(header.first(MessageType::OLD_FILL_VALUE)).is_some();
        Ok((fill, damage.cause().or(header.damage.clone().filter(|_| !is_stated))))
    }

    pub(crate) fn lost_values(&self) -> Result<Vec<(Lost, Error)>> {
        self.lost_values_within(&Descent::default()).context(|| self.place())
    }

    pub(crate) fn lost_values_within(&self, descent: &Descent) -> Result<Vec<(Lost, Error)>> {
        self.check_readable()?;
        let stored = self.stored()?;
        let mut losses = stored.findings.as_ref().map(|findings| findings.losses.clone()).unwrap_or_default();
        if matches!(stored.storage, Storage::Virtual) {
            losses.extend(self.mappings()?.losses(self, descent)?);
        }
        Ok(losses)
    }

    /// If part of its contiguous storage is lost, the boxes that are not. They spare a copy the rest.
    #[doc(hidden)]
    pub fn salvaged_blocks(&self) -> Result<Option<Vec<Block>>> {
        if !self.is_salvaged() {
            return Ok(None);
        }
        let Stored { storage: Storage::Mended(_), findings: Some(findings), .. } = self.stored()? else {
            return Ok(None);
        };
        let starts = [0].into_iter().chain(findings.holes.iter().map(|hole| hole.end));
        let ends = findings.holes.iter().map(|hole| hole.start).chain([element_count(self.shape())?]);
        Ok(Some(starts.zip(ends).flat_map(|(start, end)| boxes(self.shape(), start..end)).collect()))
    }
}
