//! Paths as bytes. A tidy one has single slashes between its names and none around them; the empty one is its group.

pub fn names(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."))
}

pub fn tidy(path: &[u8]) -> Vec<u8> {
    names(path).collect::<Vec<_>>().join(&b'/')
}

/// The group and the last name of a tidy path.
pub fn split_last(path: &[u8]) -> (&[u8], &[u8]) {
    match path.iter().rposition(|&byte| byte == b'/') {
        Some(slash) => (&path[..slash], &path[slash + 1..]),
        None => (b"", path),
    }
}

/// The rest of `path`, if it is `group` or lies below it. Both are tidy.
pub fn below<'a>(path: &'a [u8], group: &[u8]) -> Option<&'a [u8]> {
    match path.strip_prefix(group)? {
        rest if group.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix(b"/"),
    }
}

/// A tidy path itself, and each group above it.
pub fn with_ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| split_last(path).0))
}
