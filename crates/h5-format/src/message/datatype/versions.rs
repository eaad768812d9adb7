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
}
