//! Makes the attributes that name variables, such as `coordinates`, lead to the copies of those.

use std::collections::{HashMap, HashSet};

use array_core::Result;
use h5_conventions::companions::{self, List};
use h5_read::{Dataset, Object, path};

use crate::Writer;
use crate::copy::by_object::ByObject;
use crate::copy::manifest::{Coverage, ItemId, Manifest, Member};

/// The attributes of each variable that name others. They are read first, since naming a copy ends a view of the writer.
#[derive(Default)]
pub struct Renaming(HashMap<ItemId, Vec<List>>);

impl Renaming {
    pub fn new(manifest: &Manifest) -> Result<Self> {
        let mut lists = HashMap::<_, Vec<_>>::new();
        if !manifest.scope.brings_companions() {
            return Ok(Self(lists));
        }
        for (position, item) in manifest.items().iter().enumerate() {
            let (Object::Dataset(variable), Coverage::Whole) = (&item.object, item.coverage) else { continue };
            for list in companions::lists_of(variable) {
                lists.entry(ItemId(position)).or_default().push(list);
            }
        }
        Ok(Self(lists))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `tops` are the items that have got a name of their own in the destination, each with its whole path.
    pub fn apply(&self, writer: &mut Writer, manifest: &Manifest, tops: Vec<(ItemId, Vec<u8>)>) -> Result<()> {
        let copies = items_below(manifest, tops);
        let mut paths = ByObject::default();
        copies.iter().for_each(|(id, path)| paths.add(&manifest[*id].object, path.clone()));
        let new_path = |variable: &Dataset| {
            let reused = || manifest.reused.get(variable).map(|reused| reused.path.clone());
            let original = || manifest.is_within_file.then(|| variable.path_bytes().into());
            paths.get(variable).cloned().or_else(reused).or_else(original)
        };
        for (id, path) in &copies {
            for list in self.0.get(id).into_iter().flatten() {
                let exists = |path: &[u8]| writer.contains(path).unwrap_or(false);
                let Some(text) = list.rewritten(path, new_path, exists) else { continue };
                writer.set_attr(path, list.attribute, list.as_stored(&text)?)?;
            }
        }
        Ok(())
    }
}

/// These items and all below them, each with its new path.
fn items_below(manifest: &Manifest, mut unread: Vec<(ItemId, Vec<u8>)>) -> Vec<(ItemId, Vec<u8>)> {
    let mut items = Vec::new();
    let mut seen = HashSet::new();
    while let Some((id, path)) = unread.pop() {
        if !seen.insert(id) {
            continue;
        }
        for (name, member) in &manifest[id].members {
            if let Member::Item(member) = member {
                unread.push((*member, path::join(&path, name)));
            }
        }
        items.push((id, path));
    }
    items
}
