//! Rewrites valid answers to a range request (RFC 9110, 14) into the one form that `object_store` accepts.

use std::ops::RangeInclusive;

use futures_util::TryStreamExt;
use object_store::client::{HttpError, HttpRequest, HttpResponse};
use reqwest::StatusCode;
use reqwest::header::{CONTENT_LENGTH, CONTENT_RANGE, ETAG, HeaderMap, HeaderValue, LAST_MODIFIED, RANGE};

/// What tells one version of an object from another, as the server spelt it. They are only ever compared, so any
/// encoding and any format of the date will do.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Validators {
    pub tag: Option<HeaderValue>,
    pub date: Option<HeaderValue>,
}

pub(crate) fn requested_range(request: &HttpRequest) -> Option<RangeInclusive<u64>> {
    let (first, last) = request.headers().get(RANGE)?.to_str().ok()?.strip_prefix("bytes=")?.split_once('-')?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}

pub(crate) async fn normalise(
    mut response: HttpResponse,
    range: RangeInclusive<u64>,
) -> Result<HttpResponse, HttpError> {
    if response.status() == StatusCode::OK && *range.start() == 0 {
        response = whole_as_partial(response, range.end().saturating_add(1)).await?;
    }
    if response.status().is_success() {
        let validators = tidy(response.headers_mut());
        response.extensions_mut().insert(validators);
    }
    Ok(response)
}

/// A server may answer 200 where the range covers the whole object. One that sends more than `most` bytes ignores
/// ranges: its status stays, and its body is dropped.
async fn whole_as_partial(response: HttpResponse, most: u64) -> Result<HttpResponse, HttpError> {
    let (mut head, body) = response.into_parts();
    let mut frames = body.bytes_stream();
    let mut bytes = Vec::new();
    while let Some(frame) = frames.try_next().await? {
        bytes.extend_from_slice(&frame);
        if bytes.len() as u64 > most {
            return Ok(HttpResponse::from_parts(head, Vec::new().into()));
        }
    }
    match bytes.len() {
        0 => head.status = StatusCode::RANGE_NOT_SATISFIABLE,
        len => {
            head.status = StatusCode::PARTIAL_CONTENT;
            // Some servers send a part with the wrong status, and say so here.
            let whole = HeaderValue::try_from(format!("bytes 0-{}/{len}", len - 1)).expect("digits are valid");
            head.headers.entry(CONTENT_RANGE).or_insert(whole);
        }
    }
    Ok(HttpResponse::from_parts(head, bytes.into()))
}

fn tidy(headers: &mut HeaderMap) -> Validators {
    // Only the newest of HTTP's three formats of a date would be accepted.
    let date = headers.insert(LAST_MODIFIED, HeaderValue::from_static("Thu, 01 Jan 1970 00:00:00 GMT"));
    let tag = headers.get(ETAG).cloned();
    let not_ascii: Vec<_> =
        headers.iter().filter(|(_, value)| value.to_str().is_err()).map(|(name, _)| name.clone()).collect();
    for name in not_ascii {
        headers.remove(name);
    }
    // A chunked body has no length. One is demanded, but that of the range is used.
    headers.entry(CONTENT_LENGTH).or_insert(HeaderValue::from(0));
    Validators { tag, date }
}
