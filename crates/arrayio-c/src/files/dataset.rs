//! An open dataset. What never changes about it is kept here, so that writing to it needs no view.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use arrayio::h5::{self, Layout, Object};
use arrayio::{ReadArray, Result};

use super::{Node, opening};
use crate::failure::ensure;
use crate::properties::settings::{ALLOCATION_TIME, ATTRIBUTE_ORDER, FILL_TIME, LINK_ORDER, ORDER_KEPT, TRACKS_TIMES};
use crate::properties::storage::{LayoutClass, Storage};
use crate::properties::{Class, Properties};
use crate::space::{Space, SpaceClass, UNLIMITED};
use crate::types::ElementType;

pub struct Dataset {
    pub element: ElementType,
    /// The committed datatype that it uses.
    pub committed: Option<Arc<Node>>,
    pub access: Arc<Properties>,
    pub node: Arc<Node>,
    is_null: bool,
    is_virtual: bool,
    max_shape: Vec<u64>,
    creation: OnceLock<Arc<Properties>>,
    /// The revision of the file at which all its chunks were last known to be stored.
    stored_at: AtomicU64,
}

impl Dataset {
    pub(super) fn new(
        node: Arc<Node>,
        element: ElementType,
        committed: Option<Arc<Node>>,
        space: &Space,
        access: Arc<Properties>,
    ) -> Self {
        let is_null = space.class == SpaceClass::Null;
        let max_shape = space.max_shape.clone();
        Self {
            element,
            committed,
            access,
            node,
            is_null,
            is_virtual: false,
            max_shape,
            creation: OnceLock::new(),
            stored_at: AtomicU64::new(0),
        }
    }

    pub(super) fn made_with(self, creation: Properties) -> Self {
        let is_virtual = creation.storage.layout == LayoutClass::Virtual;
        Self { is_virtual, creation: Arc::new(creation).into(), ..self }
    }

    pub fn open(node: Arc<Node>, access: Arc<Properties>) -> Result<Self> {
        let (element, space, is_virtual, committed) = node.view(|object| {
            let dataset = object.clone().into_dataset()?;
            let max_shape: Vec<_> = dataset.max_shape().iter().map(|max| max.unwrap_or(UNLIMITED)).collect();
            let is_virtual = matches!(dataset.layout(), Ok(Layout::Virtual));
            let space = Space::of(&dataset, Some(&max_shape))?;
            Ok((ElementType::new(dataset.stored_type()?)?, space, is_virtual, dataset.committed_type()?))
        })?;
        let committed = committed.map(|datatype| node.reach(|_| Ok(Object::Datatype(datatype)))).transpose()?;
        Ok(Self { is_virtual, ..Self::new(node, element, committed, &space, access) })
    }

    /// A virtual dataset sees its sources with the changes that this process has not flushed.
    pub fn view<T>(&self, read: impl FnOnce(&h5::Dataset) -> Result<T>) -> Result<T> {
        let read = || self.node.view(|object| read(&object.clone().into_dataset()?));
        if !self.is_virtual {
            return read();
        }
        let others = opening::being_written().into_iter().filter(|file| file.number != self.node.file().number);
        let views = others.map(|file| file.inspect(|writing| Ok(writing.view(&writing.writer.root())?.file())));
        h5::File::with_sources(&views.collect::<Result<Vec<_>>>()?, read)
    }

    /// It is `[0]` for a null dataspace.
    pub fn shape(&self) -> Result<Vec<u64>> {
        let of = |object: &Object| Ok(object.clone().into_dataset()?.shape().into());
        if self.is_virtual {
            self.view(|dataset| Ok(dataset.shape().into()))
        } else {
            self.node.ask(|writer, dataset| writer.shape(dataset), of)
        }
    }

    pub fn space(&self) -> Result<Space> {
        if self.is_null {
            return Space::without_extent(SpaceClass::Null);
        }
        Space::new(&self.shape()?, Some(&self.max_shape))
    }

    /// Like [`view`](Self::view), with the chunks as a flush would store them.
    pub fn view_stored<T>(&self, read: impl FnOnce(&h5::Dataset) -> Result<T>) -> Result<T> {
        self.store_chunks().and_then(|()| self.view(read))
    }

    pub fn chunks(&self) -> Result<Arc<[h5::Chunk]>> {
        ensure!(self.creation()?.storage.layout == LayoutClass::Chunked, InvalidInput, "the dataset has no chunks");
        self.store_chunks().and_then(|()| self.node.chunks())
    }

    fn store_chunks(&self) -> Result<()> {
        let file = self.node.file();
        if self.node.handle().is_ok() && self.stored_at.load(Ordering::Relaxed) != file.revision() {
            self.node.amend(|writer, dataset, _| {
                writer.store_chunks(dataset).map(|()| self.stored_at.store(file.revision(), Ordering::Relaxed))
            })?;
        }
        Ok(())
    }

    pub fn creation(&self) -> Result<Arc<Properties>> {
        if let Some(known) = self.creation.get() {
            return Ok(known.clone());
        }
        let mut creation = self.node.creation(Class::DatasetCreate)?;
        self.node.view(|object| {
            let dataset = object.clone().into_dataset()?;
            creation.storage = Storage::of(&dataset)?;
            creation.set(&FILL_TIME, [dataset.fill_time()? as u64])?;
            creation.set(&ALLOCATION_TIME, [dataset.allocation_time()? as u64])
        })?;
        Ok(self.creation.get_or_init(|| creation.into()).clone())
    }
}

impl Node {
    /// A creation list with what all objects have.
    pub fn creation(&self, class: Class) -> Result<Properties> {
        let mut creation = Properties::new(class);
        creation.is_from_file = true;
        let flags = |is_kept| [if is_kept { ORDER_KEPT } else { 0 }];
        self.view(|object| {
            let times = object.times()?;
            creation.set(&TRACKS_TIMES, [times.changed().or(times.modified()).is_some().into()])?;
            creation.set(&LINK_ORDER, flags(matches!(object, Object::Group(group) if group.tracks_link_order())))?;
            creation.set(&ATTRIBUTE_ORDER, flags(object.tracks_attr_order()))
        })?;
        Ok(creation)
    }
}
