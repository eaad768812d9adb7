//! Checks what a builder has gathered, and makes the dataset.

use std::sync::Arc;

use array_core::Result;
use array_core::internal::{Context, Dims, RawArray, byte_count, element_count, ensure, error, zeroed_bytes};
use h5_filters::{ChunkInfo, Codec, Pipeline, StoredFilter};
use h5_format::Sizes;
use h5_format::message::{Dataspace, UNLIMITED};
use h5_format::object_header::HeaderFormat;
use h5_read::FillTime;

use super::external::Stretch;
use super::mappings::NewMapping;
use super::{
    Chunked, Contiguous, Dataset, ElementStorage, Elements, External, Fill, check_shape, chunk_shape, mappings,
    pipeline_message,
};
use crate::engine::File;
use crate::engine::datatype::FileType;
use crate::store::Format;
use crate::store::{Disk, encoded};

#[derive(Debug, Default)]
pub struct Settings {
    pub shape: Option<Dims>,
    pub max_shape: Option<Dims>,
    pub unlimited: Vec<usize>,
    pub chunks: Option<Dims>,
    pub auto_chunks: bool,
    pub compact: bool,
    pub shuffle: bool,
    pub codecs: Vec<Codec>,
    pub fletcher32: bool,
    pub stored_filters: Vec<StoredFilter>,
    pub fill_value: Option<Box<RawArray<'static>>>,
    /// The element whose `Option`s are `None`, which serves where no `fill_value` is stated.
    pub default_fill: Option<Box<RawArray<'static>>>,
    pub fill_time: FillTime,
    pub mappings: Option<Vec<NewMapping>>,
    pub external: Vec<Stretch>,
}

impl Settings {
    /// `data` gives the shape where none was stated.
    pub fn build(
        mut self,
        data: Option<&RawArray<'_>>,
        datatype: Arc<FileType>,
        format: Format,
        file: &mut File,
    ) -> Result<Dataset> {
        let size = datatype.dtype().size();
        check_fits_header("datatype", datatype.part().bytes.len())?;
        let mut space = self.dataspace(data, size, file.disk.sizes())?;
        let fill = self.fill(&datatype, file).context(|| "fill value")?;
        let elements = Elements::new(datatype.dtype(), fill);
        let can_grow = space.max_shape().iter().zip(&space.shape).any(|(max, extent)| max > extent);
        let has_filters = self.has_codecs() || !self.stored_filters.is_empty();
        let asks_for_chunks = self.chunks.is_some() || self.auto_chunks || has_filters;
        let storage = if self.mappings.is_some() || !self.external.is_empty() {
            let is_plain = !asks_for_chunks
                && !self.compact
                && !space.is_null
                && (self.mappings.is_none() || self.external.is_empty());
            ensure!(
                is_plain,
                InvalidInput,
                "virtual or external storage goes with no other storage, filter or null dataspace"
            );
            self.elsewhere(&space, &elements, data.is_some(), file)?
        } else if asks_for_chunks || can_grow {
            // Without stated maxima, libhdf5 would number the slots of an index anew when the dataset shrinks.
            space.max_shape = Some(space.max_shape().into());
            let may_lack_encoder = !self.stored_filters.is_empty();
            let pipeline = self.pipeline(&space, &datatype, &elements.fill, format, &file.disk)?;
            let mut chunked = Chunked::new(pipeline, &space, format, &file.disk);
            chunked.may_lack_encoder = may_lack_encoder;
            ElementStorage::Chunked(Box::new(chunked))
        } else if self.compact {
            let size = space.byte_size(size)?;
            check_fits_header("compact data", usize::try_from(size + 4).unwrap_or(usize::MAX))?;
            let mut bytes = zeroed_bytes(size)?;
            if data.is_none() {
                elements.fill.apply(&mut bytes, file)?;
            }
            ElementStorage::Compact(bytes)
        } else {
            let size = space.byte_size(size)?;
            ensure!(size <= file.disk.sizes().max_length(), Limit, "the file's lengths cannot count {size} bytes");
            ElementStorage::Contiguous(Contiguous::new(size, None))
        };
        Ok(Dataset { space, datatype, elements, storage, generation: format.generation() })
    }

    /// Virtual or external storage.
    fn elsewhere(
        self,
        space: &Dataspace,
        elements: &Elements,
        has_data: bool,
        file: &mut File,
    ) -> Result<ElementStorage> {
        if let Some(mappings) = &self.mappings {
            return if has_data {
                Err(mappings::not_writable())
            } else {
                mappings::store(mappings, space, file).map(ElementStorage::Virtual)
            };
        }
        ensure!(
            !elements.has_pointers(),
            Unsupported,
            "external storage cannot hold variable-length values or references"
        );
        ensure!(elements.fill.is_zero(), Unsupported, "external storage is never filled, so it takes no fill value");
        let shape = &space.shape;
        let max_shape = space.max_shape();
        ensure!(
            shape.get(1..) == max_shape.get(1..),
            InvalidInput,
            "external storage can grow only along the first axis"
        );
        let has_no_end = self.external.last().is_some_and(|last| last.size.is_none());
        let most = if max_shape.contains(&UNLIMITED) { None } else { byte_count(max_shape, elements.size).ok() };
        let room = self.external.iter().filter_map(|stretch| stretch.size).fold(0, u64::saturating_add);
        let can_grow = shape[..] == *max_shape || has_no_end || most.is_some_and(|most| most <= room);
        ensure!(can_grow, InvalidInput, "the external files have no room for the maximum shape");
        External::create(self.external, space.byte_size(elements.size)?, &mut file.disk)
            .map(|external| ElementStorage::External(Box::new(external)))
    }

