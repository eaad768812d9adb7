//! Answers that HTTP allows, and links that are slow.

use std::io;
use std::time::Duration;

use arrayio_remote::OpenOptions;

use crate::server::{Answer, Server};
use crate::{KIB, MIB, assert_reads, content, options};

/// The object as a web page and in a bucket.
fn both_ways(server: &Server, options: OpenOptions) -> [(OpenOptions, String); 2] {
    let s3 = options.clone().set("aws_endpoint_url_s3", server.url("")).set("aws_allow_http", "true");
    [(options, server.url("/a")), (s3.set("aws_skip_signature", "true"), "s3://bucket/a".into())]
}

#[test]
fn headers_in_utf8_and_dates_in_any_format_are_accepted() {
    let content = content(MIB);
    let server = Server::start(&content);
    for (options, url) in both_ways(&server, options()) {
        for lines in [
            "Content-Disposition: attachment; filename=\"Tromsø.npy\"\r\nx-amz-meta-place: Tromsø",
            "ETag: \"Tromsø\"",
            "Last-Modified: Sun Nov  6 08:49:37 1994",
            "Last-Modified: Sunday, 06-Nov-94 08:49:37 GMT",
        ] {
            server.state().validator = lines;
            assert_reads(&options.open(&url).unwrap(), &content, 0, MIB);
        }
    }
}

#[test]
fn a_chunked_part_is_read() {
    let content = content(MIB);
    let server = Server::start(&content);
    server.state().answer = |_| Answer::Chunked(206);
    for (options, url) in both_ways(&server, options()) {
        assert_reads(&options.open(&url).unwrap(), &content, 0, MIB);
    }
}

#[test]
fn a_whole_object_is_accepted_if_it_is_no_more_than_was_asked_for() {
    let options = options();
    let answers: [fn(usize) -> Answer; 2] = [|_| Answer::IgnoreRange, |_| Answer::Chunked(200)];
    for answer in answers {
        let open = |len| {
            let server = Server::start(&content(len));
            server.state().answer = answer;
            options.open(&server.url("/a"))
        };
        for len in [1, 256 * KIB] {
            assert_reads(&open(len).unwrap(), &content(len), 0, MIB);
        }
        let error = open(256 * KIB + 1).unwrap_err();
        assert!(error.to_string().contains("the server ignores range requests"), "{error}");
        assert_eq!(error.io_kind(), Some(io::ErrorKind::Unsupported));
        assert!(open(0).unwrap_err().to_string().contains("the object is empty"));
    }
}

#[test]
fn a_steady_body_may_take_longer_than_the_silence_that_ends_a_request() {
    let content = content(100 * KIB);
    let server = Server::start(&content);
    server.state().answer =
        |number| if number == 0 { Answer::Silence } else { Answer::Slow(Duration::from_millis(100)) };
    // Without a tag, a body that was cut off could not be resumed.
    server.state().validator = "Server: slow";
    assert_reads(&options().set("read_timeout", "1500ms").open(&server.url("/a")).unwrap(), &content, 0, MIB);
}
