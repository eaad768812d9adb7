//! Describes a file with h5-read, as the reference libraries do.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use h5_read::{Entry, File, Link, Object, ObjectId, ReadArray, Reference};
use serde_json::{Value as Json, json};

use super::spelling::{Follow, spell_all};

pub fn describe(path: &Path) -> Result<Json> {
    let file = File::open(path)?;
    let entries: Vec<Entry> = file.walk().collect::<Result<_, _>>()?;
    let mut first_paths = HashMap::from([(file.id(), "/")]);
    for entry in &entries {
        if let Link::Hard(id) = entry.link() {
            first_paths.entry(*id).or_insert(entry.path());
        }
    }
    let listing = Listing { file, first_paths };
    let root = listing.object("/", &listing.file.get("/")?);
    [root].into_iter().chain(entries.iter().map(|entry| listing.entry(entry))).collect()
}

/// The `shape` and `values` of a dataset or an attribute.
pub fn array(array: &impl ReadArray, follow: Follow) -> Result<Json> {
    if array.is_null() {
        return Ok(json!({ "shape": null }));
    }
    Ok(json!({ "shape": array.shape(), "values": spell_all(array.read_dyn()?.values(), follow)? }))
}

struct Listing<'a> {
    file: File,
    first_paths: HashMap<ObjectId, &'a str>,
}

impl Listing<'_> {
    fn entry(&self, entry: &Entry) -> Result<Json> {
        let (path, text) = (entry.path(), String::from_utf8_lossy);
        Ok(match entry.link() {
            Link::Hard(id) if entry.is_repeat() => {
                json!({ "path": path, "kind": "hard_link", "target": self.first_paths[id] })
            }
            Link::Hard(_) => self.object(path, &self.file.get(path)?)?,
            Link::Soft(target) => json!({ "path": path, "kind": "soft_link", "target": text(target) }),
            Link::External { file, path: target } => {
                json!({ "path": path, "kind": "external_link", "file": text(file), "target": text(target) })
            }
            other => bail!("{path} is {other:?}"),
        })
    }

    fn object(&self, path: &str, object: &Object) -> Result<Json> {
        let follow = |reference: &Reference| self.follow(reference);
        let (kind, mut entry) = match object {
            Object::Dataset(dataset) => ("dataset", array(dataset, &follow)?),
            Object::Group(_) => ("group", json!({})),
            _ => ("datatype", json!({})),
        };
        (entry["path"], entry["kind"]) = (path.into(), kind.into());
        for attribute in object.attrs()? {
            entry["attrs"][attribute.name()] = array(&object.attr(attribute.name())?, &follow)?;
        }
        Ok(entry)
    }

    fn follow(&self, reference: &Reference) -> Result<Json> {
        let target = self.first_paths.get(&self.file.dereference(reference)?.id()).context("a target has no name")?;
        if reference.is_region() {
            return Ok(json!({ "target": target, "count": self.file.region(reference)?.count() }));
        }
        Ok(json!(target))
    }
}
