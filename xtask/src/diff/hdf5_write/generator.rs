//! Makes random calls of the writer, and the same changes in the model.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;
use h5_write::{DType, DynArray, Format, Handle, Kind, Reference, Writer};
use serde_json::{Value as Json, json};

use super::elements::{Elements, Targets, pick};
use super::model::{Id, Link, Model, Object};
use crate::hdf5::listing;
use crate::hdf5::spelling::spell_all;

pub struct Generator {
    pub rng: Rng,
    pub out: Writer,
    pub model: Model,
    /// By [`Id`].
    pub handles: Vec<Handle>,
    /// The types of datasets and committed datatypes.
    pub types: BTreeMap<Id, Elements>,
    pub targets: Targets,
    /// The value in the model of each of the targets.
    pub spellings: HashMap<Reference, Json>,
    names: usize,
}

pub fn write(path: &Path, format: Format, mut rng: Rng) -> Result<Model> {
    let out = Writer::options()
        .format(format)
        .track_order(rng.u8(..4) == 0)
        .user_block(vec![b'#'; pick(&mut rng, &[0, 0, 0, 0, 20, 600])])
        .chunk_cache(pick(&mut rng, &[0, 1000, 1 << 20]))
        .create(path)?;
    let mut generator = Generator {
        rng,
        handles: vec![out.root()],
        out,
        model: Model::new(),
        types: BTreeMap::new(),
        targets: Targets { objects: vec![Reference::default()], regions: vec![Reference::default()] },
        spellings: HashMap::new(),
        names: 0,
    };
    (0..generator.rng.u32(1..50)).try_for_each(|_| generator.step())?;
    generator.out.finish()?;
    Ok(generator.model)
}

impl Generator {
    fn step(&mut self) -> Result<()> {
        match self.rng.u8(..20) {
            0 => self.add_group(),
            1 => self.add_links(),
            2 | 3 => self.set_attributes(),
            4 => self.add_datatype(),
            5 => self.add_reference(),
            6 => self.add_region(),
            7..10 => self.add_dataset(),
            10..13 => self.write_slice(),
            13..16 => self.append(),
            16 => self.resize(),
            _ => Ok(self.out.flush()?),
        }
    }

    /// A random one of the objects that are `wanted`.
    pub fn any(&mut self, wanted: impl Fn(&Object) -> bool) -> Option<Id> {
        self.rng.choice((0..self.model.objects.len()).filter(|&id| wanted(&self.model.objects[id])).collect::<Vec<_>>())
    }

    fn new_name(&mut self) -> String {
        self.names += 1;
        let length = if self.rng.u8(..40) == 0 { 300 } else { self.rng.usize(..6) };
        let middle = pick(&mut self.rng, &["x", "x", "ö", " "]).repeat(length);
        format!("{}{middle}{}", self.rng.alphabetic(), self.names)
    }

    /// A group, and a name that it does not have.
    pub fn new_place(&mut self) -> (Id, String) {
        (self.any(|object| object.kind == "group").unwrap_or(0), self.new_name())
    }

    pub fn add(&mut self, (parent, name): (Id, String), handle: Handle, object: Object) -> Id {
        self.handles.push(handle);
        self.model.add(parent, &name, object)
    }

    /// A type, and the committed datatype that it is, if any.
    pub fn any_type(&mut self) -> Result<(Elements, Option<Handle>)> {
        Ok(match self.any(|object| object.kind == "datatype").filter(|_| self.rng.bool()) {
            Some(id) => (self.types[&id].clone(), Some(self.handles[id].clone())),
            None => (Elements::random(&mut self.rng)?, None),
        })
    }

    /// Random elements, and their values in the model.
    pub fn values(&mut self, elements: &Elements, shape: &[u64]) -> Result<(DynArray, Vec<Json>)> {
        let values = elements.values(&mut self.rng, shape, &self.targets)?;
        let spelled = self.spell(&values)?;
        Ok((values, spelled))
    }

    pub fn spell(&self, values: &DynArray) -> Result<Vec<Json>> {
        spell_all(values.values(), &|reference| self.spelling(reference))
    }

