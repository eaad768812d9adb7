//! The parts of a value that have names: the fields of a struct, the columns of a table, and the items of a cell array.

use std::iter::{self, zip};

use array_core::internal::{Context, error};
use array_core::{ReadArray, Reference, Result, Selection};
use h5_conventions::matlab::{FIELDS, fields_of};
use h5_read::Dataset;

use crate::arrays::stored_columns;
use crate::stored::{Form, Stored};

pub fn all(value: &Stored) -> Result<Box<dyn Iterator<Item = (String, Result<Stored>)>>> {
    let owner = value.clone();
    Ok(match (&value.form, &*value.class) {
        (Form::Struct(_) | Form::Structs(_), _) => {
            let fields = fields_of(&value.object).context(|| FIELDS)?.into_iter();
            Box::new(fields.map(move |name| (name.clone(), owner.field(&name))))
        }
        (Form::Cell(_), _) => Box::new(zip((0..).map(move |index| name_of_item(index, &owner.shape)), value.items()?)),
        (Form::Object, "table") => {
            Box::new(stored_columns(value)?.into_iter().map(|(name, column)| (name, Ok(column))))
        }
        _ => Box::new(iter::empty()),
    })
}

pub fn named(value: &Stored, name: &str) -> Result<Stored> {
    let found = match &value.form {
        Form::Struct(_) | Form::Structs(_) => return value.field(name),
        Form::Cell(cells) => position_of_item(name, &value.shape).map(|position| item_at(value, cells, position)),
        _ => all(value)?.find(|(own, _)| own == name).map(|(_, member)| member),
    };
    let Stored { class, shape, .. } = value;
    let outline = if class == "cell" { format!("cell of shape {shape:?}") } else { class.clone() };
    found.unwrap_or_else(|| Err(error!(NotFound, "{}: this {outline} has no member {name:?}", value.place())))
}

fn item_at(value: &Stored, cells: &Dataset, position: Vec<u64>) -> Result<Stored> {
    value.item(&value.in_matlab_order(cells)?.read_slice::<Reference>(Selection::from_iter(position))?[0])
}

/// `index` counts in C order.
fn name_of_item(mut index: u64, shape: &[u64]) -> String {
    if let [1, _] | [_, 1] = shape {
        return index.to_string();
    }
    let mut position = Vec::new();
    for &extent in shape.iter().rev() {
        position.insert(0, (index % extent.max(1)).to_string());
        index /= extent.max(1);
    }
    position.join(",")
}

fn position_of_item(name: &str, shape: &[u64]) -> Option<Vec<u64>> {
    let given: Vec<u64> = name.split(',').map(|index| index.parse().ok()).collect::<Option<_>>()?;
    let position = match (&given[..], shape) {
        (&[index], [1, _]) => vec![0, index],
        (&[index], [_, 1]) => vec![index, 0],
        _ => given,
    };
    (position.len() == shape.len() && zip(&position, shape).all(|(at, extent)| at < extent)).then_some(position)
}
