//! The writer's calls that set attributes.

use array_core::internal::{Context, ensure};
use array_core::{Result, ToArray};
use h5_format::Encoder;
use h5_format::message::{Attribute, Dataspace, Part};

use crate::dataset::check_shape;
use crate::datatype::{FileType, TypeChoice};
use crate::file::SIZES;
use crate::object::ObjectId;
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
    /// If there is no such object, the name is empty or holds a NUL, or HDF5 has no type for the value.
    pub fn set_attr(&mut self, object: impl Location, name: impl AsRef<[u8]>, value: impl ToArray) -> Result<()> {
        self.set_attribute_at(&object, name.as_ref(), &value, None)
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
        self.set_attribute_at(&object, name.as_ref(), &value, Some(dtype.type_choice()))
    }

    fn set_attribute_at(
        &mut self,
        at: &dyn Location,
        name: &[u8],
        value: &dyn ToArray,
        dtype: Option<TypeChoice>,
    ) -> Result<()> {
        self.attempt(at.place(), |writer| {
            let set = writer.set_attribute(writer.find(at.place())?, name, value, dtype);
            set.context(|| format!("attribute \"{}\"", String::from_utf8_lossy(name)))
        })
    }

    pub(crate) fn set_attribute(
        &mut self,
        object: ObjectId,
        name: &[u8],
        value: &dyn ToArray,
        dtype: Option<TypeChoice>,
    ) -> Result<()> {
        ensure!(!name.is_empty() && !name.contains(&0), InvalidInput, "a name cannot be empty or hold a NUL");
        let value = value.to_raw()?;
        let datatype = match dtype {
            Some(choice) => self.chosen_type(choice),
            None => self.types.of(value.dtype()),
        }?;
        if value.is_null() {
            let space = Dataspace { is_null: true, ..Dataspace::default() };
            return self.set_stored_attribute(object, name, &datatype, &space, &[]);
        }
        check_shape(value.shape(), value.shape(), datatype.dtype().size())?;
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
        let (generation, [dataspace, message]) = (self.options.format.generation(), &mut self.scratch);
        dataspace.clear();
        message.clear();
        space.encode(&mut Encoder::new(dataspace, SIZES), generation);
        let dataspace = Part { bytes: dataspace, is_shared: false };
        Attribute { name, datatype: datatype.part(), dataspace, data }
            .encode(&mut Encoder::new(message, SIZES), generation)?;
        self.objects[object].attributes.set(name, message)?;
        self.objects[object].needs_checksum |= datatype.needs_checksum;
        self.count_use(datatype);
        Ok(())
    }
}
