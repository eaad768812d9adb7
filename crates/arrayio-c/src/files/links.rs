//! Follows paths. External links are followed here, since all openings of the other file have to share it.

use std::sync::{Arc, Mutex};

use arrayio::h5::{Group, Link, Object, OtherFiles, path};
use arrayio::{ErrorKind, Result};

use super::facts::NodeKind;
use super::file::Home;
use super::node::{Node, Target};
use super::opening::{Opening, READ_WRITE, SWMR_READ};
use crate::failure::{ensure, error, shown};

/// As in libhdf5.
const MAX_EXTERNAL_LINKS: usize = 16;

/// The group from which `path` starts.
fn start_of(object: &Object, path: &[u8]) -> Result<Group> {
    if path.starts_with(b"/") { Ok(Group::clone(&object.file())) } else { object.clone().into_group() }
}

impl Node {
    pub fn open(self: &Arc<Self>, path: &[u8]) -> Result<Arc<Self>> {
        self.open_within(path, MAX_EXTERNAL_LINKS)
    }

    fn open_within(self: &Arc<Self>, path: &[u8], hops: usize) -> Result<Arc<Self>> {
        if !path.starts_with(b"/") && path::names(path).next().is_none() {
            return Ok(self.clone());
        }
        let failure = match self.open_in_file(path) {
            Ok(node) => return Ok(node),
            Err(error) if self.file().is_writable() && error.kind() == ErrorKind::NotFound => return Err(error),
            Err(error) => error,
        };
        let Ok(Some(Link::External { file, path })) =
            self.view(|object| start_of(object, path)?.external_link_on(path))
        else {
            return Err(failure);
        };
        ensure!(hops > 0, Limit, "the path leads through too many external links");
        self.open_other_file(&file)?.open_within(&path, hops - 1)
    }

    fn open_in_file(&self, path: &[u8]) -> Result<Arc<Self>> {
        let (kind, target) = match &self.target {
            Target::Read(_) => self.view(|object| {
                let found = start_of(object, path)?.get(path)?;
                let is_own = found.file().filename() == object.file().filename();
                ensure!(is_own, Unsupported, "the object is in another file");
                Ok((NodeKind::of(&found), Target::Read(Mutex::new(found))))
            }),
            Target::Write(start) => self.file().inspect(|writing| {
                let key = (start.clone(), path.to_vec());
                if let Some((handle, kind)) = writing.known.targets.0.get(&key) {
                    return Ok((*kind, Target::Write(handle.clone())));
                }
                let handle = writing.writer.handle((start, path))?;
                let kind = NodeKind::of(writing.view(&handle)?);
                writing.known.targets.insert(key, (handle.clone(), kind));
                Ok((kind, Target::Write(handle)))
            }),
        }?;
        Ok(Self::new(&self.opening, target, kind, self.path_to(path)))
    }

    /// The root of a file that this one names, if the rule for other files allows it.
    pub fn open_other_file(&self, name: &[u8]) -> Result<Arc<Self>> {
        let holder = if let Home::Disk(path) = &self.file().home { Some(path.as_path()) } else { None };
        let path = OtherFiles::from_environment().locate(holder, name)?;
        let path = path.ok_or_else(|| error!(NotFound, "the file {} does not exist", shown(name)))?;
        let mut access = crate::properties::Properties::clone(&self.opening.access);
        access.access = Default::default();
        Self::root(&Opening::open(&path, self.opening.flags & (READ_WRITE | SWMR_READ), access.into())?)
    }

    /// The group that holds the last name of `path`, and that name.
    pub fn parent_of<'a>(self: &Arc<Self>, path: &'a [u8]) -> Result<(Arc<Self>, &'a [u8])> {
        let (parent, name) = split(path)?;
        Ok((self.open(parent)?.expect(NodeKind::Group)?, name))
    }

    /// Like [`parent_of`](Self::parent_of), for a new name. With `makes_parents`, the result is the last group that
    /// exists and the rest of the path, since the writer makes the others.
    pub fn place_for<'a>(self: &Arc<Self>, path: &'a [u8], makes_parents: bool) -> Result<(Arc<Self>, &'a [u8])> {
        let (mut parent, _) = split(path)?;
        loop {
            match self.open(parent) {
                Err(error) if makes_parents && error.kind() == ErrorKind::NotFound => parent = split(parent)?.0,
                found => return Ok((found?.expect(NodeKind::Group)?, &path[parent.len()..])),
            }
        }
    }

    /// Whether the last name of `path` exists, whatever it leads to. As in libhdf5, those before it have to.
    pub fn has_link(self: &Arc<Self>, path: &[u8]) -> Result<bool> {
        if path::names(path).next().is_none() {
            return Ok(true);
        }
        let (parent, name) = self.parent_of(path)?;
        parent.ask(|writer, group| writer.contains((group, name)), |group| group.clone().into_group()?.contains(name))
    }

    /// The last link of `path`, which is not followed.
    pub fn link(self: &Arc<Self>, path: &[u8]) -> Result<Link> {
        let (parent, name) = self.parent_of(path)?;
        Ok(parent.listed_link(name, false)?.link)
    }
}

/// All of `path` up to its last name, with the slash, and that name.
fn split(path: &[u8]) -> Result<(&[u8], &[u8])> {
    let end = path.iter().rposition(|&byte| byte != b'/').map_or(0, |last| last + 1);
    let start = path[..end].iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
    ensure!(!matches!(&path[start..end], b"" | b"."), InvalidInput, "{} does not end in a name", shown(path));
    Ok((&path[..start], &path[start..end]))
}
