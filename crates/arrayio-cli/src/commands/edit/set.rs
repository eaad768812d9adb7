//! `arrayio set`: an attribute, or elements of a dataset.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use arrayio::{DType, DynArray, Encoding, Kind, Padding, ReadArray, StringType, Value, h5};

use super::rows::Rows;
use super::session::Session;
use crate::context::Context;
use crate::escape::escaped;
use crate::failure::WrongCall;
use crate::input::{Node, Settable};
use crate::literal::Literal;
use crate::part::{Subscript, View};

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  arrayio set run.h5 field@units K                 text
  arrayio set run.h5 field@range '[-5, 40.5]'      JSON, typed as h5py would
  arrayio set run.h5 @version '"2"'                text that looks like JSON, on the root
  arrayio set run.h5 'field[0, 10:20]' NaN         one value for many elements
  arrayio set run.h5 "log[3, 'value']" 0.5         one member of a record
  arrayio set run.h5 'field[1]' --from plane.npy"#)]
pub struct Set {
    /// The HDF5 file to change
    file: PathBuf,
    /// An attribute, which may be new, or elements of a dataset
    #[arg(value_name = "PATH@NAME|PATH[SLICE]")]
    target: OsString,
    /// JSON; any other text is a string
    #[arg(required_unless_present = "from", allow_hyphen_values = true)]
    value: Option<String>,
    /// Take the value from a file. An attribute gets its type too
    #[arg(long, value_name = "FILE.npy", conflicts_with = "value")]
    from: Option<OsString>,
}

enum Source<'a> {
    Text(&'a str),
    File(Box<Rows>),
}

impl Set {
    pub fn run(self, context: &Context) -> Result<()> {
        let source = match (&self.from, self.value.as_deref().unwrap_or_default()) {
            (Some(file), _) => Source::File(Rows::open(context, file)?.into()),
            (None, text) if text.strip_prefix("--").is_some_and(|rest| rest.starts_with(char::is_alphabetic)) => {
                bail!(WrongCall(format!("there is no flag {text}; as a value, write it '\"{text}\"'")))
            }
            (None, text) => Source::Text(text),
        };
        let mut session = Session::open(context, &self.file)?;
        match session.input.find_settable(&self.target)? {
            Settable::Attribute { owner, name } => set_attribute(context, &mut session, &owner, &name, &source)?,
            Settable::Elements(node, subscript) => set_elements(context, &mut session, node, subscript, &source)?,
        }
        session.finish(context)
    }
}

fn set_attribute(
    context: &Context,
    session: &mut Session,
    owner: &Node,
    name: &[u8],
    source: &Source<'_>,
) -> Result<()> {
    let old = owner.attribute(name)?;
    let name = old.as_ref().map_or(name, |old| &old.name);
    let old = old.as_ref().map(|old| &old.view);
    let place = || format!("{}: {}@{}", session.input.name, escaped(&owner.path), escaped(name));
    let values = match source {
        Source::File(rows) => rows.view().read_slice(arrayio::sel![])?,
        Source::Text(text) => attribute_value(context, text, old).with_context(place)?,
    };
    match old.map_or(Ok(None), |old| type_of_new_text(&values, old))? {
        Some(dtype) => session.writer.set_attr_as(&owner.path, name, &values, dtype)?,
        None => session.writer.set_attr(&owner.path, name, &values)?,
    }
    Ok(())
}

fn attribute_value(context: &Context, text: &str, old: Option<&View>) -> Result<DynArray> {
    if let Some(json) = Literal::parse(text)? {
        return json.to_array(&json.own_type()?);
    }
    if text.starts_with(['[', '{']) {
        context.note("the value is no JSON, so it is stored as text");
    }
    let literal = Literal::Text(text.into());
    match old.map(View::dtype) {
        Some(float) if matches!(float.kind(), Kind::Float(_)) && literal.as_special_float().is_some() => {
            literal.to_array(float)
        }
        _ => literal.to_array(&DType::of::<String>()),
    }
}

/// Text that replaces text stays of fixed or of variable length, since netCDF and MATLAB tell those apart.
fn type_of_new_text(values: &DynArray, old: &View) -> Result<Option<DType>> {
    let old_text = match (values.dtype().kind(), old.dtype().kind()) {
        (Kind::String(_), Kind::VarString(_)) => return Ok(Some(DType::of::<String>())),
        (Kind::String(_) | Kind::VarString(_), Kind::String(old_text)) => old_text,
        _ => return Ok(None),
    };
    let is_ascii = values.values().all(|value| matches!(value, Value::String(text) if text.is_ascii()));
    let encoding = if is_ascii { old_text.encoding() } else { Encoding::Utf8 };
    // libhdf5's own conventions need room for a terminator, but netCDF would take that for a character.
    let old_length = old.read_slice(arrayio::sel![]).map_or(0, |old| longest_text(&old));
    let has_terminator = old_text.padding() == Padding::NullTerminated && (1..old.dtype().size()).contains(&old_length);
    let size = (longest_text(values) + usize::from(has_terminator)).max(1);
    Ok(Some(DType::new(size, Kind::String(StringType::new(encoding, old_text.padding())))?))
}

fn longest_text(values: &DynArray) -> usize {
    values.values().map(|value| if let Value::String(text) = value { text.len() } else { 0 }).max().unwrap_or(0)
}

fn set_elements(
    context: &Context,
    session: &mut Session,
    node: Node,
    subscript: Subscript,
    source: &Source<'_>,
) -> Result<()> {
    session.dataset_of(&node)?;
    let part = subscript.selection.clone();
    let place = format!("{}: {}", session.input.name, escaped(&node.path));
    let (node, view) = session.input.view(node, Some(subscript))?;
    ensure!(!view.is_null(), "{place}: a null dataspace has no elements");
    let mut target = Elements { writer: &mut session.writer, path: &node.path, part, member: view.member() };
    match source {
        Source::File(rows) => rows.write_as(context, view.dtype(), |rows| target.assign(rows))?,
        Source::Text(text) => target.assign(&element_value(text, view.dtype()).context(place)?)?,
    }
    if view.count() == 0 {
        context.note(&format!("{}: the slice is empty, so nothing has changed", escaped(&node.path)));
    }
    Ok(())
}

fn element_value(text: &str, dtype: &DType) -> Result<DynArray> {
    let wants_text = matches!(dtype.kind(), Kind::String(_) | Kind::VarString(_));
    let json = Literal::parse(text)?.filter(|json| !wants_text || matches!(json, Literal::Text(_) | Literal::List(_)));
    json.unwrap_or_else(|| Literal::Text(text.into())).to_array(dtype)
}

struct Elements<'a> {
    writer: &'a mut h5::Writer,
    path: &'a [u8],
    part: arrayio::Selection,
    member: Option<&'a str>,
}

impl Elements<'_> {
    fn assign(&mut self, values: &impl ReadArray) -> arrayio::Result<()> {
        match self.member {
            Some(member) => self.writer.assign_field(self.path, &self.part, member, values),
            None => self.writer.assign(self.path, &self.part, values),
        }
    }
}
