//! Valid files that lack data or have too much, and a reader that stops listening.

use std::fs;

use crate::sandbox::{Sandbox, fixture};

#[test]
fn whatever_reads_a_virtual_dataset_fails_on_a_missing_source_unless_told_to_fill() {
    let sandbox = Sandbox::new();
    let file = fixture("hdf5/virtual_missing_sources.h5");
    let calls: [&[&str]; 7] = [
        &["verify", &file],
        &["cat", &file, "rows"],
        &["cat", &file, "rows", "-o", "a.npy"],
        &["dump", &file],
        &["stats", &file],
        &["diff", &file, &file],
        &["plot", &file, "rows"],
    ];
    for call in calls {
        sandbox.says(call, if call[0] == "diff" { 2 } else { 1 }, "missing.h5");
        sandbox.says(&[call, &["--fill-missing"]].concat(), 0, "missing.h5");
    }
}

#[test]
fn an_external_file_that_is_cut_short_is_an_error_unless_told_to_fill() {
    let sandbox = Sandbox::new();
    let file = fixture("hdf5/external_storage.h5");
    for call in [&["verify", &file][..], &["cat", &file, "short_file"], &["convert", &file, "a.npz"]] {
        sandbox.says(call, 1, "has only 10 of 16 bytes");
        sandbox.ok(&[call, &["--fill-missing"]].concat());
    }
    sandbox.ok(&["cat", &file, "short_file[:5]"]);
}

#[test]
fn a_reference_to_a_removed_object_is_a_fault() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("target").write([1, 2])?;
        let reference = out.reference("target")?;
        out.dataset("pointer").write(reference).map(drop)
    });
    sandbox.ok(&["verify", "a.h5"]);
    sandbox.ok(&["rm", "a.h5", "target"]);
    sandbox.says(&["verify", "a.h5"], 1, "/pointer: a reference dangles");
}

#[test]
fn bytes_after_an_array_are_counted() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", [1u8, 2]);
    assert_eq!(sandbox.run(&["verify", "a.npy"]).err, "");
    fs::write(sandbox.path("a.npy"), [fs::read(sandbox.path("a.npy")).unwrap(), vec![0; 40]].concat()).unwrap();
    sandbox.says(&["verify", "a.npy"], 0, "a.npy: the array is followed by 40 bytes");
}

#[test]
fn a_closed_pipe_does_not_change_the_status() {
    let sandbox = Sandbox::new();
    sandbox.save("good.npy", [1]);
    sandbox.save("other.npy", [2]);
    fs::write(sandbox.path("bad.h5"), "plain text").unwrap();
    for (call, status) in [
        (["verify", "good.npy", "bad.h5"], 1),
        (["verify", "good.npy", "other.npy"], 0),
        (["diff", "good.npy", "other.npy"], 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(sandbox.command(&call).stdout(writer).output().unwrap().status.code(), Some(status), "{call:?}");
    }
}
