//! Every fixture against its listing. The command's tests compare the values that are not plain numbers.

use h5_read::{ByteOrder, Dataset, Entry, File, Link, Object, ReadArray};
use serde_json::{Value, json};

use crate::fixtures;

fn shape_of(array: &impl ReadArray) -> Value {
    if array.is_null() { Value::Null } else { json!(array.shape()) }
}

fn checksum(dataset: &Dataset) -> u32 {
    let values = dataset.read_dyn().unwrap().astype(&dataset.dtype().with_order(ByteOrder::Little)).unwrap();
    crc32fast::hash(values.as_bytes().unwrap())
}

fn check_object(object: &Object, expected: &Value) {
    let attributes = object.attrs().unwrap();
    assert_eq!(attributes.len(), expected["attrs"].as_object().map_or(0, |attrs| attrs.len()), "{object:?}");
    for attribute in attributes {
        assert_eq!(shape_of(&attribute), expected["attrs"][attribute.name()]["shape"], "{object:?} {attribute:?}");
        assert_eq!(object.attr(attribute.name_bytes()).unwrap().dtype(), attribute.dtype());
        attribute.verify().unwrap();
    }
    if let Object::Dataset(dataset) = object {
        assert_eq!(shape_of(dataset), expected["shape"], "{dataset:?}");
        // An object that no link leads to cannot be told from a removed one.
        assert_eq!(dataset.verify().is_err(), dataset.file().filename().ends_with("anonymous_group.h5"), "{dataset:?}");
        if let Some(crc) = expected["crc32"].as_u64() {
            assert_eq!(
                (u64::from(checksum(dataset)), json!(dataset.dtype().to_string())),
                (crc, expected["dtype"].clone()),
                "{dataset:?}"
            );
        }
    }
}

fn kind_of(entry: &Entry) -> &'static str {
    match (entry.link(), entry.open()) {
        (Link::Hard(_), _) if entry.is_repeat() => "hard_link",
        (Link::Hard(_), Ok(Object::Group(_))) => "group",
        (Link::Hard(_), Ok(Object::Dataset(_))) => "dataset",
        (Link::Hard(_), object) => object.map(|_| "datatype").unwrap(),
        (Link::Soft(_), _) => "soft_link",
        (Link::External { .. }, _) => "external_link",
        _ => "other",
    }
}

#[test]
fn every_fixture_has_the_names_shapes_and_checksums_that_libhdf5_reads() {
    for name in fixtures::names() {
        check_file(&fixtures::open(&name), &name);
    }
}

/// Compares a file with the listing of the fixture `name`.
pub fn check_file(file: &File, name: &str) {
    let listing = fixtures::listing(name);
    check_object(&file.get("/").unwrap(), &listing[0]);
    let entries: Vec<Entry> = file.walk().map(Result::unwrap).collect();
    assert_eq!(entries.len(), listing.len() - 1, "{name}");
    for (entry, expected) in entries.iter().zip(&listing[1..]) {
        assert_eq!(json!([entry.path(), kind_of(entry)]), json!([expected["path"], expected["kind"]]), "{name}");
        assert_eq!(&file.link(entry.path_bytes()).unwrap(), entry.link(), "{name}");
        if matches!(entry.link(), Link::Hard(_)) && !entry.is_repeat() {
            check_object(&entry.open().unwrap(), expected);
        }
    }
}
