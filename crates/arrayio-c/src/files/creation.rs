//! New groups, datasets and committed datatypes.

use std::sync::Arc;

use arrayio::h5::filter::{ChunkInfo, Pipeline};
use arrayio::h5::{Codec, DatasetBuilder, FillTime, Handle, Location, Place, Registry, StoredFilter, Unnamed, Writer};
use arrayio::{DynArray, Result};

use super::{Dataset, Node, NodeKind, options};
use crate::failure::ensure;
use crate::filters;
use crate::properties::Properties;
use crate::properties::settings::{ATTRIBUTE_ORDER, FILL_TIME, LINK_ORDER, TRACKS_TIMES};
use crate::properties::storage::{Fill, FillValue, Filter, LayoutClass, Storage};
use crate::space::{Space, SpaceClass, UNLIMITED};
use crate::types::{ElementType, Type};

/// A name in a group, or none.
struct At<'a>(Option<(&'a Handle, &'a [u8])>);

impl Location for At<'_> {
    fn place(&self) -> Place<'_> {
        self.0.as_ref().map_or(Unnamed.place(), Location::place)
    }
}

fn at<'a>(group: &'a Handle, name: Option<&'a [u8]>) -> At<'a> {
    At(name.map(|name| (group, name)))
}

/// The type of a new dataset or attribute.
pub struct NewType {
    pub element: ElementType,
    /// The committed datatype that it shares.
    pub committed: Option<Arc<Node>>,
}

impl NewType {
    /// As in libhdf5, a committed datatype of another file is copied.
    pub fn new(given: &Type, committed: Option<Arc<Node>>, place: &Node) -> Result<Self> {
        let committed = committed.filter(|node| node.is_in_file_of(place));
        Ok(Self { element: ElementType::new(given.stored()?)?, committed })
    }
}

pub struct NewDataset {
    pub datatype: NewType,
    pub space: Arc<Space>,
    pub creation: Properties,
    pub access: Arc<Properties>,
}

impl Node {
    fn create(
        &self,
        creation: &Properties,
        make: impl FnOnce(&mut Writer, &Handle) -> Result<Handle>,
    ) -> Result<Handle> {
        self.amend(|writer, parent, known| {
            let handle = make(writer, parent)?;
            if !creation.is_on(&ATTRIBUTE_ORDER) {
                known.attributes.insert(handle.clone(), Vec::new());
            }
            Ok(handle)
        })
    }

    pub fn create_group(&self, name: Option<&[u8]>, creation: &Properties) -> Result<Arc<Self>> {
        let tracks_times = options::tracks_times(creation, || self.file().format())?;
        let handle = self.create(creation, |writer, parent| {
            let group = writer.group(at(parent, name)).track_order(creation.is_on(&LINK_ORDER));
            group.track_attr_order(creation.is_on(&ATTRIBUTE_ORDER)).track_times(tracks_times).create()
        })?;
        Ok(self.child(handle, NodeKind::Group, name))
    }

    pub fn commit_type(&self, name: Option<&[u8]>, datatype: &Type, creation: &Properties) -> Result<Arc<Self>> {
        let tracks_times = options::tracks_times(creation, || self.file().format())?;
        let handle = self.create(creation, |writer, parent| {
            let builder = writer.datatype(at(parent, name)).track_order(creation.is_on(&ATTRIBUTE_ORDER));
            builder.track_times(tracks_times).create(datatype.stored()?)
        })?;
        Ok(self.child(handle, NodeKind::Datatype, name))
    }

    pub fn create_dataset(&self, name: Option<&[u8]>, mut new: NewDataset) -> Result<Dataset> {
        new.space.check_extent()?;
        let element = &new.datatype.element;
        let storage = &mut new.creation.storage;
        check_layout(storage, &new.space)?;
        let fill = stored_fill(storage, element)?;
        configure_filters(storage, element, fill.as_ref())?;
        let handle = self.create(&new.creation, |writer, parent| {
            let storage = &new.creation.storage;
            let sources = storage.mappings.iter().map(|mapping| mapping.file_name_bytes());
            sources.chain(storage.external.iter().map(|part| &part.file[..])).for_each(|n| writer.allow_other_file(n));
            let builder = writer.dataset(at(parent, name));
            let builder = match &new.datatype.committed {
                Some(committed) => builder.dtype(self.handle_of(committed)?),
                None => builder.dtype(&element.stored),
            };
            let builder = describe(builder, &new.creation, element);
            let builder = if let Some(fill) = &fill { builder.fill_value(fill) } else { builder };
            if new.space.class == SpaceClass::Null {
                return builder.write(DynArray::null(element.in_engine()?.clone()));
            }
            let max_shape = new.space.max_shape.iter().map(|&max| Some(max).filter(|&max| max != UNLIMITED));
            builder.shape(new.space.shape()).max_shape(max_shape).create_dyn()
        })?;
        let NewDataset { datatype, space, creation, access } = new;
        let node = self.child(handle, NodeKind::Dataset, name);
        Ok(Dataset::new(node, datatype.element, datatype.committed, &space, access).made_with(creation))
    }
}

