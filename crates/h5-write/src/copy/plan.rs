//! The layout, chunks and filters that the copy of one dataset gets.

use array_core::{DType, DynArray, ReadArray, Result, Slice};
use h5_filters::{ChunkInfo, Codec, Pipeline, Registry, StoredFilter};
use h5_format::message::UNLIMITED;
use h5_read::{Dataset, Layout};

use super::array::SourceArray;
use super::defaults::ArrayDefaults;
use super::sparse;
use crate::{DatasetBuilder, Handle};

#[derive(Clone)]
pub struct StoragePlan {
    is_compact: bool,
    is_chunked: bool,
    /// `None` lets the writer choose.
    chunks: Option<Vec<u64>>,
    max_shape: Vec<u64>,
    filters: Filters,
}

#[derive(Clone)]
enum Filters {
    /// The filters as the original stores them. Their parameters hold only for chunks of the same shape.
    Stored(Vec<StoredFilter>),
    New(Vec<Codec>),
}

impl Filters {
    fn to_codecs(&self) -> Vec<Codec> {
        match self {
            Self::Stored(stored) => stored.iter().map(Codec::from).collect(),
            Self::New(codecs) => codecs.clone(),
        }
    }
}

impl StoragePlan {
    pub fn contiguous(shape: &[u64]) -> Self {
        let filters = Filters::New(Vec::new());
        Self { is_compact: false, is_chunked: false, chunks: None, max_shape: shape.into(), filters }
    }

    pub fn with_defaults(array: &dyn SourceArray, defaults: &ArrayDefaults) -> Self {
        let mut plan = Self::contiguous(array.stored_shape());
        defaults.unlimited.iter().for_each(|&axis| plan.max_shape[axis] = UNLIMITED);
        plan.changed(defaults.chunks.as_deref(), Some(defaults.codecs.clone()), array.stored_dtype())
    }

    pub fn of(dataset: &Dataset) -> Result<Self> {
        let max_shape: Vec<_> = dataset.max_shape().iter().map(|max| max.unwrap_or(UNLIMITED)).collect();
        let plain = Self::contiguous(dataset.shape());
        Ok(match (dataset.layout()?, dataset.chunk_shape()) {
            _ if dataset.is_null() || dataset.shape().is_empty() => {
                Self { is_compact: dataset.layout()? == Layout::Compact, ..plain }
            }
            (_, Some(chunks)) => {
                let filters = Filters::Stored(dataset.filters()?);
                Self { is_compact: false, is_chunked: true, chunks: Some(chunks.into()), max_shape, filters }
            }
            (Layout::Compact, _) => Self { is_compact: true, ..plain },
            // Chunks keep the gaps of a virtual dataset from taking room.
            (Layout::Virtual | Layout::External, _) => {
                Self { is_chunked: sparse::parts_of(dataset)?.is_some() && !max_shape.contains(&0), max_shape, ..plain }
            }
            _ => plain,
        })
    }

    /// The plan for a part of the dataset. Only axes that are unlimited, or are not cut, keep their room to grow.
    pub fn cut_to(&self, part: &Slice<Dataset>) -> Self {
        let max_of = |(&axis, &length): (&usize, &u64)| {
            let keeps_room = self.max_shape[axis] == UNLIMITED || length == part.array().shape()[axis];
            if keeps_room { self.max_shape[axis] } else { length }
        };
        let max_shape: Vec<_> = part.axes().iter().zip(part.shape()).map(max_of).collect();
        if max_shape.is_empty() || max_shape.contains(&0) {
            return Self::contiguous(part.shape());
        }
        let kept =
            |chunks: &Vec<u64>| part.axes().iter().zip(&max_shape).map(|(&axis, &max)| chunks[axis].min(max)).collect();
        let filters = Filters::New(self.filters.to_codecs());
        Self { chunks: self.chunks.as_ref().map(kept), max_shape, filters, ..self.clone() }
    }

    pub fn is_unlimited(&self) -> bool {
        self.max_shape.contains(&UNLIMITED)
    }

    /// HDF5 cannot cut what has no axis or no room into chunks.
    pub fn can_have_chunks(&self) -> bool {
        !self.max_shape.is_empty() && !self.max_shape.contains(&0)
    }

