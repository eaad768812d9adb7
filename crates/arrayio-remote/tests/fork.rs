//! A child process goes on with what its parent has opened. This test has a program to itself, so that no other
//! holds a lock at the fork.
#![cfg(unix)]
#![allow(unsafe_code, dead_code)]

#[path = "remote/server.rs"]
mod server;
#[path = "remote/shared.rs"]
mod shared;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use arrayio_remote::Source;

use crate::server::{Answer, Server};
use crate::shared::{MIB, assert_reads, content, options};

/// Whether `work` ends without a panic in a child process. An alarm ends one that hangs.
fn succeeds_in_child(work: impl FnOnce()) -> bool {
    // SAFETY: the child runs only `work`, and leaves without returning to the harness. The parent waits for it.
    unsafe {
        let child = libc::fork();
        assert!(child >= 0);
        if child == 0 {
            libc::alarm(25);
            libc::_exit(catch_unwind(AssertUnwindSafe(work)).is_err().into());
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        status == 0
    }
}

#[test]
fn a_child_reads_what_the_parent_had_under_way_and_opens_more() {
    let content = content(2 * MIB);
    let server = Server::start(&content);
    server.state().answer =
        |number| if number == 2 { Answer::Slow(Duration::from_millis(50)) } else { Answer::Faithful };
    let options = options();
    let url = server.url("/a");
    let source = options.open(&url).unwrap();
    assert_reads(&source, &content, MIB / 2, 10);
    source.prefetch(std::slice::from_ref(&(MIB..2 * MIB)));
    assert!(succeeds_in_child(|| {
        assert_reads(&source, &content, 0, 2 * MIB);
        assert!(succeeds_in_child(|| assert_reads(&options.open(&url).unwrap(), &content, 0, 2 * MIB)));
    }));
    assert_reads(&source, &content, 0, 2 * MIB);
}
