//! Describes a file with h5-read, as the reference libraries do.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use h5_read::{Entry, File, Link, Object, ObjectId, ReadArray, Reference};
use serde_json::{Value as Json, json};

use crate::json::spelling::{Follow, spell_all};

pub fn describe(path: &Path) -> Result<Json> {
    Listing::new(reading().open(path)?).entries()
}

/// The `shape` and `values` of a dataset or an attribute.
pub fn array(array: &impl ReadArray, follow: Follow) -> Result<Json> {
    if array.is_null() {
        return Ok(json!({ "shape": null }));
    }
    Ok(json!({ "shape": array.shape(), "values": spell_all(array.read_dyn()?.values(), follow)? }))
}

pub struct Listing {
    file: File,
    first_paths: OnceCell<HashMap<ObjectId, String>>,
}

impl Listing {
    pub fn new(file: File) -> Self {
        Self { file, first_paths: OnceCell::new() }
    }

    pub fn entries(&self) -> Result<Json> {
        let root = self.object("/", &self.file.get("/")?);
        [root].into_iter().chain(self.file.walk().map(|entry| self.entry(&entry?))).collect()
    }

    /// References are spelled as the paths of their targets.
    pub fn array(&self, elements: &impl ReadArray) -> Result<Json> {
        array(elements, &|reference| self.follow(reference))
    }

    fn first_path(&self, id: ObjectId) -> Option<&String> {
        let find_all = || {
            let mut paths = HashMap::from([(self.file.id(), "/".to_owned())]);
            for entry in self.file.walk().flatten() {
                if let Link::Hard(id) = entry.link() {
                    paths.entry(*id).or_insert_with(|| entry.path().to_owned());
                }
            }
            paths
        };
        self.first_paths.get_or_init(find_all).get(&id)
    }

    fn entry(&self, entry: &Entry) -> Result<Json> {
        let path = entry.path();
        let text = String::from_utf8_lossy;
        Ok(match entry.link() {
            Link::Hard(id) if entry.is_repeat() => {
                json!({ "path": path, "kind": "hard_link", "target": self.first_path(*id) })
            }
            Link::Hard(_) => self.object(path, &entry.open()?)?,
            Link::Soft(target) => json!({ "path": path, "kind": "soft_link", "target": text(target) }),
            Link::External { file, path: target } => {
                json!({ "path": path, "kind": "external_link", "file": text(file), "target": text(target) })
            }
            _ => json!({ "path": path, "kind": "other" }),
        })
    }

    pub fn object(&self, path: &str, object: &Object) -> Result<Json> {
        let (kind, mut entry) = match object {
            Object::Dataset(dataset) => ("dataset", self.array(dataset)?),
            Object::Group(_) => ("group", json!({})),
            _ => ("datatype", json!({})),
        };
        entry["path"] = path.into();
        entry["kind"] = kind.into();
        for attribute in object.attrs()? {
            entry["attrs"][attribute.name()] = self.array(&object.attr(attribute.name_bytes())?)?;
        }
        Ok(entry)
    }

    fn follow(&self, reference: &Reference) -> Result<Json> {
        let target = self.first_path(self.file.dereference(reference)?.id());
        if reference.is_region() {
            return Ok(json!({ "target": target, "count": self.file.region(reference)?.count() }));
        }
        Ok(json!(target))
    }
}

/// Options that give what libhdf5 reads.
pub fn reading() -> h5_read::OpenOptions {
    File::options().fill_missing(true)
}
