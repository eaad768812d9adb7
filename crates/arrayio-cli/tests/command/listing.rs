//! `ls` and `info`.

use crate::sandbox::{CLIMATE, Sandbox, fixture, squeezed};

#[test]
fn ls_is_an_aligned_tree() {
    let sandbox = Sandbox::new();
    let tree = "/coordinates/\n  latitude     (36,)  <f8\n  longitude    (72,)  <f8\n  month        (12,)  <i4\n";
    assert_eq!(sandbox.ok(&["ls", CLIMATE, "coordinates"]), tree);
    assert_eq!(sandbox.ok(&["ls", CLIMATE, "--depth", "1"]).lines().count(), 4);
}

#[test]
fn ls_shows_storage_attributes_and_links() {
    let sandbox = Sandbox::new();
    let lines = squeezed(&sandbox.ok(&["ls", "-a", CLIMATE, "surface"]));
    assert_eq!(lines[1], "temperature (12, 36, 72) <f4 chunks (3, 36, 72) shuffle, deflate 4 7.59x");
    assert_eq!(lines.last().unwrap(), "@units 'K'");
    let links = squeezed(&sandbox.ok(&["ls", &fixture("hdf5/links_1_8.h5")]));
    assert!(links.contains(&"soft_dangling -> /nowhere".into()) && links.contains(&"itself same as /data".into()));
    assert!(sandbox.ok(&["ls", &fixture("numpy/deflated.npz")]).contains("deflate"));
    sandbox.says(&["ls", CLIMATE, "surfac"], 1, "did you mean /surface?");
}

#[test]
fn info_describes_files_and_objects() {
    let sandbox = Sandbox::new();
    let has = |arguments: &[&str], line: &str| {
        let lines = squeezed(&sandbox.ok(arguments));
        assert!(lines.iter().any(|found| found.starts_with(line)), "{line} is not in {lines:?}");
    };
    has(&["info", CLIMATE], "format HDF5, superblock 0");
    has(&["info", CLIMATE, "surface/temperature"], "size 121.50 KiB (124416 bytes)");
    has(&["info", &fixture("hdf5/user_block_512.h5")], "user block 512 bytes");
    has(&["info", &fixture("numpy/version_2.npy")], "format .npy 2.0");
    has(&["info", &fixture("numpy/fortran_order.npy")], "layout Fortran order");
    has(&["info", &fixture("numpy/no_members.npz")], "members 0");
    sandbox.says(&["info", "missing.h5"], 1, "missing.h5");
}

#[test]
fn ls_finds_paths_by_pattern() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        ["run/deep/temp", "run/temp2", "run/wind", "t*"]
            .iter()
            .try_for_each(|path| out.dataset(*path).write([1u8]).map(drop))?;
        out.set_attr("run/wind", "units", "m/s")
    });
    let paths = |arguments: &[&str]| {
        let listing = sandbox.ok(&[&["ls", "a.h5"], arguments].concat());
        listing.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(paths(&["--flat", "-a", "run"]), "/run/ /run/deep/ /run/deep/temp /run/temp2 /run/wind /run/wind@units");
    assert_eq!(paths(&["temp*"]), "/run/deep/temp /run/temp2");
    assert_eq!(paths(&["*/temp*"]), "/run/temp2");
    assert_eq!(paths(&["/**/temp"]), "/run/deep/temp");
    assert_eq!(paths(&["de?p"]), "/run/deep/ /run/deep/temp");
    assert_eq!(paths(&["de?p", "--depth", "0"]), "/run/deep/");
    assert_eq!(paths(&["t*"]), "/t*");
    sandbox.says(&["ls", "a.h5", "x*"], 1, "nothing matches x*");
}

#[test]
fn ls_takes_several_files() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| out.dataset("x").write([1u8]).map(drop));
    sandbox.write_hdf5("b.h5", |out| out.dataset("x").write([1u8, 2]).map(drop));
    let tree = ["a.h5:", "/", "x (1,) |u1", "", "b.h5:", "/", "x (2,) |u1"];
    assert_eq!(squeezed(&sandbox.ok(&["ls", "a.h5", "b.h5"])), tree);
    assert_eq!(squeezed(&sandbox.ok(&["ls", "*.h5", "x", "--flat"])), ["a.h5:/x (1,) |u1", "b.h5:/x (2,) |u1"]);
    std::fs::write(sandbox.path("x"), "a file that is named like the dataset").unwrap();
    assert_eq!(squeezed(&sandbox.ok(&["ls", "a.h5", "x"])), ["/x (1,) |u1"]);
    let partly = sandbox.run(&["ls", "a.h5", "missing.h5", "b.h5"]);
    assert!(partly.status == Some(1) && partly.err.contains("missing.h5") && squeezed(&partly.out) == tree);
}
