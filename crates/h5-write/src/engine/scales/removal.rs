//! Removes objects so that no list of scales is left pointing to them.

use std::collections::{BTreeMap, BTreeSet};

use array_core::internal::ensure;
use array_core::{Error, Result};
use h5_conventions::scales::{DIMENSION_LIST, REFERENCE_LIST};
use h5_format::Address;
use h5_read::editing::Snapshot;
use h5_read::{Attribute, Link, Object};

use super::lists::{parse_dimension_list, parse_reference_list, take_out};
use crate::engine::{Engine, Found, Place, Target};
use crate::store::unless_damaged;

/// Without `force`, a scale that is attached to a dataset which stays is refused.
pub fn remove_and_detach(engine: &mut Engine, place: Place<'_>, force: bool) -> Result<()> {
    engine.paths().find_link(place)?;
    let snapshot = engine.latest_view()?;
    let Target::Hard(object) = engine.paths().find_link(place)?.target else { return engine.links().remove(place) };
    let going = losing_last_link(engine.objects().placed_address(object), &snapshot)?;
    let mut users = BTreeMap::new();
    let mut attached = BTreeMap::new();
    for &address in &going {
        // Each list names the objects whose own lists may name this one.
        for scale in read_list(address, DIMENSION_LIST, parse_dimension_list, &snapshot)?.concat() {
            if !going.contains(&scale) && !users.contains_key(&scale) {
                users.insert(scale, read_list(scale, REFERENCE_LIST, parse_reference_list, &snapshot)?);
            }
        }
        for user in read_list(address, REFERENCE_LIST, parse_reference_list, &snapshot)? {
            let axes = read_list(user.dataset, DIMENSION_LIST, parse_dimension_list, &snapshot)?;
            if !going.contains(&user.dataset) && axes.iter().flatten().any(|&scale| scale == address) {
                let path = |address| snapshot.object(address, None).map(|object| object.path().to_owned());
                ensure!(
                    force,
                    InvalidInput,
                    "{} is a dimension scale that is attached to {}",
                    path(address)?,
                    path(user.dataset)?
                );
                attached.insert(user.dataset, axes);
            }
        }
    }
    users.retain(|_, users| users.iter().any(|user| going.contains(&user.dataset)));
    // All that can fail comes before the first change.
    for &address in users.keys().chain(attached.keys()) {
        let id = engine.enter(Found::Stored(address));
        engine.change(id)?;
    }
    engine.links().remove(place)?;
    for (scale, mut list) in users {
        take_out(&mut list, |user| going.contains(&user.dataset));
        let scale = engine.enter(Found::Stored(scale));
        engine.scale_lists().users.insert(scale, list);
        engine.scale_lists().changed.insert((scale, REFERENCE_LIST));
    }
    for (dataset, mut axes) in attached {
        axes.iter_mut().for_each(|scales| take_out(scales, |scale| going.contains(scale)));
        let dataset = engine.enter(Found::Stored(dataset));
        engine.scale_lists().attached.insert(dataset, axes);
        engine.scale_lists().changed.insert((dataset, DIMENSION_LIST));
    }
    Ok(())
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
        if *lost == header.link_count(snapshot.superblock().sizes)? && address != snapshot.superblock().root {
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
    name: &str,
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
