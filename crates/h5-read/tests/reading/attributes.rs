//! Attributes in headers and in dense storage.

use h5_read::{ErrorKind, ReadArray, sel};

use crate::fixtures::{self, assert_fails, integers, open};
use crate::patch::find_all;

#[test]
fn attributes_are_read_like_datasets() {
    for file in ["attributes_compact_earliest.h5", "attributes_compact_1_8.h5"].map(open) {
        let attr = |name| file.attr(name).unwrap();
        assert_eq!(attr("scalar").read_scalar::<f64>().unwrap(), 1.5);
        assert_eq!(attr("matrix").read_slice::<i32>(sel![.., 1]).unwrap()[..], [2, 5]);
        assert_eq!(["text", "fixed"].map(|name| attr(name).read_scalar::<String>().unwrap()), ["Tromsø", "fixed"]);
        assert!(attr("größe").read_scalar::<bool>().unwrap());
        assert!(attr("null").is_null() && attr("null").read::<f32>().unwrap().is_empty());
        assert_fails(attr("text").read::<f32>(), ErrorKind::TypeMismatch, &["attribute \"text\"", "<f4"]);
    }
}

#[test]
fn dense_attributes_are_found_by_name() {
    let file = open("attributes_dense.h5");
    assert_eq!(file.attr("attribute_59").unwrap().read_scalar::<String>().unwrap(), "text 59");
    assert_eq!(integers(&file.attr("attribute_9").unwrap()), [1, 2, 3]);
    assert!(file.has_attr("attribute_8").unwrap() && !file.has_attr("attribute_7").unwrap());
    assert_fails(file.attr("attribute_7"), ErrorKind::NotFound, &["attributes_dense.h5: /", "attribute_7"]);
}

#[test]
fn attributes_come_in_name_or_creation_order() {
    let file = open("attribute_creation_order.h5");
    assert!(!file.tracks_attr_order());
    for group in file.entries().unwrap().map(|entry| entry.open().unwrap()) {
        let orders = [group.attrs().unwrap(), group.attrs_by_creation().unwrap()];
        assert_eq!(
            orders.map(|list| list.iter().map(|attribute| attribute.name()).collect::<String>()),
            ["wxyz", "zxwy"]
        );
        assert!(group.tracks_attr_order());
    }
}

#[test]
fn users_of_a_committed_datatype_lead_to_it() {
    for file in ["committed_datatypes_earliest.h5", "committed_datatypes_1_8.h5"].map(open) {
        let point = file.get("point").unwrap().into_datatype().unwrap();
        let points = file.dataset("points").unwrap();
        assert_eq!(point.dtype().unwrap().to_string(), "{x: <f4, y: >i2}");
        assert_eq!(points.stored_type().unwrap(), point.stored_type().unwrap());
        assert_eq!(points.committed_type().unwrap().unwrap().path(), "/point");
        assert_eq!(points.attr("origin").unwrap().committed_type().unwrap().unwrap().id(), point.id());
        assert_eq!(file.dataset("of_unnamed_type").unwrap().committed_type().unwrap().unwrap().path(), "");
        assert!(point.attr("note").unwrap().committed_type().unwrap().is_none());
    }
}

#[test]
fn a_damaged_attribute_does_not_hide_the_others() {
    let sound = fixtures::bytes("attributes_compact_earliest.h5");
    let name = find_all(&sound, b"matrix\0")[0];
    let version = name - 8;
    let datatype_size = name - 3;
    let dataspace_version = name + 24;
    for damaged in [version, datatype_size, dataspace_version] {
        let mut bytes = sound.clone();
        bytes[damaged] = 0x7f;
        let file = fixtures::from_memory(bytes).unwrap();
        let attributes = file.attrs().unwrap();
        assert_eq!(attributes.len(), 7);
        for attribute in attributes {
            let is_sound = attribute.name() != "matrix";
            assert_eq!(attribute.read_dyn().is_ok(), is_sound, "{attribute:?}");
            assert_eq!(attribute.verify().is_ok(), is_sound, "{attribute:?}");
            assert_eq!(file.attr(attribute.name()).is_ok(), is_sound, "{attribute:?}");
        }
        assert_ne!(file.attr("matrix").unwrap_err().kind(), ErrorKind::NotFound);
        assert_eq!(file.attr("text").unwrap().read_scalar::<String>().unwrap(), "Tromsø");
    }
}

#[test]
fn a_damaged_heap_block_loses_only_its_own_attributes() {
    let mut bytes = fixtures::bytes("attributes_dense.h5");
    let name = find_all(&bytes, b"attribute_59\0")[0];
    bytes[name] ^= 1;
    let file = fixtures::from_memory(bytes).unwrap();
    let (lost, sound): (Vec<_>, Vec<_>) = file.attrs().unwrap().into_iter().partition(|found| found.name().is_empty());
    assert_eq!(lost.len() + sound.len(), 59);
    assert_fails(lost[0].read_dyn(), ErrorKind::Corrupt, &["checksum"]);
    assert_eq!(integers(sound.iter().find(|found| found.name() == "attribute_9").unwrap()), [1, 2, 3]);
}
