//! Opening, and what a file says about itself.

use std::fs;

use h5_read::{ErrorKind, File, MemorySource, ReadArray, sel};

use crate::fixtures::{self, assert_fails, integers, open};
use crate::patch::{edit_checksummed, find_all};

#[test]
fn the_superblock_version_is_reported() {
    for version in 0..=3 {
        assert_eq!(open(&format!("superblock_{version}.h5")).superblock_version(), version);
    }
}

#[test]
fn a_user_block_is_skipped_and_offered() {
    let file = open("user_block_2048.h5");
    assert_eq!((file.user_block_size(), open("climate.h5").user_block_size()), (2048, 0));
    assert!(file.user_block().unwrap().starts_with(b"Text in front"));
}

#[test]
fn a_user_block_may_be_added_after_writing() {
    let file = fixtures::from_memory([vec![b'x'; 1024], fixtures::bytes("superblock_2.h5")].concat()).unwrap();
    assert_eq!(integers(&file.dataset("chunked").unwrap()), (1..=20).collect::<Vec<_>>());
}

#[test]
fn a_file_that_was_left_open_is_read_and_says_so() {
    assert!(open("left_open.h5").is_marked_open() && open("left_open_swmr.h5").is_marked_open());
    assert!(!open("superblock_3.h5").is_marked_open());
}

#[test]
fn free_space_is_what_libhdf5_reports() {
    for name in ["free_space_paged.h5", "free_space_persistent.h5"] {
        let sections = open(name).free_space().unwrap();
        let lines: String = sections.iter().map(|free| format!("{} {}\n", free.start, free.end - free.start)).collect();
        assert_eq!(lines, fs::read_to_string(fixtures::path(&format!("{name}.free"))).unwrap());
    }
    assert_eq!(open("climate.h5").free_space().unwrap(), []);
}

#[test]
fn free_space_is_ignored_after_a_writer_that_did_not_know_it() {
    const CONTINUATION: usize = 48;

    let mut bytes = fixtures::bytes("free_space_persistent.h5");
    edit_checksummed(&mut bytes, CONTINUATION, |header| header[find_all(header, b"\x17\x7d\0")[0] + 3] |= 0x20);
    assert_eq!(fixtures::from_memory(bytes).unwrap().free_space().unwrap(), []);
}

#[test]
fn missing_foreign_and_truncated_files_are_told_apart() {
    assert_fails(File::open(fixtures::path("absent.h5")), ErrorKind::NotFound, &["absent.h5"]);
    assert_fails(fixtures::from_memory(Vec::new()), ErrorKind::Corrupt, &["memory", "not an HDF5 file"]);
    assert_fails(fixtures::from_memory(vec![b'x'; 5000]), ErrorKind::Corrupt, &["not an HDF5 file"]);
    assert_fails(
        fixtures::from_memory(fixtures::bytes("climate.h5")[..9000].into()),
        ErrorKind::Corrupt,
        &["truncated"],
    );
}

#[test]
fn hdf5_is_recognized_by_its_content() {
    let is_hdf5 = |name| File::is_hdf5(MemorySource::new(fixtures::bytes(name))).unwrap();
    assert!(is_hdf5("climate.h5") && is_hdf5("user_block_512.h5") && !is_hdf5("climate.h5.jsonl"));
}

#[test]
fn a_file_that_shrinks_while_open_gives_an_error() {
    let copy = tempfile::NamedTempFile::new().unwrap();
    fs::write(&copy, fixtures::bytes("climate.h5")).unwrap();
    let dataset = File::open(&copy).unwrap().dataset("surface/temperature").unwrap();
    copy.as_file().set_len(100).unwrap();
    assert_fails(dataset.read::<f32>(), ErrorKind::Io, &["/surface/temperature", "shrank"]);
}

#[test]
fn eight_threads_read_the_right_values_through_one_file() {
    // Caches this small evict all the time.
    let options = File::options().chunk_cache(600).metadata_cache(20_000);
    for file in [open("index_btree1.h5"), options.open(fixtures::path("index_btree1.h5")).unwrap()] {
        let shared = file.dataset("deep_filtered").unwrap();
        let read_rows = |thread: i64| {
            for row in (0..60).map(|step| (thread * 5 + step * 7) % 19) {
                let dataset = if row % 2 == 0 { shared.clone() } else { file.dataset("deep").unwrap() };
                let expected: Vec<_> = (row * 20 + 1..=row * 20 + 20).collect();
                assert_eq!(dataset.read_slice::<i64>(sel![row]).unwrap()[..], expected);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || read_rows(thread))));
    }
}

#[test]
fn handles_can_be_cloned_sent_and_shared() {
    fn assert_handle<T: Clone + Send + Sync + 'static>(_: &T) {}

    let attribute = open("climate.h5").attr("title").unwrap();
    assert_handle(&(open("climate.h5"), open("climate.h5").entries().unwrap().next(), attribute.clone()));
    assert!(attribute.read_scalar::<String>().unwrap().starts_with("A synthetic year"));
}
