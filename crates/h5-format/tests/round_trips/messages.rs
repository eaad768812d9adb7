//! The messages of an object header.

use h5_format::Decoder;
use h5_format::message::layout::{ChunkIndex, Chunking, FilteredSingle};
use h5_format::message::*;

use crate::random::{Random, assert_round_trip, cases};

#[test]
fn dataspaces() {
    for mut r in cases() {
        let shape = r.many(0..=MAX_RANK, Random::length);
        let max_shape =
            r.maybe(|r| shape.iter().map(|&n| if r.bool() { UNLIMITED } else { r.length().max(n) }).collect());
        let is_null = shape.is_empty() && r.bool();
        assert_round_trip!(r, Dataspace, Dataspace { shape: shape.into(), max_shape, is_null }, encode(r.generation));
    }
}

#[test]
fn links() {
    for mut r in cases() {
        let name = r.name();
        let file = r.name();
        let path = r.name();
        for target in [
            LinkTarget::Hard(r.address()),
            LinkTarget::Soft(&path),
            LinkTarget::External { file: &file, path: &path },
            LinkTarget::UserDefined { kind: r.u8(65..), data: &path },
        ] {
            assert_round_trip!(r, Link, Link { name: &name, creation_order: r.maybe(|r| r.number(8)), target });
        }
    }
}

#[test]
fn attributes() {
    for mut r in cases() {
        let [name, datatype, dataspace, data] = [(); 4].map(|()| r.name());
        let [datatype, dataspace] = [&datatype, &dataspace].map(|bytes| Part { bytes, is_shared: r.u8(..4) == 0 });
        let attribute = Attribute { name: &name, datatype, dataspace, data: &data };
        let bytes = r.encoded(|e| attribute.encode(e, r.generation).unwrap());
        assert_eq!(Attribute::decode(&mut Decoder::new(&bytes, r.sizes)).unwrap(), attribute);
    }
}

#[test]
fn dense_storage() {
    fn round_trip<const WIDTH: usize>(r: &mut Random) {
        let order_indexed = r.bool();
        let order_index = order_indexed.then(|| r.address());
        let dense = r.maybe(|r| DenseStorage { heap: r.address(), name_index: r.address(), order_index });
        let info = DenseInfo::<WIDTH> { next_order: r.maybe(|r| r.number(WIDTH as u8)), order_indexed, dense };
        let bytes = r.encoded(|e| info.encode(e));
        assert_eq!(DenseInfo::decode(&mut Decoder::new(&bytes, r.sizes)).unwrap(), info);
    }
    for mut r in cases() {
        // The counters of links and of attributes.
        round_trip::<8>(&mut r);
        round_trip::<2>(&mut r);
    }
}

#[test]
fn fill_values() {
    for mut r in cases() {
        let value = r.maybe(Random::name).unwrap_or_default();
        for allocation_time in [AllocationTime::Early, AllocationTime::Late, AllocationTime::Incremental] {
            for fill_time in [FillTime::OnAllocation, FillTime::Never, FillTime::IfSet] {
                let fill = FillValue { allocation_time, fill_time, value: &value };
                assert_round_trip!(r, FillValue, fill, encode(r.generation));
            }
        }
    }
}

#[test]
fn filter_pipelines() {
    for mut r in cases() {
        let filters = r.many(1..=5, |r| {
            let id = r.number(2) as u16;
            // Version 2 has no room for the names of libhdf5's own filters.
            let name = if id >= 256 || r.generation == Generation::Classic { r.maybe(Random::name) } else { None };
            let client_values = r.many(0..=7, |r| r.u32(..));
            FilterDescription { id, name: name.unwrap_or_default(), is_optional: r.bool(), client_values }
        });
        assert_round_trip!(r, FilterPipeline, FilterPipeline(filters), encode(r.generation));
    }
}

#[test]
fn layouts() {
    for mut r in cases() {
        let data = r.name();
        assert_round_trip!(r, Layout, Layout::Compact(&data));
        assert_round_trip!(r, Layout, Layout::Contiguous { address: r.maybe(Random::address), size: Some(r.length()) });
        assert_round_trip!(r, Layout, Layout::Virtual { collection: r.maybe(Random::address), index: r.u32(..) });

        let shape = r.many(1..=MAX_RANK, |r| r.number(4) + 1);
        let classic = Chunking { address: r.maybe(Random::address), ..Chunking::new(shape.into(), r.number(4) + 1) };
        assert_round_trip!(r, Layout, Layout::Chunked(classic.clone()));
        let [max_bits, index_elements, min_pointers, min_elements, page_bits] = [(); 5].map(|()| r.u8(..));
        for index in [
            ChunkIndex::Single { filtered: r.maybe(|r| FilteredSingle { size: r.length(), filter_mask: r.u32(..) }) },
            ChunkIndex::Implicit,
            ChunkIndex::FixedArray { page_bits },
            ChunkIndex::ExtensibleArray { max_bits, index_elements, min_pointers, min_elements, page_bits },
            ChunkIndex::BTreeV2 { node_size: r.u32(..), split_percent: r.u8(..), merge_percent: r.u8(..) },
        ] {
            let chunking = Chunking { index, unfiltered_edges: r.bool(), has_wide_sizes: r.bool(), ..classic.clone() };
            assert_round_trip!(r, Layout, Layout::Chunked(chunking));
        }
    }
}

#[test]
fn external_files() {
    for mut r in cases() {
        let file = |r: &mut Random| ExternalFile {
            name_offset: r.length(),
            offset: r.length(),
            size: r.maybe(Random::length),
        };
        assert_round_trip!(r, ExternalFiles, ExternalFiles { heap: r.address(), files: r.many(1..=4, file) });
    }
}

#[test]
fn file_settings() {
    for mut r in cases() {
        let [chunk_internal, group_internal, group_leaf] = [(); 3].map(|()| r.u16(1..));
        assert_round_trip!(r, BTreeK, BTreeK { chunk_internal, group_internal, group_leaf });
        assert_round_trip!(r, CacheImage, CacheImage { address: r.maybe(Random::address), size: r.length() });
        // Version 1, with a strategy, persistent managers, a threshold, a page size and the rest of a page.
        let strategy = r.u8(..4);
        let threshold = r.length();
        let page_size = r.length();
        let addresses = r.many(13..=13, |r| r.maybe(Random::address));
        let bytes = r.encoded(|e| {
            e.bytes(&[1, strategy, 1]).length(threshold).length(page_size).u16(0);
            addresses.iter().for_each(|&address| _ = e.address(address));
        });
        let info = FileSpaceInfo::decode(&mut Decoder::new(&bytes, r.sizes)).unwrap();
        assert_eq!((&info.managers[..], r.encoded(|e| info.encode(e))), (&addresses[1..], bytes));
    }
}

#[test]
fn small_messages() {
    for mut r in cases() {
        assert_round_trip!(r, Continuation, Continuation { address: r.address(), size: r.length() });
        assert_round_trip!(r, SymbolTable, SymbolTable { btree: r.address(), heap: r.address() });
        assert_round_trip!(r, ReferenceCount, ReferenceCount(r.u32(..)));
        assert_round_trip!(r, ModificationTime, ModificationTime(r.u32(..)));
        assert_round_trip!(r, Shared, Shared::Committed(r.address()));
        assert_round_trip!(r, Shared, Shared::InHeap(r.u64(..).to_le_bytes()));
    }
}