    fn spelling(&self, reference: &Reference) -> Result<Json> {
        self.spellings.get(reference).cloned().context("an unknown reference")
    }

    fn add_group(&mut self) -> Result<()> {
        let (parent, name) = self.new_place();
        let handle = self.out.group((&self.handles[parent], &name)).track_order(self.rng.u8(..3) == 0).create()?;
        self.add((parent, name), handle, Object::new("group", None));
        Ok(())
    }

    fn add_datatype(&mut self) -> Result<()> {
        let ((parent, name), elements) = (self.new_place(), Elements::random(&mut self.rng)?);
        let handle = self.out.datatype((&self.handles[parent], &name)).create(elements.dtype()?)?;
        let id = self.add((parent, name), handle, Object::new("datatype", None));
        self.types.insert(id, elements);
        Ok(())
    }

    fn add_reference(&mut self) -> Result<()> {
        let id = self.rng.usize(..self.handles.len());
        let reference = self.out.reference(&self.handles[id])?;
        self.spellings.insert(reference.clone(), self.model.reference(id));
        self.targets.objects.push(reference);
        Ok(())
    }

    fn add_links(&mut self) -> Result<()> {
        let (parent, _) = self.new_place();
        let kinds = pick(&mut self.rng, &[2, 2, 3]);
        for _ in 0..pick(&mut self.rng, &[1, 1, 3, 9, 60, 400]) {
            let name = self.new_name();
            let id = self.rng.usize(..self.handles.len());
            let target = "/far".repeat(if self.rng.u8(..100) == 0 { 1500 } else { 1 });
            let place = (&self.handles[parent], &name);
            let link = match self.rng.u8(..kinds) {
                0 => self.out.hard_link(place, &self.handles[id]).map(|()| Link::Hard(id)),
                1 => self
                    .out
                    .soft_link(place, &target)
                    .map(|()| Link::Other(json!({ "kind": "soft_link", "target": target }))),
                _ => {
                    let entry = json!({ "kind": "external_link", "file": "other.h5", "target": target });
                    self.out.external_link(place, "other.h5", &target).map(|()| Link::Other(entry))
                }
            };
            self.model.objects[parent].links.insert(name, link?);
        }
        Ok(())
    }

    fn set_attributes(&mut self) -> Result<()> {
        let id = self.rng.usize(..self.handles.len());
        for _ in 0..pick(&mut self.rng, &[1, 1, 1, 3, 9, 40]) {
            let replaced = self.rng.choice(self.model.objects[id].attributes.keys()).filter(|_| self.rng.u8(..5) == 0);
            let name = replaced.cloned().unwrap_or_else(|| self.new_name());
            let (value, committed) = self.attribute_value()?;
            if committed.as_ref() == Some(&self.handles[id]) {
                self.model.objects[id].self_typed.insert(name.clone());
            }
            match committed {
                Some(datatype) => self.out.set_attr_as(&self.handles[id], &name, &value, datatype)?,
                None => self.out.set_attr_as(&self.handles[id], &name, &value, value.dtype())?,
            }
            let entry = listing::array(&value, &|reference| self.spelling(reference))?;
            self.model.objects[id].attributes.insert(name, entry);
        }
        Ok(())
    }

    /// Rarely over 4 KiB or over 64 KiB, where an attribute needs other structures.
    fn attribute_value(&mut self) -> Result<(DynArray, Option<Handle>)> {
        if self.rng.u8(..60) == 0 {
            let opaque = Elements::Fixed(DType::new(1000, Kind::Opaque("".into()))?);
            let shape = [pick(&mut self.rng, &[5, 70])];
            return Ok((self.values(&opaque, &shape)?.0, None));
        }
        let (elements, committed) = self.any_type()?;
        let value = match pick(&mut self.rng, &[None, Some(&[][..]), Some(&[]), Some(&[0]), Some(&[5]), Some(&[2, 3])])
        {
            Some(shape) => self.values(&elements, shape)?.0,
            None => DynArray::null(elements.dtype()?),
        };
        Ok((value, committed))
    }
}
