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
