//! Paths within an HDF5 file. They are bytes, since names need not be UTF-8.
//!
//! A path that starts with `/` starts at the root. Empty names and `.` are skipped, and `..` is a name like any other. A
//! *normal* path has no name that is skipped, so it has single slashes between its names and none at its end.
//!
//! ```
//! use h5_read::path;
//!
//! let field = path::join(b"/climate", b"./2024//field/");
//! assert_eq!(field, b"/climate/2024/field");
//! assert_eq!(path::split(&field), (&b"/climate/2024"[..], &b"field"[..]));
//! assert_eq!(path::below(&field, b"/climate"), Some(&b"2024/field"[..]));
//! assert_eq!(path::below(&field, b"/clim"), None);
//! assert_eq!(path::relative(b"//climate/."), b"climate");
//! ```

/// The names that a look-up of `path` follows.
pub fn names(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."))
}

/// Moves `group` on to where `path` leads from it. It stays normal if it was.
pub fn push(group: &mut Vec<u8>, path: &[u8]) {
    if path.starts_with(b"/") {
        group.clear();
        group.push(b'/');
    }
    for name in names(path) {
        if group.last().is_some_and(|&last| last != b'/') {
            group.push(b'/');
        }
        group.extend_from_slice(name);
    }
}

/// Where `path` leads from `group`. The result is normal if `group` is, so `join(b"/", path)` makes a path normal.
///
/// ```
/// assert_eq!(h5_read::path::join(b"/runs", b"./7//log"), b"/runs/7/log");
/// ```
pub fn join(group: &[u8], path: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(group.len() + 1 + path.len());
    joined.extend_from_slice(group);
    push(&mut joined, path);
    joined
}

/// The normal form of `path` without a leading slash. That of the root is empty.
pub fn relative(path: &[u8]) -> Vec<u8> {
    join(b"", &path[path.iter().take_while(|&&byte| byte == b'/').count()..])
}

/// The parent and the last name of a normal path. The root and the empty path are their own parents, and have no name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    match path.iter().rposition(|&byte| byte == b'/') {
        Some(slash) => (&path[..slash.max(1)], &path[slash + 1..]),
        None => (b"", path),
    }
}

/// The path from `group` to `path`, if that is the group or lies below it. Both are normal, and start at the same place.
pub fn below<'a>(path: &'a [u8], group: &[u8]) -> Option<&'a [u8]> {
    match path.strip_prefix(group)? {
        rest if rest.is_empty() || matches!(group, b"" | b"/") => Some(rest),
        rest => rest.strip_prefix(b"/"),
    }
}

/// A normal path, and then each group above it, up to the root or the empty path.
pub fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(Some(path), |path| match split(path) {
        (_, b"") => None,
        (parent, _) => Some(parent),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_and_the_empty_path_end_the_ancestors() {
        assert_eq!(Vec::from_iter(ancestors(b"/a/b")), [&b"/a/b"[..], b"/a", b"/"]);
        assert_eq!(Vec::from_iter(ancestors(b"a/b")), [&b"a/b"[..], b"a", b""]);
        assert_eq!(below(b"/a/b", b"/"), Some(&b"a/b"[..]));
        assert_eq!(below(b"a/b", b""), Some(&b"a/b"[..]));
    }

    #[test]
    fn an_absolute_path_ignores_the_group() {
        assert_eq!(join(b"/a", b"/b/.."), b"/b/..");
        assert_eq!(join(b"/a", b"//"), b"/");
    }
}
