//! Typed reads, and what a dataset says about its storage.

use std::ops::ControlFlow;

use h5_format::{Encoder, Sizes};
use h5_read::filter::{Call, Filter};
use h5_read::{ErrorKind, File, Layout, MemorySource, ReadArray, Registry, Result, sel};

use crate::fixtures::{self, assert_fails, integers, open};
use crate::patch::find_all;

#[test]
#[cfg(feature = "derive")]
fn records_are_read_by_the_names_of_their_members() {
    #[derive(h5_read::Element, Debug, PartialEq)]
    struct Station {
        elevation: i64,
        name: String,
    }

    let stations = open("climate.h5").dataset("stations").unwrap();
    let quito = Station { elevation: 2850, name: "Quito".into() };
    assert_eq!(stations.read_slice::<Station>(sel![2]).unwrap()[..], [quito]);
    assert_eq!(integers(&stations.field("elevation").unwrap()), [100, 1795, 2850, 51]);
}

#[test]
fn variable_length_values_are_read_in_part() {
    let texts = open("global_heaps.h5").dataset("texts").unwrap();
    assert_eq!(texts.read_slice::<String>(sel![[30, 3]]).unwrap()[..], ["y".repeat(5000), "replaced".into()]);
    let records = open("compounds_1_8.h5").dataset("variable").unwrap();
    assert_eq!(records.field("samples").unwrap().read::<Vec<i32>>().unwrap()[..], [vec![1, 2, 3], vec![1]]);
}

#[test]
fn each_layout_is_reported() {
    let layout = |file, path| open(file).dataset(path).unwrap().layout().unwrap();
    assert_eq!(layout("compact_and_contiguous_1_10.h5", "compact"), Layout::Compact);
    assert_eq!(layout("compact_and_contiguous_1_10.h5", "unallocated"), Layout::Contiguous);
    assert_eq!(layout("index_implicit.h5", "edges"), Layout::Chunked);
    assert_eq!(layout("external_storage.h5", "segments"), Layout::External);
    assert_eq!(layout("virtual_missing_sources.h5", "rows"), Layout::Virtual);
}

#[test]
fn shape_limits_filters_and_fill_values_are_reported() {
    let file = open("index_extensible_array_1_10.h5");
    let dataset = file.dataset("middle_axis_filtered").unwrap();
    assert_eq!((dataset.chunk_shape(), dataset.max_shape()), (Some(&[2, 2, 3][..]), vec![Some(6), None, Some(9)]));
    let filters = dataset.filters().unwrap();
    let described: Vec<_> = filters.iter().map(|filter| (filter.name(), filter.client_values())).collect();
    assert_eq!(described, [("shuffle", &[2][..]), ("deflate", &[4])]);
    assert!(dataset.fill_value().unwrap().is_none());
    let unwritten = file.dataset("middle_axis_unwritten").unwrap();
    assert_eq!(integers(&unwritten.fill_value().unwrap().unwrap()), [-7]);
    assert_eq!((unwritten.storage_size().unwrap(), unwritten.chunks().unwrap()), (0, vec![]));
    assert_eq!(file.dataset("middle_axis").unwrap().storage_size().unwrap(), 12 * 24);
}

#[test]
fn byte_ranges_count_from_the_start_of_the_file() {
    let file = open("user_block_512.h5");
    let bytes = fixtures::bytes("user_block_512.h5");
    let at = |range: std::ops::Range<u64>| &bytes[range.start as usize..range.end as usize];
    let contiguous = file.dataset("group/contiguous").unwrap();
    assert_eq!(at(contiguous.byte_range().unwrap().unwrap()), [1, 2, 3, 4, 5, 6].map(i32::to_le_bytes).concat());
    let growing = file.dataset("growing").unwrap();
    let chunk = growing.chunk_at(&[6]).unwrap().unwrap();
    assert_eq!((at(chunk.byte_range()), growing.read_chunk(&chunk).unwrap()), (&[7, 0, 0, 0][..], vec![7, 0, 0, 0]));
    assert_fails(growing.chunk_at(&[9]), ErrorKind::OutOfBounds, &["/growing"]);
}

#[test]
fn only_stored_chunks_are_listed() {
    let origins = |file, path| {
        let chunks = open(file).dataset(path).unwrap().chunks().unwrap();
        chunks.iter().map(|chunk| chunk.origin()[0]).collect::<Vec<_>>()
    };
    assert_eq!(origins("index_btree1.h5", "sparse"), [0, 17, 18, 88]);
    assert_eq!(origins("index_fixed_array_paged.h5", "paged"), [0, 50, 1023, 2048, 2099]);
    assert_eq!(origins("index_extensible_array_paged.h5", "paged_filtered"), [1, 132_090]);
    assert_eq!(origins("index_implicit.h5", "wider_maximum").len(), 4 * 3);
}

