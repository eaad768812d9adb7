//! Turns `object_store`'s errors into messages that are clear and safe to show.
//!
//! Its own text quotes the whole URL and the body of the response, in which S3 repeats keys and session tokens. So
//! only the innermost cause is used, and of a response only the status and the store's error code.

use std::error::Error as StdError;
use std::{io, iter};

use array_core::Error;

use crate::location::redact;

pub(crate) fn changed() -> Error {
    io::Error::other("the object changed on the server while it was open").into()
}

pub(crate) fn explain(error: object_store::Error) -> Error {
    use io::ErrorKind::{NotFound, Other, PermissionDenied, Unsupported};
    use object_store::Error as Failure;

    let causes = iter::successors(Some(&error as &dyn StdError), |&cause| cause.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    let status = status_in(&cause);
    let (kind, summary) = match error {
        Failure::Precondition { .. } => return changed(),
        Failure::NotFound { .. } => (NotFound, "there is no such object"),
        Failure::PermissionDenied { .. } | Failure::Unauthenticated { .. } => (PermissionDenied, "access is denied"),
        Failure::NotSupported { .. } => return io::Error::new(Unsupported, IGNORES_RANGES).into(),
        _ if cause.contains("non-partial response") => return io::Error::new(Unsupported, IGNORES_RANGES).into(),
        _ if status.as_ref().is_some_and(|status| status.starts_with("416")) => {
            (Other, "the object is empty, or changed on the server while it was open")
        }
        _ => (Other, "the request failed"),
    };
    let detail = status.map_or_else(|| without_secrets(&cause), |status| format!("HTTP {status}"));
    io::Error::new(kind, format!("{summary} ({detail})")).into()
}

const IGNORES_RANGES: &str = "the server ignores range requests; download the file and open the copy";

/// Such as `403 Forbidden, SignatureDoesNotMatch`. The error type that holds it is private, so it is cut from the text.
fn status_in(cause: &str) -> Option<String> {
    let (status, body) = cause.strip_prefix("Server returned non-2xx status code: ")?.split_once(':')?;
    let code = body.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<')).map(|(code, _)| code);
    Some(match code.filter(|code| code.len() < 64 && code.chars().all(|c| c.is_ascii_alphabetic())) {
        Some(code) => format!("{status}, {code}"),
        None => status.into(),
    })
}

/// Redacts every URL in `text`.
pub(crate) fn without_secrets(text: &str) -> String {
    let words = text.split(' ').map(|word| if word.contains("://") { redact(word) } else { word.into() });
    words.collect::<Vec<_>>().join(" ")
}
