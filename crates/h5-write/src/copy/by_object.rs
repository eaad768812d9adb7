//! A map whose keys are objects of open files.

use std::collections::HashMap;

use array_core::Reference;
use h5_read::{File, Node};

/// An address alone is no key, since external links lead into other files.
pub struct ByObject<T> {
    files: HashMap<String, HashMap<u64, T>>,
}

impl<T> Default for ByObject<T> {
    fn default() -> Self {
        Self { files: HashMap::new() }
    }
}

impl<T> ByObject<T> {
    pub fn get(&self, object: &Node) -> Option<&T> {
        self.files.get(object.file().filename())?.get(&object.id().address())
    }

    /// Looks up the target of a reference within `file`, without reading that target.
    pub fn get_target(&self, file: &File, reference: &Reference) -> Option<&T> {
        let referent = reference.referent().filter(|referent| referent.file.is_none())?;
        self.files.get(file.filename())?.get(&referent.address)
    }

    /// Does nothing if the object has a value already.
    pub fn add(&mut self, object: &Node, value: T) {
        let objects = self.files.entry(object.file().filename().into()).or_default();
        objects.entry(object.id().address()).or_insert(value);
    }
}

pub fn is_same_file(one: &Node, other: &Node) -> bool {
    one.file().filename() == other.file().filename()
}

pub fn is_same_object(one: &Node, other: &Node) -> bool {
    one.id() == other.id() && is_same_file(one, other)
}
