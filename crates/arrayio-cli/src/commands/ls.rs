//! `arrayio ls`: the tree of a file. It reads no values.

use std::ffi::OsString;
use std::io::Write;

use anyhow::Result;
use console::Alignment::{Left, Right};
use console::{style, truncate_str};

use crate::context::Context;
use crate::escape::escaped;
use crate::input::{Attribute, Decoding, Item, Node, Outline, Reach};
use crate::storage::{Storage, ratio};
use crate::text::table::Table;
use crate::text::{self, glimpse};

const WIDEST_TYPE: usize = 32;
const WIDEST_GLIMPSE: usize = 100;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio ls run.h5
  arrayio ls -a run.h5 climate   one group, with attributes
  arrayio ls --depth 1 run.h5    the top level only")]
pub struct Ls {
    /// An .npy, .npz or HDF5 file
    file: OsString,
    /// The object to start from [default: the root]
    path: Option<OsString>,
    /// List attributes too
    #[arg(short, long)]
    attrs: bool,
    /// Go no more than N levels down
    #[arg(short, long, value_name = "N")]
    depth: Option<usize>,
    #[command(flatten)]
    decoding: Decoding,
}

impl Ls {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let input = context.open(&self.file)?.decoded(self.decoding, Reach::Names)?;
        let mut table = Table::new(out, &[Left, Left, Left, Left, Left, Right]);
        for node in input.walk_down(input.find(self.path.as_deref())?, self.depth.unwrap_or(usize::MAX)) {
            let indent = "  ".repeat(node.depth);
            let mut row = vec![format!("{indent}{}", name(&node))];
            context.go_on_after(add_details(&mut row, &node))?;
            table.push(row)?;
            if !self.attrs {
                continue;
            }
            for attribute in context.attributes_of(&node) {
                let [name, value] = attribute_cells(context, &attribute)?;
                table.push(vec![format!("{indent}  {name}"), truncate_str(&value, WIDEST_GLIMPSE, "...").into()])?;
            }
        }
        Ok(table.flush()?)
    }
}

fn name(node: &Node) -> String {
    let name = escaped(node.name());
    match node.item {
        Item::Group(_) => style(format!("{}/", name.trim_end_matches('/'))).blue().bold().to_string(),
        Item::Unreadable(_) => style(name).red().to_string(),
        _ => name,
    }
}

fn add_details(row: &mut Vec<String>, node: &Node) -> Result<()> {
    let outline = node.meaning.as_ref().and_then(|meaning| meaning.outline.clone());
    let Some(view) = node.view() else {
        match outline {
            Some(outline) => row.extend([outline.shape, outline.dtype]),
            None if node.has_members() => row.push(String::new()),
            None => row.push(node.description()),
        }
        return node.check();
    };
    let outline = outline.unwrap_or_else(|| Outline { shape: text::shape(view), dtype: view.dtype().to_string() });
    row.extend([outline.shape, truncate_str(&outline.dtype, WIDEST_TYPE, "...").into()]);
    let Storage { layout, filters } = Storage::of(view.stored())?;
    row.extend([layout, filters.join(", ")]);
    let ratio = if filters.is_empty() { None } else { ratio(view.stored())? };
    row.push(ratio.unwrap_or_default());
    Ok(())
}

/// The name of an attribute, and its first values. If those cannot be read, that is reported.
pub fn attribute_cells(context: &Context, attribute: &Attribute) -> Result<[String; 2]> {
    let name = style(format!("@{}", escaped(&attribute.name))).cyan().to_string();
    match glimpse(&attribute.view) {
        Ok(values) => Ok([name, values]),
        Err(error) => {
            context.go_on_after(Err(error))?;
            Ok([name, "unreadable".into()])
        }
    }
}
