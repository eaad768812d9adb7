//! Makes a datatype readable by the oldest libhdf5 that can know it.

use super::*;
use crate::message::Generation;

impl Datatype {
    /// Gives each node the version that libhdf5 would, and turns HDF5 2.0's complex class into h5py's compound.
    pub fn choose_versions(&mut self, generation: Generation) {
        if let Class::Complex(part) = &self.class {
            self.class = Class::Compound(complex_members(part).into());
        }
        match &mut self.class {
            Class::Compound(members) => {
                members.iter_mut().for_each(|member| member.datatype.choose_versions(generation))
            }
            Class::Enum { base, .. }
            | Class::Sequence(base)
            | Class::VarString { base, .. }
            | Class::Array { base, .. } => {
                base.choose_versions(generation);
            }
            _ => {}
        }
        let needed = match self.class {
            Class::Reference(ReferenceKind::Object | ReferenceKind::Region | ReferenceKind::Attribute) => 4,
            Class::Float(Float { vax_order: true, .. }) => 3,
            Class::Compound(_) | Class::Enum { .. } | Class::Array { .. } if generation >= Generation::V18 => 3,
            Class::Array { .. } => 2,
            _ => 1,
        };
        self.version = self.children().map(|child| child.version).fold(needed, u8::max);
    }

    /// Whether it holds a number whose bits end in the lower half of its bytes, such as 12 bits in an `i32`. Since
    /// 1.14.4, libhdf5 takes such a type for damage unless the object header that holds it has a checksum.
    pub fn needs_checksummed_header(&self) -> bool {
        let is_narrow = match &self.class {
            Class::Integer { bits, .. } | Class::Bitfield(bits) | Class::Float(Float { bits, .. }) => {
                let end = u64::from(bits.offset) + u64::from(bits.precision);
                self.size > 1 && 2 * end < 8 * u64::from(self.size)
            }
            _ => false,
        };
        is_narrow || self.children().any(Self::needs_checksummed_header)
    }
}