    fn dataspace(&mut self, data: Option<&RawArray<'_>>, element_size: usize, sizes: Sizes) -> Result<Dataspace> {
        if data.is_some_and(RawArray::is_null) {
            let is_plain = self.shape.is_none() && self.max_shape.is_none() && self.unlimited.is_empty();
            ensure!(is_plain, InvalidInput, "a null dataspace has no shape");
            return Ok(Dataspace { is_null: true, ..Dataspace::default() });
        }
        let shape = self.shape.take().or_else(|| data.map(|data| Dims::from_slice(data.shape())));
        let shape = shape.ok_or_else(|| error!(InvalidInput, "a dataset without data needs a `shape`"))?;
        let mut max_shape = self.max_shape.take().unwrap_or_else(|| Dims::from_slice(&shape));
        for &axis in &self.unlimited {
            *max_shape.get_mut(axis).ok_or_else(|| error!(InvalidInput, "shape {shape:?} has no axis {axis}"))? =
                UNLIMITED;
        }
        check_shape(&shape, &max_shape, element_size, sizes)?;
        Ok(Dataspace { max_shape: (max_shape != shape).then_some(max_shape), shape, is_null: false })
    }

    fn fill(&mut self, datatype: &FileType, file: &mut File) -> Result<Fill> {
        // libhdf5 must not leave old bytes where it would take them for pointers.
        let is_safe = self.fill_time != FillTime::Never || !datatype.dtype().has_pointers();
        ensure!(is_safe, InvalidInput, "variable-length values and references always have to be filled");
        let Some(value) = self.fill_value.take().map(|value| *value).or_else(|| self.usable_default_fill(datatype))
        else {
            return Ok(Fill::default().written(self.fill_time));
        };
        let value = value.regrouped_for(datatype.dtype())?;
        ensure!(element_count(value.shape())? == 1, InvalidInput, "one element is needed, not {:?}", value.shape());
        check_fits_header("element", datatype.dtype().size() + 8)?;
        Ok(Fill::new(datatype.convert(value)?, file)?.written(self.fill_time))
    }

    /// `None` if the storage takes no fill value, or the file's type cannot hold this one, as an integer cannot hold NaN.
    fn usable_default_fill(&mut self, datatype: &FileType) -> Option<RawArray<'static>> {
        let value = self.default_fill.take()?;
        if !self.external.is_empty() || check_fits_header("element", datatype.dtype().size() + 8).is_err() {
            return None;
        }
        datatype.convert(*value).ok()
    }

    fn has_codecs(&self) -> bool {
        self.shuffle || self.fletcher32 || !self.codecs.is_empty()
    }

    fn pipeline(
        self,
        space: &Dataspace,
        datatype: &FileType,
        fill: &Fill,
        format: Format,
        disk: &Disk,
    ) -> Result<Pipeline> {
        ensure!(!self.compact, InvalidInput, "a compact dataset cannot have chunks or filters, or grow");
        ensure!(!space.shape.is_empty(), InvalidInput, "a scalar or null dataset cannot have chunks or filters");
        let is_mixed = self.has_codecs() && !self.stored_filters.is_empty();
        ensure!(!is_mixed, InvalidInput, "`stored_filters` cannot be combined with other filters");
        let has_chunks = self.chunks.is_some() || self.stored_filters.is_empty();
        ensure!(has_chunks, InvalidInput, "`stored_filters` needs the `chunks` that they were made for");
        let size = datatype.dtype().size();
        let shape = self.chunks.unwrap_or_else(|| chunk_shape::choose(space, size));
        datatype.explain_axes(chunk_shape::validate(&shape, space, size))?;
        let chunk = ChunkInfo::new(&shape[..], datatype.dtype().clone())?.with_fill_value(fill.element());
        let pipeline = if self.stored_filters.is_empty() {
            let (packing, rest) = self.codecs.split_at(self.codecs.iter().take_while(|c| c.precedes_shuffle()).count());
            let shuffle = self.shuffle.then(Codec::shuffle);
            let checksum = self.fletcher32.then(Codec::fletcher32);
            let codecs = [packing, shuffle.as_slice(), rest, checksum.as_slice()].concat();
            Pipeline::for_writing(&codecs, chunk, disk.readers().registry())?
        } else {
            Pipeline::new(self.stored_filters, chunk, disk.readers().registry())?
        };
        check_fits_header(
            "filters",
            encoded(disk.sizes(), |e| pipeline_message(&pipeline).encode(e, format.generation())).len(),
        )?;
        Ok(pipeline.with_max_shape(space.max_shape()))
    }
}

fn check_fits_header(what: &str, bytes: usize) -> Result<()> {
    let fits = bytes <= HeaderFormat::MAX_MESSAGE_SIZE;
    ensure!(fits, InvalidInput, "an object header has no room for the {what}: {bytes} bytes are over its 64 KiB");
    Ok(())
}
