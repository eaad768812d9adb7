//! Reads a value with all that is nested in it.

use std::collections::HashSet;

use array_core::internal::{Context, byte_count, element_count, ensure, with_capacity};
use array_core::{Array, Decoded, DynArray, ErrorKind, Limit, Limits, ReadArray, Result};
use h5_conventions::matlab::{FIELDS, fields_of};
use h5_read::{Dataset, Object, ObjectId};

use crate::stored::{Form, Stored};
use crate::{Struct, Value, arrays};

pub fn read(value: &Stored) -> Result<Value> {
    Reading {
        limits: *value.object.file().limits(),
        seen: HashSet::new(),
        seen_objects: HashSet::new(),
        repeated_bytes: 0,
    }
    .value(value, 0)
}

struct Reading {
    limits: Limits,
    seen: HashSet<ObjectId>,
    seen_objects: HashSet<Option<Vec<u32>>>,
    /// Cells that share their elements could make a small file take all memory.
    repeated_bytes: u64,
}

impl Reading {
    fn value(&mut self, variable: &Stored, depth: u64) -> Result<Value> {
        self.admit(variable, depth).context(|| variable.place())?;
        let shape = &variable.shape[..];
        let class = &*variable.class;
        Ok(match &variable.form {
            Form::Object => match arrays::of(variable) {
                Err(error) if matches!(error.kind(), ErrorKind::TypeMismatch | ErrorKind::Unsupported) => {
                    Value::Object { class: class.into() }
                }
                array => Value::Array(self.object_values(variable, &array?)?),
            },
            Form::Sparse(group) => Value::Sparse(variable.read_sparse(group)?),
            Form::Cell(_) => Value::Cell(Array::from_shape_vec(shape, self.items(variable, depth)?)?),
            Form::Struct(_) => {
                let fields = fields_of(&variable.object)?;
                let value_of = |name: &String| self.value(&variable.field(name).context(|| FIELDS)?, depth + 1);
                let values = fields.iter().map(value_of).collect::<Result<_>>()?;
                Value::Struct(Struct { fields, elements: Array::from_shape_vec(shape, vec![values])? })
            }
            Form::Structs(_) => {
                let fields = fields_of(&variable.object)?;
                let mut elements = self.without_fields(shape)?;
                for name in &fields {
                    let values = self.items(&variable.field(name).context(|| FIELDS)?, depth)?;
                    elements.iter_mut().zip(values).for_each(|(element, value)| element.push(value));
                }
                Value::Struct(Struct { fields, elements })
            }
            Form::Empty if class == "cell" => Value::Cell(Array::from_shape_vec(shape, Vec::new())?),
            Form::Empty if class == "struct" => {
                let fields = fields_of(&variable.object)?;
                let elements = self.without_fields(shape)?;
                let place = variable.place();
                ensure!(
                    fields.is_empty() || elements.is_empty(),
                    Corrupt,
                    "{place}: {FIELDS} names fields that it lacks"
                );
                Value::Struct(Struct { fields, elements })
            }
            _ if class == "char" => Value::Char(arrays::utf16_units(variable)?),
            _ => Value::Array(variable.elements()?.read_dyn()?),
        })
    }

    fn admit(&mut self, variable: &Stored, depth: u64) -> Result<()> {
        self.limits.check(Limit::TypeDepth, depth)?;
        if !self.seen.insert(variable.object.id()) {
            let bytes_of = |dataset: &Dataset| byte_count(dataset.shape(), dataset.dtype().size());
            let bytes = match (&variable.form, &variable.object) {
                (Form::Empty, _) => return Ok(()),
                (Form::Sparse(group), _) => {
                    let sizes = group.entries()?.map(|entry| bytes_of(&entry.open()?.into_dataset()?));
                    sizes.collect::<Result<Vec<_>>>()?.into_iter().fold(0, u64::saturating_add)
                }
                (_, Object::Dataset(dataset)) => bytes_of(dataset)?,
                _ => 0,
            };
            self.repeat(bytes)?;
        }
        Ok(())
    }

    fn items(&mut self, cells: &Stored, depth: u64) -> Result<Vec<Value>> {
        cells.items()?.map(|item| self.value(&item?, depth + 1)).collect()
    }

    /// Many datasets can stand for one object, so its values count as repeated from the second on.
    fn object_values(&mut self, object: &Stored, array: &Decoded) -> Result<DynArray> {
        if !self.seen_objects.insert(object.instances()?.map(|instances| instances.numbers)) {
            self.repeat(byte_count(array.shape(), array.dtype().size())?)?;
        }
        array.read_dyn()
    }

    fn repeat(&mut self, bytes: u64) -> Result<()> {
        self.repeated_bytes = self.repeated_bytes.saturating_add(bytes).saturating_add(size_of::<Value>() as u64);
        self.limits.check(Limit::RepeatedBytes, self.repeated_bytes)
    }

    fn without_fields(&self, shape: &[u64]) -> Result<Array<Vec<Value>>> {
        self.limits.check(Limit::ReadBytes, byte_count(shape, size_of::<Vec<Value>>())?)?;
        let mut elements = with_capacity(element_count(shape)?)?;
        elements.resize(element_count(shape)? as usize, Vec::new());
        Array::from_shape_vec(shape, elements)
    }
}
