//! The members of compound types and enums.

use arrayio::h5::foreign::TypeClass;
use arrayio::{DType, Field, Kind};

use crate::api::prelude::*;
use crate::c::runtime;
use crate::types::members::{self, at, names, variants};

fn field(record: Id, index: u32) -> Result<Field> {
    at(ids::dtype(record)?.fields(), index).cloned()
}

export!(
    fn H5Tinsert(record: Id, name: Text, offset: usize, member: Id) -> Result<()> {
        ensure!(record != member, InvalidInput, "a type cannot be its own member");
        let field = Field::new(name.utf8()?, offset, ids::dtype(member)?);
        ids::change_dtype(record, |record| members::with_field(record, field))
    }

    fn H5Tpack(record: Id) -> Result<()> {
        ids::change_dtype(record, members::packed)
    }

    fn H5Tget_nmembers(datatype: Id) -> Result<i32> {
        let dtype = ids::dtype(datatype)?;
        Ok(if let Kind::Record(fields) = dtype.kind() { fields.len() } else { variants(&dtype)?.len() } as i32)
    }

    fn H5Tget_member_name(datatype: Id, index: u32) -> Result<Opaque> {
        runtime::duplicate(at(&names(&ids::dtype(datatype)?)?, index)?.as_bytes())
    }

    /// As in libhdf5, a name that is missing gives -1, and no record of an error.
    fn H5Tget_member_index(datatype: Id, name: Text) -> Result<i32> {
        Ok(crate::types::numbers::number_of(&names(&ids::dtype(datatype)?)?, name.utf8()?))
    }

    fn H5Tget_member_offset(record: Id, index: u32) -> Result<Size> {
        Ok(Size(field(record, index)?.offset() as u64))
    }

    fn H5Tget_member_class(record: Id, index: u32) -> Result<i32> {
        Ok(TypeClass::of(field(record, index)?.dtype()) as i32)
    }

    fn H5Tget_member_type(record: Id, index: u32) -> Result<Id> {
        Ok(ids::add_type(field(record, index)?.dtype().clone()))
    }

    fn H5Tenum_create(base: Id) -> Result<Id> {
        let base = ids::dtype(base)?;
        let Kind::Int(int) = *base.kind() else { return Err(error!(InvalidInput, "{base} is no integer")) };
        DType::new(base.size(), Kind::Enum(int, [].into())).map(ids::add_type)
    }

    fn H5Tenum_insert(datatype: Id, name: Text, value: In<u8>) -> Result<()> {
        ids::change_dtype(datatype, |dtype| members::with_variant(dtype, name.utf8()?, value.items(dtype.size())?))
    }

    fn H5Tget_member_value(datatype: Id, index: u32, value: Out<u8>) -> Result<()> {
        let dtype = ids::dtype(datatype)?;
        value.set_all(dtype.enum_bytes(at(variants(&dtype)?, index)?.value())?);
        Ok(())
    }

    fn H5Tenum_nameof(datatype: Id, value: In<u8>, name: Out<u8>, room: usize) -> Result<()> {
        let dtype = ids::dtype(datatype)?;
        let variants = variants(&dtype)?;
        let value = members::value_of(&dtype, value.items(dtype.size())?)?;
        let found = variants.iter().find(|variant| variant.value() == value).map(|variant| variant.name());
        let len = name.set_text(found.unwrap_or_default().as_bytes(), room);
        ensure!(found.is_some(), NotFound, "the enum has no value {value}");
        ensure!((len as usize) < room, InvalidInput, "the name does not fit");
        Ok(())
    }

    fn H5Tenum_valueof(datatype: Id, name: Text, value: Out<u8>) -> Result<()> {
        let dtype = ids::dtype(datatype)?;
        let name = name.utf8()?;
        let found = variants(&dtype)?.iter().find(|variant| variant.name() == name);
        value.set_all(
            dtype.enum_bytes(found.ok_or_else(|| error!(NotFound, "the enum has no name {name:?}"))?.value())?,
        );
        Ok(())
    }
);
