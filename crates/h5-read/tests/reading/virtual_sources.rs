//! Unusual sources of virtual datasets. The values are those that libhdf5 reads.

use h5_read::{ErrorKind, ReadArray, sel};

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
fn a_source_that_has_yet_to_grow_gives_its_own_fill_value() {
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
