//! The arrays of a group as the columns of a table.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::ops::Range;

use anyhow::{Context as _, Result, bail, ensure};
use arrayio::{DynArray, Selection, Selector, h5, sel};

use crate::context::Context;
use crate::escape::{escaped, tuple};
use crate::failure::WrongCall;
use crate::input::{Input, Item, Node};
use crate::part::{Subscript, View};

pub struct TableColumn {
    pub heading: String,
    /// It has one axis, or none if an index has taken one row.
    pub view: View,
}

impl TableColumn {
    /// `None` unless the array is a vector. Further axes of length 1 do not count, since MATLAB's vectors have them.
    fn new(heading: String, view: View) -> Result<Option<Self>> {
        let shape = view.shape();
        let mut long_axes = (0..shape.len()).filter(|&axis| shape[axis] != 1);
        let along = long_axes.next().unwrap_or(0);
        if shape.is_empty() || view.is_null() || long_axes.next().is_some() {
            return Ok(None);
        }
        let vector = (0..shape.len()).map(|axis| if axis == along { Selector::from(..) } else { Selector::from(0) });
        let vector = vector.collect();
        Self { heading, view }.narrowed(&vector).map(Some)
    }

    fn narrowed(self, part: &Selection) -> Result<Self> {
        let selection = self.view.to_slice()?.selection_in_array(part)?;
        let subscript = Subscript { selection, member: self.view.member().map(String::from) };
        Ok(Self { view: self.view.sliced(&subscript)?.with_integers_kept()?, ..self })
    }

    pub fn read(&self, rows: Range<u64>) -> Result<DynArray> {
        self.view.read_slice(if self.view.shape().is_empty() { Selection::default() } else { sel![rows] })
    }
}

/// The `rows` of the arrays that are `named`, or else of all vectors in the group. Returns `None` for a group that only
/// stands for an array, since it holds fewer than two itself.
pub fn columns_of(
    context: &Context,
    input: &Input,
    group: &Node,
    rows: &Subscript,
    named: Option<&[String]>,
) -> Result<Option<Vec<TableColumn>>> {
    let place = format!("{}: {}", input.name, escaped(&group.path));
    let columns = match named {
        Some(names) => names.iter().map(|name| named_column(input, group, name)).collect::<Result<_>>()?,
        None => match arrays_in(input, group)? {
            arrays if arrays.len() < 2 => return Ok(None),
            arrays => vectors_among(context, arrays)?,
        },
    };
    ensure!(rows.member.is_none(), WrongCall("--columns names the columns of a group".into()));
    let Some(first) = columns.first() else {
        bail!("{place} holds no array with one axis; name one, or use --columns")
    };
    if let Some(other) = columns.iter().find(|column| column.view.count() != first.view.count()) {
        let [first, other] = [first, other].map(|column| format!("{} has {}", column.heading, column.view.count()));
        bail!("{place}: its columns differ in length: {first}, and {other}; choose some with --columns");
    }
    columns.into_iter().map(|column| column.narrowed(&rows.selection)).collect::<Result<_>>().map(Some)
}

fn named_column(input: &Input, group: &Node, name: &str) -> Result<TableColumn> {
    let path = if name.starts_with('/') { name.into() } else { format!("{}/{name}", escaped(&group.path)) };
    let (node, view) = input.find_array(Some(OsStr::new(&path.replace("//", "/"))))?;
    let shape = tuple(view.shape());
    TableColumn::new(name.into(), view)?
        .with_context(|| format!("{} has shape {shape}, but a column has one axis", escaped(&node.path)))
}

/// The group's own arrays with their names, in the order of their creation if the file knows it.
fn arrays_in(input: &Input, group: &Node) -> Result<Vec<(String, View)>> {
    let mut members: Vec<_> = input.walk_down(group.clone(), 1).skip(1).collect();
    if let Item::Group(Some(stored)) = &group.item {
        let entries: Vec<_> = stored.entries_by_creation()?.collect();
        let ranks: HashMap<_, _> = entries.iter().map(h5::Entry::name_bytes).zip(0..).collect();
        members.sort_by_key(|member| ranks.get(member.name()).copied().unwrap_or(usize::MAX));
    }
    let mut arrays = Vec::new();
    for member in members {
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let member = match member.item {
            Item::HardLink(_) | Item::SoftLink(_) | Item::ExternalLink { .. } => {
                input.find(Some(OsStr::new(&escaped(&member.path)))).unwrap_or(member)
            }
            _ => member,
        };
        member.check()?;
        arrays.extend(member.view().map(|view| (name, view.clone())));
    }
    Ok(arrays)
}

fn vectors_among(context: &Context, arrays: Vec<(String, View)>) -> Result<Vec<TableColumn>> {
    let mut columns = Vec::new();
    for (name, view) in arrays {
        let note = format!("{name} is left out, since shape {} is no column's", tuple(view.shape()));
        match TableColumn::new(name, view)? {
            Some(column) => columns.push(column),
            None => context.note(&note),
        }
    }
    Ok(columns)
}
