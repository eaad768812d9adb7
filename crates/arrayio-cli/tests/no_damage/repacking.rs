//! A copy over its own input loses nothing, and no conversion drops data in silence.

use std::fs;

use arrayio::h5::{self, Layout};
use arrayio::{ReadArray, npz};

use crate::sandbox::{Sandbox, fixture};

fn with_fixtures(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        fs::copy(fixture(name), sandbox.path(name.rsplit('/').next().unwrap())).unwrap();
    }
    sandbox
}

#[test]
fn virtual_and_external_datasets_stay_as_they_are() {
    let sandbox = with_fixtures(&["hdf5/virtual_missing_sources.h5", "hdf5/external_storage.h5"]);
    for (file, path, layout) in
        [("virtual_missing_sources.h5", "rows", Layout::Virtual), ("external_storage.h5", "segments", Layout::External)]
    {
        sandbox.ok(&["convert", file, file, "--force", "--deflate", "4"]);
        assert_eq!(sandbox.open_hdf5(file).dataset(path).unwrap().layout().unwrap(), layout);
    }
}

#[test]
fn what_cannot_be_kept_stops_it() {
    let sandbox = with_fixtures(&["hdf5/user_defined_link.h5"]);
    let before = fs::read(sandbox.path("user_defined_link.h5")).unwrap();
    let outcome = sandbox.run(&["convert", "user_defined_link.h5", "./user_defined_link.h5", "--force"]);
    assert_eq!(outcome.status, Some(1), "{outcome:?}");
    assert!(fs::read(sandbox.path("user_defined_link.h5")).unwrap() == before);
}

#[test]
fn comments_other_members_and_their_order_are_copied() {
    let sandbox = with_fixtures(&["numpy/mixed.npz"]);
    let summary = |file: npz::File| {
        let names: Vec<_> = file.members().map(|member| member.file_name().to_owned()).collect();
        (names, file.comment().unwrap())
    };
    sandbox.ok(&["convert", "mixed.npz", "mixed.npz", "--force", "--deflate", "6"]);
    let original = summary(npz::File::open(fixture("numpy/mixed.npz")).unwrap());
    assert!(!original.1.is_empty());
    assert_eq!(summary(npz::File::open(sandbox.path("mixed.npz")).unwrap()), original);

    sandbox.write_hdf5("a.h5", |out| out.set_comment("/", "calibrated"));
    sandbox.ok(&["convert", "a.h5", "b.h5"]);
    assert_eq!(sandbox.open_hdf5("b.h5").comment(), Some(&b"calibrated"[..]));
}

#[test]
fn a_second_array_in_an_npy_file_is_not_dropped() {
    let sandbox = Sandbox::new();
    sandbox.save("one.npy", [1u8, 2]);
    fs::write(sandbox.path("two.npy"), fs::read(sandbox.path("one.npy")).unwrap().repeat(2)).unwrap();
    sandbox.says(&["convert", "two.npy", "a.h5"], 1, "array");
    sandbox.says(&["diff", "one.npy", "two.npy"], 2, "array");
    sandbox.says(&["cat", "two.npy", "-o", "a.csv"], 1, "array");
    sandbox.says(&["cat", "two.npy", "data", "-o", "two.npy", "--force"], 1, "after its array");
    assert_eq!(sandbox.names(), ["one.npy", "two.npy"]);
    sandbox.ok(&["convert", "two.npy", "a.h5", "data"]);
}

#[test]
fn a_lossy_flag_spares_integers_and_coordinates_unless_they_are_named() {
    let sandbox = Sandbox::new();
    let values: Vec<f64> = (0..64).map(|index| f64::from(index).sqrt()).collect();
    sandbox.write_hdf5("a.h5", |out| {
        for name in ["field", "lat", "x", "x_bounds"] {
            out.dataset(name).write(&values)?;
        }
        out.dataset("counts").write(Vec::from_iter((0..64).map(|index: i32| index.pow(3))))?;
        out.set_attr("lat", "units", "degrees_north")?;
        out.make_scale("x", "x")?;
        out.set_attr("x", "bounds", "x_bounds")
    });
    let rounded = |file: h5::File| {
        let is_rounded = |name: &&str| !file.dataset(name).unwrap().filters().unwrap().is_empty();
        ["counts", "field", "lat", "x", "x_bounds"].into_iter().filter(is_rounded).collect::<Vec<_>>()
    };
    sandbox.ok(&["convert", "a.h5", "b.h5", "--zfp", "rate=8"]);
    assert_eq!(rounded(sandbox.open_hdf5("b.h5")), ["field"]);
    assert_eq!(sandbox.open_hdf5("b.h5").dataset("x").unwrap().read::<f64>().unwrap()[..], values);
    sandbox.ok(&["convert", "a.h5", "c.h5", "--zfp", "rate=8", "--storage-for", "x"]);
    assert_eq!(rounded(sandbox.open_hdf5("c.h5")), ["x"]);
}

#[test]
#[cfg(unix)]
fn a_file_that_libhdf5_is_writing_is_read_only_on_request() {
    let sandbox = with_fixtures(&["hdf5/climate.h5"]);
    let writer = fs::File::open(sandbox.path("climate.h5")).unwrap();
    writer.lock().unwrap();
    sandbox.says(&["cat", "climate.h5", "stations"], 1, "--read-locked");
    sandbox.ok(&["cat", "climate.h5", "stations", "--read-locked"]);
}

#[test]
fn a_copy_does_not_replace_a_file_that_its_input_leads_to() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("data.h5", |out| out.dataset("x").write([1, 2]).map(drop));
    sandbox.write_hdf5("link.h5", |out| out.external_link("x", "data.h5", "x"));
    sandbox.says(&["convert", "link.h5", "data.h5", "--force"], 1, "/x has its data there");
    sandbox.ok(&["cat", "link.h5", "x"]);
}
