//! What a file should hold, kept beside the writer and the edits.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

/// An object's place in [`Model::objects`]. The root is 0.
pub type Id = usize;

/// The key of the JSON object that stands for an object's path until the model is listed.
const PATH_OF: &str = "path of";

#[derive(Clone)]
pub struct Model {
    pub objects: Vec<Object>,
    /// The objects that references may point to, which have to keep a name.
    pub referenced: BTreeSet<Id>,
}

#[derive(Clone)]
pub struct Object {
    pub kind: &'static str,
    pub links: BTreeMap<String, Link>,
    pub attributes: BTreeMap<String, Json>,
    /// The attributes of a committed datatype that were given this very datatype.
    pub self_typed: BTreeSet<String>,
    /// `None` also for a dataset with a null dataspace.
    pub array: Option<Array>,
}

#[derive(Clone)]
pub enum Link {
    Hard(Id),
    /// The entry of a soft or external link, without its path.
    Other(Json),
}

#[derive(Clone)]
pub struct Array {
    pub shape: Vec<u64>,
    /// The maximum shape, if the dataset is chunked.
    pub maximum: Option<Vec<Option<u64>>>,
    pub fill: Json,
    /// The elements that were written.
    pub written: BTreeMap<Vec<u64>, Json>,
}

impl Array {
    pub fn get(&self, point: &[u64]) -> &Json {
        self.written.get(point).unwrap_or(&self.fill)
    }

    pub fn resize(&mut self, shape: Vec<u64>) {
        self.written.retain(|point, _| point.iter().zip(&shape).all(|(index, extent)| index < extent));
        self.shape = shape;
    }
}

/// The points of an outer product, in C order.
pub fn points<A: Iterator<Item = u64> + Clone>(axes: impl IntoIterator<Item = A>) -> Vec<Vec<u64>> {
    axes.into_iter().fold(vec![Vec::new()], |starts, axis| {
        starts.iter().flat_map(|start| axis.clone().map(|index| [&start[..], &[index]].concat())).collect()
    })
}

pub fn join(group: &str, name: &str) -> String {
    format!("{}/{name}", group.trim_end_matches('/'))
}

impl Object {
    pub fn new(kind: &'static str, array: Option<Array>) -> Self {
        Self { kind, links: BTreeMap::new(), attributes: BTreeMap::new(), self_typed: BTreeSet::new(), array }
    }

    fn entry(&self) -> Json {
        let mut entry = json!({ "kind": self.kind });
        if let Some(array) = &self.array {
            let points = points(array.shape.iter().map(|&extent| 0..extent));
            entry["values"] = points.iter().map(|point| array.get(point).clone()).collect();
            entry["shape"] = json!(array.shape);
        }
        if !self.attributes.is_empty() {
            entry["attrs"] = json!(self.attributes);
        }
        entry
    }
}

impl Model {
    pub fn new() -> Self {
        Self { objects: vec![Object::new("group", None)], referenced: BTreeSet::new() }
    }

    pub fn add(&mut self, parent: Id, name: &str, object: Object) -> Id {
        let id = self.objects.len();
        self.objects.push(object);
        self.objects[parent].links.insert(name.to_owned(), Link::Hard(id));
        id
    }

    /// The value of a reference to `id`.
    pub fn reference(&mut self, id: Id) -> Json {
        self.referenced.insert(id);
        json!({ PATH_OF: id })
    }

    /// The first path of each object that has one.
    pub fn paths(&self) -> BTreeMap<Id, String> {
        self.walk(&mut |_, _, _| ())
    }

    /// The entries that a reader should list.
    pub fn listing(&self) -> Json {
        let mut entries = Vec::new();
        let paths = self.walk(&mut |path, link, first| {
            let mut entry = match (link, first) {
                (Link::Other(entry), _) => entry.clone(),
                (Link::Hard(_), Some(first)) => json!({ "kind": "hard_link", "target": first }),
                (Link::Hard(id), None) => self.objects[*id].entry(),
            };
            entry["path"] = path.into();
            entries.push(entry);
        });
        let mut listing = entries.into();
        insert_paths(&mut listing, &paths);
        listing
    }

    /// Visits each name depth first, with the path under which its object was seen before.
    fn walk(&self, visit: &mut dyn FnMut(&str, &Link, Option<&String>)) -> BTreeMap<Id, String> {
        let mut paths = BTreeMap::new();
        let mut pending = vec![("/".to_owned(), &Link::Hard(0))];
        while let Some((path, link)) = pending.pop() {
            match link {
                Link::Hard(id) if !paths.contains_key(id) => {
                    visit(&path, link, None);
                    pending.extend(self.objects[*id].links.iter().rev().map(|(name, link)| (join(&path, name), link)));
                    paths.insert(*id, path);
                }
                Link::Hard(id) => visit(&path, link, paths.get(id)),
                Link::Other(_) => visit(&path, link, None),
            }
        }
        paths
    }
}

fn insert_paths(value: &mut Json, paths: &BTreeMap<Id, String>) {
    if let Some(id) = value.get(PATH_OF).and_then(Json::as_u64) {
        *value = json!(paths.get(&(id as Id)));
    }
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| insert_paths(item, paths)),
        Json::Object(members) => members.values_mut().for_each(|member| insert_paths(member, paths)),
        _ => {}
    }
}
