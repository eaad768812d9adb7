//! Groups, with the calls of HDF5 1.6 for their members.

use std::ffi::c_char;

use arrayio::h5::Link;

use super::callbacks::{required, resume};
use super::h5o_info::Info2;
use super::places::{new_place, nth_link, object_at};
use super::prelude::*;
use super::{h5l, h5o};
use crate::files::listing::{Order, nth};
use crate::files::{Node, NodeKind};

/// `H5G_info_t`.
#[repr(C)]
pub struct Info {
    storage: i32,
    link_count: u64,
    next_creation_order: i64,
    is_mounted: bool,
}

/// `H5G_stat_t`. The sizes of the header are not known, and are zero.
#[derive(Default)]
#[repr(C)]
pub struct Status {
    file: [u64; 2],
    address: [u64; 2],
    link_count: u32,
    kind: i32,
    changed: i64,
    link_size: usize,
    header: [u64; 3],
}

const STORAGE_UNKNOWN: i32 = -1;
// The values of `H5G_obj_t` that follow those of objects.
const SOFT_LINK: i32 = 3;
const OTHER_LINK: i32 = 4;

fn info_of(group: &Node) -> Result<Info> {
    let links = group.links(Order::BY_NAME)?;
    let next_creation_order =
        links.iter().filter_map(|link| link.creation_order).max().map_or(0, |last| last as i64 + 1);
    Ok(Info { storage: STORAGE_UNKNOWN, link_count: links.len() as u64, next_creation_order, is_mounted: false })
}

fn create(group: &Node, name: Option<&[u8]>, creation: Id) -> Result<Id> {
    Ok(ids::add(Item::Group(group.create_group(name, &*ids::properties(creation, Class::GroupCreate)?)?)))
}

fn open(location: Id, path: &Text) -> Result<Id> {
    Ok(ids::add(Item::Group(object_at(location, path)?.expect(NodeKind::Group)?)))
}

fn kind_of_link(link: &Link) -> i32 {
    if matches!(link, Link::Soft(_)) { SOFT_LINK } else { OTHER_LINK }
}

fn link(location: Id, target: &Text, kind: i32, new_location: Id, new_path: &Text) -> Result<()> {
    let (location, new_location) = super::places::pair(location, new_location);
    match kind {
        0 => h5l::link_to(&*object_at(location, target)?, new_location, new_path, Id::DEFAULT),
        1 => h5l::create(&Link::Soft(target.name()?.into()), new_location, new_path, Id::DEFAULT),
        _ => Err(error!(InvalidInput, "a link is hard or soft")),
    }
}

