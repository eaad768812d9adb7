//! The filters of a dataset creation list.

use arrayio::h5::StoredFilter;

use crate::api::h5z::{abilities, filter_id};
use crate::api::prelude::*;
use crate::filters::{self, DEFLATE, FLETCHER32, NBIT, SCALE_OFFSET, SHUFFLE, SZIP};
use crate::properties::storage::Filter;

const OPTIONAL: u32 = StoredFilter::OPTIONAL as u32;
/// `H5Z_MAX_NFILTERS`.
const MAX_FILTERS: usize = 32;
// The options of szip that libhdf5 always sets, and those that it leaves to the program.
const SZIP_RAW_WITH_K13: u32 = 128 | 1;
const SZIP_CODINGS: u32 = 4 | 32;

fn change(list: Id, change: impl FnOnce(&mut Vec<Filter>) -> Result<()>) -> Result<()> {
    ids::change_properties(list, Class::DatasetCreate, |list| change(&mut list.storage.filters))
}

fn new(id: u16, flags: u32, values: &[u32]) -> Result<Filter> {
    ensure!(flags <= 0xff, InvalidInput, "{flags:#x} are not the flags of a filter");
    let stored = StoredFilter::new(id, values).with_flags(flags as u16);
    let stored = if let Some(filter) = filters::foreign(id) { stored.with_name(&filter.name) } else { stored };
    Ok(Filter { stored, is_configured: false })
}

fn add(list: Id, id: u16, flags: u32, values: &[u32]) -> Result<()> {
    change(list, |filters| {
        ensure!(filters.len() < MAX_FILTERS, Limit, "a dataset has at most {MAX_FILTERS} filters");
        new(id, flags, values).map(|filter| filters.push(filter))
    })
}

fn position(filters: &[Filter], id: i32) -> Result<usize> {
    let position = filters.iter().position(|filter| i32::from(filter.stored.id()) == id);
    position.ok_or_else(|| error!(NotFound, "the list does not have filter {id}"))
}

/// Where the description of a filter goes. `count` comes in as the room for the values.
struct Answer {
    flags: Out<u32>,
    count: Out<usize>,
    values: Out<u32>,
    name_room: usize,
    name: Out<u8>,
}

impl Answer {
    fn give(&self, list: Id, find: impl FnOnce(&[Filter]) -> Result<usize>) -> Result<u16> {
        let filters = &ids::properties(list, Class::ObjectCreate)?.storage.filters;
        let filter = filters.get(find(filters)?).ok_or_else(|| error!(OutOfBounds, "the list has no such filter"))?;
        let stored = &filter.stored;
        self.flags.set(stored.flags().into());
        self.values.set_all(stored.client_values().iter().copied().take(self.count.get().unwrap_or(0)));
        self.count.set(stored.client_values().len());
        self.name.set_text(stored.name().as_bytes(), self.name_room);
        Ok(stored.id())
    }
}

export!(
    fn H5Pset_filter(list: Id, id: i32, flags: u32, count: usize, values: In<u32>) -> Result<()> {
        add(list, filter_id(id)?, flags, values.items(count)?)
    }

    fn H5Pset_deflate(list: Id, level: u32) -> Result<()> {
        ensure!(level <= 9, InvalidInput, "the level of deflate is from 0 to 9, not {level}");
        add(list, DEFLATE, OPTIONAL, &[level])
    }

    fn H5Pset_shuffle(list: Id) -> Result<()> {
        add(list, SHUFFLE, OPTIONAL, &[])
    }

    fn H5Pset_fletcher32(list: Id) -> Result<()> {
        add(list, FLETCHER32, 0, &[])
    }

    fn H5Pset_szip(list: Id, options: u32, block_len: u32) -> Result<()> {
        ensure!(block_len.is_multiple_of(2) && block_len <= 32, InvalidInput, "szip has no blocks of {block_len}");
        add(list, SZIP, OPTIONAL, &[options & SZIP_CODINGS | SZIP_RAW_WITH_K13, block_len])
    }

    fn H5Pset_nbit(list: Id) -> Result<()> {
        add(list, NBIT, OPTIONAL, &[])
    }

    fn H5Pset_scaleoffset(list: Id, method: u32, factor: i32) -> Result<()> {
        ensure!(method <= 2 && factor >= 0, InvalidInput, "scale-offset has no such method or factor");
        add(list, SCALE_OFFSET, OPTIONAL, &[method, factor as u32])
    }

    fn H5Pmodify_filter(list: Id, id: i32, flags: u32, count: usize, values: In<u32>) -> Result<()> {
        change(list, |filters| {
            let index = position(filters, id)?;
            new(filter_id(id)?, flags, values.items(count)?).map(|filter| filters[index] = filter)
        })
    }

    /// Filter 0 stands for all.
    fn H5Premove_filter(list: Id, id: i32) -> Result<()> {
        change(list, |filters| {
            let removed = if id == 0 || filters.is_empty() {
                0..filters.len()
            } else {
                position(filters, id).map(|n| n..n + 1)?
            };
            filters.drain(removed);
            Ok(())
        })
    }

    fn H5Pget_nfilters(list: Id) -> Result<i32> {
        Ok(ids::properties(list, Class::ObjectCreate)?.storage.filters.len() as i32)
    }

    fn H5Pall_filters_avail(list: Id) -> Result<bool> {
        Ok(ids::properties(list, Class::ObjectCreate)?
            .storage
            .filters
            .iter()
            .all(|filter| abilities(filter.stored.id()) != 0))
    }

    fn H5Pget_filter1(
        list: Id,
        index: u32,
        flags: Out<u32>,
        count: Out<usize>,
        values: Out<u32>,
        name_room: usize,
        name: Out<u8>,
    ) -> Result<i32> {
        Answer { flags, count, values, name_room, name }.give(list, |_| Ok(index as usize)).map(i32::from)
    }

    fn H5Pget_filter2(
        list: Id,
        index: u32,
        flags: Out<u32>,
        count: Out<usize>,
        values: Out<u32>,
        name_room: usize,
        name: Out<u8>,
        can: Out<u32>,
    ) -> Result<i32> {
        let id = Answer { flags, count, values, name_room, name }.give(list, |_| Ok(index as usize))?;
        can.set_all(std::iter::once_with(|| abilities(id)));
        Ok(id.into())
    }

    fn H5Pget_filter_by_id1(
        list: Id,
        id: i32,
        flags: Out<u32>,
        count: Out<usize>,
        values: Out<u32>,
        name_room: usize,
        name: Out<u8>,
    ) -> Result<()> {
        Answer { flags, count, values, name_room, name }.give(list, |filters| position(filters, id)).map(drop)
    }

    fn H5Pget_filter_by_id2(
        list: Id,
        id: i32,
        flags: Out<u32>,
        count: Out<usize>,
        values: Out<u32>,
        name_room: usize,
        name: Out<u8>,
        can: Out<u32>,
    ) -> Result<()> {
        let id = Answer { flags, count, values, name_room, name }.give(list, |filters| position(filters, id))?;
        can.set_all(std::iter::once_with(|| abilities(id)));
        Ok(())
    }
);
