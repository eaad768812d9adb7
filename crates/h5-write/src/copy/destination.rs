//! Where a copy goes.

use array_core::Result;
use array_core::internal::{bail, ensure};
use h5_read::path;

use crate::{Handle, Location, Place, Writer};

pub enum Destination<'a> {
    /// A group that exists, and gets the members and attributes of the source.
    Into(Handle),
    /// A name that is free. The copy is made without it, so that a failure leaves nothing to be seen, and so that a
    /// source in the same file does not change while it is read.
    Name(&'a dyn Location),
    Nowhere,
}

impl<'a> Destination<'a> {
    pub fn new(writer: &mut Writer, at: &'a dyn Location, is_source_a_group: bool) -> Result<Self> {
        let (base, path) = match at.place() {
            Place::Path { base, path } => (base, path),
            Place::Viewed(_) => {
                ensure!(is_source_a_group, InvalidInput, "a copy needs a name, unless it is that of a group");
                return writer.handle(at).map(Self::Into);
            }
            Place::Nowhere => return Ok(Self::Nowhere),
        };
        if path::names(path).next().is_none() {
            ensure!(is_source_a_group, InvalidInput, "a copy needs a name, unless it is that of a group");
            return Ok(match base {
                Some(group) if !path.starts_with(b"/") => Self::Into(group.clone()),
                _ => Self::Into(writer.root()),
            });
        }
        if !is_free(writer, at) {
            let path = String::from_utf8_lossy(path);
            bail!(InvalidInput, "{path}: the name exists already, or what comes before it is no group");
        }
        Ok(Self::Name(at))
    }

    /// The path of the copy, as far as the caller has given one. Notes on an array name it, since that has no path.
    pub fn path(&self) -> Vec<u8> {
        let place = if let Self::Name(at) = self { at.place() } else { Place::Nowhere };
        match place {
            Place::Path { base: None, path } => path::join(b"/", path),
            Place::Path { path, .. } => path.into(),
            _ => b"the array".into(),
        }
    }

    /// Whether the copy gets this path from the root.
    pub fn is_at(&self, writer: &mut Writer, wanted: &[u8]) -> Result<bool> {
        Ok(self.whole_path(writer)?.is_some_and(|path| path::names(&path).eq(path::names(wanted))))
    }

    /// The normal path of the copy from the root, if it gets one.
    pub fn whole_path(&self, writer: &mut Writer) -> Result<Option<Vec<u8>>> {
        let place = match self {
            Self::Into(group) => group.place(),
            Self::Name(at) => at.place(),
            Self::Nowhere => return Ok(None),
        };
        let Place::Path { base, path } = place else { return Ok(None) };
        let above = match base {
            Some(group) if !path.starts_with(b"/") && *group != writer.root() => {
                writer.view(group)?.path_bytes().into()
            }
            _ => Vec::new(),
        };
        Ok(Some(Vec::from_iter(path::names(&above).chain(path::names(path))).join(&b'/')))
    }

    /// Gives a finished copy its name.
    pub fn name(&self, writer: &mut Writer, copy: &Handle) -> Result<()> {
        if let Self::Name(at) = self { writer.hard_link(at, copy) } else { Ok(()) }
    }

    /// Makes the name of a copy the latest one of its group.
    pub fn move_to_end(&self, writer: &mut Writer, copy: &Handle) -> Result<()> {
        if let Self::Name(at) = self { writer.remove(at).and_then(|()| self.name(writer, copy)) } else { Ok(()) }
    }
}

fn is_free(writer: &Writer, at: &dyn Location) -> bool {
    writer.check_name(at).is_ok()
}

/// Gives `copy` the name `path`, or the first of `path_1`, `path_2` and so on that is free, and returns that.
pub fn link_at_free_name(writer: &mut Writer, path: &[u8], copy: &Handle) -> Result<Vec<u8>> {
    /// No name is free below a dataset, so the search needs an end.
    const MOST_TRIES: u32 = 100_000;

    let numbered = (1..MOST_TRIES).map(|number| [path, format!("_{number}").as_bytes()].concat());
    let free = std::iter::once(path.to_vec()).chain(numbered).find(|name| is_free(writer, name));
    let name = free.unwrap_or_else(|| path.into());
    writer.hard_link(&name, copy).map(|()| name)
}
