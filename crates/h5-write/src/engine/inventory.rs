//! Lists all that belongs to a stored object, for freeing it or for checking the file.

use array_core::Result;
use array_core::internal::copied;
use h5_format::global_heap::Id;
use h5_format::message::{Attribute, MessageType, Part, Shared};
use h5_format::{Address, Decoder, Sizes};
use h5_read::Link;
use h5_read::editing::{Header, Snapshot};

use super::File;
use super::dataset::{VisitValues, list_storage};
use super::objects::{StoredAttribute, Values, attribute_info, link_info};
use crate::index::{Dense, symbol_table};
use crate::store::{BlockList, blocks_of};

pub struct Inventory<'a> {
    pub listed: BlockList,
    /// The objects that count this one among their links: its members, and the committed datatypes that it uses.
    pub targets: Vec<Address>,
    /// The global heap object with the mappings of a virtual dataset.
    pub mappings: Option<Id>,
    visit_values: VisitValues<'a>,
}

/// The committed datatype that a datatype message stands for, if any.
fn committed_type(datatype: Part<'_>, sizes: Sizes) -> Option<Address> {
    let shared = datatype.is_shared.then(|| Shared::decode(&mut Decoder::new(datatype.bytes, sizes)));
    if let Some(Ok(Shared::Committed(address))) = shared { Some(address) } else { None }
}

impl<'a> Inventory<'a> {
    pub fn new(file: &File, visit_values: VisitValues<'a>) -> Self {
        Self { listed: BlockList::new(&file.disk), targets: Vec::new(), mappings: None, visit_values }
    }

    pub fn add_header(&mut self, header: &Header) -> Result<()> {
        blocks_of(header).try_for_each(|block| self.listed.add(block))
    }

    /// Adds all but the blocks of the header itself.
    pub fn add_contents(&mut self, header: &Header, file: &mut File) -> Result<()> {
        let snapshot = file.disk.snapshot()?.clone();
        if header.is_group() {
            self.add_links(header, &snapshot, file)?;
        } else if header.is_dataset() {
            let datatype = header.first(MessageType::DATATYPE).map(|frame| header.part(frame));
            self.targets.extend(datatype.and_then(|datatype| committed_type(datatype, file.disk.sizes())));
            self.mappings = list_storage(header, &mut self.listed, self.visit_values, file)?;
        }
        let attributes = match attribute_info(header, &file.disk)?.and_then(|info| info.dense) {
            Some(dense) => {
                Dense::list_blocks(dense, &file.disk, &mut self.listed).and_then(|()| snapshot.attributes(dense))
            }
            None => snapshot.compact_attributes(header),
        };
        attributes?.iter().try_for_each(|attribute| self.add_attribute(attribute, file))
    }

    fn add_links(&mut self, group: &Header, snapshot: &Snapshot, file: &File) -> Result<()> {
        match link_info(group, &file.disk)? {
            Some(info) => info.dense.map_or(Ok(()), |dense| Dense::list_blocks(dense, &file.disk, &mut self.listed)),
            None => symbol_table::list_blocks(snapshot.symbol_table(group)?, &file.disk, &mut self.listed),
        }?;
        for (_, link, _) in snapshot.links(group)? {
            if let Link::Hard(member) = link {
                self.targets.push(Address(member.address()));
            }
        }
        Ok(())
    }

    /// Adds what an attribute points to. In a file with shared messages, other objects may point to the same.
    pub fn add_attribute(&mut self, attribute: &StoredAttribute, file: &mut File) -> Result<()> {
        if file.has_shared_messages {
            return Ok(());
        }
        let message = Attribute::decode(&mut Decoder::new(&attribute.message, file.disk.sizes()))?;
        self.targets.extend(committed_type(message.datatype, file.disk.sizes()));
        if !file.frees_values() {
            return Ok(());
        }
        // A committed datatype that has not been staged cannot be read, and the values then stay.
        match Values::of(&message, &file.disk) {
            Ok(Values { dtype, bytes, .. }) if dtype.has_pointers() => {
                (self.visit_values)(file, &dtype, &mut copied(bytes)?)
            }
            _ => Ok(()),
        }
    }
}
