//! An object with pending changes. Only the parts that change are decoded; the rest of its header is kept as it is.

use std::sync::Arc;

use array_core::Result;
use array_core::internal::{bail, error};
use h5_format::Address;
use h5_format::message::{MessageFlags, MessageType};
use h5_read::editing::Header as StoredHeader;

use super::header::Header;
use super::{Attributes, Found, Links, StoredAttribute, Target};
use crate::engine::Staging;
use crate::engine::dataset::{ChangingMessages, Dataset, layout_with_copies};
use crate::engine::datatype::FileType;
use crate::store::Format;
use crate::store::{Disk, Messages};

/// What a new object keeps a record of.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tracking {
    pub link_order: bool,
    pub attribute_order: bool,
    pub times: bool,
}

impl Tracking {
    /// The orders that the root of a stored file tracks. A new file tracks none.
    pub fn of_root(disk: &Disk) -> Result<Self> {
        if !disk.has_root() {
            return Ok(Self::default());
        }
        let root = disk.snapshot()?.header(disk.superblock().root)?;
        let attribute_order = root.prefix.format.tracks_attribute_order();
        Ok(Self { link_order: Links::tracks_order(&root, disk)?, attribute_order, times: false })
    }
}

/// What a new object is like unless it chooses otherwise.
#[derive(Clone, Copy)]
pub struct Defaults {
    pub format: Format,
    pub tracking: Tracking,
}

pub enum Body {
    /// As the stored header has it.
    Kept,
    Group(Links),
    NewDataset,
    /// A stored dataset that changes, with what its header says.
    Dataset(ChangingMessages),
    /// A stored dataset, with another layout message.
    Layout(Vec<u8>),
    NewDatatype(Arc<FileType>),
}

pub struct Draft {
    pub header: Header,
    pub body: Body,
    /// `None` while they are as stored.
    attributes: Option<Attributes>,
    /// `None` while it is as stored.
    pub comment: Option<Box<[u8]>>,
}

impl Draft {
    pub fn group(format: Format, tracking: Tracking) -> Self {
        Self::new(Body::Group(Links::new(format, tracking.link_order)), format, tracking)
    }

    /// A new dataset or committed datatype.
    pub fn with_type(body: Body, datatype: &FileType, format: Format, tracking: Tracking) -> Self {
        let mut draft = Self::new(body, format, tracking);
        if datatype.needs_checksum {
            draft.header.require_version_2();
        }
        draft
    }

    fn new(body: Body, format: Format, tracking: Tracking) -> Self {
        Self { header: Header::new(format, tracking), body, attributes: None, comment: None }
    }

    pub fn load(stored: StoredHeader, is_nameless: bool, disk: &Disk) -> Result<Self> {
        Ok(Self { header: Header::load(stored, is_nameless, disk)?, body: Body::Kept, attributes: None, comment: None })
    }

    pub fn has_links(&self) -> bool {
        matches!(self.body, Body::Group(_))
    }

    pub fn is_datatype(&self) -> bool {
        matches!(self.body, Body::NewDatatype(_)) || self.header.stored().is_some_and(StoredHeader::is_datatype)
    }

    /// `None` if this is no group.
    pub fn find_link(&self, name: &[u8], disk: &Disk) -> Option<Result<Option<Target>>> {
        match (&self.body, self.header.stored()) {
            (Body::Group(links), stored) => Some(links.find(name, stored, disk)),
            (_, stored) => Links::find_stored(stored?, name, disk),
        }
    }

    pub fn links(&mut self, disk: &Disk) -> Result<&mut Links> {
        if let (Body::Kept, Some(stored)) = (&self.body, self.header.stored().filter(|stored| stored.is_group())) {
            self.body = Body::Group(Links::load(stored, disk)?);
        }
        let Body::Group(links) = &mut self.body else { bail!(InvalidInput, "the object is no group") };
        Ok(links)
    }

    pub fn find_attribute(&self, name: &[u8], disk: &Disk) -> Result<Option<StoredAttribute>> {
        match (&self.attributes, self.header.stored()) {
            (Some(attributes), _) => attributes.find(name, disk),
            (None, Some(stored)) => Attributes::load(stored, disk)?.find(name, disk),
            (None, None) => Ok(None),
        }
    }

    pub fn pending_attributes(&self) -> Option<&Attributes> {
        self.attributes.as_ref()
    }