export!(
    fn H5Gcreate1(location: Id, path: Text, _size_hint: usize) -> Result<Id> {
        let (group, name) = new_place(location, &path, Id::DEFAULT)?;
        create(&group, Some(name), Id::DEFAULT)
    }

    fn H5Gcreate2(location: Id, path: Text, link: Id, creation: Id, _access: Id) -> Result<Id> {
        let (group, name) = new_place(location, &path, link)?;
        create(&group, Some(name), creation)
    }

    fn H5Gcreate_anon(location: Id, creation: Id, _access: Id) -> Result<Id> {
        create(&*ids::location(location)?, None, creation)
    }

    fn H5Gopen1(location: Id, path: Text) -> Result<Id> {
        open(location, &path)
    }

    fn H5Gopen2(location: Id, path: Text, _access: Id) -> Result<Id> {
        open(location, &path)
    }

    fn H5Gclose(group: Id) -> Result<()> {
        ids::close(group, IdKind::GROUP)
    }

    fn H5Gflush(group: Id) -> Result<()> {
        ids::location(group)?.file().flush()
    }

    fn H5Gget_create_plist(group: Id) -> Result<Id> {
        Ok(ids::add_properties(ids::location(group)?.expect(NodeKind::Group)?.creation(Class::GroupCreate)?))
    }

    fn H5Gget_info(group: Id, info: Out<Info>) -> Result<()> {
        info.put(info_of(&*ids::location(group)?)?)
    }

    fn H5Gget_info_by_name(location: Id, path: Text, info: Out<Info>) -> Result<()> {
        info.put(info_of(&*object_at(location, &path)?)?)
    }

    fn H5Gget_info_by_idx(location: Id, path: Text, index: i32, order: i32, n: u64, info: Out<Info>) -> Result<()> {
        let (group, link) = nth_link(location, &path, index, order, n)?;
        info.put(info_of(&*group.open(link.name.as_bytes())?)?)
    }

    fn H5Gget_num_objs(group: Id, count: Out<u64>) -> Result<()> {
        count.put(ids::location(group)?.links(Order::BY_NAME)?.len() as u64)
    }

    fn H5Gget_objname_by_idx(group: Id, n: u64, name: Out<u8>, room: usize) -> Result<isize> {
        Ok(name.set_text(nth(&ids::location(group)?.links(Order::BY_NAME)?, n)?.name.as_bytes(), room))
    }

    fn H5Gget_objtype_by_idx(group: Id, n: u64) -> Result<i32> {
        let group = ids::location(group)?;
        let listed = nth(&group.links(Order::BY_NAME)?, n)?;
        let Link::Hard(_) = listed.link else { return Ok(kind_of_link(&listed.link)) };
        Ok(group.open(listed.name.as_bytes())?.kind as i32)
    }

    fn H5Gget_objinfo(location: Id, path: Text, follows_link: bool, status: Out<Status>) -> Result<()> {
        let start = ids::location(location)?;
        let has_link = !follows_link && arrayio::h5::path::names(path.name()?).next().is_some();
        let link = has_link.then(|| start.link(path.name()?)).transpose()?;
        if let Some(link) = link.filter(|link| !matches!(link, Link::Hard(_))) {
            let link_size = h5l::value_of(&link)?.len();
            status.set(Status {
                file: [start.file().number, 0],
                kind: kind_of_link(&link),
                link_size,
                ..Status::default()
            });
            return Ok(());
        }
        let Info2 { file, token, kind, link_count, times: [_, _, changed, _], .. } =
            Info2::new(&*start.open(path.name()?)?, 0)?;
        status.set(Status {
            file: [file, 0],
            address: [token.address(), 0],
            link_count,
            kind,
            changed,
            ..Status::default()
        });
        Ok(())
    }

    fn H5Giterate(
        location: Id,
        path: Text,
        position: Out<i32>,
        visit: Option<extern "C" fn(Id, *const c_char, Opaque) -> i32>,
        data: Opaque,
    ) -> Result<i32> {
        let visit = required(visit)?;
        let group = ids::Lent(open(location, &path)?);
        let links = ids::location(group.0)?.links(Order::BY_NAME)?;
        resume(&links, &position, |link| Ok(visit(group.0, link.name.as_ptr(), data)))
    }

    fn H5Glink(location: Id, kind: i32, target: Text, path: Text) -> Result<()> {
        link(location, &target, kind, location, &path)
    }

    fn H5Glink2(location: Id, target: Text, kind: i32, new_location: Id, path: Text) -> Result<()> {
        link(location, &target, kind, new_location, &path)
    }

    fn H5Gmove(location: Id, old: Text, new: Text) -> Result<()> {
        h5l::rename(location, &old, location, &new, Id::DEFAULT)
    }

    fn H5Gmove2(location: Id, old: Text, new_location: Id, new: Text) -> Result<()> {
        h5l::rename(location, &old, new_location, &new, Id::DEFAULT)
    }

    fn H5Gunlink(location: Id, path: Text) -> Result<()> {
        h5l::remove(location, &path)
    }

    fn H5Gget_linkval(location: Id, path: Text, room: usize, value: Out<u8>) -> Result<()> {
        h5l::copy_value(&ids::location(location)?.link(path.name()?)?, &value, room)
    }

    fn H5Gset_comment(location: Id, path: Text, comment: Text) -> Result<()> {
        h5o::set_comment(&*object_at(location, &path)?, &comment)
    }

    fn H5Gget_comment(location: Id, path: Text, room: usize, comment: Out<u8>) -> Result<i32> {
        Ok(h5o::get_comment(&*object_at(location, &path)?, &comment, room)? as i32)
    }
);
