//! Property lists and their classes.

mod drivers;
mod filters;
mod numbers;
mod storage;

pub use numbers::with_cache_of_file;

use super::prelude::*;

fn any(list: Id) -> Result<std::sync::Arc<Properties>> {
    ensure!(list != Id::DEFAULT, InvalidInput, "H5P_DEFAULT is not a list");
    ids::properties(list, Class::Root)
}

export!(
    fn H5Pcreate(class: Id) -> Result<Id> {
        Ok(ids::add_properties(Properties::new(ids::property_class(class)?)))
    }

    fn H5Pcopy(list: Id) -> Result<Id> {
        if list == Id::DEFAULT { Ok(list) } else { any(list).map(ids::add_properties) }
    }

    fn H5Pclose(list: Id) -> Result<()> {
        if list == Id::DEFAULT { Ok(()) } else { ids::close(list, IdKind::PROPERTIES) }
    }

    fn H5Pget_class(list: Id) -> Result<Id> {
        Ok(any(list)?.class.id())
    }

    fn H5Pget_class_parent(class: Id) -> Result<Id> {
        ids::property_class(class)?.parent().map(Class::id).ok_or_else(|| error!(NotFound, "the class has no parent"))
    }

    fn H5Pclose_class(class: Id) -> Result<()> {
        ids::close(class, IdKind::PROPERTY_CLASS)
    }

    fn H5Pisa_class(list: Id, class: Id) -> Result<bool> {
        Ok(any(list)?.class.is_a(ids::property_class(class)?))
    }

    /// It compares classes, and a list with its own copies.
    fn H5Pequal(first: Id, second: Id) -> Result<bool> {
        if let (Ok(first), Ok(second)) = (ids::property_class(first), ids::property_class(second)) {
            return Ok(first == second);
        }
        let [first, second] = [any(first)?, any(second)?];
        let is_copy = std::sync::Arc::ptr_eq(&first, &second);
        ensure!(is_copy || first.class != second.class, Unsupported, "the settings of two lists cannot be compared");
        Ok(is_copy)
    }
);
