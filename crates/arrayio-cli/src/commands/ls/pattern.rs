//! Globs, for the names of files and of the objects in them.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Result, ensure};
use glob::MatchOptions;

use crate::failure::WrongCall;
use crate::input::{Node, as_url};

/// With a slash it has to match an object's whole path, and without one its name, in any group.
pub struct Pattern {
    glob: glob::Pattern,
    is_path: bool,
}

impl Pattern {
    /// `None` if the text has no wildcard.
    pub fn parse(text: &OsStr) -> Result<Option<Self>> {
        let Some(text) = with_wildcard(text) else { return Ok(None) };
        let glob = glob::Pattern::new(text.trim_matches('/'));
        let glob = glob.map_err(|error| WrongCall(format!("{text} is no pattern: {}", error.msg)))?;
        Ok(Some(Self { glob, is_path: text.trim_end_matches('/').contains('/') }))
    }

    /// Those nodes of a walk that match, each with what is up to `max_depth` levels below it.
    pub fn filter(self, walk: Box<dyn Iterator<Item = Node>>, max_depth: usize) -> Box<dyn Iterator<Item = Node>> {
        let mut depths_of_matches = Vec::new();
        Box::new(walk.filter(move |node| {
            depths_of_matches.retain(|&depth| depth < node.depth);
            if self.matches(node) {
                depths_of_matches.push(node.depth);
            }
            depths_of_matches.last().is_some_and(|depth| node.depth - depth <= max_depth)
        }))
    }

    fn matches(&self, node: &Node) -> bool {
        let path = String::from_utf8_lossy(&node.path);
        let path = path.trim_start_matches('/');
        let subject = if self.is_path { path } else { path.rsplit('/').next().unwrap_or(path) };
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        !path.is_empty() && self.glob.matches_with(subject, options)
    }
}

/// The files that an argument stands for. A pattern gets here in quotes, or from a shell of Windows.
pub fn expand(argument: &OsStr) -> Result<Vec<OsString>> {
    let is_name = as_url(argument).is_some() || Path::new(argument).exists();
    let pattern = if is_name { None } else { with_wildcard(argument) };
    let Some(Ok(paths)) = pattern.map(glob::glob) else { return Ok(vec![argument.into()]) };
    let paths: Vec<_> = paths.map(|path| Ok(path?.into_os_string())).collect::<Result<_>>()?;
    ensure!(!paths.is_empty(), "no file matches {}", argument.display());
    Ok(paths)
}

fn with_wildcard(text: &OsStr) -> Option<&str> {
    text.to_str().filter(|text| text.contains(['*', '?', '[']))
}
