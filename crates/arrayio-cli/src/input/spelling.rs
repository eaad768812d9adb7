//! Names as users type them: as `ls` prints them, or with a mistake.

use anyhow::{Error, anyhow};
use arrayio::ErrorKind;

use crate::escape::escaped;

/// Suggestions come from this many names, so that a mistake in a huge file is answered at once.
const MOST_CANDIDATES: usize = 20_000;
const MOST_SUGGESTIONS: usize = 3;
/// Comparing two paths costs the product of their lengths, so only their ends are compared.
const COMPARED_BYTES: usize = 100;

/// Whether `typed` could be how `ls` prints another name.
pub fn has_escapes(typed: &[u8]) -> bool {
    typed.contains(&b'\\')
}

/// The item whose name is `typed`, or else the one whose name is printed so.
pub fn find_by_name<T>(
    typed: &[u8],
    items: impl IntoIterator<Item = T>,
    name_of: impl Fn(&T) -> &[u8],
) -> arrayio::Result<Option<T>> {
    let mut printed_alike = Vec::new();
    for item in items {
        if name_of(&item) == typed {
            return Ok(Some(item));
        }
        if escaped(name_of(&item)).as_bytes() == typed {
            printed_alike.push(item);
        }
    }
    // The control character U+0085 and the lone byte 0x85 are both `\x85`.
    if printed_alike.len() > 1 {
        let message = format!("several names are printed as {}; give the exact bytes", escaped(typed));
        return Err(arrayio::Error::new(ErrorKind::InvalidInput, message));
    }
    Ok(printed_alike.pop())
}

/// A name counts as near if its path is, or only its last part, as when a group was left out.
pub fn with_suggestions(error: Error, wanted: &[u8], candidates: impl Iterator<Item = Vec<u8>>) -> Error {
    let wanted = comparable(wanted);
    let mut nearest: Vec<(f64, Vec<u8>)> = Vec::new();
    for candidate in candidates.take(MOST_CANDIDATES) {
        let path = comparable(&candidate);
        let of_name = strsim::normalized_damerau_levenshtein(last_name(&wanted), last_name(&path));
        if of_name > 0.5 {
            nearest.push((of_name + strsim::normalized_damerau_levenshtein(&wanted, &path), candidate));
            nearest.sort_by(|(a, _), (b, _)| b.total_cmp(a));
            nearest.truncate(MOST_SUGGESTIONS);
        }
    }
    if nearest.is_empty() {
        return error;
    }
    anyhow!("{error:#}; did you mean {}?", either(nearest.iter().map(|(_, path)| path)))
}

fn comparable(path: &[u8]) -> String {
    escaped(&path[path.len().saturating_sub(COMPARED_BYTES)..]).trim_matches('/').to_lowercase()
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

pub fn either<'a>(paths: impl Iterator<Item = &'a Vec<u8>>) -> String {
    paths.map(escaped).collect::<Vec<_>>().join(" or ")
}
