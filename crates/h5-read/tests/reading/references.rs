//! References, regions and dimension scales.

use h5_read::{Dataset, ErrorKind, File, ReadArray, Reference};

use crate::fixtures::{assert_fails, open};

const FILES: [&str; 4] =
    ["references_old_earliest.h5", "references_old_1_10.h5", "references_old_1_12.h5", "references_new.h5"];

/// Without the last one, which is null.
fn references(file: &File, path: &str) -> Vec<Reference> {
    let mut references = file.dataset(path).unwrap().read::<Reference>().unwrap().into_vec();
    assert_fails(file.dereference(&references.pop().unwrap()), ErrorKind::InvalidInput, &["null"]);
    references
}

fn targets(file: &File, references: &[Reference]) -> Vec<String> {
    references.iter().map(|reference| file.dereference(reference).unwrap().path().to_owned()).collect()
}

fn paths(datasets: Vec<Dataset>) -> Vec<String> {
    datasets.iter().map(|dataset| dataset.path().to_owned()).collect()
}

#[test]
fn object_references_lead_to_objects_that_know_their_paths() {
    for file in FILES.map(open) {
        let objects = references(&file, "objects");
        assert_eq!(targets(&file, &objects), ["/", "/group", "/group/grid", "/type"]);
        let group = file.dereference(&objects[1]).unwrap().into_group().unwrap();
        assert_eq!(group.dataset("grid").unwrap().path(), "/group/grid");
    }
}

#[test]
fn regions_select_their_elements_in_every_encoding() {
    let expected: [(&[u64], Vec<i32>); 6] = [
        (&[6, 8], (1..=48).collect()),
        (&[0], vec![]),
        (&[3], vec![48, 2, 19]),
        (&[2, 3], vec![11, 12, 13, 19, 20, 21]),
        (&[3, 4], vec![2, 3, 6, 7, 18, 19, 22, 23, 34, 35, 38, 39]),
        (&[10], vec![1, 2, 9, 10, 29, 30, 31, 37, 38, 39]),
    ];
    for file in FILES.map(open) {
        for (reference, (shape, values)) in references(&file, "regions").iter().zip(&expected) {
            let region = file.region(reference).unwrap();
            let read = region.dataset().read_slice::<i32>(region.selection().unwrap()).unwrap();
            assert_eq!((read.shape(), &read[..], region.count()), (*shape, &values[..], values.len() as u64));
        }
    }
}

#[test]
fn an_unlimited_region_ends_with_its_dataset() {
    let file = open("references_unlimited.hdf5");
    let region = file.region(&file.dataset("rows").unwrap().read_scalar().unwrap()).unwrap();
    assert_eq!(region.dataset().read_slice::<i32>(region.selection().unwrap()).unwrap()[..], [3, 4, 5, 6, 9, 10]);
}

#[test]
fn an_attribute_reference_names_its_owner_and_attribute() {
    let file = open("references_new.h5");
    let reference = &references(&file, "attributes")[0];
    let attribute = file.dereference(reference).unwrap().attr(reference.attribute_name().unwrap()).unwrap();
    assert_eq!(attribute.read_scalar::<String>().unwrap(), "m");
    assert_fails(file.region(reference), ErrorKind::InvalidInput, &["not to a region"]);
}

#[test]
fn an_object_without_a_name_has_an_empty_path() {
    let file = open("anonymous_group.h5");
    assert_eq!(targets(&file, &file.dataset("reference").unwrap().read().unwrap()), [""]);
}

#[test]
fn references_within_sequences_have_sizes_of_their_own() {
    let file = open("references_in_sequences.hdf5");
    assert_eq!(paths(file.dataset("line").unwrap().scales(0).unwrap()), ["/first", "/second"]);
    let new: Vec<Reference> = file.dataset("new").unwrap().read_scalar().unwrap();
    assert_eq!(targets(&file, &new), ["/first", "/second"]);
}

#[test]
fn axes_have_scales_and_labels() {
    let file = open("dimension_scales.h5");
    let cube = file.dataset("cube").unwrap();
    assert_eq!([0, 1, 2].map(|axis| paths(cube.scales(axis).unwrap()).join(" ")), ["/seconds /steps", "", "/x"]);
    assert_eq!([0, 1, 2].map(|axis| cube.label(axis).unwrap()), [Some("time".into()), Some("y".into()), None]);
    let names = ["steps", "x", "cube"].map(|path| file.dataset(path).unwrap().scale_name().unwrap());
    assert_eq!(names, [Some("time step".into()), Some(String::new()), None]);
    assert_fails(cube.scales(3), ErrorKind::OutOfBounds, &["/cube", "axis 3"]);
}

#[test]
fn a_reference_that_is_made_equals_the_stored_one() {
    let file = open(FILES[0]);
    let stored = references(&file, "objects").remove(0);
    assert_eq!(file.dereference(&stored).unwrap().reference(), stored);
    let dataset = file.dataset("objects").unwrap();
    let region = file.region(&dataset.region_reference(h5_read::sel![1..3]).unwrap()).unwrap();
    assert_eq!((region.dataset().id(), region.count()), (dataset.id(), 2));
}
