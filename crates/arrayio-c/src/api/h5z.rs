//! Filters.

use std::sync::Arc;

use super::prelude::*;
use crate::c::{FilterClass, ForeignFilter};
use crate::failure::lock;
use crate::filters::{self, REGISTERED};
use crate::space::Space;

// The flags `H5Z_FILTER_CONFIG_*`.
const ENCODES: u32 = 1;
const DECODES: u32 = 2;

pub fn filter_id(number: i32) -> Result<u16> {
    number.try_into().map_err(|_| error!(InvalidInput, "{number} is not the number of a filter"))
}

/// The flags that say what a filter can do. There are none if it is missing.
pub fn abilities(id: u16) -> u32 {
    match filters::foreign(id) {
        Some(filter) if !filter.has_encoder => DECODES,
        None if !filters::is_ours(id) => 0,
        _ => ENCODES | DECODES,
    }
}

/// The creation list for a new dataset, after the filters in C have looked at it and set their values.
pub fn prepare_foreign_filters(creation: Arc<Properties>, datatype: Id) -> Result<Properties> {
    let storage = &creation.storage;
    if storage.filters.iter().all(|filter| filters::is_ours(filter.stored.id())) {
        return Ok(Arc::unwrap_or_clone(creation));
    }
    let list = ids::Lent(ids::add_properties(creation.clone()));
    let chunk = ids::Lent(ids::add_space(Space::new(&storage.chunk, None)?));
    for stored in storage.filters.iter().map(|filter| &filter.stored).filter(|stored| !filters::is_ours(stored.id())) {
        let is_optional = stored.flags() & arrayio::h5::StoredFilter::OPTIONAL != 0;
        let Some(filter) = filters::foreign(stored.id()) else {
            ensure!(is_optional, Unsupported, "{stored} is not available");
            continue;
        };
        let applies = filter.can_apply.map_or(1, |can_apply| can_apply(list.0, datatype, chunk.0));
        ensure!(applies > 0 || (applies == 0 && is_optional), InvalidInput, "{stored} does not suit the dataset");
        let status = filter.set_local.map_or(0, |set_local| set_local(list.0, datatype, chunk.0));
        ensure!(status >= 0, InvalidInput, "{stored} has failed to prepare for the dataset");
    }
    Ok(Properties::clone(&*ids::properties(list.0, Class::DatasetCreate)?))
}

export!(
    /// A filter that we have ourselves is remembered, but never called.
    fn H5Zregister(class: In<FilterClass>) -> Result<()> {
        let filter = ForeignFilter::new(&class)?;
        ensure!(filter.id >= 256, InvalidInput, "the filters below 256 are the library's own");
        lock(&REGISTERED).insert(filter.id, filter.into());
        Ok(())
    }

    fn H5Zunregister(id: i32) -> Result<()> {
        lock(&REGISTERED)
            .remove(&filter_id(id)?)
            .map(drop)
            .ok_or_else(|| error!(NotFound, "filter {id} is not registered"))
    }

    fn H5Zfilter_avail(id: i32) -> Result<bool> {
        Ok(abilities(filter_id(id)?) != 0)
    }

    fn H5Zget_filter_info(id: i32, flags: Out<u32>) -> Result<()> {
        let abilities = abilities(filter_id(id)?);
        ensure!(abilities != 0, NotFound, "filter {id} is not available");
        flags.set(abilities);
        Ok(())
    }
);
