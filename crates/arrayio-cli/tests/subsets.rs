//! `convert` with slices, `--sel` and `--storage-for`. Expected values are arithmetic.
//! `cargo xtask check conventions` puts such copies before netCDF itself.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use arrayio::{DType, ReadArray, Reference, ReferenceKind, h5, npy, npz, sel};
use sandbox::{Sandbox, array};

/// `field` and `short` lie on `time`, and `other` only has the same length.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("time").unlimited(0).write([10, 11, 12, 13])?;
        out.dataset("x").write([0.5, 1.5, 2.5])?;
        out.dataset("field").unlimited(0).chunks([2, 3]).deflate(4).write(array([4, 3], 0..12))?;
        out.dataset("short").unlimited(0).write([7, 8])?;
        out.dataset("other").chunks([4, 3]).deflate(1).write(array([4, 3], 0..12))?;
        out.set_attr("other", "units", "K")?;
        out.set_label("field", 1, "across")?;
        out.attach_scale("field", 0, "time")?;
        out.attach_scale("field", 1, "x")?;
        out.attach_scale("short", 0, "time")
    });
    sandbox
}

fn content(file: &h5::File, path: &str) -> (Vec<u64>, Vec<i32>) {
    let dataset = file.dataset(path).unwrap();
    (dataset.shape().into(), dataset.read().unwrap().into_vec())
}

#[test]
fn a_dimension_is_cut_in_all_that_have_it() {
    let sandbox = sandbox();
    sandbox.ok(&["convert", "a.h5", "b.h5", "--sel", "time=1:3", "--sel", "across=::-2"]);
    let copy = sandbox.open_hdf5("b.h5");
    assert_eq!(content(&copy, "field"), (vec![2, 2], vec![5, 3, 8, 6]));
    assert_eq!((content(&copy, "time").1, content(&copy, "short").1), (vec![11, 12], vec![8]));
    assert_eq!(content(&copy, "other").0, [4, 3]);
    let field = copy.dataset("field").unwrap();
    assert_eq!(field.scales(1).unwrap()[0].read::<f64>().unwrap()[..], [2.5, 0.5]);
    assert_eq!((field.chunk_shape(), &field.max_shape()[..]), (Some(&[2, 2][..]), &[None, Some(2)][..]));
    assert_eq!(field.filters().unwrap()[0].client_values(), [4]);
}

#[test]
fn a_slice_cuts_its_scales_and_keeps_their_axes() {
    let sandbox = sandbox();
    sandbox.says(&["convert", "a.h5", "b.h5", "field[-1]", "other[1, 1:]"], 0, "/field keeps all its axes");
    let copy = sandbox.open_hdf5("b.h5");
    assert_eq!((content(&copy, "field"), content(&copy, "time").1), ((vec![1, 3], vec![9, 10, 11]), vec![13]));
    assert_eq!(content(&copy, "other"), (vec![2], vec![4, 5]));
    assert_eq!(copy.get("other").unwrap().attr("units").unwrap().read_scalar::<String>().unwrap(), "K");
    assert!(!copy.contains("short").unwrap());
}

#[test]
fn slices_without_axes_or_elements_are_copied() {
    let sandbox = sandbox();
    for (slice, wanted) in [("other[2, 1]", (vec![], vec![7])), ("other[:0]", (vec![0, 3], vec![]))] {
        sandbox.ok(&["convert", "a.h5", "b.h5", slice, "-f"]);
        assert_eq!(content(&sandbox.open_hdf5("b.h5"), "other"), wanted);
    }
    sandbox.ok(&["convert", "a.h5", "b.h5", "--sel", "time=:0", "-f"]);
    assert_eq!(sandbox.open_hdf5("b.h5").dataset("field").unwrap().max_shape(), [None, Some(3)]);
}

#[test]
fn numpys_formats_take_and_give_slices() {
    let sandbox = sandbox();
    sandbox.ok(&["convert", "a.h5", "b.npy", "field[1:, 0]"]);
    assert_eq!(npy::load::<i32>(sandbox.path("b.npy")).unwrap(), array([3], [3, 6, 9]));
    sandbox.ok(&["convert", "b.npy", "b.h5", "[::-2]"]);
    assert_eq!(content(&sandbox.open_hdf5("b.h5"), "data").1, [9, 3]);
    sandbox.ok(&["convert", "a.h5", "b.npz", "--sel", "/time=[0,3]"]);
    let field = npz::File::open(sandbox.path("b.npz")).unwrap().array("field").unwrap();
    assert_eq!(field.read::<i32>().unwrap(), array([2, 3], [0, 1, 2, 9, 10, 11]));
}

#[test]
fn cuts_that_cannot_be_are_refused() {
    let sandbox = sandbox();
    let refuses =
        |flags: &[&str], status, words| sandbox.says(&[&["convert", "a.h5", "b.h5"], flags].concat(), status, words);
    refuses(&["--sel", "tim=0"], 1, "the file has across, time, x");
    refuses(&["--sel", "time"], 2, "DIMENSION=SLICE");
    refuses(&["--sel", "time=4"], 1, "outside the 4 positions");
    refuses(&["--sel", "time=::-1"], 1, "/short is shorter than its dimension");
    refuses(&["field[:2]", "short[:1]"], 1, "cut in two ways");
    refuses(&["other[0]", "other[1]"], 2, "cut in two ways");
    refuses(&["--storage-for", "other"], 2, "needs a flag for storage");
    assert_eq!(sandbox.names(), ["a.h5"]);
}

#[test]
fn a_region_of_what_is_cut_is_not_referred_to() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("data").write([1, 2, 3])?;
        let region = out.region_reference("data", sel![2..])?;
        out.set_attr_as("/", "last", region, DType::reference(ReferenceKind::Region))
    });
    sandbox.says(&["convert", "a.h5", "b.h5", "data[1:]"], 0, "become null: 1");
    assert!(sandbox.open_hdf5("b.h5").attr("last").unwrap().read_scalar::<Reference>().unwrap().is_null());
}

#[test]
fn storage_flags_can_be_limited() {
    let sandbox = sandbox();
    sandbox.ok(&["convert", "a.h5", "b.h5", "--deflate", "9", "--storage-for", "field"]);
    let level = |path| sandbox.open_hdf5("b.h5").dataset(path).unwrap().filters().unwrap()[0].client_values()[0];
    assert_eq!((level("field"), level("other")), (9, 1));
    sandbox.ok(&["convert", "a.h5", "b.npz", "--deflate", "9", "--storage-for", "field"]);
    let archive = npz::File::open(sandbox.path("b.npz")).unwrap();
    let is_stored = |name| archive.member(name).unwrap().compression() == npz::Compression::Stored;
    assert_eq!((is_stored("field"), is_stored("other")), (false, true));
}
