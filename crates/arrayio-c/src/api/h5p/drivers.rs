//! Where a file is kept.

use std::sync::Arc;

use crate::api::prelude::*;
use crate::c::{Image, ImageCallbacks, ImageMemory, ImageUse};
use crate::properties::driver::*;

fn change(list: Id, change: impl FnOnce(&mut Access) -> Result<()>) -> Result<()> {
    ids::change_properties(list, Class::FileAccess, |list| change(&mut list.access))
}

/// These two drivers differ only in how libhdf5 calls the system.
fn is_plain(driver: Id) -> bool {
    [H5FD_SEC2_id_g, H5FD_STDIO_id_g].contains(&driver)
}

fn set_plain_driver(list: Id, driver: Id) -> Result<()> {
    let name = &ids::label(driver, IdKind::DRIVER)?.text;
    ensure!(is_plain(driver), Unsupported, "the driver {} is not supported", crate::failure::shown(name));
    change(list, |access| {
        access.driver = driver;
        Ok(())
    })
}

export!(
    fn H5Pset_fapl_sec2(list: Id) -> Result<()> {
        set_plain_driver(list, H5FD_SEC2_id_g)
    }

    fn H5Pset_fapl_stdio(list: Id) -> Result<()> {
        set_plain_driver(list, H5FD_STDIO_id_g)
    }

    fn H5Pset_driver(list: Id, driver: Id) -> Result<()> {
        set_plain_driver(list, driver)
    }

    fn H5Pget_driver(list: Id) -> Result<Id> {
        Ok(ids::properties(list, Class::FileAccess)?.access.driver)
    }

    /// A file with a backing store is kept on the disk like any other.
    fn H5Pset_fapl_core(list: Id, increment: usize, has_backing_store: bool) -> Result<()> {
        change(list, |access| {
            *access = Access { driver: H5FD_CORE_id_g, increment, has_backing_store, ..access.clone() };
            Ok(())
        })
    }

    fn H5Pget_fapl_core(list: Id, increment: Out<usize>, has_backing_store: Out<bool>) -> Result<()> {
        let access = &ids::properties(list, Class::FileAccess)?.access;
        ensure!(access.driver == H5FD_CORE_id_g, InvalidInput, "the list has another driver");
        increment.set(access.increment);
        has_backing_store.set(access.has_backing_store);
        Ok(())
    }

    fn H5Pset_file_image(list: Id, bytes: In<u8>, len: usize) -> Result<()> {
        ensure!(bytes.is_null() == (len == 0), InvalidInput, "an image needs both bytes and a length");
        change(list, |access| {
            let copy = || Image::copy_of(&bytes, len, &access.memory, ImageUse::PropertyList);
            access.image = (len > 0).then(copy).transpose()?;
            Ok(())
        })
    }

    fn H5Pset_file_image_callbacks(list: Id, callbacks: In<ImageCallbacks>) -> Result<()> {
        change(list, |access| {
            ensure!(access.image.is_none(), InvalidInput, "the callbacks have to be set before the image");
            access.memory = Arc::new(ImageMemory::new(*callbacks.value()?)?);
            Ok(())
        })
    }

    /// External links always lead to files on the disk, so a list that asks for no more than that is accepted.
    fn H5Pset_elink_fapl(list: Id, access: Id) -> Result<()> {
        let wanted = ids::properties(access, Class::FileAccess)?;
        let is_default = is_plain(wanted.access.driver) && wanted.access.image.is_none() && !wanted.has_numbers();
        ensure!(is_default, Unsupported, "external links cannot have a driver or settings of their own");
        ids::properties(list, Class::LinkAccess).map(drop)
    }

    fn H5Pget_vol_id(list: Id, connector: Out<Id>) -> Result<()> {
        ids::properties(list, Class::FileAccess).and_then(|_| connector.put(H5VL_NATIVE_g))
    }

    fn H5Pset_vol(list: Id, connector: Id) -> Result<()> {
        ensure!(connector == H5VL_NATIVE_g, Unsupported, "only the native connector is supported");
        ids::properties(list, Class::FileAccess).map(drop)
    }
);
