//! Makes the copy of a dataset: stored as the caller asks where that suits it, and otherwise as the original is.

use array_core::internal::{ensure, error};
use array_core::{DType, DynArray, Error, ErrorKind, Kind, Result, Slice};
use h5_filters::Codec;
use h5_read::Dataset;

use super::blocks::Memory;
use super::elements::Elements;
use super::event::{CopyEvent, Reporter};
use super::plan::Plan;
use super::pytables;
use crate::{DatasetBuilder, Handle, Location, ToDatatype, Writer};

const LOSES_AGAIN: &str = " is encoded anew, and may lose more";

/// The caller's choice of storage. `None` leaves a dataset what it has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub chunks: Option<Vec<u64>>,
    pub codecs: Option<Vec<Codec>>,
    pub is_contiguous: bool,
    pub memory: Memory,
}

impl Request {
    pub fn check(&self) -> Result<()> {
        let needs_chunks = self.chunks.is_some() || self.codecs.as_ref().is_some_and(|codecs| !codecs.is_empty());
        ensure!(!(self.is_contiguous && needs_chunks), InvalidInput, "contiguous storage has no chunks or filters");
        let is_empty = self.chunks.as_ref().is_some_and(|chunks| chunks.is_empty() || chunks.contains(&0));
        ensure!(!is_empty, InvalidInput, "chunks cannot be empty");
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.chunks.is_none() && self.codecs.is_none() && !self.is_contiguous
    }

    /// Leaves out the filters that would change values, and tells whether there were any.
    fn drop_rounding(&mut self, dtype: &DType) -> bool {
        let Some(codecs) = self.codecs.take_if(|codecs| codecs.iter().any(|codec| codec.rounds(dtype))) else {
            return false;
        };
        let exact: Vec<_> = codecs.into_iter().filter(|codec| !codec.rounds(dtype)).collect();
        self.codecs = (!exact.is_empty()).then_some(exact);
        true
    }

    /// The part of it that concerns `array`.
    fn for_array(&self, array: &dyn Elements) -> Self {
        let chunks = self.chunks.clone().filter(|chunks| chunks.len() == array.stored_shape().len());
        // Filters would see only the pointers of variable-length data, and libhdf5 refuses some for it.
        let codecs = self.codecs.clone().filter(|codecs| codecs.is_empty() || !array.stored_dtype().has_pointers());
        Self { chunks, codecs, is_contiguous: self.is_contiguous, ..self.clone() }
    }
}

/// All that a new dataset is made from, but its storage.
pub struct Description<'a> {
    pub path: &'a [u8],
    pub array: &'a dyn Elements,
    /// The dataset that `array` is, or is a part of.
    pub original: Option<&'a Dataset>,
    /// The same as `array`, if that is a part.
    pub part: Option<&'a Slice<Dataset>>,
    pub dtype: &'a dyn ToDatatype,
    pub fill_value: Option<DynArray>,
    /// Why no lossy filter is to be added, if none is.
    pub spared: Option<&'static str>,
}

/// An object that is yet to get its values.
pub struct Created {
    pub handle: Handle,
    pub filling: Filling,
}

/// How a copy gets its elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filling {
    /// It is no dataset, or they lie elsewhere.
    None,
    /// The original's chunks fit it as they are stored.
    StoredChunks,
    Values,
}

impl Created {
    pub fn plain(handle: Handle) -> Self {
        Self { handle, filling: Filling::None }
    }
}

pub fn create(
    writer: &mut Writer,
    at: &dyn Location,
    description: &Description<'_>,
    request: &Request,
    reporter: &mut Reporter<'_>,
) -> Result<Created> {
    let Description { path, array, original, part, .. } = *description;
    let shape = array.stored_shape();
    let dtype = array.stored_dtype();
    let whole = original.map_or_else(|| Ok(Plan::contiguous(shape)), Plan::of)?;
    let own = part.map_or_else(|| whole.clone(), |part| whole.cut_to(part));
    let mut request = request.for_array(array);
    if let Some(reason) = description.spared
        && request.drop_rounding(dtype)
    {
        let refusal = error!(InvalidInput, "{reason} and `storage_for` does not name it");
        reporter.note(path, &format!(" stays exact, since {refusal}"))?;
        reporter.send(CopyEvent::Storage { path, shape, refusal: Some(&refusal) })?;
    }
    if request.is_empty() || !own.can_have_chunks() {
        if own.loses_again(&whole, dtype) {
            reporter.lack(path, LOSES_AGAIN)?;
        }
        return description.create(writer, at, &own);
    }
    if let Some(note) = original.and_then(|original| pytables::restrict(&mut request, original)) {
        reporter.note(path, note)?;
    }
    let asks_for_filters = request.codecs.is_some();
    let has_tolerance = request.codecs.iter().flatten().any(Codec::has_tolerance);
    let mut asked = match request {
        Request { is_contiguous: true, .. } => Plan::contiguous(shape),
        Request { chunks, codecs, .. } => own.changed(chunks.as_deref(), codecs, dtype),
    };
    let has_dropped_zfp = asked.drop_useless_codecs(dtype);
    let little_endian = asked.codecs().iter().find_map(|codec| codec.preferred_type(dtype));
    let created = match &little_endian {
        _ if has_tolerance && matches!(dtype.kind(), Kind::Int(_)) => {
            Err(Error::new(ErrorKind::Unsupported, "ZFP keeps an accuracy only for floats"))
        }
        Some(dtype) => {
            Description { dtype, fill_value: description.fill_value.clone(), ..*description }.create(writer, at, &asked)
        }
        None => description.create(writer, at, &asked),
    };
    if let Err(refusal) = &created
        && matches!(refusal.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported)
    {
        let created = description.create(writer, at, &own)?;
        reporter.note(path, &format!(" is stored as it was: {refusal}"))?;
        reporter.send(CopyEvent::Storage { path, shape, refusal: Some(refusal) })?;
        return Ok(created);
    }
    let created = created?;
    let notes = [
        (has_dropped_zfp, " is stored without ZFP, since that rate saves nothing"),
        (little_endian.is_some(), " is stored little-endian, since libhdf5 garbles big-endian ZFP data when it writes"),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).try_for_each(|(_, note)| reporter.note(path, note))?;
    if asked.loses_again(&whole, dtype) {
        if asks_for_filters { reporter.note(path, LOSES_AGAIN) } else { reporter.lack(path, LOSES_AGAIN) }?;
    }
    reporter.send(CopyEvent::Storage { path, shape, refusal: None })?;
    Ok(created)
}

impl Description<'_> {
    /// With all but the shape and the storage.
    pub fn builder<'w>(&self, writer: &'w mut Writer, at: &dyn Location) -> DatasetBuilder<'w> {
        let mut builder = self.fill_value.iter().fold(writer.dataset(at).dtype(self.dtype), DatasetBuilder::fill_value);
        if let Some(original) = self.original {
            builder = builder.track_order(original.tracks_attr_order());
        }
        builder
    }

    fn create(&self, writer: &mut Writer, at: &dyn Location, plan: &Plan) -> Result<Created> {
        let dtype = self.array.stored_dtype();
        // Only encoding anew clears the gaps in records, which may hold a field that was dropped.
        let clears_gaps = dtype.has_gaps() && plan.can_encode_again(writer.filters());
        let takes_stored_chunks = plan.keeps_stored_filters() && !dtype.has_pointers() && !clears_gaps;
        let filling = if takes_stored_chunks { Filling::StoredChunks } else { Filling::Values };
        Ok(Created { handle: plan.create(self.builder(writer, at), self.array)?, filling })
    }
}
