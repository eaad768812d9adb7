//! The members of a split or multi file, each of which holds some kinds of block from an address of its own.

use array_core::internal::{Input, bail, ensure, error};
use array_core::{FileSource, Result};
use h5_format::Address;
use h5_format::message::{DriverInfo, MessageType, MultiMember};

use super::First;
use crate::store::{Part, Store};
use crate::structure::{Header, extension_address};

pub(super) fn parts(first: &First, mut members: Vec<MultiMember>) -> Result<Vec<Part>> {
    members.sort_by_key(|member| member.start);
    let are_apart = members.windows(2).all(|pair| pair[0].start < pair[1].start);
    ensure!(are_apart && members[0].start == 0, Corrupt, "its parts overlap, or none has the superblock");
    let own = &members[0];
    let own_name = first.file_name()?;
    let Some(stem) = stem_of(own_name, split_folder(&own.template).1) else {
        let template = String::from_utf8_lossy(&own.template);
        bail!(Unsupported, "it is one of several parts, and needs a name like {template:?} to lead to the others");
    };
    first.check_part(own_name, Some(first.len()), own.size)?;
    let mut parts = vec![first.part()?];
    for member in &members[1..] {
        let name = name_of(member, own, stem);
        let found = first.find(&name)?;
        first.check_part(&name, found.as_ref().map(|(_, len)| *len), member.size)?;
        if let (Some((path, len)), Some(previous)) = (found, parts.last_mut()) {
            previous.range.end = previous.range.end.min(member.start);
            parts.push(Part { range: member.start..member.start.saturating_add(len), path });
        }
    }
    Ok(parts)
}

/// From superblock 2 on, the list of members is in an object header, and so itself in another member. libhdf5's defaults
/// are the only way there.
pub(super) fn unstated_parts(first: &First) -> Option<Result<Vec<Part>>> {
    let defaults = MultiMember::defaults();
    let headers = defaults.last()?;
    let offset = extension_address(first.superblock)?.0.checked_sub(headers.start)?;
    let stem = stem_of(first.file_name().ok()?, &defaults[0].template)?;
    let stated = || {
        let name = name_of(headers, &defaults[0], stem);
        let found = first.find(&name)?;
        let (path, _) =
            found.ok_or_else(|| error!(Corrupt, "its part {:?} is missing", String::from_utf8_lossy(&name)))?;
        let mut store = Store::new(Input::new(FileSource::open(path)?)?, first.store.resources().clone());
        store.set_addressing(0, first.store.sizes());
        Header::read(&store, Address(offset))?.decode(&store, MessageType::DRIVER_INFO, DriverInfo::decode)
    };
    Some(stated().and_then(|stated| match stated {
        Some(DriverInfo::Multi(members)) => parts(first, members),
        _ => parts(first, defaults),
    }))
}

/// Cuts after the last slash.
fn split_folder(template: &[u8]) -> (&[u8], &[u8]) {
    template.split_at(template.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1))
}

/// What stands before and after `%s`.
fn around_stem(template: &[u8]) -> Option<(&[u8], &[u8])> {
    template.windows(2).position(|pair| pair == b"%s").map(|at| (&template[..at], &template[at + 2..]))
}

/// What `%s` stands for in `name`. A template without it needs none.
fn stem_of<'a>(name: &'a [u8], template: &[u8]) -> Option<&'a [u8]> {
    around_stem(template).map_or(Some(b""), |(before, after)| name.strip_prefix(before)?.strip_suffix(after))
}

/// The name of a member, from the folder of the `first`.
fn name_of(member: &MultiMember, first: &MultiMember, stem: &[u8]) -> Vec<u8> {
    let template = member.template.strip_prefix(split_folder(&first.template).0).unwrap_or(&member.template);
    around_stem(template).map_or_else(|| template.into(), |(before, after)| [before, stem, after].concat())
}
