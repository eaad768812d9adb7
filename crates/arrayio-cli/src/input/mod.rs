//! An input file of any format, seen as a tree of names.

mod decoding;
mod find;
mod flags;
mod matlab;
mod netcdf;
mod node;
mod opener;
mod spelling;
mod walk;

use std::iter;
use std::rc::Rc;

use arrayio::{Error, ErrorKind, File, h5, npz};

use self::decoding::Decoder;
pub use self::find::{Name, Settable};
pub use self::flags::{AlwaysRaw, Decoding, Reach, Rules};
pub use self::node::{Attribute, Item, Node, Outline};
pub use self::opener::{Opener, as_url, shown_name};
use crate::escape::escaped;

pub struct Input {
    /// What messages call the file.
    pub name: String,
    pub file: File,
    /// Whether the file was opened for what is intact in it.
    pub is_salvaged: bool,
    decoder: Option<Rc<Decoder>>,
}

impl Input {
    pub fn new(name: String, file: File) -> Self {
        Self { name, file, is_salvaged: false, decoder: None }
    }

    pub fn decoded(mut self, flags: Decoding, reach: Reach) -> anyhow::Result<Self> {
        if (self.is_hdf5() && !flags.rules.raw) || flags.bfloat16 {
            self.decoder = Some(Rc::new(Decoder::new(&self.file, flags, reach)?));
        }
        Ok(self)
    }

    /// Whether a walk gives the names of each group in their byte order.
    pub fn walks_in_order(&self) -> bool {
        self.is_hdf5() && !self.decoder.as_ref().is_some_and(|decoder| decoder.can_rename())
    }

    pub fn is_hdf5(&self) -> bool {
        matches!(self.file, File::Hdf5(_))
    }

    /// Whether it is an `.npy` file of which only the first array is seen.
    pub fn has_more_arrays(&self) -> bool {
        matches!(&self.file, File::Npy(file) if file.has_more_arrays())
    }

    /// Fails unless all of the file is seen.
    pub fn whole(self) -> anyhow::Result<Self> {
        let name = &self.name;
        anyhow::ensure!(
            !self.has_more_arrays(),
            "{name}: it holds several arrays; only the first can be read, as `data`"
        );
        Ok(self)
    }

    /// `start` and all that is below it, depth first and in the byte order of names.
    pub fn walk(&self, start: Node) -> Box<dyn Iterator<Item = Node>> {
        self.walk_down(start, usize::MAX)
    }

    pub fn walk_down(&self, start: Node, max_depth: usize) -> Box<dyn Iterator<Item = Node>> {
        let stored = self.walk_stored(start, max_depth);
        match self.decoder.clone() {
            Some(decoder) => Box::new(decoder.apply_below(stored, max_depth)),
            None => stored,
        }
    }

    fn walk_stored(&self, start: Node, max_depth: usize) -> Box<dyn Iterator<Item = Node>> {
        match (start.item.clone(), &self.file) {
            (Item::Group(Some(group)), _) => Box::new(walk::walk_group(start, &group, max_depth)),
            (Item::Group(None), File::Npz(archive)) if max_depth > 0 => {
                let mut members: Vec<_> = archive.members().collect();
                members.sort_by(|a, b| a.name().cmp(b.name()));
                let below = members.into_iter().map(|member| Node { depth: 1, name_start: 1, ..member_node(member) });
                Box::new(iter::once(start).chain(below))
            }
            _ => Box::new(iter::once(start)),
        }
    }

    /// The array that a hard link stands for; any other node stays as it is.
    pub fn through_hard_link(&self, node: Node) -> Node {
        if matches!(node.item, Item::HardLink(_))
            && let Ok(linked @ Node { item: Item::Array(_), .. }) = self.get(&node.path)
        {
            return linked;
        }
        node
    }

    fn get(&self, path: &[u8]) -> arrayio::Result<Node> {
        let Some(decoder) = &self.decoder else { return self.get_stored(path) };
        let node = match decoder.variable_at(path) {
            Some(dataset) => Node::of_hdf5(h5::path::join(b"/", path), Ok(h5::Object::Dataset(dataset))),
            None => match self.get_stored(path) {
                Ok(node) => node,
                Err(missing) => return decoder.item_at(path, missing),
            },
        };
        let message = format!("{}: {} is only bookkeeping, which --raw shows", self.name, escaped(&node.path));
        decoder.apply(node).ok_or_else(|| Error::new(ErrorKind::InvalidInput, message))
    }

    fn get_stored(&self, path: &[u8]) -> arrayio::Result<Node> {
        match &self.file {
            File::Hdf5(file) => {
                let path = h5::path::join(b"/", path);
                file.get(&path).map(|object| Node::of_hdf5(path, Ok(object)))
            }
            File::Npz(_) if matches!(path, b"" | b"/") => Ok(Node::new("/", Item::Group(None))),
            File::Npz(archive) => {
                let name = String::from_utf8_lossy(path);
                archive
                    .member(&name)
                    .or_else(|_| archive.member(name.strip_prefix('/').unwrap_or(&name)))
                    .map(member_node)
            }
            file => file.array(path).map(|array| Node::of_numpy("/", Ok(array))),
        }
    }
}

fn member_node(member: npz::Member) -> Node {
    let path = format!("/{}", member.name());
    match member.is_array() {
        Ok(false) => Node::new(path, Item::OtherMember(member)),
        _ => Node::of_numpy(path, member.array()),
    }
}
