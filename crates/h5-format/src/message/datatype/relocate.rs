//! Fits a datatype to a file: pointers take as many bytes as its addresses need, and members move with them.
//!
//! libhdf5 does this whenever it opens a dataset, so the sizes that a message states for pointers do not count.

use array_core::Result;
use array_core::internal::error;

use super::*;
use crate::{Sizes, reference};

impl Datatype {
    /// Gives pointers the size that they have in a file with these `sizes`.
    pub fn relocate(&mut self, sizes: Sizes) -> Result<()> {
        let reference = |kind| reference::size(kind, sizes) as u64;
        // A length, the address of a heap collection and an index in it.
        let variable_length = u64::from(sizes.offset) + 8;
        let size = match &mut self.class {
            Class::Reference(kind) => reference(kind.meaning()),
            Class::VarString { .. } => variable_length,
            Class::Sequence(base) => {
                // libhdf5 copies old references into a sequence as they are in memory.
                if !matches!(base.class, Class::Reference(ReferenceKind::OldObject | ReferenceKind::OldRegion)) {
                    base.relocate(sizes)?;
                }
                variable_length
            }
            Class::Array { base, .. } => {
                let count = u64::from(self.size / base.size);
                base.relocate(sizes)?;
                count * u64::from(base.size)
            }
            Class::Compound(members) => u64::from(self.size).saturating_add_signed(relocate_members(members, sizes)?),
            _ => return Ok(()),
        };
        self.size = narrow(size)?;
        Ok(())
    }
}

/// Returns by how much the members have grown together.
fn relocate_members(members: &mut [Member], sizes: Sizes) -> Result<i64> {
    let mut by_offset: Vec<&mut Member> = members.iter_mut().collect();
    by_offset.sort_by_key(|member| member.offset);
    let mut growth = 0;
    for member in by_offset {
        member.offset = narrow(u64::from(member.offset).saturating_add_signed(growth))?;
        growth -= i64::from(member.datatype.size);
        member.datatype.relocate(sizes)?;
        growth += i64::from(member.datatype.size);
    }
    Ok(growth)
}

fn narrow(size: u64) -> Result<u32> {
    size.try_into().map_err(|_| error!(Unsupported, "a datatype of {size} bytes is too large for HDF5"))
}
