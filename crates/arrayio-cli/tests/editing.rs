//! `set`, `append`, `mv`, `rm` and `cp`. Expected values and types are what h5py gives for the same change.
//! `cargo xtask check conventions` puts edited files before netCDF4 and pandas.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use std::fs;

use arrayio::{DType, DynArray, Element, Encoding, Kind, Padding, ReadArray, StringType, h5, npz};
use sandbox::{Sandbox, array, fixture};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("run/grid").unlimited(0).deflate(1).write(array([2, 3], 0..6i16))?;
        out.dataset("floats").write([0f32; 3])?;
        out.dataset("words").write(["a", "b"])?;
        let members = [("n", DynArray::new([1u8, 2])?), ("pair", DynArray::new(array([2, 2], [0.0; 4]))?)];
        out.dataset("log").write(DynArray::from_fields([2], members)?)?;
        out.soft_link("nowhere", "missing")?;
        out.set_attr("run", "note", "kept")
    });
    sandbox
}

fn netcdf() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::copy(fixture("hdf5/netcdf4.nc"), sandbox.path("a.h5")).unwrap();
    sandbox
}

fn values<T: Element>(sandbox: &Sandbox, path: &str) -> Vec<T> {
    sandbox.open_hdf5("a.h5").dataset(path).unwrap().read().unwrap().into_vec()
}

fn attribute(sandbox: &Sandbox, path: &str, name: &str) -> h5::Attribute {
    sandbox.open_hdf5("a.h5").get(path).unwrap().attr(name).unwrap()
}

fn paths(sandbox: &Sandbox) -> Vec<String> {
    sandbox.open_hdf5("a.h5").walk().map(|entry| entry.unwrap().path().to_owned()).collect()
}

#[test]
fn attributes_get_h5pys_types() {
    let sandbox = sandbox();
    for (value, dtype, shape, printed) in [
        ("-3", DType::of::<i64>(), &[][..], "-3"),
        ("18446744073709551615", DType::of::<u64>(), &[], "18446744073709551615"),
        ("-1e-5", DType::of::<f64>(), &[], "-1e-05"),
        ("NaN", DType::of::<f64>(), &[], "nan"),
        ("true", DType::of::<bool>(), &[], "True"),
        ("NaN", DType::of::<String>(), &[], "NaN"),
        ("[[1, 2.5]]", DType::of::<f64>(), &[1, 2], "[[1.  2.5]]"),
        ("[]", DType::of::<f64>(), &[0], "[]"),
        ("\"2\"", DType::of::<String>(), &[], "2"),
        ("[\"a\", \"é\"]", DType::of::<String>(), &[2], "['a' 'é']"),
        ("m s-1", DType::of::<String>(), &[], "m s-1"),
        ("", DType::of::<String>(), &[], ""),
    ] {
        sandbox.ok(&["set", "--raw", "a.h5", "run@x", value]);
        let found = attribute(&sandbox, "run", "x");
        assert_eq!((found.dtype().to_string(), found.shape()), (dtype.to_string(), shape), "{value}");
        assert_eq!(sandbox.ok(&["cat", "a.h5", "run@x"]).trim_end(), printed);
    }
    sandbox.save("range.npy", [1f32, 2.0]);
    sandbox.ok(&["set", "a.h5", "@range", "--from", "range.npy"]);
    assert_eq!(attribute(&sandbox, "/", "range").dtype(), &DType::of::<f32>());
}

#[test]
fn text_of_fixed_length_stays_so() {
    let sandbox = Sandbox::new();
    let terminated = |size| DType::new(size, Kind::String(StringType::new(Encoding::Ascii, Padding::NullTerminated)));
    sandbox.write_hdf5("a.h5", |out| {
        out.set_attr_as("/", "as_netcdf", "K", terminated(1)?)?;
        out.set_attr_as("/", "as_c", "K", terminated(2)?)
    });
    for (name, size) in [("as_netcdf", 6), ("as_c", 7)] {
        sandbox.ok(&["set", "a.h5", &format!("@{name}"), "kelvin"]);
        let found = attribute(&sandbox, "/", name);
        assert_eq!(
            (found.dtype(), &found.read_scalar::<String>().unwrap()[..]),
            (&terminated(size).unwrap(), "kelvin")
        );
    }
}

