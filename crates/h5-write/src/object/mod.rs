//! The groups, datasets and committed datatypes of a file, as they are held in memory between commits.

mod attributes;
mod header;
mod links;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use array_core::Result;
use array_core::internal::bail;
pub use attributes::Attributes;
use h5_format::Address;
use h5_format::message::{MessageFlags, MessageType};
use h5_format::object_header::HeaderFormat;
use header::Header;
pub use header::Messages;
pub use links::{Links, Target};

use crate::Format;
use crate::dataset::Dataset;
use crate::datatype::FileType;
use crate::file::Disk;

/// Objects are numbered in the order of their creation.
pub type ObjectId = usize;

pub const ROOT: ObjectId = 0;

pub enum Body {
    Group(Box<Links>),
    Dataset(Box<Dataset>),
    Datatype(Arc<FileType>),
}

pub struct Object {
    pub body: Body,
    pub attributes: Attributes,
    /// For errors: a group that lists it and the position there. The group is older, so these form no cycle.
    pub first_link: Option<(ObjectId, usize)>,
    /// Whether its type, or that of an attribute, needs a header of version 2.
    pub needs_checksum: bool,
    header: Header,
    has_changed: bool,
}

impl Object {
    pub fn dataset(&mut self) -> Result<&mut Dataset> {
        match &mut self.body {
            Body::Dataset(dataset) => Ok(dataset),
            _ => bail!(InvalidInput, "the object is no dataset"),
        }
    }

    fn commit(
        &mut self,
        format: Format,
        addresses: &[Address],
        out: &mut Messages,
        disk: &mut Disk,
    ) -> Result<Address> {
        out.reset(self.attributes.header_format(format != Format::Classic || self.needs_checksum));
        match &mut self.body {
            Body::Group(links) => links.commit(addresses, out, disk),
            Body::Dataset(dataset) => dataset.commit(format, out, disk),
            Body::Datatype(datatype) => {
                let flags = MessageFlags::CONSTANT | MessageFlags::NEVER_SHARE;
                out.push(MessageType::DATATYPE, flags, |e| _ = e.bytes(datatype.part().bytes))
            }
        }?;
        self.attributes.commit(out, disk)?;
        self.header.commit(out, disk)
    }

    fn catch_up(&mut self, disk: &mut Disk) -> Result<()> {
        self.attributes.catch_up(disk)?;
        match &mut self.body {
            Body::Group(links) => links.catch_up(disk),
            Body::Dataset(dataset) => dataset.catch_up(disk),
            Body::Datatype(_) => Ok(()),
        }
    }
}

/// Indexing for a change notes the object for the next commit.
#[derive(Default)]
pub struct Objects {
    objects: Vec<Object>,
    /// Meaningful once an object has been committed or its address reserved.
    addresses: Vec<Address>,
    changed: Vec<ObjectId>,
}

impl Index<ObjectId> for Objects {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id]
    }
}

impl IndexMut<ObjectId> for Objects {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        let object = &mut self.objects[id];
        if !std::mem::replace(&mut object.has_changed, true) {
            self.changed.push(id);
        }
        object
    }
}

impl Objects {
    pub fn add(&mut self, body: Body, tracks_attribute_order: bool) -> ObjectId {
        let (id, attributes) = (self.objects.len(), Attributes::new(tracks_attribute_order));
        let needs_checksum = match &body {
            Body::Dataset(dataset) => dataset.datatype.needs_checksum,
            Body::Datatype(datatype) => datatype.needs_checksum,
            Body::Group(_) => false,
        };
        self.objects.push(Object {
            body,
            attributes,
            first_link: None,
            needs_checksum,
            header: Header::default(),
            has_changed: true,
        });
        self.addresses.push(Address(0));
        self.changed.push(id);
        id
    }

    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Notes one more hard link to an object, or one more use of a committed datatype.
    pub fn count_link(&mut self, id: ObjectId) {
        let links = &mut self[id].header.links;
        *links = links.saturating_add(1);
    }

    /// The address that the object has or will have.
    pub fn reserve_address(&mut self, id: ObjectId, disk: &mut Disk) -> Result<Address> {
        self.addresses[id] = self.objects[id].header.reserve(disk)?;
        Ok(self.addresses[id])
    }

    pub fn root_address(&self) -> Address {
        self.addresses[ROOT]
    }

    /// Writes the objects that have changed, and lists them.
    pub fn commit(&mut self, format: Format, disk: &mut Disk) -> Result<Vec<ObjectId>> {
        let mut changed = std::mem::take(&mut self.changed);
        // A group needs the addresses of its members. Those that have none yet were created in it, and so after it.
        changed.sort_unstable_by_key(|&id| match self.objects[id].body {
            Body::Group(_) => ObjectId::MAX - id,
            _ => id,
        });
        let mut messages = Messages::new(HeaderFormat::V1);
        for &id in &changed {
            self.objects[id].has_changed = false;
            self.addresses[id] = self.objects[id].commit(format, &self.addresses, &mut messages, disk)?;
        }
        Ok(changed)
    }

    /// See [`Alternating::catch_up`](crate::index::Alternating::catch_up).
    pub fn catch_up(&mut self, committed: &[ObjectId], disk: &mut Disk) -> Result<()> {
        committed.iter().try_for_each(|&id| self.objects[id].catch_up(disk))
    }
}
