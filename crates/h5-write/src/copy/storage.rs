//! Makes the copy of a dataset: stored as the caller asks where that suits it, and otherwise as the original is.

use array_core::internal::error;
use array_core::{Error, ErrorKind, Kind, Result, Slice};
use h5_filters::Codec;
use h5_read::Dataset;

use super::array::SourceArray;
use super::defaults::ArrayDefaults;
use super::event::{CopyEvent, Reporter};
use super::fill::FillSettings;
use super::plan::StoragePlan;
use super::program::Program;
use super::request::StorageRequest;
use crate::{DatasetBuilder, Handle, Location, ToDatatype, Writer};

const LOSES_AGAIN: &str = " is encoded anew, and may lose more";

/// What a new dataset is made from, apart from its storage.
pub struct NewDataset<'a> {
    pub path: &'a [u8],
    pub array: &'a dyn SourceArray,
    /// The dataset that `array` is, or is a part of.
    pub original: Option<&'a Dataset>,
    /// `array` with its own type, if it is a part of a dataset.
    pub part: Option<&'a Slice<Dataset>>,
    /// What an array without an original starts from.
    pub defaults: Option<&'a ArrayDefaults>,
    pub dtype: &'a dyn ToDatatype,
    pub fill: FillSettings,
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
    /// The object is no dataset, or its elements stay in other datasets or files.
    None,
    /// The original's chunks fit it as they are stored.
    Chunks,
    /// The original's chunks fit it, but hold records whose gaps have to be cleared.
    ChunksWithGaps,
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
    new: &NewDataset<'_>,
    request: &StorageRequest,
    reporter: &mut Reporter<'_>,
) -> Result<Created> {
    let NewDataset { path, array, original, part, .. } = *new;
    let shape = array.stored_shape();
    let dtype = array.stored_dtype();
    let whole = match (original, new.defaults) {
        (Some(original), _) => StoragePlan::of(original)?,
        (None, Some(defaults)) => StoragePlan::with_defaults(array, defaults),
        (None, None) => StoragePlan::contiguous(shape),
    };
    let own = part.map_or_else(|| whole.clone(), |part| whole.cut_to(part));
    let mut request = request.for_array(array);
    if let Some(reason) = new.spared
        && request.drop_rounding(dtype)
    {
        let refusal = error!(InvalidInput, "{reason} and `storage_for` does not name it");
        reporter.note(path, &format!(" stays exact, since {refusal}"))?;
        reporter.send(CopyEvent::Storage { path, shape, refusal: Some(&refusal) })?;
    }
    if request.is_contiguous && request.program == Some(Program::Netcdf) && own.is_unlimited() {
        reporter.note(path, " keeps its chunks, since netCDF needs its dimension to stay unlimited")?;
        request = StorageRequest { is_contiguous: false, codecs: Some(Vec::new()), ..request };
    }
    if request.is_empty() || !own.can_have_chunks() {
        if own.loses_again(&whole, dtype) {
            reporter.lack(path, LOSES_AGAIN)?;
        }
        return new.create(writer, at, &own);
    }
    if let Some(note) = original.and_then(|original| request.restrict_for_pytables(original)) {
        reporter.note(path, note)?;
    }
    if own.has_shuffle() {
        request.keep_shuffle();
    }
    let asks_for_filters = request.codecs.is_some();
    let has_tolerance = request.codecs.iter().flatten().any(Codec::has_tolerance);
    let mut asked = match request {
        StorageRequest { is_contiguous: true, .. } => StoragePlan::contiguous(shape),
        StorageRequest { chunks, codecs, .. } => own.changed(chunks.as_deref(), codecs, dtype),
    };
    let has_dropped_zfp = asked.drop_useless_codecs(dtype);
    let little_endian = asked.codecs().iter().find_map(|codec| codec.preferred_type(dtype));
    let created = match &little_endian {
        _ if has_tolerance && matches!(dtype.kind(), Kind::Int(_)) => {
            Err(Error::new(ErrorKind::Unsupported, "ZFP keeps an accuracy only for floats"))
        }
        Some(dtype) => NewDataset { dtype, fill: new.fill.clone(), ..*new }.create(writer, at, &asked),
        None => new.create(writer, at, &asked),
    };
    if let Err(refusal) = &created
        && matches!(refusal.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported)
    {
        let created = new.create(writer, at, &own)?;
        reporter.note(path, &format!(" is stored as it was: {refusal}"))?;
        reporter.send(CopyEvent::Storage { path, shape, refusal: Some(refusal) })?;
        return Ok(created);
    }
    let created = created?;
    if has_dropped_zfp {
        reporter.note(path, " is stored without ZFP, since that rate saves nothing")?;
    }
    if little_endian.is_some() {
        reporter.note(path, " is stored little-endian, since libhdf5 garbles big-endian ZFP data when it writes")?;
    }
    if asked.loses_again(&whole, dtype) {
        if asks_for_filters { reporter.note(path, LOSES_AGAIN) } else { reporter.lack(path, LOSES_AGAIN) }?;
    }
    reporter.send(CopyEvent::Storage { path, shape, refusal: None })?;
    Ok(created)
}

impl NewDataset<'_> {
    /// A builder that lacks only the shape and the storage.
    pub fn builder<'w>(&self, writer: &'w mut Writer, at: &dyn Location) -> DatasetBuilder<'w> {
        let builder = writer.dataset(at).dtype(self.dtype).fill_time(self.fill.time);
        let mut builder = self.fill.value.iter().fold(builder, DatasetBuilder::fill_value);
        if let Some(original) = self.original {
            builder = builder.track_order(original.tracks_attr_order());
        }
        builder
    }

    fn create(&self, writer: &mut Writer, at: &dyn Location, plan: &StoragePlan) -> Result<Created> {
        let dtype = self.array.stored_dtype();
        let filling = if !plan.keeps_stored_filters() || dtype.has_pointers() {
            Filling::Values
        } else if dtype.has_gaps() && plan.can_encode_again(writer.filters()) {
            Filling::ChunksWithGaps
        } else {
            Filling::Chunks
        };
        let handle = plan.create(self.builder(writer, at), self.array)?;
        // The plan may start an axis empty.
        if writer.shape(&handle)? != self.array.stored_shape() {
            writer.resize(&handle, self.array.stored_shape())?;
        }
        Ok(Created { handle, filling })
    }
}
