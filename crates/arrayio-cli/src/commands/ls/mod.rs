//! `arrayio ls`: the tree of a file. It reads no values.

mod pattern;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use console::Alignment::{Left, Right};
use console::{style, truncate_str};

use self::pattern::Pattern;
use crate::context::Context;
use crate::escape::escaped;
use crate::input::{Attribute, Decoding, Input, Item, Node, Outline, Reach, as_url};
use crate::storage::{Storage, ratio};
use crate::text::table::Table;
use crate::text::{self, glimpse};

const WIDEST_TYPE: usize = 32;
const WIDEST_GLIMPSE: usize = 100;

#[derive(clap::Args)]
#[command(
    override_usage = "arrayio ls [OPTIONS] <FILE>... [PATH]",
    after_help = "Examples:
  arrayio ls run.h5
  arrayio ls -a run.h5 climate   one group, with attributes
  arrayio ls --depth 1 run.h5    the top level only
  arrayio ls --flat *.nc         whole paths, in several files
  arrayio ls run.h5 '*temp*'     whatever has such a name"
)]
pub struct Ls {
    /// .npy, .npz or HDF5 files, and then a PATH if wanted
    #[arg(required = true, value_name = "FILE")]
    arguments: Vec<OsString>,
    /// Print whole paths instead of a tree, after the file's name if there are several
    #[arg(long)]
    flat: bool,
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
        let mut files = pattern::expand(&self.arguments[0])?;
        let (others, path) = match &self.arguments[1..] {
            [others @ .., last] if !self.is_file(context, &files[0], last) => (others, Some(&**last)),
            others => (others, None),
        };
        for argument in others {
            files.extend(pattern::expand(argument)?);
        }
        let mut listing = Listing { flags: &self, context, has_several_files: files.len() > 1, is_empty: true };
        for file in &files {
            let listed = self.open(context, file).and_then(|input| listing.add_file(&input, path, out));
            if listing.has_several_files { context.go_on_after(listed)? } else { listed? }
        }
        ensure!(!listing.is_empty || context.failures() > 0, "nothing matches {}", path.unwrap_or_default().display());
        Ok(())
    }

    fn open(&self, context: &Context, file: &OsStr) -> Result<Input> {
        context.open(file)?.decoded(self.decoding, Reach::Names)
    }

    fn is_file(&self, context: &Context, first_file: &OsStr, argument: &OsStr) -> bool {
        let is_object = || {
            let input = context.opener.open(first_file).and_then(|input| input.decoded(self.decoding, Reach::Names));
            input.is_ok_and(|input| input.find(Some(argument)).is_ok())
        };
        as_url(argument).is_some() || (Path::new(argument).is_file() && !is_object())
    }
}

struct Listing<'a> {
    flags: &'a Ls,
    context: &'a Context,
    has_several_files: bool,
    is_empty: bool,
}

impl Listing<'_> {
    fn add_file(&mut self, input: &Input, path: Option<&OsStr>, out: &mut dyn Write) -> Result<()> {
        let max_depth = self.flags.depth.unwrap_or(usize::MAX);
        // An object with a wildcard in its name takes precedence over a pattern.
        let (nodes, is_flat) = match input.find(path) {
            Ok(start) => (input.walk_down(start, max_depth), self.flags.flat),
            Err(error) => {
                let pattern = Pattern::parse(path.unwrap_or_default())?.ok_or(error)?;
                (pattern.filter(input.walk(input.find(None)?), max_depth), true)
            }
        };
        let file = if self.has_several_files { format!("{}:", escaped(&input.name)) } else { String::new() };
        if self.has_several_files && !is_flat {
            writeln!(out, "{}{}", if self.is_empty { "" } else { "\n" }, style(&file).bold())?;
        }
        let mut table = Table::new(out, &[Left, Left, Left, Left, Left, Right]);
        for node in nodes {
            self.is_empty = false;
            if is_flat {
                let path = escaped(&node.path);
                self.add_node(&mut table, &node, format!("{file}{}", styled(&node, &path)), &format!("{file}{path}"))?;
            } else {
                let indent = "  ".repeat(node.depth);
                let name = format!("{indent}{}", styled(&node, &escaped(node.name())));
                self.add_node(&mut table, &node, name, &format!("{indent}  "))?;
            }
        }
        Ok(table.flush()?)
    }

    fn add_node(&self, table: &mut Table<'_>, node: &Node, name: String, before_attributes: &str) -> Result<()> {
        let mut row = vec![name];
        self.context.go_on_after(add_details(&mut row, node))?;
        table.push(row)?;
        if self.flags.attrs {
            for attribute in self.context.attributes_of(node) {
                let [name, value] = attribute_cells(self.context, &attribute)?;
                let value = truncate_str(&value, WIDEST_GLIMPSE, "...").into();
                table.push(vec![format!("{before_attributes}{name}"), value])?;
            }
        }
        Ok(())
    }
}

fn styled(node: &Node, name: &str) -> String {
    match node.item {
        Item::Group(_) => style(format!("{}/", name.trim_end_matches('/'))).blue().bold().to_string(),
        Item::Unreadable(_) => style(name).red().to_string(),
        _ => name.into(),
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
