//! Drivers and connectors. They have identifiers, but only our own ways of storing a file can be chosen.

use super::callbacks::required;
use super::prelude::*;
use crate::properties::driver::*;

/// What h5dump and its kin ask for before they use it: `H5Dget_offset`, `H5Fget_info2`, and getting and setting
/// comments. Each is an `H5VL_subclass_t` with the number of an operation of the native connector.
const OPTIONAL_OPERATIONS: [(i32, i32); 4] = [(4, 9), (6, 4), (9, 0), (9, 1)];

/// The headers of 1.14 get predefined identifiers from functions.
macro_rules! getters {
    ($($name:ident: $id:ident,)*) => {
        export!($(fn $name() -> Result<Id> { Ok($id) })*);
    };
}

getters! {
    H5FD_sec2_init: H5FD_SEC2_id_g,
    H5FD_core_init: H5FD_CORE_id_g,
    H5FD_stdio_init: H5FD_STDIO_id_g,
    H5FD_direct_init: H5FD_DIRECT_id_g,
    H5FD_family_init: H5FD_FAMILY_id_g,
    H5FD_log_init: H5FD_LOG_id_g,
    H5FD_multi_init: H5FD_MULTI_id_g,
    H5FD_onion_init: H5FD_ONION_id_g,
    H5FD_ros3_init: H5FD_ROS3_id_g,
    H5FD_splitter_init: H5FD_SPLITTER_id_g,
    H5VL_native_register: H5VL_NATIVE_g,
    H5VL_pass_through_register: H5VL_PASSTHRU_g,
}

export!(
    fn H5FDperform_init(getter: Option<extern "C" fn() -> Id>) -> Result<Id> {
        Ok(required(getter)?())
    }

    /// netCDF registers a driver when it starts, and rarely uses it. `H5Pset_driver` refuses it.
    fn H5FDregister(class: In<u8>) -> Result<Id> {
        class.value().map(|_| ids::add(Item::label(IdKind::DRIVER, "the program's own", false)))
    }

    fn H5FDunregister(driver: Id) -> Result<()> {
        ids::close(driver, IdKind::DRIVER)
    }

    fn H5VLobject_is_native(object: Id, answer: Out<bool>) -> Result<()> {
        ids::location(object).and_then(|_| answer.put(true))
    }

    fn H5VLget_connector_id(object: Id) -> Result<Id> {
        ids::location(object).map(|_| H5VL_NATIVE_g)
    }

    fn H5VLclose(connector: Id) -> Result<()> {
        ids::close(connector, IdKind::CONNECTOR)
    }

    /// The only flag that it sets is `H5VL_OPT_QUERY_SUPPORTED`.
    fn H5VLquery_optional(object: Id, class: i32, operation: i32, flags: Out<u64>) -> Result<()> {
        ids::location(object).and_then(|_| flags.put(OPTIONAL_OPERATIONS.contains(&(class, operation)).into()))
    }
);
