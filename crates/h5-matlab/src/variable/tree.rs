//! Reads a value with all that is nested in it.

use std::collections::HashSet;

use array_core::internal::{Backend, Context, byte_count, element_count, ensure, with_capacity};
use array_core::{Array, Limit, Limits, ReadArray, Reference, Result};
use h5_conventions::matlab::FIELDS;
use h5_read::{Dataset, Object, ObjectId};

use super::{Form, Variable, place_of};
use crate::{Struct, Value};

impl Variable {
    /// Reads all of it.
    ///
    /// # Errors
    /// If it is malformed or cannot be read, or is nested more deeply than [`Limit::TypeDepth`](crate::Limit::TypeDepth).
    pub fn read(&self) -> Result<Value> {
        let limits = *self.object.file().limits();
        Reading { limits, seen: HashSet::new(), repeated_bytes: 0 }.value(self, 0)
    }
}

struct Reading {
    limits: Limits,
    seen: HashSet<ObjectId>,
    /// Cells that share their elements could make a small file take all memory.
    repeated_bytes: u64,
}

impl Reading {
    fn value(&mut self, variable: &Variable, depth: u64) -> Result<Value> {
        self.admit(variable, depth).context(|| place_of(&variable.object))?;
        let shape = variable.shape();
        let class = variable.class();
        Ok(match &variable.form {
            Form::Object => Value::Object { class: class.into() },
            Form::Sparse(group) => Value::Sparse(variable.read_sparse(group)?),
            Form::Cell(cells) => Value::Cell(Array::from_shape_vec(shape, self.parts(variable, cells, depth)?)?),
            Form::Struct(group) => {
                let fields = variable.fields()?;
                let value_of = |name| self.value(&Variable::of_any(group.get(name).context(|| FIELDS)?)?, depth + 1);
                let values = fields.iter().map(value_of).collect::<Result<_>>()?;
                Value::Struct(Struct { fields, elements: Array::from_shape_vec(shape, vec![values])? })
            }
            Form::Structs(group) => {
                let fields = variable.fields()?;
                let mut elements = self.without_fields(shape)?;
                for name in &fields {
                    let values = self.parts(variable, &group.dataset(name).context(|| FIELDS)?, depth)?;
                    elements.iter_mut().zip(values).for_each(|(element, value)| element.push(value));
                }
                Value::Struct(Struct { fields, elements })
            }
            Form::Empty if class == "cell" => Value::Cell(Array::from_shape_vec(shape, Vec::new())?),
            Form::Empty if class == "struct" => {
                let fields = variable.fields()?;
                let elements = self.without_fields(shape)?;
                let place = place_of(&variable.object);
                ensure!(
                    fields.is_empty() || elements.is_empty(),
                    Corrupt,
                    "{place}: {FIELDS} names fields that it lacks"
                );
                Value::Struct(Struct { fields, elements })
            }
            _ if class == "char" => Value::Char(variable.elements()?.read()?),
            _ => Value::Array(variable.elements()?.read_dyn()?),
        })
    }

    fn admit(&mut self, variable: &Variable, depth: u64) -> Result<()> {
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
            self.repeated_bytes = self.repeated_bytes.saturating_add(bytes).saturating_add(size_of::<Value>() as u64);
            self.limits.check(Limit::RepeatedBytes, self.repeated_bytes)?;
        }
        Ok(())
    }

    /// The values that `references` lead to, in C order of the owner's shape.
    fn parts(&mut self, owner: &Variable, references: &Dataset, depth: u64) -> Result<Vec<Value>> {
        let in_order = owner.in_matlab_order(references)?;
        ensure!(
            in_order.shape() == owner.shape(),
            Corrupt,
            "{}: its shape is not its struct's",
            references.error_place()
        );
        in_order.read::<Reference>()?.iter().map(|part| self.value(&owner.part(part)?, depth + 1)).collect()
    }

    fn without_fields(&self, shape: &[u64]) -> Result<Array<Vec<Value>>> {
        self.limits.check(Limit::ReadBytes, byte_count(shape, size_of::<Vec<Value>>())?)?;
        let mut elements = with_capacity(element_count(shape)?)?;
        elements.resize(element_count(shape)? as usize, Vec::new());
        Array::from_shape_vec(shape, elements)
    }
}
