//! The storage that PyTables, and so pandas, depends on.
//!
//! It takes the sizes of an index from the chunks of the index's arrays, and an index names rows by the chunks of its
//! table. Tables and growing arrays must have chunks. It loads no plugins, so it reads only its own filters.

use array_core::ReadArray;
use h5_filters::{BloscCompressor, BloscShuffle, Codec, StoredFilter};
use h5_read::{Dataset, Group, Node};

use super::paths;
use super::storage::Request;

/// Takes from `request` what would break `dataset` for PyTables. Returns the end of a note if there was any.
pub fn restrict(request: &mut Request, dataset: &Dataset) -> Option<&'static str> {
    let class = class_of(dataset)?;
    let file = dataset.file();
    if !file.has_attr("PYTABLES_FORMAT_VERSION").ok()? {
        return None;
    }
    let (group, _) = paths::split_last(dataset.path_bytes());
    let asked = request.clone();
    if file.group(group).is_ok_and(|group| class_of(&group).is_some_and(|class| class == "INDEX")) {
        *request = Request::default();
    }
    if request.is_contiguous && matches!(&class[..], "TABLE" | "EARRAY" | "CARRAY" | "VLARRAY") {
        *request = Request::default();
    }
    if index_of(dataset).is_some() {
        request.chunks = None;
    }
    request.codecs.take_if(|codecs| !codecs.iter().all(is_built_in));
    match (request.chunks == asked.chunks, request.codecs == asked.codecs) {
        _ if *request == asked => None,
        (true, false) if !asked.is_contiguous => Some(" keeps its filters, since PyTables depends on them"),
        (false, true) => Some(" keeps its chunks, since PyTables depends on them"),
        _ => Some(" keeps its storage, since PyTables depends on it"),
    }
}

/// The group that holds the indexes of a table.
pub fn index_of(table: &Dataset) -> Option<Group> {
    class_of(table).filter(|class| class == "TABLE")?;
    let (group, name) = paths::split_last(table.path_bytes());
    table.file().group([group, b"/_i_", name].concat()).ok()
}

fn class_of(object: &Node) -> Option<String> {
    object.attr("CLASS").ok()?.read_scalar().ok()
}

fn is_built_in(codec: &Codec) -> bool {
    let is_snappy = (0..=9).any(|level| {
        let shuffles = [BloscShuffle::None, BloscShuffle::Byte, BloscShuffle::Bit];
        shuffles.into_iter().any(|shuffle| *codec == Codec::blosc(BloscCompressor::Snappy, level, shuffle))
    });
    let filter = StoredFilter::new(codec.id(), []);
    matches!(filter.name(), "deflate" | "shuffle" | "fletcher32" | "bzip2" | "blosc") && !is_snappy
}
