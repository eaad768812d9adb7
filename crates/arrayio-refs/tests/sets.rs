//! Zarr itself reads the sets in `cargo xtask check refs`. The command's tests cover padding and fill values.

use std::fs;
use std::path::Path;

use arrayio_refs::{ErrorKind, NoteKind, Part, ReferenceSet, Result};
use h5_read::File;
use h5_write::Writer;
use serde_json::{Value, json};

/// A file with a coordinate `time` and, along it, rows of two bytes that both hold the time.
fn write(folder: &Path, name: &str, times: &[u8], more: impl FnOnce(&mut Writer) -> Result<()>) -> (File, String) {
    let path = folder.join(name);
    let mut out = Writer::create(&path).unwrap();
    out.dataset("time").write(times).unwrap();
    let rows: Vec<u8> = times.iter().flat_map(|&time| [time, time]).collect();
    out.dataset("rows").write(array_core::Array::from_shape_vec([times.len(), 2], rows).unwrap()).unwrap();
    out.attach_scale("rows", 0, "time").unwrap();
    more(&mut out).unwrap();
    out.finish().unwrap();
    (File::open(&path).unwrap(), path.display().to_string())
}

fn refs_of(set: &ReferenceSet) -> Value {
    let mut json = Vec::new();
    set.write_json(&mut json).unwrap();
    serde_json::from_slice::<Value>(&json).unwrap()["refs"].take()
}

fn document(text: &Value) -> Value {
    serde_json::from_str(text.as_str().unwrap()).unwrap()
}

fn bytes_at(reference: &Value) -> Vec<u8> {
    let [start, len] = [1, 2].map(|index| reference[index].as_u64().unwrap() as usize);
    fs::read(reference[0].as_str().unwrap()).unwrap()[start..][..len].to_vec()
}

#[test]
fn a_note_says_that_an_array_is_too_large_to_be_copied() {
    let folder = tempfile::tempdir().unwrap();
    let (file, location) = write(folder.path(), "a.h5", &[1, 2], |out| {
        out.dataset("fits").write(vec![String::from("x"); 65_536])?;
        out.dataset("large").write(vec![String::from("x"); 65_537]).map(drop)
    });
    let set = ReferenceSet::new(&file, &location).unwrap();
    let lost: Vec<_> = set.notes().filter(|note| note.kind() == NoteKind::Lost).collect();
    assert_eq!(lost.len(), 1);
    assert_eq!(lost[0].path(), "/large");
    assert!(lost[0].reason().contains("too large to be copied"), "{}", lost[0]);
}

#[test]
fn what_is_left_out_comes_back_as_notes() {
    let folder = tempfile::tempdir().unwrap();
    let (file, location) = write(folder.path(), "a.h5", &[1, 2], |out| {
        out.soft_link("soft", "rows")?;
        out.external_link("far", "b.h5", "rows")
    });
    let set = ReferenceSet::from_groups([("a", ReferenceSet::new(&file, &location).unwrap())]).unwrap();
    let notes: Vec<_> = set.notes().map(|note| (note.path(), note.kind())).collect();
    assert_eq!(notes, [("/a/far", NoteKind::Lost), ("/a/soft", NoteKind::LeftOut)]);
    let refs = refs_of(&set);
    assert_eq!(document(&refs["a/rows/.zattrs"]), json!({"_ARRAY_DIMENSIONS": ["time", "phony_dim_0"]}));
    assert_eq!(bytes_at(&refs["a/rows/0.0"]), [1, 1, 2, 2]);
    assert!(refs[".zgroup"].is_string() && refs["a/.zgroup"].is_string());
}

#[test]
fn parts_are_joined_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let part = |name, times: &[u8], dimension| {
        let (file, location) = write(folder.path(), name, times, |_| Ok(()));
        Part::new(&file, &location, dimension).unwrap()
    };
    let refs = refs_of(&ReferenceSet::concat([part("a.h5", &[1, 2], "time"), part("b.h5", &[3], "time")]).unwrap());
    assert_eq!(document(&refs["rows/.zarray"])["shape"], json!([3, 2]));
    assert_eq!(["rows/0.0", "rows/1.0", "rows/2.0"].map(|key| bytes_at(&refs[key])), [[1, 1], [2, 2], [3, 3]]);
    for parts in [vec![], vec![part("c.h5", &[1], "time"), part("d.h5", &[2], "phony_dim_0")]] {
        assert_eq!(ReferenceSet::concat(parts).unwrap_err().kind(), ErrorKind::InvalidInput);
    }
}
