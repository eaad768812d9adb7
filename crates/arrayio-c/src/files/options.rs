//! Turns property lists into the options of the reader and the writer.

use arrayio::Result;
use arrayio::h5::{self, Format, Locking, OpenOptions, WriteOptions};

use crate::filters;
use crate::properties::Properties;
use crate::properties::settings::*;

/// libhdf5 gives each dataset a cache of its own, and netCDF makes those large. All datasets share ours.
const LEAST_CHUNK_CACHE: usize = 256 << 20;

fn chunk_cache(access: &Properties) -> usize {
    let [_, _, bytes, _] = access.get(&CACHE);
    LEAST_CHUNK_CACHE.max(bytes as usize)
}

fn locking(access: &Properties) -> Locking {
    match access.get(&LOCKING) {
        [0, _] => Locking::Off,
        [_, 0] => Locking::Required,
        _ => Locking::BestEffort,
    }
}

/// Programs for libhdf5 expect fill values for a source that is missing.
fn common(access: &Properties) -> OpenOptions {
    h5::File::options().fill_missing(true).filters(filters::registry()).chunk_cache(chunk_cache(access))
}

pub fn for_reading(access: &Properties) -> OpenOptions {
    common(access).locking(locking(access))
}

pub fn for_editing(access: &Properties) -> WriteOptions {
    let [threshold, interval] = access.get(&ALIGNMENT);
    let options = h5::Writer::options().reading(common(access)).locking(locking(access)).in_place(true);
    let options = options.chunk_cache(chunk_cache(access)).alignment(threshold, interval);
    // Groups that are made on the way to a name track nothing.
    let options = options.track_order(false);
    if let Some([bytes]) = access.stated(&METADATA_BLOCK) { options.metadata_block(bytes) } else { options }
}

/// Whether a new group or datatype gets times. libhdf5 has no room for them in headers of the oldest version.
pub fn tracks_times(creation: &Properties, format: impl FnOnce() -> Result<Format>) -> Result<bool> {
    Ok(creation.is_on(&TRACKS_TIMES) && (creation.is_on(&ATTRIBUTE_ORDER) || format()? != Format::Classic))
}

pub fn for_creating(creation: &Properties, access: &Properties, is_followed: bool) -> WriteOptions {
    let [strategy, keeps_free_space, _] = creation.get(&FILE_SPACE);
    let format = match access.get(&VERSION_BOUNDS) {
        _ if is_followed => Format::V1_10,
        [0, _] if strategy != PAGED && keeps_free_space == 0 => Format::Classic,
        [0 | 1, _] => Format::V1_8,
        _ => Format::V1_10,
    };
    let options = for_editing(access)
        .format(format)
        .user_block(vec![0; creation.get(&USER_BLOCK)[0] as usize])
        .keep_free_space(keeps_free_space != 0)
        .track_order(creation.is_on(&LINK_ORDER))
        .track_attr_order(creation.is_on(&ATTRIBUTE_ORDER))
        .track_times(tracks_times(creation, || Ok(format)).unwrap_or_default());
    if strategy == PAGED { options.pages(creation.get(&PAGE_SIZE)[0]) } else { options }
}