fn check_layout(storage: &Storage, space: &Space) -> Result<()> {
    let is_chunked = storage.layout == LayoutClass::Chunked;
    ensure!(is_chunked || storage.filters.is_empty(), InvalidInput, "filters need a chunked layout");
    ensure!(!is_chunked || !storage.chunk.is_empty(), InvalidInput, "a chunked layout needs the shape of a chunk");
    let may_grow = is_chunked || storage.layout == LayoutClass::Virtual || !storage.external.is_empty();
    ensure!(may_grow || space.max_shape == space.shape(), InvalidInput, "a dataset that can grow needs chunks");
    Ok(())
}

/// Converts the fill value to the dataset's type, in which the list then has it too.
fn stored_fill(storage: &mut Storage, element: &ElementType) -> Result<Option<DynArray>> {
    let Fill::Value(given) = &storage.fill else { return Ok(None) };
    let mut fill = DynArray::zeroed((), element.in_engine()?.clone())?;
    given.convert(&element.in_file, (&mut fill).into())?;
    storage.fill = Fill::Value(Arc::new(FillValue { element: fill.clone(), dtype: element.in_file.clone() }));
    Ok(Some(fill))
}

/// Turns the options of our own filters into the values to store. Filters in C have done that already.
fn configure_filters(storage: &mut Storage, element: &ElementType, fill: Option<&DynArray>) -> Result<()> {
    if storage.filters.is_empty() {
        return Ok(());
    }
    let chunk = ChunkInfo::new(&storage.chunk[..], element.in_engine()?.clone())?;
    let chunk = chunk.with_fill_value(fill.and_then(DynArray::as_bytes).unwrap_or_default());
    let mut ours: Vec<_> = storage.filters.iter_mut().filter(|filter| filters::is_ours(filter.stored.id())).collect();
    let codec = |Filter { stored, is_configured }: &Filter| match is_configured {
        true => Codec::from(stored),
        false => Codec::new(stored.id(), stored.client_values()),
    };
    let codecs: Vec<_> = ours.iter().map(|filter| codec(filter)).collect();
    let pipeline = Pipeline::for_writing(&codecs, chunk, &Registry::default())?;
    for (filter, stored) in ours.iter_mut().zip(pipeline.filters()) {
        **filter = Filter { stored: stored.clone().with_flags(filter.stored.flags()), is_configured: true };
    }
    Ok(())
}

fn describe<'a>(builder: DatasetBuilder<'a>, creation: &Properties, element: &ElementType) -> DatasetBuilder<'a> {
    let storage = &creation.storage;
    let filters = storage.filters.iter().map(|filter| StoredFilter::clone(&filter.stored));
    let builder = match storage.layout {
        LayoutClass::Compact => builder.compact(),
        LayoutClass::Contiguous => builder,
        LayoutClass::Chunked => builder.chunks(&storage.chunk[..]).stored_filters(filters),
        LayoutClass::Virtual => {
            storage.mappings.iter().fold(builder.virtual_layout(), |all, one| all.copy_mapping(one.clone(), None))
        }
    };
    let builder = storage.external.iter().fold(builder, |all, part| all.external(&part.file, part.offset, part.size));
    let fill_time = match creation.get(&FILL_TIME) {
        [0] => FillTime::OnAllocation,
        // Pointers are always filled, so that none is ever invalid.
        [1] if !element.in_file.has_pointers() => FillTime::Never,
        _ => FillTime::IfSet,
    };
    builder
        .fill_time(fill_time)
        .track_order(creation.is_on(&ATTRIBUTE_ORDER))
        .track_times(creation.is_on(&TRACKS_TIMES))
}