#[test]
fn every_listed_chunk_is_found_by_its_position() {
    for name in fixtures::names().iter().filter(|name| name.starts_with("index_")) {
        for dataset in fixtures::datasets(&open(name)) {
            for chunk in dataset.chunks().unwrap() {
                assert_eq!(dataset.chunk_at(chunk.origin()).unwrap(), Some(chunk), "{dataset:?}");
            }
        }
    }
}

#[test]
fn a_visit_of_chunks_can_stop() {
    let mut count = 0;
    let visit = |_| {
        count += 1;
        if count == 5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    open("index_btree1.h5").dataset("deep").unwrap().for_each_chunk(visit).unwrap();
    assert_eq!(count, 5);
}

#[test]
fn masks_tell_which_filters_a_chunk_skipped() {
    let masks = |file, path| {
        let chunks = open(file).dataset(path).unwrap().chunks().unwrap();
        chunks.iter().map(|chunk| chunk.filter_mask()).collect::<Vec<_>>()
    };
    assert_eq!(masks("filter_masks_1_10.h5", "masked"), [0, 1, 2, 3]);
    assert_eq!(masks("unfiltered_edge_chunks.h5", "fixed"), [0, 0, 3, 0, 0, 3, 3, 3, 3]);
}

#[test]
fn the_bounds_of_virtual_mappings_are_reported() {
    let file = open("virtual_selections_1_12.h5");
    let bounds = |path| file.dataset(path).unwrap().virtual_bounds().unwrap();
    assert_eq!(bounds("rows"), [[0..1, 0..6], [1..2, 0..6], [2..3, 0..6]]);
    assert_eq!(bounds("irregular"), [[0..4, 0..6]]);
}

/// `filter_masks_earliest.h5` with an unknown id in place of shuffle's.
fn with_filter_400() -> Vec<u8> {
    let mut bytes = fixtures::bytes("filter_masks_earliest.h5");
    let at = find_all(&bytes, b"shuffle")[0] - 8;
    bytes[at..at + 2].copy_from_slice(&400_u16.to_le_bytes());
    bytes
}

#[test]
fn an_unknown_filter_fails_only_the_chunks_that_need_it() {
    let dataset = fixtures::from_memory(with_filter_400()).unwrap().dataset("masked").unwrap();
    assert_eq!(dataset.read_slice::<i32>(sel![1, ..2]).unwrap()[..], [9, 10]);
    assert_fails(dataset.read::<i32>(), ErrorKind::Unsupported, &["memory: /masked", "chunk [0, 0]", "400"]);
    assert_fails(dataset.verify(), ErrorKind::Unsupported, &["400"]);
}

#[test]
fn a_filter_of_ones_own_is_used() {
    struct Unshuffle;

    impl Filter for Unshuffle {
        fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
            (0..input.len()).for_each(|at| output[at] = input[at % 4 * (input.len() / 4) + at / 4]);
            Ok(input.len())
        }
    }

    let options = File::options().filters(Registry::default().with(400, Unshuffle));
    let file = options.open_source(MemorySource::new(with_filter_400()), "memory").unwrap();
    assert_eq!(integers(&file.dataset("masked").unwrap()), (1..=32).collect::<Vec<_>>());
}

#[test]
fn a_dataset_of_an_unknown_type_is_still_described() {
    let mut bytes = fixtures::bytes("superblock_0.h5");
    for at in find_all(&bytes, b"\x10\x08\0\0\x04\0\0\0\0\0\x20\0") {
        bytes[at] = 0x1f;
    }
    let dataset = fixtures::from_memory(bytes).unwrap().dataset("group/contiguous").unwrap();
    assert_eq!((dataset.shape(), dataset.attr("scale").unwrap().read_scalar().unwrap()), (&[2, 3][..], 0.5));
    assert_fails(dataset.read_dyn(), ErrorKind::Unsupported, &["/group/contiguous", "datatype message", "class 15"]);
}

#[test]
fn stored_types_encode_to_the_bytes_that_libhdf5_wrote() {
    let kinds = ["integers", "floats", "complex", "bitfields", "strings", "enums", "arrays", "compounds", "references"];
    for name in fixtures::names().iter().filter(|name| kinds.iter().any(|kind| name.starts_with(kind))) {
        let bytes = fixtures::bytes(name);
        for dataset in fixtures::datasets(&open(name)) {
            let mut encoded = Vec::new();
            dataset.stored_type().unwrap().datatype().encode(&mut Encoder::new(&mut encoded, Sizes::STANDARD));
            assert!(bytes.windows(encoded.len()).any(|window| window == encoded), "{dataset:?}");
        }
    }
}
