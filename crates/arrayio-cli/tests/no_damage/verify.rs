//! Valid files that lack data or have too much, and a reader that stops listening.

use std::fs;

use crate::sandbox::{Sandbox, fixture};

#[test]
fn whatever_reads_a_virtual_dataset_names_its_missing_source() {
    let (sandbox, file) = (Sandbox::new(), fixture("hdf5/virtual_missing_sources.h5"));
    let calls: [&[&str]; 8] = [
        &["verify", &file],
        &["cat", &file, "rows"],
        &["cat", &file, "rows", "-o", "a.npy"],
        &["dump", &file],
        &["stats", &file],
        &["diff", &file, &file],
        &["plot", &file, "rows"],
        &["refs", &file, "-o", "refs.json"],
    ];
    for call in calls {
        sandbox.says(call, 0, "missing.h5");
    }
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
