//! The three forms that references take in a program's memory.
//!
//! An `hobj_ref_t` is an address. An `hdset_reg_ref_t` is a position in a list that lasts as long as the process, since
//! nothing frees it. An `H5R_ref_t` holds an identifier, which `H5Rdestroy` releases.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use arrayio::{Reference, ReferenceKind, Result};

use crate::c::{Id, References};
use crate::failure::{ensure, error, lock};
use crate::files::Node;
use crate::ids::{self, Item};

#[derive(Default)]
struct Regions {
    list: Vec<Reference>,
    /// The number in the list, from 1 on, by the file's number and the reference.
    numbers: HashMap<(u64, Reference), u64>,
}

static REGIONS: LazyLock<Mutex<Regions>> = LazyLock::new(Mutex::default);

fn first_word(bytes: &[u8]) -> u64 {
    u64::from_ne_bytes(bytes.as_chunks().0[0])
}

/// The references of the file that this object is in. Without one, there can only be those to objects.
pub struct ReferencesOf<'a>(pub Option<&'a Arc<Node>>);

impl References for ReferencesOf<'_> {
    fn decode(&self, bytes: &[u8], kind: ReferenceKind) -> Result<Reference> {
        match (first_word(bytes), kind) {
            (0, _) => Ok(Reference::default()),
            (address, ReferenceKind::Object) => Ok(Reference::from_address(address)),
            (number, ReferenceKind::Region) => {
                let region = lock(&REGIONS).list.get(number as usize - 1).cloned();
                region.ok_or_else(|| error!(InvalidInput, "the bytes are no reference to a region"))
            }
            _ => Ok(held_by(bytes)?.0),
        }
    }

    fn encode(&self, reference: Reference, kind: ReferenceKind, bytes: &mut [u8]) -> Result<()> {
        let node = || self.0.ok_or_else(|| error!(Unsupported, "such a reference cannot be made without its file"));
        let word = match kind {
            ReferenceKind::Any => ids::add(Item::Reference(reference, node()?.clone())).0 as u64,
            ReferenceKind::Region => {
                ensure!(reference.is_region(), TypeMismatch, "the reference is not to a region");
                let key = (node()?.file().number, reference.clone());
                let Regions { list, numbers } = &mut *lock(&REGIONS);
                *numbers.entry(key).or_insert_with(|| {
                    list.push(reference);
                    list.len() as u64
                })
            }
            _ => {
                let is_plain = !reference.is_region() && reference.attribute_name().or(reference.file_name()).is_none();
                ensure!(is_plain, TypeMismatch, "the reference is not to an object of the same file");
                reference.address().unwrap_or_default()
            }
        };
        bytes.fill(0);
        bytes[..size_of::<u64>()].copy_from_slice(&word.to_ne_bytes());
        Ok(())
    }
}

/// What an `H5R_ref_t` holds: the reference, and an object of the file that it is from.
pub fn held_by(bytes: &[u8]) -> Result<(Reference, Arc<Node>)> {
    match ids::get(Id(first_word(bytes) as i64)) {
        Ok(Item::Reference(reference, node)) => Ok((reference, node)),
        _ => Err(error!(InvalidInput, "the reference is null or was destroyed")),
    }
}

pub fn destroy(bytes: &mut [u8]) -> Result<()> {
    if first_word(bytes) != 0 {
        held_by(bytes)?;
        ids::release(Id(first_word(bytes) as i64))?;
        bytes.fill(0);
    }
    Ok(())
}

pub fn follow(from: &Node, reference: &Reference) -> Result<Arc<Node>> {
    match (reference.file_name(), reference.address()) {
        (Some(file), Some(address)) => follow(&*from.open_other_file(file)?, &Reference::from_address(address)),
        _ => from.reach(|object| object.file().dereference(reference)),
    }
}