#[test]
fn elements_are_set_from_json() {
    let sandbox = sandbox();
    for (target, value) in [
        ("run/grid[:, ::2]", "[-1, 7.0]"),
        ("floats", "[0.1, \"-Infinity\", 3]"),
        ("words[1]", "12"),
        ("log[0]", r#"{"n": 9, "pair": [1, 2]}"#),
        ("log[1, 'pair']", "0.5"),
    ] {
        sandbox.ok(&["set", "a.h5", target, value]);
    }
    assert_eq!(values::<i16>(&sandbox, "run/grid"), [-1, 1, 7, -1, 4, 7]);
    assert_eq!(values::<f32>(&sandbox, "floats"), [0.1, f32::NEG_INFINITY, 3.0]);
    assert_eq!(values::<String>(&sandbox, "words"), ["a", "12"]);
    assert_eq!(sandbox.ok(&["cat", "a.h5", "log", "--csv"]), "n,pair[0],pair[1]\n9,1.0,2.0\n2,0.5,0.5\n");
}

#[test]
fn values_come_from_files_and_rounding_is_named() {
    let sandbox = sandbox();
    sandbox.save("row.npy", [7, 8, 9]);
    sandbox.save("doubles.npy", [0.1, 0.5, 2.0]);
    sandbox.ok(&["set", "a.h5", "run/grid[0]", "--from", "row.npy"]);
    sandbox.ok(&["append", "a.h5", "run/grid", "row.npy"]);
    assert_eq!(values::<i16>(&sandbox, "run/grid"), [7, 8, 9, 3, 4, 5, 7, 8, 9]);
    sandbox.says(&["set", "a.h5", "floats[:]", "--from", "doubles.npy"], 0, "rounded from <f8 to <f4");
    assert_eq!(values::<f32>(&sandbox, "floats"), [0.1, 0.5, 2.0]);
}

#[test]
fn a_mistake_is_explained_and_changes_no_byte() {
    let sandbox = sandbox();
    sandbox.save("huge.npy", [1.0, 1e300, 2.5]);
    sandbox.save("pair.npy", [1, 2]);
    let before = fs::read(sandbox.path("a.h5")).unwrap();
    for (call, status, words) in [
        (&["set", "a.h5", "run/grid[0]", "[1, 2, 40000]"][..], 1, "40000"),
        (&["set", "a.h5", "run/grid[0]", "1.5"], 1, "1.5 does not fit <i2"),
        (&["set", "a.h5", "run/grid[0]", "[1, 2]"], 1, "cannot be broadcast"),
        (&["set", "a.h5", "run/grid[2]", "1"], 1, "outside"),
        (&["set", "a.h5", "floats[0]", "1e39"], 1, "does not fit <f4"),
        (&["set", "a.h5", "floats[0]", "16777217"], 1, "does not fit <f4"),
        (&["set", "a.h5", "floats[0]", "warm"], 1, "does not fit <f4"),
        (&["set", "a.h5", "floats", "--from", "huge.npy"], 1, "does not fit <f4"),
        (&["set", "a.h5", "log[0]", "{\"n\": 1}"], 1, "\"pair\": it is missing"),
        (&["set", "a.h5", "run[0]", "1"], 1, "/run is no dataset"),
        (&["set", "a.h5", "rum@x", "1"], 1, "did you mean /run"),
        (&["set", "a.h5", "run@note[0]", "1"], 2, "set whole"),
        (&["set", "a.h5", "@x", "18446744073709551616"], 1, "18446744073709551616"),
        (&["set", "a.h5", "@x", "[1, [2]]"], 1, "do not form an array"),
        (&["set", "a.h5", "@x", "{}"], 1, "JSON string"),
        (&["set", "a.h5", "@x", "--frm"], 2, "no flag --frm"),
        (&["append", "a.h5", "run/grid", "pair.npy"], 1, "does not continue"),
        (&["append", "a.h5", "run/grid", "huge.npy"], 1, "/run/grid"),
        (&["append", "a.h5", "floats", "pair.npy"], 1, "cannot grow"),
        (&["mv", "a.h5", "floats", "words"], 1, "exists already"),
        (&["mv", "a.h5", "run", "run/inner"], 1, "into itself"),
        (&["mv", "a.h5", "run@note", "@note"], 2, "stays with its object"),
        (&["rm", "a.h5", "floats", "word"], 1, "did you mean /words"),
        (&["rm", "a.h5", "floats", "run@none"], 1, "no attribute"),
        (&["rm", "a.h5", "/"], 2, "root"),
        (&["cp", "pair.npy", "/", "a.h5", "floats"], 1, "exists already"),
        (&["cp", "a.h5", "floats", "b.npy", "x"], 2, "HDF5 only"),
        (&["set", "missing.h5", "@x", "1"], 1, "missing.h5"),
        (&["set", "pair.npy", "[0]", "1"], 1, "HDF5"),
    ] {
        sandbox.says(call, status, words);
        assert!(fs::read(sandbox.path("a.h5")).unwrap() == before, "{call:?}");
    }
    assert_eq!(sandbox.names(), ["a.h5", "huge.npy", "pair.npy"]);
}

#[test]
fn a_value_that_fails_late_leaves_the_earlier_ones_unwritten() {
    const LEN: usize = 3 << 20;
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("contiguous").write(vec![1u8; LEN])?;
        out.dataset("chunked").unlimited(0).chunks([100_000]).write(vec![1u8; LEN]).map(drop)
    });
    let mut rows = vec![2i64; LEN];
    rows[LEN - 1] = 300;
    sandbox.save("rows.npy", rows);
    let before = fs::read(sandbox.path("a.h5")).unwrap();
    for call in [
        &["set", "a.h5", "contiguous[:]", "--from", "rows.npy"][..],
        &["set", "a.h5", "chunked[:]", "--from", "rows.npy"],
        &["append", "a.h5", "chunked", "rows.npy"],
    ] {
        sandbox.says(call, 1, "300");
        assert!(fs::read(sandbox.path("a.h5")).unwrap() == before, "{call:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_plain_elements_as_they_were() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| out.dataset("x").write(vec![1u8; 4 << 20]).map(drop));
    let before = fs::read(sandbox.path("a.h5")).unwrap();
    // Shells count this limit in blocks of 512 or 1024 bytes. With neither is there room for the new elements.
    let script = "ulimit -f 6000; exec \"$0\" set a.h5 'x[:]' 2";
    let mut shell = std::process::Command::new("sh");
    let outcome =
        shell.args(["-c", script, env!("CARGO_BIN_EXE_arrayio")]).current_dir(sandbox.path("")).output().unwrap();
    assert_eq!(outcome.status.code(), Some(1), "{outcome:?}");
    assert!(fs::read(sandbox.path("a.h5")).unwrap() == before);
}

#[cfg(unix)]
#[test]
fn a_file_that_libhdf5_has_open_is_not_changed() {
    let sandbox = sandbox();
    let reader = fs::File::open(sandbox.path("a.h5")).unwrap();
    reader.lock_shared().unwrap();
    sandbox.says(&["rm", "a.h5", "floats"], 1, "locked");
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_file_as_it_was() {
    let sandbox = sandbox();
    sandbox.save("big.npy", vec![1u8; 4 << 20]);
    let before = paths(&sandbox);
    let script = "ulimit -f 1000; exec \"$0\" cp big.npy / a.h5 big";
    let mut shell = std::process::Command::new("sh");
    let outcome =
        shell.args(["-c", script, env!("CARGO_BIN_EXE_arrayio")]).current_dir(sandbox.path("")).output().unwrap();
    assert_eq!((outcome.status.code(), paths(&sandbox)), (Some(1), before), "{outcome:?}");
    sandbox.ok(&["verify", "a.h5"]);
}

#[test]
fn names_and_attributes_are_moved_and_removed() {
    let sandbox = sandbox();
    sandbox.ok(&["mv", "a.h5", "run", "2024/a@b"]);
    sandbox.ok(&["mv", "a.h5", "2024/a@b@note", "2024/a@b@remark"]);
    sandbox.ok(&["mv", "a.h5", "nowhere", "two\nlines"]);
    assert_eq!(attribute(&sandbox, "2024/a@b", "remark").read_scalar::<String>().unwrap(), "kept");
    sandbox.ok(&["rm", "a.h5", "2024/a@b", "2024/a@b/grid", "2024/a@b@remark", "two\\nlines", "log", "/log"]);
    assert_eq!(paths(&sandbox), ["/2024", "/floats", "/words"]);
}

#[test]
fn an_attached_scale_goes_only_with_its_users_or_by_force() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        ["a", "b", "c", "x", "y"].into_iter().try_for_each(|name| out.dataset(name).write([1, 2]).map(drop))?;
        [("a", "x"), ("b", "x"), ("c", "y")].into_iter().try_for_each(|(user, scale)| out.attach_scale(user, 0, scale))
    });
    sandbox.says(&["rm", "a.h5", "x", "a"], 1, "attached to /b; --force");
    sandbox.ok(&["rm", "a.h5", "y", "c", "a"]);
    assert_eq!(attribute(&sandbox, "x", "REFERENCE_LIST").shape(), [1]);
    sandbox.says(&["rm", "a.h5", "x", "--force"], 0, "detached");
    assert_eq!(
        (paths(&sandbox), sandbox.open_hdf5("a.h5").get("b").unwrap().attrs().unwrap().len()),
        (vec!["/b".into()], 0)
    );
}

