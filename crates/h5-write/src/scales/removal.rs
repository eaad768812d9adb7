//! Removes objects so that no list of scales is left pointing to them.

use std::collections::{BTreeMap, BTreeSet};

use array_core::internal::bail;
use array_core::{Error, Result};
use h5_format::Address;
use h5_read::editing::Snapshot;
use h5_read::{Attribute, Link, Object};

use super::lists::{DIMENSION_LIST, REFERENCE_LIST, parse_dimension_list, parse_reference_list, take_out};
use crate::file::unless_damaged;
use crate::object::{Found, Target, link_count};
use crate::{Location, Writer};

impl Writer {
    /// Like [`remove`](Self::remove), but each dataset that loses its last name is taken off the lists of its scales,
    /// which netCDF needs. A scale that is attached to a dataset which stays is refused, or with `force` detached.
    ///
    /// # Errors
    /// If there is no such name, or for such a scale. Nothing has then changed.
    pub fn remove_with_scales(&mut self, path: impl Location, force: bool) -> Result<()> {
        self.attempt(path.place(), |writer| {
            writer.find_link(path.place())?;
            let snapshot = writer.latest_view()?;
            let (_, _, Target::Hard(object)) = writer.find_link(path.place())? else {
                return writer.unlink(path.place());
            };
            let going = losing_last_link(writer.objects.placed_address(object), &snapshot)?;
            let mut users = BTreeMap::new();
            let mut attached = BTreeMap::new();
            for &address in &going {
                // Each list names the objects whose own lists may name this one.
                let scales = read_list(address, DIMENSION_LIST, parse_dimension_list, &snapshot)?.concat();
                for scale in scales.into_iter().filter(|scale| !going.contains(scale)) {
                    if let std::collections::btree_map::Entry::Vacant(list) = users.entry(scale) {
                        list.insert(read_list(scale, REFERENCE_LIST, parse_reference_list, &snapshot)?);
                    }
                }
                for (user, _) in read_list(address, REFERENCE_LIST, parse_reference_list, &snapshot)? {
                    let axes = read_list(user, DIMENSION_LIST, parse_dimension_list, &snapshot)?;
                    if !going.contains(&user) && axes.iter().flatten().any(|&scale| scale == address) {
                        if !force {
                            let path = |address| snapshot.object(address, None).map(|object| object.path().to_owned());
                            bail!(
                                InvalidInput,
                                "{} is a dimension scale that is attached to {}",
                                path(address)?,
                                path(user)?
                            );
                        }
                        attached.insert(user, axes);
                    }
                }
            }
            users.retain(|_, users| users.iter().any(|(user, _)| going.contains(user)));
            let mut change = |address| {
                let id = writer.objects.open(Found::Stored(address), &mut writer.file.disk);
                writer.objects.change(id, &mut writer.file.disk).map(|_| id)
            };
            let users =
                users.into_iter().map(|(scale, list)| Ok((change(scale)?, list))).collect::<Result<Vec<_>>>()?;
            let attached =
                attached.into_iter().map(|(user, list)| Ok((change(user)?, list))).collect::<Result<Vec<_>>>()?;
            writer.unlink(path.place())?;
            for (scale, mut list) in users {
                take_out(&mut list, |(user, _)| going.contains(user));
                writer.scales.users.insert(scale, list);
                writer.scales.changed.insert((scale, REFERENCE_LIST));
            }
            for (user, mut axes) in attached {
                axes.iter_mut().for_each(|scales| take_out(scales, |scale| going.contains(scale)));
                writer.scales.attached.insert(user, axes);
                writer.scales.changed.insert((user, DIMENSION_LIST));
            }
            Ok(())
        })
    }
}

/// The objects that are left without a link if `first` loses one.
fn losing_last_link(first: Address, snapshot: &Snapshot) -> Result<BTreeSet<Address>> {
    let mut going = BTreeSet::new();
    let mut lost = BTreeMap::<Address, u32>::new();
    let mut unvisited = vec![first];
    while let Some(address) = unvisited.pop() {
        let Some(header) = unless_damaged(snapshot.header(address))? else { continue };
        let lost = lost.entry(address).or_default();
        *lost += 1;
        if *lost == link_count(&header, snapshot.superblock().sizes)? && address != snapshot.superblock().root {
            going.insert(address);
            let links = if header.is_group() { unless_damaged(snapshot.links(&header))? } else { None };
            for (_, link, _) in links.unwrap_or_default() {
                unvisited.extend(if let Link::Hard(member) = link { Some(Address(member.address())) } else { None });
            }
        }
    }
    Ok(going)
}

/// A list that cannot be read, or whose object has gone, counts as empty.
fn read_list<T>(
    object: Address,
    name: &[u8],
    parse: fn(&Attribute) -> Result<Vec<T>>,
    snapshot: &Snapshot,
) -> Result<Vec<T>> {
    let Some(Object::Dataset(dataset)) = unless_damaged(snapshot.object(object, None))? else { return Ok(Vec::new()) };
    let is_failure = |error: &Error| error.kind() == array_core::ErrorKind::Io;
    dataset
        .attr(name)
        .and_then(|list| parse(&list))
        .or_else(|error| if is_failure(&error) { Err(error) } else { Ok(Vec::new()) })
}
