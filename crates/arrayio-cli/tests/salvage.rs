//! `convert` on files that are damaged or in several parts.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use std::fs;

use arrayio::{ReadArray, npz};
use sandbox::{CLIMATE, Sandbox, fixture};

/// A file whose last chunk has a wrong byte.
fn with_damaged_chunk() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("in.h5", |out| {
        out.dataset("early").write([7, 8])?;
        out.dataset("late").chunks([2]).deflate(1).fill_value(-1).write([1, 2, 3, 4, 5]).map(drop)
    });
    let last = sandbox.open_hdf5("in.h5").dataset("late").unwrap().chunks().unwrap().remove(2);
    let mut bytes = fs::read(sandbox.path("in.h5")).unwrap();
    bytes[last.byte_range().end as usize - 1] ^= 1;
    fs::write(sandbox.path("in.h5"), bytes).unwrap();
    sandbox
}

#[test]
fn what_is_intact_is_copied_and_the_rest_is_named() -> arrayio::Result<()> {
    let sandbox = with_damaged_chunk();
    for output in ["out.h5", "out.npz"] {
        sandbox.says(&["convert", "--salvage", "in.h5", output], 1, "/late: the elements [4:5] are lost");
    }
    assert_eq!(sandbox.open_hdf5("out.h5").dataset("late")?.read::<i32>()?[..], [1, 2, 3, 4, -1]);
    assert_eq!(npz::File::open(sandbox.path("out.npz"))?.array("late")?.read::<i32>()?[..], [1, 2, 3, 4, -1]);
    sandbox.ok(&["verify", "out.h5"]);
    sandbox.ok(&["convert", "--salvage", "in.h5", "early.h5", "early"]);
    Ok(())
}

#[test]
fn errors_name_the_flag() {
    let sandbox = with_damaged_chunk();
    sandbox.says(&["convert", "in.h5", "out.h5", "--no-filters"], 1, "--salvage");
    fs::write(sandbox.path("cut.h5"), &fs::read(CLIMATE).unwrap()[..9000]).unwrap();
    sandbox.says(&["ls", "cut.h5"], 1, "convert --salvage");
    assert_eq!(sandbox.names(), ["cut.h5", "in.h5"]);
}

#[test]
fn the_damaged_file_is_never_replaced() {
    let sandbox = with_damaged_chunk();
    sandbox.says(&["convert", "--salvage", "--force", "in.h5", "in.h5"], 1, "is also the input");
    sandbox.save("in.npy", [1]);
    sandbox.says(&["convert", "--salvage", "in.npy", "out.h5"], 2, "for HDF5 files only");
}

#[test]
fn parts_are_joined() {
    let sandbox = Sandbox::new();
    for first in ["family_earliest_00.part", "split_1_10.meta", "multi_1_10-s.h5"] {
        let first = fixture(&format!("hdf5/parts/{first}"));
        sandbox.ok(&["convert", "--force", &first, "joined.h5"]);
        sandbox.ok(&["diff", "joined.h5", &fixture("hdf5/superblock_0.h5")]);
        sandbox.says(&["refs", &first, "-o", "refs.json"], 1, "several parts");
    }
}
