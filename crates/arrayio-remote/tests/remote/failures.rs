//! What goes wrong is an error that says why, and keeps secrets.

use std::io;
use std::sync::Arc;

use arrayio_remote::{ErrorKind, redact};

use crate::server::{Answer, Server};
use crate::{MIB, assert_reads, content, options, read};

/// How the server answers the request of each number.
type Script = fn(usize) -> Answer;

#[test]
fn refusals_are_explained_without_the_query() {
    let cases: [(Script, _, _); 4] = [
        (|_| Answer::Status(404), io::ErrorKind::NotFound, "there is no such object (HTTP 404 Not Found, Refused)"),
        (|_| Answer::Status(403), io::ErrorKind::PermissionDenied, "access is denied (HTTP 403 Forbidden, Refused)"),
        (|_| Answer::Status(400), io::ErrorKind::Other, "the request failed (HTTP 400 Bad Request, Refused)"),
        (|_| Answer::ShortBody, io::ErrorKind::Other, "the server left out the last 500 of bytes 0..1000"),
    ];
    let server = Server::start(&content(1000));
    let options = options();
    for (answer, kind, message) in cases {
        server.state().answer = answer;
        let error = options.open(&server.url("/a.h5?Signature=secret")).unwrap_err();
        assert!(error.to_string().starts_with(&format!("{}: {message}", server.url("/a.h5"))), "{error}");
        assert!(!format!("{error:?}").contains("secret"), "{error}");
        assert_eq!(error.io_kind().unwrap_or(io::ErrorKind::Other), kind);
    }
}

#[test]
fn s3_requests_are_signed_and_refusals_show_no_credential() {
    let server = Server::start(b"bytes");
    let options = options()
        .set("aws_endpoint_url_s3", server.url(""))
        .set("aws_allow_http", "true")
        .set("aws_skip_signature", "false")
        .set("aws_access_key_id", "secret-id")
        .set("aws_secret_access_key", "secret-key")
        .set("aws_session_token", "secret-token");
    assert_reads(&options.open("s3://bucket/a b.h5").unwrap(), b"bytes", 0, 5);
    let head = server.state().requests[0].head.clone();
    assert!(head.starts_with("GET /bucket/a%20b.h5 ") && head.contains("Credential=secret-id/"), "{head}");

    server.state().answer = |_| Answer::Status(403);
    let error = options.open("s3://bucket/a.h5").unwrap_err();
    assert_eq!(error.to_string(), "s3://bucket/a.h5: access is denied (HTTP 403 Forbidden, Refused)");
    assert!(!format!("{options:?}").contains("secret-"));
}

#[test]
fn an_object_that_changes_is_an_error() {
    let monday = "Last-Modified: Mon, 01 Jan 2024 00:00:00 GMT";
    let tuesday = "Last-Modified: Tue, 02 Jan 2024 00:00:00 GMT";
    let cases: [(_, _, Script, _); 8] = [
        ("ETag: \"1\"", "ETag: \"2\"", |_| Answer::Faithful, MIB),
        ("ETag: \"1\"", "ETag: \"2\"", |_| Answer::IgnoreCondition, MIB),
        ("ETag: W/\"1\"", "ETag: W/\"2\"", |_| Answer::Faithful, MIB),
        ("ETag: \"ø1\"", "ETag: \"ø2\"", |_| Answer::Faithful, MIB),
        (
            "Last-Modified: Sun Nov  6 08:49:37 1994",
            "Last-Modified: Sun Nov  6 08:49:38 1994",
            |_| Answer::Faithful,
            MIB,
        ),
        (monday, tuesday, |_| Answer::Faithful, MIB),
        (monday, monday, |_| Answer::Faithful, MIB + 1),
        (monday, monday, |_| Answer::Faithful, 10),
    ];
    let options = options();
    for (before, after, answer, new_len) in cases {
        let server = Server::start(&content(MIB));
        server.state().validator = before;
        let source = options.open(&server.url("/a")).unwrap();
        let mut state = server.state();
        state.validator = after;
        state.answer = answer;
        state.content = Arc::new(vec![0; new_len as usize]);
        drop(state);
        let error = read(&source, 0, MIB).unwrap_err();
        assert!(error.to_string().contains("changed on the server while it was open"), "{after}: {error}");
    }
}

#[test]
fn a_read_that_failed_can_be_repeated() {
    let content = content(MIB);
    let server = Server::start(&content);
    server.state().answer = |number| if number == 1 { Answer::Status(403) } else { Answer::Faithful };
    let source = options().open(&server.url("/a")).unwrap();
    assert!(read(&source, MIB / 2, 10).is_err());
    assert_reads(&source, &content, 0, MIB);
}

#[test]
fn an_empty_object_is_named_as_such() {
    let server = Server::start(b"");
    assert!(options().open(&server.url("/a")).unwrap_err().to_string().contains("the object is empty"));
}

#[test]
fn unusable_urls_are_refused_before_any_request() {
    let server = Server::start(b"bytes");
    let url = server.url("/a");
    for (url, kind) in [
        (url.replace("http:", "ftp:"), ErrorKind::Unsupported),
        (url.replace("//", "//me:secret@"), ErrorKind::Unsupported),
        ("http://[?secret".into(), ErrorKind::InvalidInput),
    ] {
        let error = options().open(&url).unwrap_err();
        assert!(error.kind() == kind && !error.to_string().contains("secret"), "{error:?}");
    }
    assert!(server.state().requests.is_empty());
}

#[test]
fn redaction_removes_secrets_and_nothing_else() {
    for (url, shown) in [
        ("https://host:8/a@b/c.h5?key=x@y#z", "https://host:8/a@b/c.h5"),
        ("https://host?key=x@y", "https://host"),
        ("https://me:p@ss@host/a", "https://host/a"),
        ("s3://id:se/cr+et@bucket/a", "s3://bucket/a"),
        ("http://[::1]/a@b", "http://[::1]/a@b"),
        ("abfs://container@account.example/a", "abfs://container@account.example/a"),
    ] {
        assert_eq!(redact(url), shown);
    }
}