    /// The plan with other chunks or codecs. Where one of those is `None`, the plan keeps its own.
    pub fn changed(&self, chunks: Option<&[u64]>, codecs: Option<Vec<Codec>>, dtype: &DType) -> Self {
        let clamped = |chunks: &[u64]| chunks.iter().zip(&self.max_shape).map(|(&size, &max)| size.min(max)).collect();
        let chunks = chunks.map(clamped).or_else(|| self.chunks.clone());
        let asks_for =
            |stored| codecs.as_ref().is_none_or(|codecs| amounts_to(codecs, stored, chunks.as_deref(), dtype));
        let filters = match &self.filters {
            Filters::Stored(stored) if chunks == self.chunks && asks_for(stored) => self.filters.clone(),
            own => Filters::New(codecs.unwrap_or_else(|| own.to_codecs())),
        };
        let has_codecs = matches!(&filters, Filters::New(codecs) if !codecs.is_empty());
        let is_compact = self.is_compact && chunks.is_none() && !has_codecs;
        Self { is_compact, chunks, filters, ..self.clone() }
    }

    pub fn has_shuffle(&self) -> bool {
        self.filters.to_codecs().iter().any(|codec| codec.id() == Codec::shuffle().id())
    }

    pub fn keeps_stored_filters(&self) -> bool {
        matches!(self.filters, Filters::Stored(_))
    }

    /// Whether the stored filters are all available, and none rounds.
    pub fn can_encode_again(&self, registry: &Registry) -> bool {
        let is_repeatable = |filter: &StoredFilter| registry.contains(filter.id()) && !filter.rounds();
        matches!(&self.filters, Filters::Stored(stored) if stored.iter().all(is_repeatable))
    }

    /// The filters that encode the elements anew.
    pub fn codecs(&self) -> &[Codec] {
        if let Filters::New(codecs) = &self.filters { codecs } else { &[] }
    }

    /// Leaves out ZFP at a rate that saves nothing, and tells whether it did.
    pub fn drop_useless_codecs(&mut self, dtype: &DType) -> bool {
        let Filters::New(codecs) = &mut self.filters else { return false };
        let count = codecs.len();
        // A codec that cannot take the type at all stays, so that it is refused with the reason.
        let takes_type = |codec: &Codec| configured(std::slice::from_ref(codec), &[4], dtype).is_ok();
        codecs.retain(|codec| !(codec.saves_nothing(dtype) && takes_type(codec)));
        codecs.len() < count
    }

    /// Whether a filter that rounds would encode the values once more.
    pub fn loses_again(&self, original: &Self, dtype: &DType) -> bool {
        let Filters::Stored(stored) = &original.filters else { return false };
        stored.iter().any(StoredFilter::rounds) && self.codecs().iter().any(|codec| codec.rounds(dtype))
    }

    /// The shape that the dataset is made with. HDF5 allows chunks that are larger than the maximum shape only along an
    /// axis that starts empty.
    fn first_shape(&self, shape: &[u64]) -> Vec<u64> {
        let overhangs = |axis: usize| self.chunks.as_ref().is_some_and(|chunks| chunks[axis] > self.max_shape[axis]);
        (0..shape.len()).map(|axis| if overhangs(axis) { 0 } else { shape[axis] }).collect()
    }

    pub fn create(&self, mut builder: DatasetBuilder<'_>, array: &dyn SourceArray) -> Result<Handle> {
        builder = if self.is_compact { builder.compact() } else { builder };
        if array.stores_null() {
            return builder.write(DynArray::null(array.stored_dtype().clone()));
        }
        builder = builder.shape(&self.first_shape(array.stored_shape())[..]).max_shape(&self.max_shape[..]);
        builder = match &self.chunks {
            Some(chunks) => builder.chunks(&chunks[..]),
            None if self.is_chunked => builder.auto_chunks(),
            None => builder,
        };
        builder = match &self.filters {
            Filters::Stored(filters) => builder.stored_filters(filters.clone()),
            Filters::New(codecs) => codecs.iter().cloned().fold(builder, DatasetBuilder::filter),
        };
        builder.create_dyn()
    }
}

/// Whether `codecs` would be stored as exactly the filters in `stored`.
fn amounts_to(codecs: &[Codec], stored: &[StoredFilter], chunks: Option<&[u64]>, dtype: &DType) -> bool {
    let is_same =
        |(new, old): (&StoredFilter, &StoredFilter)| new.id() == old.id() && new.client_values() == old.client_values();
    let pipeline = configured(codecs, chunks.unwrap_or_default(), dtype);
    pipeline
        .is_ok_and(|pipeline| pipeline.filters().len() == stored.len() && pipeline.filters().zip(stored).all(is_same))
}

fn configured(codecs: &[Codec], chunks: &[u64], dtype: &DType) -> Result<Pipeline> {
    Pipeline::for_writing(codecs, ChunkInfo::new(chunks, dtype.clone())?, &Registry::default())
}
