//! What a dataset creation list says about how the elements are stored.

use std::sync::Arc;

use arrayio::h5::foreign::{Conversion, ElementsMut};
use arrayio::h5::{Dataset, Layout, StoredFilter, VirtualMapping};
use arrayio::{DType, DynArray, Result};

use crate::space::UNLIMITED;

/// The values of `H5D_layout_t`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum LayoutClass {
    Compact = 0,
    #[default]
    Contiguous = 1,
    Chunked = 2,
    Virtual = 3,
}

#[derive(Clone, Default)]
pub struct Storage {
    pub layout: LayoutClass,
    pub chunk: Vec<u64>,
    pub filters: Vec<Filter>,
    pub fill: Fill,
    pub external: Vec<External>,
    pub mappings: Vec<VirtualMapping>,
    /// The shape of the virtual dataset that the mappings are for.
    pub virtual_shape: Vec<u64>,
}

#[derive(Clone)]
pub struct Filter {
    pub stored: StoredFilter,
    /// Whether its values are those of a dataset, and no longer the options that a program gave.
    pub is_configured: bool,
}

#[derive(Clone)]
pub struct External {
    pub file: Vec<u8>,
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, Default)]
pub enum Fill {
    Undefined,
    #[default]
    Zeros,
    Value(Arc<FillValue>),
}

pub struct FillValue {
    pub element: DynArray,
    /// What conversions take the element for.
    pub dtype: DType,
}

impl FillValue {
    pub fn convert(&self, dtype: &DType, out: ElementsMut<'_>) -> Result<()> {
        Conversion::new(&self.dtype, dtype)?.run((&self.element).into(), out)
    }
}

impl Storage {
    pub fn of(dataset: &Dataset) -> Result<Self> {
        let dtype = dataset.stored_type()?.literal()?;
        let fill = dataset.stated_fill_value()?.map(|element| Fill::Value(Arc::new(FillValue { element, dtype })));
        let external = dataset.external_files()?.into_iter().map(|part| External {
            file: part.name_bytes().into(),
            offset: part.offset(),
            size: part.size().unwrap_or(UNLIMITED),
        });
        Ok(Self {
            layout: match dataset.layout()? {
                Layout::Compact => LayoutClass::Compact,
                Layout::Chunked => LayoutClass::Chunked,
                Layout::Virtual => LayoutClass::Virtual,
                _ => LayoutClass::Contiguous,
            },
            chunk: dataset.chunk_shape().unwrap_or_default().into(),
            filters: dataset.filters()?.into_iter().map(|stored| Filter { stored, is_configured: true }).collect(),
            fill: fill.unwrap_or_default(),
            external: external.collect(),
            mappings: dataset.virtual_sources()?,
            virtual_shape: arrayio::ReadArray::shape(dataset).into(),
        })
    }
}
