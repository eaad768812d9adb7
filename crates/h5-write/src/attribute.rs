//! The writer's calls that set, rename and remove attributes, and the comments that came before those.

use array_core::internal::{Context, copied, ensure, error};
use array_core::{Result, ToArray};
use h5_format::message::{Attribute, Dataspace, MessageType, Part};
use h5_format::object_header::HeaderFormat;
use h5_format::{Decoder, Encoder};
use h5_read::Times;

use crate::dataset::check_shape;
use crate::datatype::{FileType, TypeChoice};
use crate::file::{File, unless_damaged};
use crate::object::{Attributes, Found, Inventory, ObjectId, StoredAttribute};
use crate::{Location, ToDatatype, Writer};

impl Writer {
    /// Sets an attribute of any size, in place of any with the same name.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.set_attr("/", "title", "Run 7")?;
    /// out.set_attr("/", "valid_range", [-5.0, 40.0])?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such object, the name is empty or holds a NUL, or HDF5 has no type for the value. Also for a
    /// missing value or a valid range that comes too late, because a lossy filter has rounded elements near it.
    pub fn set_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>, value: impl ToArray) -> Result<()> {
        let name = name.as_ref();
        self.change_attribute(&object, name, |writer, id| writer.set_attribute(id, name, &value, None))
    }

    /// Like [`set_attr`](Self::set_attr), with a stated type in the file.
    ///
    /// # Errors
    /// As for [`set_attr`](Self::set_attr), and if the conversion would change a value.
    pub fn set_attr_as(
        &mut self,
        object: impl Location,
        name: impl AsRef<[u8]>,
        value: impl ToArray,
        dtype: impl ToDatatype,
    ) -> Result<()> {
        let name = name.as_ref();
        self.change_attribute(&object, name, |writer, id| {
            writer.set_attribute(id, name, &value, Some(dtype.type_choice()))
        })
    }

    /// Removes an attribute.
    ///
    /// # Errors
    /// If there is no such object or attribute.
    pub fn remove_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>) -> Result<()> {
        let name = name.as_ref();
        self.change_attribute(&object, name, |writer, id| {
            writer.remove_attribute(id, name)?.then_some(()).ok_or_else(missing)
        })
    }

    /// Gives an attribute another name. It keeps its place in the creation order.
    ///
    /// # Errors
    /// If there is no such object or attribute, or the new name is invalid or taken.
    pub fn rename_attr(&mut self, object: impl Location, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Result<()> {
        let old = old.as_ref();
        let new = new.as_ref();
        self.change_attribute(&object, old, |writer, id| {
            check_name(new)?;
            writer.settle_scales_for(new)?;
            let attribute = writer.find_attribute(Found::Known(id), old)?.ok_or_else(missing)?;
            if old == new {
                return Ok(());
            }
            let is_free = writer.find_attribute(Found::Known(id), new)?.is_none();
            ensure!(is_free, InvalidInput, "\"{}\" exists already", String::from_utf8_lossy(new));
            writer.refuse_late_mark(id, new, |writer| writer.numbers_in_attribute(id, old))?;
            let renamed = writer.renamed(&attribute, new)?;
            let disk = &mut writer.file.disk;
            let attributes = writer.objects.change(id, disk)?.attributes(disk)?;
            attributes.remove(old, disk)?;
            attributes.insert(new, renamed, disk);
            writer.notice_attribute(id, new)
        })
    }

    /// Gives an object the comment that `H5Oset_comment` would, in place of any that it has.
    ///
    /// # Errors
    /// If there is no such object, or the text holds a NUL or has 64 KiB or more.
    pub fn set_comment(&mut self, object: impl Location, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text.as_ref();
        self.attempt(object.place(), |writer| {
            let is_valid = !text.contains(&0) && text.len() < HeaderFormat::MAX_MESSAGE_SIZE;
            ensure!(is_valid, InvalidInput, "a comment cannot hold a NUL, or have 64 KiB or more");
            let id = writer.open(object.place())?;
            writer.objects.change(id, &mut writer.file.disk)?.comment = Some(text.into());
            Ok(())
        })
    }

    /// Gives an object the times of another. Returns whether it has room for them, which it has if it
    /// [tracks times](crate::WriteOptions::track_times).
    ///
    /// # Errors
    /// If there is no such object.
    pub fn set_times(&mut self, object: impl Location, times: Times) -> Result<bool> {
        self.attempt(object.place(), |writer| {
            let id = writer.open(object.place())?;
            Ok(writer.objects.change(id, &mut writer.file.disk)?.header.set_times(times.as_stored()))
        })
    }

    fn renamed(&self, attribute: &StoredAttribute, name: &[u8]) -> Result<StoredAttribute> {
        let disk = &self.file.disk;
        let mut new = Attribute { name, ..Attribute::decode(&mut Decoder::new(&attribute.message, disk.sizes()))? };
        // A shared message counts as one user of what it shares in turn, so a private copy needs its own.
        let own = |part, kind| disk.snapshot()?.decode(part, kind, |d| copied(d.rest()));
        let (datatype, dataspace);
        if attribute.shared.is_some() {
            (datatype, dataspace) =
                (own(new.datatype, MessageType::DATATYPE)?, own(new.dataspace, MessageType::DATASPACE)?);
            new.datatype = Part { bytes: &datatype, is_shared: false };
            new.dataspace = Part { bytes: &dataspace, is_shared: false };
        }
        let mut message = Vec::new();
        new.encode(&mut Encoder::new(&mut message, disk.sizes()), self.format.generation())?;
        Ok(StoredAttribute { message: message.into(), creation_order: attribute.creation_order, shared: None })
    }

    fn change_attribute(
        &mut self,
        at: &dyn Location,
        name: &[u8],
        change: impl FnOnce(&mut Self, ObjectId) -> Result<()>,
    ) -> Result<()> {
        self.attempt(at.place(), |writer| {
            let id = writer.open(at.place())?;
            let changed = writer.settle_scales_for(name).and_then(|()| change(writer, id));
            let changed = changed.and_then(|()| writer.notice_attribute(id, name));
            changed.context(|| format!("attribute \"{}\"", String::from_utf8_lossy(name)))
        })
    }

    pub(crate) fn find_attribute(&self, object: Found, name: &[u8]) -> Result<Option<StoredAttribute>> {
        let disk = &self.file.disk;
        match self.objects.pending(object) {
            Some(draft) => draft.find_attribute(name, disk),
            None => {
                Attributes::load(&disk.snapshot()?.header(self.objects.placed_address(object))?, disk)?.find(name, disk)
            }
        }
    }

    /// Tells whether there was one.
    pub(crate) fn remove_attribute(&mut self, object: ObjectId, name: &[u8]) -> Result<bool> {
        let disk = &mut self.file.disk;
        let old = self.objects.change(object, disk)?.attributes(disk)?.remove(name, disk)?;
        old.map_or(Ok(false), |old| self.release_attribute(&old).map(|()| true))
    }

    /// Frees what an attribute that has gone points to.
    fn release_attribute(&mut self, attribute: &StoredAttribute) -> Result<()> {
        let free_values = &mut File::free_values;
        let mut inventory = Inventory::new(&self.file, free_values);
        unless_damaged(inventory.add_attribute(attribute, &mut self.file))?;
        inventory.targets.into_iter().try_for_each(|datatype| self.drop_link_to(Found::Stored(datatype)).map(drop))
    }

    pub(crate) fn set_attribute(
        &mut self,
        object: ObjectId,
        name: &[u8],
        value: &dyn ToArray,
        dtype: Option<TypeChoice>,
    ) -> Result<()> {
        check_name(name)?;
        let value = value.to_raw()?;
        self.refuse_late_mark(object, name, |_| Ok(crate::missing_values::numbers(value.clone())))?;
        let datatype = match dtype {
            Some(choice) => self.chosen_type(choice),
            None => self.types.of(value.dtype()),
        }?;
        if value.is_null() {
            let space = Dataspace { is_null: true, ..Dataspace::default() };
            return self.set_stored_attribute(object, name, &datatype, &space, &[]);
        }
        check_shape(value.shape(), value.shape(), datatype.dtype().size(), self.file.disk.sizes())?;
        let space = Dataspace { shape: value.shape().into(), ..Dataspace::default() };
        let data = datatype.store(value, &mut self.file)?;
        self.set_stored_attribute(object, name, &datatype, &space, &data)
    }

    pub(crate) fn set_stored_attribute(
        &mut self,
        object: ObjectId,
        name: &[u8],
        datatype: &FileType,
        space: &Dataspace,
        data: &[u8],
    ) -> Result<()> {
        let (generation, disk, [dataspace, message]) =
            (self.format.generation(), &mut self.file.disk, &mut self.scratch);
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
        self.count_use(datatype)?;
        old.map_or(Ok(()), |old| self.release_attribute(&old))
    }
}

fn check_name(name: &[u8]) -> Result<()> {
    ensure!(!name.is_empty() && !name.contains(&0), InvalidInput, "a name cannot be empty or hold a NUL");
    Ok(())
}

fn missing() -> array_core::Error {
    error!(NotFound, "it does not exist")
}
