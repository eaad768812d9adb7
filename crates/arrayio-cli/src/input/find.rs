//! From `PATH`, `PATH[SLICE]` or `PATH@ATTRIBUTE` on the command line to what it names.

use std::ffi::OsStr;

use anyhow::{Context, Result, anyhow, bail};
use arrayio::{ErrorKind, File, h5};

use super::spelling::{either, find_by_name, has_escapes, with_suggestions};
use super::{Attribute, Input, Item, Node};
use crate::escape::escaped;
use crate::failure::WrongCall;
use crate::part::{Subscript, View, split_brackets};

/// An error names this many arrays to choose from.
const MOST_EXAMPLES: usize = 3;

/// What can be moved or removed.
pub enum Name {
    Link(Vec<u8>),
    Attribute { owner: Vec<u8>, name: Vec<u8> },
}

/// What can be given a value.
pub enum Settable {
    /// An attribute, which need not exist.
    Attribute {
        owner: Node,
        name: Vec<u8>,
    },
    Elements(Node, Subscript),
}

impl Input {
    /// The object at `path`, or the root.
    pub fn find(&self, path: Option<&OsStr>) -> Result<Node> {
        self.find_bytes(path.unwrap_or_default().as_encoded_bytes())
    }

    /// The path of a name that exists, even if nothing can be opened behind it.
    pub fn find_name(&self, path: &OsStr) -> Result<Vec<u8>> {
        let exact = self.exact_path(path.as_encoded_bytes())?;
        match &self.file {
            File::Hdf5(file) if file.link(&exact).is_ok() => Ok(h5::path::join(b"/", &exact)),
            _ => Ok(self.find(Some(path))?.path),
        }
    }

    /// Finds `PATH` or `PATH@NAME`. A link with an `@` in its name takes precedence over an attribute.
    pub fn find_link_or_attribute(&self, text: &OsStr) -> Result<Name> {
        let exact = self.exact_path(text.as_encoded_bytes())?;
        let is_link = matches!(&self.file, File::Hdf5(file) if file.link(&exact).is_ok());
        match self.split_attribute(text.as_encoded_bytes()) {
            Some((owner, name)) if !is_link => {
                Ok(Name::Attribute { name: self.attribute(&owner, name)?.name, owner: owner.path })
            }
            _ => self.find_name(text).map(Name::Link),
        }
    }

    /// Finds `PATH[SLICE]` or `PATH@NAME`. An object with brackets or an `@` in its name takes precedence, then a slice.
    pub fn find_settable(&self, text: &OsStr) -> Result<Settable> {
        let bytes = text.as_encoded_bytes();
        let is_object = |path| self.get_spelled(path).is_ok();
        let names_elements = is_object(bytes) || split_brackets(bytes).is_some_and(|(path, _)| is_object(path));
        if !names_elements && let Some((owner, name)) = self.split_attribute(bytes) {
            if let Some((whole, _)) = split_brackets(name)
                && owner.attribute(name)?.is_none()
                && owner.attribute(whole)?.is_some()
            {
                bail!(WrongCall(format!("{}: an attribute is set whole, not in slices", escaped(bytes))));
            }
            return Ok(Settable::Attribute { owner, name: name.into() });
        }
        // The mistake in `PATH@NAME` can only be in the path.
        if !names_elements && let Some(at) = bytes.iter().rposition(|&byte| byte == b'@') {
            self.find_bytes(&bytes[..at])?;
        }
        let (node, subscript) = self.find_part(Some(text))?;
        Ok(Settable::Elements(node, subscript.unwrap_or_default()))
    }

    /// Finds `PATH` or `PATH[SLICE]`. An object with brackets in its name takes precedence over a slice.
    pub fn find_part(&self, text: Option<&OsStr>) -> Result<(Node, Option<Subscript>)> {
        let text = text.unwrap_or_default().as_encoded_bytes();
        match split_brackets(text) {
            Some((path, slice)) if self.get_spelled(text).is_err() => {
                let text = String::from_utf8_lossy(slice);
                let slice = Subscript::parse(&text).map_err(|why| WrongCall(format!("[{text}] is no slice: {why}")))?;
                Ok((self.find_bytes(path)?, Some(slice)))
            }
            _ => Ok((self.find_bytes(text)?, None)),
        }
    }

    pub fn find_array(&self, text: Option<&OsStr>) -> Result<(Node, View)> {
        let (node, slice) = self.find_part(text)?;
        self.view(node, slice)
    }

