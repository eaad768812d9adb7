//! `arrayio dump`: everything in a file.

mod json_lines;

use std::ffi::OsString;
use std::io::Write;

use anyhow::Result;
use console::style;

use crate::context::Context;
use crate::escape::escaped;
use crate::input::AlwaysRaw;
use crate::input::{Attribute, Node};
use crate::part::View;
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio dump run.h5 climate
  arrayio dump --json --max-values 0 run.h5 | jq -r 'select(.kind == \"dataset\") | .path'")]
pub struct Dump {
    /// An .npy, .npz or HDF5 file
    file: OsString,
    /// The object to start from [default: the root]
    path: Option<OsString>,
    /// Print a line of JSON for each name; --help defines its keys
    #[arg(long)]
    json: bool,
    /// Shorten longer arrays: to their first N values in JSON, and to their edges in text
    #[arg(long, value_name = "N")]
    max_values: Option<u64>,
    #[command(flatten)]
    _raw: AlwaysRaw,
}

impl Dump {
    pub fn run(self, context: &Context, out: &mut impl Write) -> Result<()> {
        let input = context.open(&self.file)?;
        let max_values = self.max_values.unwrap_or(u64::MAX);
        for node in input.walk(input.find(self.path.as_deref())?) {
            if let Some(view) = node.view() {
                context.note_caveats(view);
            }
            if self.json {
                json_lines::JsonLines { context, max_values }.write(out, &node)?;
            } else {
                write_text(context, out, &node, max_values)?;
            }
        }
        Ok(())
    }
}

fn write_text(context: &Context, out: &mut dyn Write, node: &Node, max_values: u64) -> Result<()> {
    let print = |out: &mut dyn Write, view: &View, indent| match max_values {
        0 => Ok(()),
        _ => text::print(out, view, max_values, indent),
    };
    writeln!(out, "{}  {}", style(escaped(&node.path)).bold(), node.description())?;
    context.go_on_after(node.check())?;
    for Attribute { name, view } in context.attributes_of(node) {
        let name = style(format!("@{}", escaped(name))).cyan();
        writeln!(out, "  {name}  {}  {}", text::shape(&view), view.dtype())?;
        context.go_on_after(print(out, &view, "    "))?;
    }
    context.go_on_after(node.view().map_or(Ok(()), |view| print(out, view, "  ")))
}
