//! Making, moving and removing links, and their values.

use arrayio::h5::Link;

use super::places::{new_place, nth_link, object_at, pair};
use super::prelude::*;
use crate::files::Node;

pub fn link_to(object: &Node, location: Id, path: &Text, creation: Id) -> Result<()> {
    let (group, name) = new_place(location, path, creation)?;
    group.edit(|writer, parent| writer.hard_link((parent, name), group.handle_of(object)?))
}

/// Makes a soft or an external link.
pub fn create(link: &Link, location: Id, path: &Text, creation: Id) -> Result<()> {
    let (group, name) = new_place(location, path, creation)?;
    group.edit(|writer, parent| match link {
        Link::Soft(target) => writer.soft_link((parent, name), target),
        Link::External { file, path } => writer.external_link((parent, name), file, path),
        _ => Err(error!(Unsupported, "a user-defined link cannot be made")),
    })
}

pub fn remove(location: Id, path: &Text) -> Result<()> {
    let (group, name) = ids::location(location)?.parent_of(path.name()?)?;
    group.edit(|writer, parent| writer.remove((parent, name)))
}

pub fn rename(location: Id, old: &Text, new_location: Id, new: &Text, creation: Id) -> Result<()> {
    let (location, new_location) = pair(location, new_location);
    let (from, old) = ids::location(location)?.parent_of(old.name()?)?;
    let (to, new) = new_place(new_location, new, creation)?;
    from.edit(|writer, parent| writer.rename((parent, old), (from.handle_of(&to)?, new)))
}

/// What a link stores, unless it is a hard one. That of an external link starts with a byte for its version.
pub fn value_of(link: &Link) -> Result<Vec<u8>> {
    match link {
        Link::Soft(path) => Ok([path, &[0][..]].concat()),
        Link::External { file, path } => Ok([&[0][..], file, &[0], path, &[0]].concat()),
        Link::UserDefined { data, .. } => Ok(data.clone()),
        _ => Err(error!(InvalidInput, "a hard link has no value")),
    }
}

pub fn copy_value(link: &Link, value: &Out<u8>, room: usize) -> Result<()> {
    match link {
        Link::Soft(path) => _ = value.set_text(path, room),
        _ => value.set_all(value_of(link)?.into_iter().take(room)),
    }
    Ok(())
}

export!(
    fn H5Lcreate_hard(location: Id, target: Text, new_location: Id, path: Text, creation: Id) -> Result<()> {
        let (location, new_location) = pair(location, new_location);
        link_to(&*object_at(location, &target)?, new_location, &path, creation)
    }

    fn H5Lcreate_soft(target: Text, location: Id, path: Text, creation: Id) -> Result<()> {
        create(&Link::Soft(target.name()?.into()), location, &path, creation)
    }

    fn H5Lcreate_external(file: Text, target: Text, location: Id, path: Text, creation: Id) -> Result<()> {
        create(&Link::External { file: file.name()?.into(), path: target.name()?.into() }, location, &path, creation)
    }

    fn H5Lcopy(location: Id, old: Text, new_location: Id, new: Text, creation: Id) -> Result<()> {
        let (location, new_location) = pair(location, new_location);
        match ids::location(location)?.link(old.name()?)? {
            Link::Hard(_) => link_to(&*object_at(location, &old)?, new_location, &new, creation),
            link => create(&link, new_location, &new, creation),
        }
    }

    fn H5Lmove(location: Id, old: Text, new_location: Id, new: Text, creation: Id) -> Result<()> {
        rename(location, &old, new_location, &new, creation)
    }

    fn H5Ldelete(location: Id, path: Text) -> Result<()> {
        remove(location, &path)
    }

    fn H5Ldelete_by_idx(location: Id, path: Text, index: i32, order: i32, n: u64) -> Result<()> {
        let (group, link) = nth_link(location, &path, index, order, n)?;
        group.edit(|writer, parent| writer.remove((parent, link.name.as_bytes())))
    }

    fn H5Lexists(location: Id, path: Text) -> Result<bool> {
        ids::location(location)?.has_link(path.name()?)
    }

    fn H5Lget_val(location: Id, path: Text, value: Out<u8>, room: usize) -> Result<()> {
        copy_value(&ids::location(location)?.link(path.name()?)?, &value, room)
    }

    fn H5Lget_val_by_idx(
        location: Id,
        path: Text,
        index: i32,
        order: i32,
        n: u64,
        value: Out<u8>,
        room: usize,
    ) -> Result<()> {
        copy_value(&nth_link(location, &path, index, order, n)?.1.link, &value, room)
    }

    fn H5Lunpack_elink_val(
        value: In<u8>,
        size: usize,
        flags: Out<u32>,
        file: Out<*const u8>,
        path: Out<*const u8>,
    ) -> Result<()> {
        let invalid = || error!(InvalidInput, "the bytes are not the value of an external link");
        let [0, names @ .., 0] = value.items(size)? else { return Err(invalid()) };
        let file_len = names.iter().position(|&byte| byte == 0).ok_or_else(invalid)?;
        flags.set(0);
        file.set(value.address_of(1));
        path.set(value.address_of(file_len + 2));
        Ok(())
    }
);
