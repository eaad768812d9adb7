//! The columns of a table as nodes, for a struct or a map that takes them by name.

use std::rc::Rc;

use array_core::internal::serde::SharedArray;
use array_core::{DynArray, ReadArray};

use super::node::{Child, Node, load};
use crate::failure::Result;
use crate::form::Mark;

pub enum Column {
    /// The table, and the name of a member.
    Unopened(Rc<DynArray>, String),
    Values(SharedArray),
}

impl Column {
    /// Reads `table` once for all its columns.
    pub fn all_of(table: &SharedArray) -> Result<Vec<Child<Self>>> {
        let rows = Rc::new(load(table)?);
        let names = rows.dtype().fields().iter().map(|field| field.name().to_owned());
        Ok(names
            .map(|name| Child { node: Self::Unopened(rows.clone(), name.clone()), name, is_attribute: false })
            .collect())
    }
}

impl Node for Column {
    fn open(self) -> Result<Self> {
        let Self::Unopened(rows, name) = self else { return Ok(self) };
        Ok(Self::Values(SharedArray::new(rows.field(&name)?.read_dyn()?)))
    }

    fn array(&self) -> Result<Option<SharedArray>> {
        Ok(if let Self::Values(values) = self { Some(values.clone()) } else { None })
    }

    fn mark(&self) -> Result<Option<Mark>> {
        Ok(None)
    }

    fn children(&self) -> Result<Vec<Child<Self>>> {
        Ok(Vec::new())
    }
}
