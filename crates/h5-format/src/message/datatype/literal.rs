//! A datatype as libhdf5 shows it, in which h5py's spellings of bool and of complex numbers mean nothing special.

use array_core::internal::ensure;
use array_core::{DType, Field, Kind, Result};

use super::to_dtype::enum_parts;
use super::{Class, Datatype, Member};
use crate::message::Generation;

impl Datatype {
    pub fn to_literal_dtype(&self) -> Result<DType> {
        let field = |member: &Member| {
            let name = String::from_utf8_lossy(&member.name);
            Ok(Field::new(name, member.offset as usize, member.datatype.to_literal_dtype()?))
        };
        let kind = match &self.class {
            Class::Compound(members) => Kind::Record(members.iter().map(field).collect::<Result<_>>()?),
            Class::Enum { base, names, values } => {
                let (int, variants) = enum_parts(base, names, values)?;
                Kind::Enum(int, variants.into())
            }
            Class::Sequence(base) => Kind::Sequence(base.to_literal_dtype()?.into()),
            Class::Array { shape, base } => {
                Kind::Array(base.to_literal_dtype()?.into(), shape.iter().copied().map(u64::from).collect())
            }
            _ => return self.to_dtype(),
        };
        DType::new(self.size as usize, kind)
    }

    pub fn from_literal_dtype(dtype: &DType) -> Result<Self> {
        let mut datatype = Self::from_dtype(dtype)?;
        datatype.choose_versions(Generation::Classic);
        ensure!(datatype.to_literal_dtype()? == *dtype, Unsupported, "{dtype} cannot be stored exactly as it is");
        Ok(datatype)
    }
}
