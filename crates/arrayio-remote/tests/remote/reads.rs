//! The bytes that arrive are the object's.

use std::thread;

use arrayio_remote::Source;

use crate::server::{Answer, Server};
use crate::{KIB, MIB, assert_reads, content, options};

#[test]
fn any_range_of_an_object_of_any_length_is_read() {
    let options = options();
    for len in [1, 256 * KIB - 1, 256 * KIB, 256 * KIB + 1, 3 * MIB + 17] {
        let content = content(len);
        let end = len - 1;
        let server = Server::start(&content);
        let source = options.open(&server.url("/a")).unwrap();
        assert_eq!(source.len().unwrap(), len);
        for (offset, count) in [(end, 1), (len / 2, 300 * KIB), (0, 0), (end, 9), (len, 1), (len + MIB, 1), (0, len)] {
            assert_reads(&source, &content, offset, count);
        }
    }
}

#[test]
fn threads_share_a_cache_that_is_too_small_for_them() {
    let content = content(12 * MIB);
    let server = Server::start(&content);
    let source = options().block_cache(0).open(&server.url("/a")).unwrap();
    thread::scope(|scope| {
        for thread in 0..6 {
            let source = &source;
            let content = &content;
            scope.spawn(move || {
                let starts = (0..12).map(|step| (thread * 7 + step * 5) * 333_337 % (12 * MIB));
                let ranges: Vec<_> = starts.map(|start| start..start + 600 * KIB).collect();
                source.prefetch(&ranges);
                ranges.iter().for_each(|range| assert_reads(source, content, range.start, 600 * KIB));
            });
        }
    });
}

#[test]
fn dropped_connections_and_503s_are_survived() {
    let content = content(3 * MIB);
    let server = Server::start(&content);
    server.state().answer = |number| match number % 6 {
        0 => Answer::Status(503),
        2 => Answer::HangUpInBody,
        4 => Answer::HangUp,
        _ => Answer::Faithful,
    };
    let source = options().block_cache(16 << 20).open(&server.url("/a")).unwrap();
    assert_reads(&source, &content, 0, 3 * MIB);
    assert!(server.state().requests.len() > 6);
}

#[test]
fn a_weak_tag_or_none_is_enough() {
    let content = content(MIB);
    for validator in ["ETag: W/\"1\"", "Server: plain"] {
        let server = Server::start(&content);
        server.state().validator = validator;
        assert_reads(&options().open(&server.url("/a")).unwrap(), &content, 0, MIB);
    }
}

#[test]
fn it_works_inside_a_tokio_runtime() {
    let content = content(MIB);
    let server = Server::start(&content);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async { assert_reads(&options().open(&server.url("/a")).unwrap(), &content, 0, MIB) });
}

#[test]
#[cfg(feature = "object_store-0_14")]
fn a_store_of_the_callers_is_read() {
    use arrayio_remote::object_store::{ObjectStoreExt, memory::InMemory};

    let content = content(MIB + 5);
    let store = std::sync::Arc::new(InMemory::new());
    let path = "runs/a".into();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(store.put(&path, content.clone().into())).unwrap();
    assert_reads(&options().open_in(store, &path).unwrap(), &content, 3, 2 * MIB);
}

#[test]
fn a_signed_url_is_sent_as_it_was_given() {
    let server = Server::start(b"bytes");
    let target = "/a%20b//c%2Bd%3D.h5?Signature=x%2Fy&Expires=1";
    assert_reads(&options().open(&server.url(target)).unwrap(), b"bytes", 0, 5);
    assert!(server.state().requests[0].head.starts_with(&format!("GET {target} ")));
}
