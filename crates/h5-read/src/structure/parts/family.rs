//! The members of a family, which are numbered from 0 and all have one size, but for the last.
//!
//! The file does not record the `printf` pattern that named them, so that is worked out from the first one's name.

use array_core::internal::{Input, bail, ensure};
use array_core::{FileSource, Result};

use super::First;
use crate::store::{Part, Store};
use crate::structure::find_superblock;

/// The search ends after this many missing members in a row, since a damaged file can state any size.
const LONGEST_GAP: u64 = 64;

/// A name around the zeros that number the first member.
#[derive(Clone, Copy)]
struct Pattern<'a> {
    before: &'a [u8],
    zeros: usize,
    after: &'a [u8],
}

impl<'a> Pattern<'a> {
    /// All ways to read `name`, those with the number further back first.
    fn all_in(name: &'a [u8]) -> impl Iterator<Item = Self> {
        (1..=name.len()).rev().filter_map(|end| {
            let (start, after) = name.split_at(end);
            let zeros = start.iter().rev().take_while(|&&byte| byte == b'0').count();
            (zeros > 0).then(|| Self { before: &start[..end - zeros], zeros, after })
        })
    }

    /// The names that a member may have: after `a00`, number 10 is `a10` by `a%02d`, and `a010` by `a0%d`.
    fn names(self, number: u64) -> Vec<Vec<u8>> {
        let name = |width: usize| {
            let digits = format!("{}{number:0width$}", "0".repeat(self.zeros - width));
            [self.before, digits.as_bytes(), self.after].concat()
        };
        let mut names: Vec<_> = (1..=self.zeros).rev().map(name).collect();
        names.dedup();
        names
    }
}

/// Finds the members of a family that the superblock states. The list is empty if the first one holds everything.
pub(super) fn parts(first: &First, member_size: u64) -> Result<Vec<Part>> {
    if first.stated_size() <= member_size.max(first.len()) {
        return Ok(Vec::new());
    }
    ensure!(member_size > 0, Corrupt, "the members of its family have no size");
    let name = first.file_name()?;
    let Some(pattern) = pattern_with_second_member(first)?.or(Pattern::all_in(name).next()) else {
        bail!(Unsupported, "it is the first member of a family, but its name lacks the 0 that leads to the others");
    };
    // Members that were joined or cut anew without libhdf5 still state the old size.
    members(first, pattern, member_size.max(first.len()))
}

/// libhdf5 1.6 and `split` leave no record of a family. A file that seems truncated is taken for one if numbered
/// neighbours make up exactly what it lacks.
pub(super) fn unstated_parts(first: &First) -> Vec<Part> {
    if first.stated_size() <= first.len() {
        return Vec::new();
    }
    let pattern = pattern_with_second_member(first).ok().flatten();
    let parts = pattern.and_then(|pattern| members(first, pattern, first.len()).ok()).unwrap_or_default();
    let adds_up = || {
        let sizes = parts.iter().map(|part| Some(part.path.metadata().ok()?.len()));
        sizes.sum::<Option<u64>>() == Some(first.stated_size())
    };
    if adds_up() { parts } else { Vec::new() }
}

/// A neighbour with a superblock of its own is no second member, but another file of a series.
fn pattern_with_second_member<'a>(first: &'a First) -> Result<Option<Pattern<'a>>> {
    for pattern in Pattern::all_in(first.file_name()?) {
        let Some((path, _)) = first.find(&pattern.names(1)[0])? else { continue };
        let neighbour = Store::new(Input::new(FileSource::open(path)?)?, first.store.resources().clone());
        if find_superblock(&neighbour)?.is_none() {
            return Ok(Some(pattern));
        }
    }
    Ok(None)
}

fn members(first: &First, pattern: Pattern, member_size: u64) -> Result<Vec<Part>> {
    first.check_part(first.file_name()?, Some(first.len()), member_size)?;
    let mut parts = vec![first.part()?];
    let mut last_found = 0;
    let size = first.stated_size();
    for number in 1..size.div_ceil(member_size) {
        let start = number * member_size;
        let names = pattern.names(number);
        let found = names.iter().find_map(|name| first.find(name).transpose()).transpose()?;
        first.check_part(&names[0], found.as_ref().map(|(_, len)| *len), member_size.min(size - start))?;
        match found {
            Some((path, len)) => {
                parts.push(Part { range: start..start.saturating_add(len.min(member_size)), path });
                last_found = number;
            }
            None if number - last_found > LONGEST_GAP => break,
            None => {}
        }
    }
    Ok(parts)
}