    pub fn attributes(&mut self, disk: &Disk) -> Result<&mut Attributes> {
        let attributes = match (self.attributes.take(), self.header.stored()) {
            (Some(attributes), _) => attributes,
            (None, Some(stored)) => Attributes::load(stored, disk)?,
            (None, None) => Attributes::new(&self.header.prefix),
        };
        Ok(self.attributes.insert(attributes))
    }

    pub fn begin_dataset_change(&mut self, dataset: &Dataset, disk: &Disk) {
        if matches!(self.body, Body::Kept) {
            self.body = Body::Dataset(dataset.changing_messages(disk.sizes()));
        }
    }

    /// Returns the address of the header. `address_of` knows those of a group's members.
    pub fn stage(
        self: Box<Self>,
        dataset: Option<&mut Dataset>,
        staging: Staging,
        address_of: &dyn Fn(Found) -> Address,
        out: &mut Messages,
        disk: &mut Disk,
    ) -> Result<Address> {
        let Self { mut header, body, attributes, comment } = *self;
        let mut dataset = if matches!(body, Body::Kept) { None } else { dataset };
        dataset.as_mut().map_or(Ok(()), |dataset| dataset.stage(staging, disk))?;
        let replacements = match (&body, &dataset) {
            (Body::Dataset(before), Some(dataset)) => dataset.changing_messages(disk.sizes()).differing_from(before),
            (Body::Layout(layout), _) => vec![(MessageType::LAYOUT, layout.clone())],
            _ => Vec::new(),
        };
        let keeps_structure = attributes.is_none()
            && comment.is_none()
            && matches!(body, Body::Kept | Body::Dataset(_) | Body::Layout(_));
        if keeps_structure && let Some(address) = header.patch(&replacements, disk)? {
            return Ok(address);
        }

        disk.require_journal();
        if attributes.as_ref().is_some_and(Attributes::need_version_2) {
            header.require_version_2();
        }
        out.reset(header.prefix.format);
        if header.stored().is_some_and(|stored| stored.address == disk.superblock().root) {
            disk.hole_list().push_message(out)?;
        }
        for (kind, content) in &replacements {
            out.push(*kind, MessageFlags::NONE, |e| _ = e.bytes(content))?;
        }
        if let Some(stored) = header.stored() {
            out.keep(stored, |kind| match kind {
                MessageType::REFERENCE_COUNT => true,
                MessageType::LINK | MessageType::LINK_INFO | MessageType::SYMBOL_TABLE => {
                    matches!(body, Body::Group(_))
                }
                MessageType::ATTRIBUTE | MessageType::ATTRIBUTE_INFO => attributes.is_some(),
                MessageType::COMMENT => comment.is_some(),
                kind => replacements.iter().any(|(replaced, _)| *replaced == kind),
            })?;
        }
        match body {
            Body::Kept | Body::Dataset(_) | Body::Layout(_) => Ok(()),
            Body::Group(links) => links.stage(header.stored(), address_of, out, disk),
            Body::NewDataset => dataset.ok_or_else(|| error!(InvalidInput, "the object is no dataset"))?.describe(out),
            Body::NewDatatype(datatype) => {
                let flags = MessageFlags::CONSTANT | MessageFlags::NEVER_SHARE;
                out.push(MessageType::DATATYPE, flags, |e| _ = e.bytes(datatype.part().bytes))
            }
        }?;
        if let Some(text) = comment {
            out.push(MessageType::COMMENT, MessageFlags::NONE, |e| _ = e.c_string(&text))?;
        }
        attributes.map_or(Ok(()), |attributes| attributes.stage(out, disk))?;
        header.stage(out, disk)
    }
}

/// Stages the header of a dataset with a layout that leads to the copies of its overwritten elements.
pub fn describe_copies(dataset: Address, disk: &mut Disk) -> Result<()> {
    let stored = disk.snapshot()?.header(dataset)?;
    let Some(layout) = layout_with_copies(&stored, disk)? else { return Ok(()) };
    let messages = &mut Messages::new(stored.prefix.format, disk.sizes());
    let draft = Box::new(Draft { body: Body::Layout(layout), ..Draft::load(stored, false, disk)? });
    draft.stage(None, Staging::Flush, &|_| dataset, messages, disk).map(drop)
}
