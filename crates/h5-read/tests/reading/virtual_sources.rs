//! The sources of virtual datasets, and unusual ones. The values are those that libhdf5 reads.

use std::fs;

use h5_read::{Dataset, ErrorKind, File, ReadArray, StoredSelection, sel};

use crate::fixtures::{self, assert_fails, integers};

#[test]
fn a_source_that_has_grown_gives_its_first_elements() {
    let file = fixtures::open("virtual_misfit_sources.hdf5");
    assert_eq!(integers(&file.dataset("grown").unwrap()), [1, 2, 3]);
}

#[test]
fn a_source_whose_rows_have_changed_is_refused() {
    let widened = fixtures::open("virtual_misfit_sources.hdf5").dataset("widened").unwrap();
    assert_fails(widened.read_dyn(), ErrorKind::Corrupt, &["8 of its elements are mapped to 6"]);
}

#[test]
fn a_source_that_has_yet_to_grow_gives_its_own_fill_value_on_request() {
    let strict = File::open(fixtures::path("virtual_growing_source.h5")).unwrap().dataset("growing").unwrap();
    assert_fails(strict.read::<i32>(), ErrorKind::NotFound, &["beyond its present shape [4]"]);
    assert_eq!(strict.read_slice::<i32>(sel![..4]).unwrap()[..], [1, 2, 3, 4]);
    let file = fixtures::open("virtual_growing_source.h5");
    assert_eq!(integers(&file.dataset("growing").unwrap()), [1, 2, 3, 4, 7, 7, 7, 7]);
}

#[test]
fn a_source_that_is_too_small_fails_only_the_reads_beyond_it() {
    let file = fixtures::open("virtual_misfit_sources.hdf5");
    for name in ["all", "hyperslab"] {
        let dataset = file.dataset(name).unwrap();
        assert_eq!(dataset.read_slice::<i32>(sel![1..4]).unwrap()[..], [2, 3, 4]);
        assert_fails(dataset.read::<i32>(), ErrorKind::Corrupt, &["/source", "outside its shape [4]"]);
        assert_fails(dataset.verify(), ErrorKind::Corrupt, &["/source", "outside its shape [4]"]);
    }
}

#[test]
fn strings_of_sources_and_gaps_are_read_as_values() {
    let twice = fixtures::open("virtual_strings.h5").dataset("twice").unwrap();
    assert_eq!(twice.read::<String>().unwrap()[..], ["one", "", "three", "", "one", "", "three"]);
}

/// Start, stride, count and block of each axis.
fn regular(selection: &StoredSelection) -> Vec<(u64, u64, Option<u64>, Option<u64>)> {
    selection.regular().unwrap().iter().map(|axis| (axis.start(), axis.stride(), axis.count(), axis.block())).collect()
}

#[test]
fn mappings_are_listed_in_every_encoding() {
    for version in ["earliest", "1_10", "1_12", "2_0"] {
        let file = fixtures::open(&format!("virtual_selections_{version}.h5"));
        let strided = file.dataset("strided").unwrap();
        let [even, odd] = &strided.virtual_sources().unwrap()[..] else { panic!("there are two mappings") };
        assert_eq!([even.file_name(), even.dataset_name(), odd.dataset_name()], ["virtual_sources.h5", "line", "grid"]);
        assert!(even.source().is_all() && !even.target().is_all());
        assert_eq!(regular(odd.target()), [(1, 2, Some(6), Some(1))]);
        let grid = fixtures::open(odd.file_name()).dataset(odd.dataset_name()).unwrap();
        for region in [odd.source().region(&grid).unwrap(), odd.target().region(&strided).unwrap()] {
            let values = region.dataset().read_slice::<i32>(region.selection().unwrap()).unwrap();
            assert_eq!(values[..], [102, 103, 108, 109, 114, 115]);
        }
        let irregular = file.dataset("irregular").unwrap().virtual_sources().unwrap();
        assert_eq!(irregular[0].target().blocks().unwrap(), [[0..2, 0..2], [3..4, 4..6]]);
        assert!(grid.virtual_sources().unwrap().is_empty());
    }
}

#[test]
fn unlimited_mappings_are_listed_as_they_are_stored() {
    let numbered = fixtures::open("virtual_printf_2_0.h5").dataset("by_file").unwrap().virtual_sources().unwrap();
    assert_eq!([numbered[0].file_name(), numbered[0].dataset_name()], ["virtual_part_%b.h5", "100%%"]);
    assert_eq!(regular(numbered[0].target()), [(0, 3, None, Some(3))]);
}

fn missing(dataset: &Dataset) -> Vec<String> {
    let sources = dataset.missing_sources().unwrap().into_iter();
    sources
        .map(|source| {
            format!(
                "{} {} {}",
                source.file_name(),
                source.dataset_name(),
                source.to_string().starts_with("the source file")
            )
        })
        .collect()
}

#[test]
fn missing_files_and_datasets_are_named() {
    let rows = fixtures::open("virtual_missing_sources.h5").dataset("rows").unwrap();
    assert_eq!(missing(&rows), ["missing.h5 line true", "virtual_sources.h5 missing false"]);
    let clause = rows.missing_sources().unwrap()[0].to_string();
    assert!(clause.starts_with("the source file \"missing.h5\" of ") && clause.ends_with(": /rows is missing"));
}

#[test]
fn missing_sources_of_sources_are_named_once() {
    let mut bytes = fixtures::bytes("virtual_chain.h5");
    crate::patch::rename(&mut bytes, "miss_01", "link_01");
    assert_eq!(missing(&fixtures::from_memory(bytes).unwrap().dataset("link_00").unwrap()), [". miss_02 false"]);
}

#[test]
fn unlimited_mappings_miss_their_source_but_not_the_end_of_a_series() {
    let folder = tempfile::tempdir().unwrap();
    for (name, path, source) in [
        ("virtual_printf_1_10.h5", "by_file", "virtual_part_0.h5 100% true"),
        ("virtual_unlimited_1_10.h5", "endless_block", "virtual_sources.h5 long_log true"),
    ] {
        assert!(missing(&fixtures::open(name).dataset(path).unwrap()).is_empty());
        let alone = folder.path().join(name);
        fs::copy(fixtures::path(name), &alone).unwrap();
        assert_eq!(missing(&File::open(alone).unwrap().dataset(path).unwrap()), [source]);
    }
}
