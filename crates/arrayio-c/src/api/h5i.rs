//! Identifiers, also those that a program registers for objects of its own, as packet tables do.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::h5f;
use super::prelude::*;
use crate::failure::lock;

type Free = extern "C" fn(Opaque, Opaque) -> i32;

/// The kinds that the program has registered, each with the function that frees its objects.
static KINDS: Mutex<BTreeMap<i32, Option<Free>>> = Mutex::new(BTreeMap::new());

fn register_kind(free: Option<Free>) -> Result<IdKind> {
    let mut kinds = lock(&KINDS);
    let number = (IdKind::FIRST_FREE.0..IdKind::REFERENCE.0).find(|number| !kinds.contains_key(number));
    let number = number.ok_or_else(|| error!(Limit, "there are too many kinds of identifiers"))?;
    kinds.insert(number, free);
    Ok(IdKind(number))
}

fn free_function(kind: IdKind) -> Result<Option<Free>> {
    lock(&KINDS).get(&kind.0).copied().ok_or_else(|| error!(InvalidInput, "the program has not registered this kind"))
}

fn registered(id: Id, kind: IdKind) -> Option<Opaque> {
    if let Ok(Item::Registered(_, object)) = ids::get(id) { (id.kind() == kind).then_some(object) } else { None }
}

fn release(id: Id) -> Result<i32> {
    if let Some(object) = registered(id, id.kind())
        && ids::retain(id, 0)? == 1
        && let Some(free) = free_function(id.kind())?
    {
        ensure!(free(object, Opaque::NULL) >= 0, InvalidInput, "the program has failed to free its object");
    }
    if id.kind() == IdKind::FILE { h5f::release(id) } else { ids::release(id) }
}

export!(
    fn H5Iis_valid(id: Id) -> Result<bool> {
        Ok(!ids::is_predefined(id) && ids::get(id).is_ok())
    }

    fn H5Iget_type(id: Id) -> Result<IdKind> {
        Ok(ids::get(id).map_or(IdKind::BAD, |item| item.kind()))
    }

    fn H5Iget_ref(id: Id) -> Result<i32> {
        ids::retain(id, 0)
    }

    fn H5Iinc_ref(id: Id) -> Result<i32> {
        ids::retain(id, 1)
    }

    fn H5Idec_ref(id: Id) -> Result<i32> {
        release(id)
    }

    fn H5Iget_name(id: Id, name: Out<u8>, room: usize) -> Result<isize> {
        Ok(name.set_text(&ids::location(id)?.name()?, room))
    }

    fn H5Iget_file_id(id: Id) -> Result<Id> {
        let opening = &ids::location(id)?.opening;
        let is_own = |item: &Item| item.node().is_some_and(|root| Arc::ptr_eq(&root.opening, opening));
        match ids::list(IdKind::FILE, is_own).first() {
            Some(&file) => ids::retain(file, 1).map(|_| file),
            None => h5f::add_file(opening),
        }
    }

    fn H5Iregister_type(_hash_size: usize, _reserved: u32, free: Option<Free>) -> Result<IdKind> {
        register_kind(free)
    }

    fn H5Iregister_type1(_hash_size: usize, _reserved: u32, free: Option<Free>) -> Result<IdKind> {
        register_kind(free)
    }

    fn H5Iregister_type2(_reserved: u32, free: Option<Free>) -> Result<IdKind> {
        register_kind(free)
    }

    fn H5Itype_exists(kind: IdKind) -> Result<bool> {
        Ok(free_function(kind).is_ok())
    }

    fn H5Idestroy_type(kind: IdKind) -> Result<()> {
        let free = free_function(kind)?;
        for id in ids::list(kind, |_| true) {
            if let (Some(Item::Registered(_, object)), Some(free)) = (ids::remove(id), free) {
                free(object, Opaque::NULL);
            }
        }
        lock(&KINDS).remove(&kind.0);
        Ok(())
    }

    fn H5Inmembers(kind: IdKind, count: Out<u64>) -> Result<()> {
        free_function(kind).map(|_| count.set(ids::list(kind, |_| true).len() as u64))
    }

    fn H5Iregister(kind: IdKind, object: Opaque) -> Result<Id> {
        free_function(kind).map(|_| ids::add(Item::Registered(kind, object)))
    }

    fn H5Iobject_verify(id: Id, kind: IdKind) -> Result<Opaque> {
        Ok(registered(id, kind).unwrap_or(Opaque::NULL))
    }

    fn H5Iremove_verify(id: Id, kind: IdKind) -> Result<Opaque> {
        Ok(registered(id, kind).inspect(|_| drop(ids::remove(id))).unwrap_or(Opaque::NULL))
    }
);
