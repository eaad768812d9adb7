//! URLs as input, from a server on loopback.

#![cfg(feature = "remote")]

#[allow(dead_code, reason = "arrayio-remote's own tests use the rest")]
#[path = "../../../arrayio-remote/tests/remote/server.rs"]
mod server;

use std::fs;

use self::server::{Answer, Server};
use crate::sandbox::{CLIMATE, Sandbox, fixture};

#[test]
fn every_subcommand_takes_a_url_and_keeps_its_query_secret() {
    let sandbox = Sandbox::new();
    let server = Server::start(&fs::read(CLIMATE).unwrap());
    let shown = server.url("/a.h5");
    let url = server.url("/a.h5?signature=secret");
    let calls: [&[&str]; 10] = [
        &["ls"],
        &["info"],
        &["cat", "surface/temperature[3, :2]"],
        &["dump", "--json"],
        &["stats"],
        &["diff", CLIMATE],
        &["plot", "surface/temperature[3]"],
        &["verify"],
        &["convert", "copy.h5", "--force"],
        &["refs", "-o", "refs.json", "--force"],
    ];
    for call in calls {
        let [local, remote] = [CLIMATE, &url].map(|input| sandbox.run(&[&[call[0], input], &call[1..]].concat()));
        assert_eq!((remote.status, remote.out), (Some(0), local.out.replace(CLIMATE, &shown)), "{call:?}");
        assert!(!remote.err.contains("signature"), "{call:?}");
    }
    let refs = fs::read_to_string(sandbox.path("refs.json")).unwrap();
    assert!(refs.contains(&format!("[\"{shown}\",")) && !refs.contains("signature"));

    sandbox.says(&["cat", &url, "absent"], 1, &format!("{shown}: "));
    server.state().answer = |_| Answer::Status(403);
    sandbox.says(&["ls", &url], 1, &format!("{shown}: access is denied"));
}

#[test]
fn a_remote_file_opens_no_other_unless_that_is_allowed() {
    let server = Server::start(&fs::read(fixture("hdf5/external_storage.h5")).unwrap());
    let sandbox = Sandbox::new();
    let url = server.url("/a.h5");
    for name in ["a", "b", "c"].map(|letter| format!("external_storage_{letter}.bin")) {
        fs::copy(fixture(&format!("hdf5/{name}")), sandbox.path(name)).unwrap();
    }
    sandbox.says(&["cat", &url, "segments"], 1, "--other-files");
    assert_eq!(server.state().requests.len(), 1);
    let local = sandbox.ok(&["cat", &fixture("hdf5/external_storage.h5"), "segments"]);
    assert_eq!(sandbox.ok(&["cat", &url, "segments", "--other-files", "."]), local);
}
