//! `verify`, and files that are damaged, huge or meant to do harm.

use std::fs;

use arrayio::{ReadArray, sel};

use crate::dump::listed_fixtures;
use crate::sandbox::{CLIMATE, Sandbox, fixture};

#[test]
fn verify_accepts_every_fixture() {
    let mut files = listed_fixtures(&fixture(""));
    // An object that no link leads to cannot be told from a removed one.
    files.retain(|file| !file.ends_with("anonymous_group.h5"));
    let arguments: Vec<_> = ["verify", "--fill-missing"].into_iter().chain(files.iter().map(String::as_str)).collect();
    assert_eq!(Sandbox::new().ok(&arguments).matches(": ok, ").count(), files.len());
}

#[test]
fn verify_names_a_flipped_bit_and_a_foreign_file() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", *b"some marked bytes");
    for (copy, flag, place) in
        [("a.h5", "--fletcher32", "a.h5: /data"), ("a.npz", "--force", "a.npz: member \"data.npy\"")]
    {
        sandbox.ok(&["convert", "a.npy", copy, flag]);
        let mut bytes = fs::read(sandbox.path(copy)).unwrap();
        let at = bytes.windows(6).position(|window| window == b"marked").unwrap();
        bytes[at] ^= 1;
        fs::write(sandbox.path(copy), bytes).unwrap();
        sandbox.says(&["verify", copy, CLIMATE], 1, place);
    }
    fs::write(sandbox.path("text.h5"), "plain text").unwrap();
    sandbox.says(&["verify", "text.h5"], 1, "text.h5: this is no .npy, .npz or HDF5 file");
}

#[test]
fn a_huge_shape_costs_only_what_is_stored() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        let sparse =
            out.dataset("sparse").shape([1u64 << 28, 1 << 28]).chunks([4, 4]).fill_value(9u8).create::<u8>()?;
        out.write_slice(&sparse, sel![-1, -2..], [1u8, 2])
    });
    sandbox.ok(&["verify", "a.h5"]);
    assert!(sandbox.ok(&["cat", "a.h5"]).ends_with("[9 9 9 ... 9 1 2]]\n"));
    assert!(sandbox.ok(&["dump", "--json", "--max-values", "3", "a.h5"]).ends_with("\"values\":[9,9,9]}\n"));
    sandbox.ok(&["convert", "a.h5", "b.h5", "--chunks", "3,7", "--zstd", "1"]);
    let copy = sandbox.open_hdf5("b.h5").dataset("sparse").unwrap();
    assert_eq!(copy.read_slice::<u8>(sel![-1, -3..]).unwrap()[..], [9, 1, 2]);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    const HOSTILE: &str = "a\x1b[2J\u{9b}\x07b";
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset(HOSTILE).write(HOSTILE)?;
        out.soft_link("link", HOSTILE)?;
        out.set_attr("/", HOSTILE, [HOSTILE])
    });
    let calls: [&[&str]; 8] = [
        &["ls", "-a", "a.h5"],
        &["info", "a.h5"],
        &["cat", "a.h5"],
        &["cat", "a.h5", "a-[2J--b"],
        &["dump", "a.h5"],
        &["dump", "--json", "a.h5"],
        &["diff", "a.h5", CLIMATE],
        &["convert", "a.h5", "a.npz"],
    ];
    for call in calls {
        let outcome = sandbox.run(call);
        let text = outcome.out + &outcome.err;
        assert!(text.contains("[2J") && !text.contains(|c: char| c.is_control() && c != '\n'), "{call:?}: {text:?}");
    }
}

#[test]
fn a_limit_names_its_flag() {
    let sandbox = Sandbox::new();
    sandbox.says(&["verify", CLIMATE, "--limit", "chunk-bytes=1K"], 1, "raise it with --limit chunk-bytes=N");
    sandbox.ok(&["verify", CLIMATE, "--limit", "chunk-bytes=1M"]);
    sandbox.says(&["verify", CLIMATE, "--limit", "bytes=1"], 2, "the limits are");
}

#[test]
fn a_file_outside_the_folder_needs_a_flag() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("inner")).unwrap();
    sandbox.write_hdf5("outer.h5", |out| out.dataset("x").write([5]).map(drop));
    sandbox.write_hdf5("inner/a.h5", |out| out.external_link("x", "../outer.h5", "/x"));
    sandbox.says(&["cat", "inner/a.h5", "x"], 1, "allow it with --other-files");
    assert_eq!(sandbox.ok(&["cat", "inner/a.h5", "x", "--other-files", "."]), "[5]\n");
}
