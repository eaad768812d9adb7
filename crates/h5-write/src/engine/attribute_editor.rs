//! Sets, renames and removes attributes.

use array_core::internal::{Dims, RawArray, copied, ensure, error};
use array_core::{DType, Error, Result};
use h5_format::message::{Attribute, Dataspace, MessageType, Part};
use h5_format::{Address, Decoder, Encoder};

use super::dataset::check_shape;
use super::datatype::FileType;
use super::inventory::Inventory;
use super::objects::{Found, Objects, StoredAttribute};
use super::types::{TypeChoice, Types};
use super::{File, SlotId};
use crate::store::{encoded, unless_damaged};

/// Room for encoding, which is used again for each attribute.
#[derive(Default)]
pub struct Buffers {
    dataspace: Vec<u8>,
    message: Vec<u8>,
}

pub struct AttributeEditor<'a> {
    objects: &'a mut Objects,
    file: &'a mut File,
    types: &'a mut Types,
    buffers: &'a mut Buffers,
}

impl<'a> AttributeEditor<'a> {
    pub(super) fn new(
        objects: &'a mut Objects,
        file: &'a mut File,
        types: &'a mut Types,
        buffers: &'a mut Buffers,
    ) -> Self {
        Self { objects, file, types, buffers }
    }

    pub fn set(&mut self, object: SlotId, name: &[u8], value: RawArray<'_>, dtype: Option<TypeChoice>) -> Result<()> {
        check_name(name)?;
        let datatype = match dtype {
            Some(choice) => self.types.choose(choice, self.objects, &mut self.file.disk),
            None => self.types.of(value.dtype()),
        }?;
        if value.is_null() {
            return self.put(object, name, &datatype, &Dataspace { is_null: true, ..Dataspace::default() }, &[]);
        }
        let value = value.regrouped_for(datatype.dtype())?;
        if !value.shape().is_empty() {
            check_shape(value.shape(), value.shape(), datatype.dtype().size(), self.file.disk.sizes())?;
        }
        let space = Dataspace { shape: Dims::from_slice(value.shape()), ..Dataspace::default() };
        if self.file.lacks_heap_room() && datatype.dtype().has_pointers() {
            self.find_heap_room(object, name)?;
        }
        let data = datatype.convert(value)?.into_stored(self.file)?;
        self.put(object, name, &datatype, &space, &data)
    }

    /// Looks where the values of the object's attributes are, or failing that, those of the root's.
    fn find_heap_room(&mut self, object: SlotId, name: &[u8]) -> Result<()> {
        for object in [object, SlotId::ROOT].map(Found::Known) {
            let mut attributes = self.objects.attributes_at_hand(object, &self.file.disk)?;
            attributes.extend(self.objects.find_attribute(object, name, &self.file.disk)?);
            let find_room = &mut File::find_heap_room;
            let mut inventory = Inventory::new(self.file, find_room);
            for attribute in attributes.iter().rev() {
                if self.file.lacks_heap_room() {
                    unless_damaged(inventory.add_attribute(attribute, self.file))?;
                }
            }
        }
        Ok(())
    }