    /// Takes `slice` of the array at `node`. A group stands for its only array.
    pub fn view(&self, node: Node, slice: Option<Subscript>) -> Result<(Node, View)> {
        let (node, view) = self.unread_view(node, slice)?;
        Ok((node, view.with_integers_kept()?))
    }

    /// As [`view`](Self::view), but integers that could be masked are floats, since no values are read to find out.
    pub fn unread_view(&self, node: Node, slice: Option<Subscript>) -> Result<(Node, View)> {
        let node = if let Item::Group(_) = node.item { self.only_array(node)? } else { node };
        node.check()?;
        let place = || format!("{}: {}", self.name, escaped(&node.path));
        let view = node.view().ok_or_else(|| anyhow!("it is no array")).with_context(place)?.clone();
        let mut slice = slice.unwrap_or_default();
        if let Some(member) = &mut slice.member
            && let Some(field) =
                find_by_name(member.as_bytes(), view.dtype().fields(), |field| field.name().as_bytes())?
        {
            *member = field.name().into();
        }
        let view = view.sliced(&slice)?;
        view.check()?;
        Ok((node, view))
    }

    fn only_array(&self, group: Node) -> Result<Node> {
        let place = format!("{}: {}", self.name, escaped(&group.path));
        let could_be_array = |node: &Node| node.view().is_some() || node.fault.is_some();
        let mut arrays: Vec<_> = self.walk(group).filter(could_be_array).take(MOST_EXAMPLES).collect();
        match arrays.len() {
            0 => bail!("{place} holds no array"),
            1 => Ok(arrays.remove(0)),
            _ => bail!(
                "{place} holds several arrays; name one, such as {}",
                either(arrays.iter().map(|node| &node.path))
            ),
        }
    }

    pub fn find_bytes(&self, path: &[u8]) -> Result<Node> {
        let error = match self.get_spelled(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => error,
            found => return Ok(found?),
        };
        if let Some((owner, name)) = self.split_attribute(path) {
            let attribute = self.attribute(&owner, name)?;
            return Ok(Node::new(
                [&owner.path, &b"@"[..], &attribute.name].concat(),
                Item::Array(attribute.view.into()),
            ));
        }
        let paths = self.walk(self.get(b"/")?).skip(1).map(|node| node.path);
        // A dangling link is not suggested as a correction of its own name.
        let own_path = h5::path::join(b"/", path);
        Err(with_suggestions(error.into(), path, paths.filter(|other| *other != own_path)))
    }

    /// Splits `PATH@NAME` at the last `@` that follows the path of an object.
    pub fn split_attribute<'a>(&self, text: &'a [u8]) -> Option<(Node, &'a [u8])> {
        let mut at_signs = (0..text.len()).rev().filter(|&at| text[at] == b'@');
        at_signs.find_map(|at| Some((self.get_spelled(&text[..at]).ok()?, &text[at + 1..])))
    }

    fn attribute(&self, owner: &Node, name: &[u8]) -> Result<Attribute> {
        if let Some(attribute) = owner.attribute(name)? {
            return Ok(attribute);
        }
        let error = anyhow!("{}: {}: there is no attribute \"{}\"", self.name, escaped(&owner.path), escaped(name));
        Err(with_suggestions(error, name, owner.attributes()?.into_iter().map(|other| other.name)))
    }

    fn get_spelled(&self, path: &[u8]) -> arrayio::Result<Node> {
        self.get(&self.exact_path(path)?)
    }

    /// `path`, in which each name that is spelled as `ls` prints it gives way to its exact bytes.
    pub fn exact_path(&self, path: &[u8]) -> arrayio::Result<Vec<u8>> {
        if !has_escapes(path) {
            return Ok(path.into());
        }
        match &self.file {
            File::Hdf5(file) => {
                let mut exact = Vec::new();
                for name in path.split(|&byte| byte == b'/').filter(|name| !name.is_empty()) {
                    exact.push(b'/');
                    let mut found = None;
                    if has_escapes(name)
                        && let Ok(group) = file.group(&exact)
                    {
                        found = find_by_name(name, group.entries()?, h5::Entry::name_bytes)?;
                    }
                    exact.extend(found.as_ref().map_or(name, h5::Entry::name_bytes));
                }
                Ok(exact)
            }
            File::Npz(archive) => {
                let name = path.strip_prefix(b"/").unwrap_or(path);
                let found = find_by_name(name, archive.members(), |member| member.name().as_bytes())?;
                Ok(found.map_or(path.into(), |member| member.name().into()))
            }
            _ => Ok(path.into()),
        }
    }
}