#[test]
fn any_format_is_copied_in() {
    let sandbox = sandbox();
    sandbox.save("row.npy", [7, 8, 9]);
    let mut archive = npz::Writer::create(sandbox.path("b.npz")).unwrap();
    archive.array("x").write([1, 2]).and(archive.array("y").write(3)).and(archive.finish()).unwrap();
    sandbox.ok(&["cp", "row.npy", "[1:]", "a.h5", "in/row", "--deflate", "2"]);
    sandbox.ok(&["cp", "b.npz", "/", "a.h5", "in/all"]);
    sandbox.ok(&["cp", "b.npz", "x", "a.h5", "in/one"]);
    sandbox.ok(&["cp", "a.h5", "run", "new.h5", "tree"]);
    sandbox.ok(&["cp", "new.h5", "tree", "a.h5", "in/tree"]);
    sandbox.ok(&["cp", "./a.h5", "run/grid[1]", "a.h5", "in/own"]);
    let found = ["row", "all/x", "all/y", "one", "own"].map(|name| values::<i32>(&sandbox, &format!("in/{name}")));
    assert_eq!(found, [vec![8, 9], vec![1, 2], vec![3], vec![1, 2], vec![3, 4, 5]]);
    assert_eq!(sandbox.open_hdf5("a.h5").dataset("in/row").unwrap().filters().unwrap().len(), 1);
    sandbox.ok(&["diff", "a.h5", "a.h5", "run", "in/tree"]);
}

#[test]
fn a_variable_finds_its_dimensions_in_the_destination() {
    let sandbox = netcdf();
    let original = fixture("hdf5/netcdf4.nc");
    let count = paths(&sandbox).len();
    sandbox.ok(&["cp", &original, "pressure", "a.h5", "second"]);
    sandbox.ok(&["cp", "a.h5", "pressure", "a.h5", "third"]);
    assert_eq!(paths(&sandbox).len(), count + 2);
    // A dimension that is cut is another one.
    for (from, name, scale) in [(&original[..], "fourth", "/lat_1"), ("a.h5", "fifth", "/lat_2")] {
        sandbox.says(&["cp", from, "pressure[:, 1:]", "a.h5", name], 0, scale);
        let lat = sandbox.open_hdf5("a.h5").dataset(name).unwrap().scales(1).unwrap().remove(0);
        assert_eq!((lat.path(), lat.shape()), (scale, &[2][..]));
    }
}
