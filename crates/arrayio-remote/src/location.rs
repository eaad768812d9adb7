//! Shows URLs without their secrets.

/// A URL as it may be shown or stored: without user, password, query and fragment. It need not be valid.
///
/// ```
/// let shown = arrayio_remote::redact("https://me:secret@example.org/run.h5?signature=secret");
/// assert_eq!(shown, "https://example.org/run.h5");
/// ```
pub fn redact(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return before_query(url).into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    // Azure's `container@account` is no secret.
    let names_container = scheme.starts_with("abfs") && !authority.contains(':');
    let rest = match before_query(authority).rfind('@') {
        Some(at) if !names_container => &rest[at + 1..],
        _ => without_malformed_password(rest),
    };
    format!("{scheme}://{}", before_query(rest))
}

fn before_query(text: &str) -> &str {
    text.split(['?', '#']).next().unwrap_or(text)
}

/// Secret keys often hold a `/`. Left unescaped, it makes the start of the key look like a port that is no number.
fn without_malformed_password(rest: &str) -> &str {
    let authority = before_query(rest.split('/').next().unwrap_or(rest));
    let is_ipv6 = authority.ends_with(']');
    let has_bad_port = !is_ipv6 && authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    match rest.split_once('@') {
        Some((_, after)) if has_bad_port => after,
        _ => rest,
    }
}
