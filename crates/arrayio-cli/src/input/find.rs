//! From `PATH`, `PATH[SLICE]` or `PATH@ATTRIBUTE` on the command line to what it names.

use std::ffi::OsStr;

use anyhow::{Context, Error, Result, anyhow, bail};
use arrayio::{ErrorKind, File};

use super::{Attribute, Input, Item, Node, absolute};
use crate::escape::escaped;
use crate::part::{Slice, View, split_brackets};

/// Suggestions come from this many names, so that a mistake in a huge file is answered at once.
const MOST_CANDIDATES: usize = 20_000;
const MOST_SUGGESTIONS: usize = 3;

impl Input {
    /// The object at `path`, or the root.
    pub fn find(&self, path: Option<&OsStr>) -> Result<Node> {
        self.find_bytes(path.unwrap_or_default().as_encoded_bytes())
    }

    /// The path of a name that exists, even if nothing can be opened behind it.
    pub fn find_name(&self, path: &OsStr) -> Result<Vec<u8>> {
        match &self.file {
            File::Hdf5(file) if file.link(path.as_encoded_bytes()).is_ok() => Ok(absolute(path.as_encoded_bytes())),
            _ => Ok(self.find(Some(path))?.path),
        }
    }

    /// An object whose name has the brackets comes before a slice.
    pub fn find_part(&self, text: Option<&OsStr>) -> Result<(Node, Option<Slice>)> {
        let text = text.unwrap_or_default().as_encoded_bytes();
        match split_brackets(text) {
            Some((path, slice)) if self.get(text).is_err() => {
                let slice = String::from_utf8_lossy(slice).parse()?;
                Ok((self.find_bytes(path)?, Some(slice)))
            }
            _ => Ok((self.find_bytes(text)?, None)),
        }
    }

    pub fn find_array(&self, text: Option<&OsStr>) -> Result<(Node, View)> {
        let (node, slice) = self.find_part(text)?;
        self.view(node, slice)
    }

    /// A group stands for its only array.
    pub fn view(&self, node: Node, slice: Option<Slice>) -> Result<(Node, View)> {
        let node = if let Item::Group(_) = node.item { self.only_array(node)? } else { node };
        node.check()?;
        let place = || format!("{}: {}", self.name, escaped(&node.path));
        let view = node.view().ok_or_else(|| anyhow!("it is no array")).with_context(place)?.clone();
        let view = view.sliced(&slice.unwrap_or_default()).with_context(place)?;
        view.check()?;
        Ok((node, view))
    }

    fn only_array(&self, group: Node) -> Result<Node> {
        let place = format!("{}: {}", self.name, escaped(&group.path));
        let could_be_array = |node: &Node| node.view().is_some() || node.fault.is_some();
        let mut arrays: Vec<_> = self.walk(group).filter(could_be_array).take(MOST_SUGGESTIONS).collect();
        match arrays.len() {
            0 => bail!("{place} holds no array"),
            1 => Ok(arrays.remove(0)),
            _ => bail!(
                "{place} holds several arrays; name one, such as {}",
                either(arrays.iter().map(|node| &node.path))
            ),
        }
    }

    fn find_bytes(&self, path: &[u8]) -> Result<Node> {
        let error = match self.get(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => error,
            found => return Ok(found?),
        };
        let at_signs = (0..path.len()).rev().filter(|&at| path[at] == b'@');
        if let Some((owner, name)) =
            at_signs.filter_map(|at| Some((self.get(&path[..at]).ok()?, &path[at + 1..]))).next()
        {
            return self.attribute(&owner, name);
        }
        let paths = self.walk(self.get(b"/")?).skip(1).take(MOST_CANDIDATES).map(|node| node.path);
        // The name of a dangling link is not the mistake.
        Err(with_suggestions(error.into(), path, paths.filter(|other| *other != absolute(path))))
    }

    fn attribute(&self, owner: &Node, name: &[u8]) -> Result<Node> {
        let (found, others): (Vec<Attribute>, _) =
            owner.attributes()?.into_iter().partition(|found| found.name == name);
        let Some(attribute) = found.into_iter().next() else {
            let error = anyhow!("{}: {}: there is no attribute \"{}\"", self.name, escaped(&owner.path), escaped(name));
            return Err(with_suggestions(error, name, others.into_iter().map(|other| other.name)));
        };
        Ok(Node::new([&owner.path, &b"@"[..], name].concat(), Item::Array(attribute.view.into())))
    }
}

/// A name counts as near if its path is, or only its last part, as when a group was left out.
fn with_suggestions(error: Error, wanted: &[u8], candidates: impl Iterator<Item = Vec<u8>>) -> Error {
    let plain = |path: &[u8]| String::from_utf8_lossy(path).trim_matches('/').to_lowercase();
    let last = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    let wanted = plain(wanted);
    let nearness = |path: &str| {
        let of_name = strsim::normalized_damerau_levenshtein(&last(&wanted), &last(path));
        (of_name > 0.5).then(|| of_name + strsim::normalized_damerau_levenshtein(&wanted, path))
    };
    let mut near: Vec<_> = candidates.filter_map(|path| Some((nearness(&plain(&path))?, path))).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest = either(near.iter().take(MOST_SUGGESTIONS).map(|(_, path)| path));
    if near.is_empty() { error } else { anyhow!("{error:#}; did you mean {nearest}?") }
}

fn either<'a>(paths: impl Iterator<Item = &'a Vec<u8>>) -> String {
    paths.map(escaped).collect::<Vec<_>>().join(" or ")
}