    /// Sets a list of `count` elements, which `encode` gives as they are stored.
    pub(super) fn set_encoded(
        &mut self,
        object: SlotId,
        name: &[u8],
        dtype: &DType,
        count: usize,
        encode: impl FnOnce(&mut Encoder<'_>),
    ) -> Result<()> {
        let datatype = self.types.of(dtype)?;
        let space = Dataspace { shape: [count as u64][..].into(), ..Dataspace::default() };
        self.put(object, name, &datatype, &space, &encoded(self.file.disk.sizes(), encode))
    }

    /// Lets values refer to an address without a check that an object lies there.
    pub(super) fn allow_references_to(&mut self, object: Address) {
        self.file.allow_object_references_to(object);
    }

    pub fn remove(&mut self, object: SlotId, name: &[u8]) -> Result<()> {
        if self.remove_if_present(object, name)? { Ok(()) } else { Err(missing()) }
    }

    pub(super) fn remove_if_present(&mut self, object: SlotId, name: &[u8]) -> Result<bool> {
        let disk = &mut self.file.disk;
        let old = self.objects.change(object, disk)?.attributes(disk)?.remove(name, disk)?;
        Ok(old.map(|old| self.release(&old)).is_some())
    }

    pub fn rename(&mut self, object: SlotId, old: &[u8], new: &[u8]) -> Result<()> {
        check_name(new)?;
        let find = |name| self.objects.find_attribute(Found::Known(object), name, &self.file.disk);
        let attribute = find(old)?.ok_or_else(missing)?;
        if old == new {
            return Ok(());
        }
        ensure!(find(new)?.is_none(), InvalidInput, "\"{}\" exists already", String::from_utf8_lossy(new));
        let renamed = self.renamed(&attribute, new)?;
        let disk = &mut self.file.disk;
        let attributes = self.objects.change(object, disk)?.attributes(disk)?;
        attributes.remove(old, disk)?;
        attributes.insert(new, renamed, disk);
        Ok(())
    }

    fn renamed(&self, attribute: &StoredAttribute, name: &[u8]) -> Result<StoredAttribute> {
        let disk = &self.file.disk;
        let mut new = Attribute { name, ..Attribute::decode(&mut Decoder::new(&attribute.message, disk.sizes()))? };
        // A shared message counts as one user of what it shares in turn, so a private copy needs its own.
        let own = |part, kind| disk.snapshot()?.decode(part, kind, |d| copied(d.rest()));
        let datatype;
        let dataspace;
        if attribute.shared.is_some() {
            datatype = own(new.datatype, MessageType::DATATYPE)?;
            dataspace = own(new.dataspace, MessageType::DATASPACE)?;
            new.datatype = Part { bytes: &datatype, is_shared: false };
            new.dataspace = Part { bytes: &dataspace, is_shared: false };
        }
        let mut message = Vec::new();
        new.encode(&mut Encoder::new(&mut message, disk.sizes()), self.types.generation())?;
        Ok(StoredAttribute { message: message.into(), creation_order: attribute.creation_order, shared: None })
    }

    fn put(&mut self, object: SlotId, name: &[u8], datatype: &FileType, space: &Dataspace, data: &[u8]) -> Result<()> {
        let generation = self.types.generation();
        let disk = &mut self.file.disk;
        let Buffers { dataspace, message } = self.buffers;
        dataspace.clear();
        message.clear();
        space.encode(&mut Encoder::new(dataspace, disk.sizes()), generation);
        let dataspace = Part { bytes: dataspace, is_shared: false };
        Attribute { name, datatype: datatype.part(), dataspace, data }
            .encode(&mut Encoder::new(message, disk.sizes()), generation)?;
        let fits = message.len() as u64 <= disk.sizes().max_length();
        ensure!(fits, Limit, "the file's lengths cannot count {} bytes", message.len());
        let draft = self.objects.change(object, disk)?;
        let old = draft.attributes(disk)?.set(name, message, disk)?;
        if datatype.needs_checksum {
            draft.header.require_version_2();
        }
        if let Some(committed) = datatype.committed {
            self.objects.count_link(committed, disk)?;
        }
        if let Some(old) = old {
            self.release(&old);
        }
        Ok(())
    }

    /// Frees what an attribute that has gone points to. The call has had its effect, so an error waits for the next.
    fn release(&mut self, attribute: &StoredAttribute) {
        if let Err(error) = self.try_release(attribute) {
            self.file.disk.defer(error);
        }
    }

    fn try_release(&mut self, attribute: &StoredAttribute) -> Result<()> {
        let free_values = &mut File::free_values;
        let mut inventory = Inventory::new(self.file, free_values);
        unless_damaged(inventory.add_attribute(attribute, self.file))?;
        for datatype in inventory.targets {
            self.objects.drop_link_to(Found::Stored(datatype), &mut self.file.disk)?;
        }
        Ok(())
    }
}

fn check_name(name: &[u8]) -> Result<()> {
    ensure!(!name.is_empty() && !name.contains(&0), InvalidInput, "a name cannot be empty or hold a NUL");
    Ok(())
}

fn missing() -> Error {
    error!(NotFound, "it does not exist")
}
