//! `arrayio set`: an attribute, or elements of a dataset.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use arrayio::{DType, Encoding, Kind, ReadArray, npy};

use super::rows::Rows;
use super::session::Session;
use crate::context::Context;
use crate::escape::escaped;
use crate::failure::WrongCall;
use crate::input::{Input, Node, Reach, Rules, Settable};
use crate::literal::Typed;
use crate::part::Subscript;

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  arrayio set run.h5 field@units K                 text
  arrayio set run.h5 field@range '[-5, 40.5]'      numbers
  arrayio set run.h5 @version 2 --type str         another type, on the root
  arrayio set run.h5 'field[0, 10:20]' NaN         one value for many elements
  arrayio set run.h5 "log[3, 'value']" 0.5         one member of a record
  arrayio set year.nc 'time[0]' 2024-01-05T12:00
  arrayio set run.h5 'field[1]' --from plane.npy"#)]
pub struct Set {
    /// The HDF5 file to change
    file: PathBuf,
    /// An attribute, which may be new, or elements of a dataset
    #[arg(value_name = "PATH@NAME|PATH[SLICE]")]
    target: OsString,
    /// A number, a date, text, or a list or record in JSON
    #[arg(required_unless_present = "from", allow_hyphen_values = true)]
    value: Option<String>,
    /// Take the value from a file. A new attribute gets its type too
    #[arg(long, value_name = "FILE.npy", conflicts_with = "value")]
    from: Option<OsString>,
    /// The attribute's type as NumPy spells it, such as f4, int16, bool, str or S20
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_type)]
    dtype: Option<DType>,
    #[command(flatten)]
    rules: Rules,
}

fn parse_type(text: &str) -> Result<DType, String> {
    match text {
        "str" | "string" | "text" => Ok(DType::of::<String>()),
        "float" | "int" | "long" => Err("its size differs between NumPy and netCDF; write f4, f8, i4 or i8".into()),
        _ => match npy::parse_descr(text) {
            Ok(dtype) if matches!(dtype.kind(), Kind::String(text) if matches!(text.encoding(), Encoding::Utf32(_))) => {
                Ok(DType::of::<String>())
            }
            other => other.map_err(|error| error.to_string()),
        },
    }
}

enum Source<'a> {
    Text(Typed<'a>),
    File(Box<Rows>),
}

impl Set {
    pub fn run(self, context: &Context) -> Result<()> {
        let source = match (&self.from, self.value.as_deref().unwrap_or_default()) {
            (Some(file), _) => Source::File(Rows::open(context, file, self.rules)?.into()),
            (None, text) if text.strip_prefix("--").is_some_and(|rest| rest.starts_with(char::is_alphabetic)) => {
                bail!(WrongCall(format!("there is no flag {text}; as a value, write it '\"{text}\"'")))
            }
            (None, text) => Source::Text(Typed { text, is_only_json: self.rules.raw }),
        };
        let mut session = Session::open(context, &self.file, self.rules)?;
        match session.input.find_settable(&self.target)? {
            Settable::Attribute { owner, name } => self.set_attribute(context, &mut session, &owner, &name, &source)?,
            Settable::Elements(node, subscript) => {
                self.set_elements(context, &mut session, &node, subscript, &source)?
            }
        }
        session.finish(context)
    }

    fn set_attribute(
        &self,
        context: &Context,
        session: &mut Session,
        owner: &Node,
        name: &[u8],
        source: &Source<'_>,
    ) -> Result<()> {
        let old = owner.attribute(name)?;
        let name = old.as_ref().map_or(name, |old| &old.name);
        let old_type = old.as_ref().map(|old| old.view.dtype());
        let place = format!("{}: {}@{}", session.input.name, escaped(&owner.path), escaped(name));
        let mut editor = session.editor();
        let wanted = self.dtype.clone().or(editor.attr_type(&owner.path, name)?);
        let values = match (source, &wanted) {
            (Source::File(rows), _) => rows.for_target(context, wanted.as_ref())?.read_dyn()?.untagged(),
            (Source::Text(value), None) => value.in_own_type(old_type, |note| context.note(note)).context(place)?,
            (Source::Text(value), Some(dtype)) => match value.as_attribute(dtype) {
                Err(error) if self.dtype.is_none() && old_type == Some(dtype) => {
                    bail!("{place}: {error:#}; --type changes the attribute's type")
                }
                values => values.context(place)?,
            },
        };
        match &self.dtype {
            Some(dtype) => editor.set_attr_as(&owner.path, name, values, dtype)?,
            None => editor.set_attr(&owner.path, name, values)?,
        }
        Ok(())
    }

    fn set_elements(
        &self,
        context: &Context,
        session: &mut Session,
        node: &Node,
        subscript: Subscript,
        source: &Source<'_>,
    ) -> Result<()> {
        ensure!(self.dtype.is_none(), WrongCall("--type is for attributes; elements have their dataset's type".into()));
        session.check_is_array(node)?;
        let part = subscript.selection.clone();
        let place = format!("{}: {}", session.input.name, escaped(&node.path));
        let meant = Input::new(session.input.name.clone(), session.input.file.clone());
        let meant = meant.decoded(self.rules.into(), Reach::Numbers)?;
        let (_, view) = meant.view(meant.find_bytes(&node.path)?, Some(subscript))?;
        ensure!(!view.is_null(), "{place}: a null dataspace has no elements");
        let mut editor = session.editor();
        let dtype = editor.element_type(&node.path, view.member())?;
        match source {
            Source::File(rows) => {
                editor.assign(&node.path, part, view.member(), rows.for_target(context, dtype.as_ref())?)?;
            }
            Source::Text(value) => {
                editor.assign(&node.path, part, view.member(), &value.as_elements(dtype.as_ref()).context(place)?)?;
            }
        }
        if view.count() == 0 {
            context.note(&format!("{}: the slice is empty, so nothing has changed", escaped(&node.path)));
        }
        Ok(())
    }
}
