//! Random edits for libhdf5 to make in a finished file, applied to the model as they are chosen.
//!
//! A step is `[action, path of an object, argument]`:
//!
//! | action | argument |
//! | --- | --- |
//! | `add_group`, `remove_link`, `remove_attribute` | a name |
//! | `add_link` | a name, and the path of an object |
//! | `add_attribute` | a name, and 32-bit integers |
//! | `resize` | a shape |
//! | `copy_element` | the coordinates to read, and those to write |
//!
//! Two edits are avoided, since libhdf5 1.10.8 fails at them in its own files too. It can crash when a dense group is
//! emptied. Asked to remove a link or an attribute that refers to its own object, it can remove another.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::model::{Id, Link, Model, Object};

struct Editor<'a> {
    rng: &'a mut Rng,
    model: &'a mut Model,
    steps: Vec<Json>,
}

/// Edits the root and most other objects. Names are added and removed in numbers that make storage change its kind.
pub fn choose(rng: &mut Rng, model: &mut Model) -> Json {
    let mut editor = Editor { rng, model, steps: Vec::new() };
    for id in 0..editor.model.objects.len() {
        if editor.model.paths().contains_key(&id) && (id == 0 || editor.rng.u8(..4) > 0) {
            editor.edit_attributes(id);
            editor.extend(id);
            if editor.model.objects[id].kind == "group" {
                editor.add_links(id);
            }
        }
    }
    (0..editor.model.objects.len()).rev().for_each(|id| editor.remove_links(id));
    editor.steps.into()
}

impl Editor<'_> {
    fn step(&mut self, action: &str, path: &str, argument: Json) {
        self.steps.push(json!([action, path, argument]));
    }

    fn path(&self, id: Id) -> String {
        self.model.paths().remove(&id).expect("only objects with a name are edited")
    }

    /// Names that fall between the writer's in the order of names.
    fn new_names(&mut self) -> Vec<String> {
        let count = self.rng.choice([1, 1, 2, 12, 40]).unwrap_or(1);
        (0..count).map(|index| format!("{} added {index}", self.rng.alphanumeric())).collect()
    }

    fn some_of(&mut self, names: Vec<String>) -> Vec<String> {
        let share = self.rng.choice([0.0, 0.1, 0.3, 0.95]).unwrap_or(0.0);
        names.into_iter().filter(|_| self.rng.f64() < share).collect()
    }

    fn edit_attributes(&mut self, id: Id) {
        let path = self.path(id);
        for name in self.new_names() {
            let values: Vec<i32> = (0..self.rng.i32(1..30)).collect();
            self.step("add_attribute", &path, json!([name, values]));
            self.model.objects[id].attributes.insert(name, json!({ "shape": [values.len()], "values": values }));
        }
        let Object { attributes, self_typed, .. } = &self.model.objects[id];
        for name in self.some_of(attributes.keys().filter(|&name| !self_typed.contains(name)).cloned().collect()) {
            self.model.objects[id].attributes.remove(&name);
            self.step("remove_attribute", &path, name.into());
        }
    }

    fn add_links(&mut self, id: Id) {
        let paths = self.model.paths();
        for name in self.new_names() {
            if let Some((&target, existing)) = self.rng.choice(&paths).filter(|_| self.rng.u8(..8) > 0) {
                self.step("add_link", &paths[&id], json!([name, existing]));
                self.model.objects[id].links.insert(name, Link::Hard(target));
            } else {
                self.model.add(id, &name, Object::new("group", None));
                self.step("add_group", &paths[&id], name.into());
            }
        }
    }

    /// Removing an object's last link makes libhdf5 free it, and so walk all its structures.
    fn remove_links(&mut self, id: Id) {
        let links = self.model.objects[id].links.iter().skip(1);
        let removable = links.filter(|(_, link)| !matches!(link, Link::Hard(target) if *target == id));
        for name in self.some_of(removable.map(|(name, _)| name.clone()).collect()) {
            let Some(link) = self.model.objects[id].links.remove(&name) else { continue };
            let paths = self.model.paths();
            match paths.get(&id) {
                Some(path) if self.model.referenced.iter().all(|id| paths.contains_key(id)) => {
                    self.step("remove_link", path, name.into());
                }
                _ => drop(self.model.objects[id].links.insert(name, link)),
            }
        }
    }

    /// Grows a dataset where it can grow, and writes to old and new parts of it.
    fn extend(&mut self, id: Id) {
        let (path, Some(mut array)) = (self.path(id), self.model.objects[id].array.take()) else { return };
        let sources: Vec<Vec<u64>> = array.written.keys().cloned().collect();
        if let Some(maximum) = &array.maximum {
            let growth = if array.shape.len() == 1 { 300 } else { 3 };
            let grow = |(extent, limit): (&u64, &Option<u64>)| {
                (extent + self.rng.u64(1..=growth)).min(limit.unwrap_or(u64::MAX))
            };
            array.resize(array.shape.iter().zip(maximum).map(grow).collect());
            self.step("resize", &path, json!(array.shape));
        }
        for _ in 0..if array.shape.is_empty() { 0 } else { 12 } {
            let Some(from) = self.rng.choice(&sources) else { break };
            let to: Vec<u64> = array.shape.iter().map(|&extent| self.rng.u64(..extent)).collect();
            self.step("copy_element", &path, json!([from, to]));
            array.written.insert(to, array.get(from).clone());
        }
        self.model.objects[id].array = Some(array);
    }
}
