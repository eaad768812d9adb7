//! Writes the parts of MATLAB's bookkeeping that both copies and edits change.

use array_core::{DType, DynArray, Encoding, Kind, Padding, ReadArray, Reference, Result, StringType};
use h5_conventions::matlab::{FIELDS, REFS};

use crate::{Handle, Unnamed, Writer};

/// An attribute of the classic format holds 64 KiB, and each name takes 16 bytes of that.
const MOST_FIELDS_IN_ATTRIBUTE: usize = 4000;

/// Gives values names in `#refs#`.
#[derive(Debug, Default)]
pub struct Items {
    next: u64,
}

impl Items {
    /// Names one, and returns a reference to it.
    pub fn add(&mut self, writer: &mut Writer, item: &Handle) -> Result<Reference> {
        while writer.contains(format!("{REFS}/{}", self.next))? {
            self.next += 1;
        }
        writer.hard_link(format!("{REFS}/{}", self.next), item)?;
        writer.reference(item)
    }
}

/// Text in the type that MATLAB gives its attributes.
pub fn mark_text(text: &str) -> Result<DynArray> {
    let dtype = DType::new(text.len(), Kind::String(StringType::new(Encoding::Ascii, Padding::NullTerminated)))?;
    DynArray::from_bytes((), dtype, text.into())
}

/// Lists the fields of a struct, unless it has none.
pub fn set_fields(writer: &mut Writer, owner: &Handle, fields: &[String]) -> Result<()> {
    if fields.is_empty() {
        return Ok(());
    }
    let letter = mark_text("a")?.dtype().clone();
    let spelled = |name: &String| DynArray::from_bytes([name.len()], letter.clone(), name.clone().into_bytes());
    let names = DynArray::from_sequences(&letter, fields.iter().map(spelled).collect::<Result<Vec<_>>>()?)?;
    if fields.len() <= MOST_FIELDS_IN_ATTRIBUTE {
        return writer.set_attr(owner, FIELDS, names);
    }
    let list = writer.dataset(Unnamed).write(names)?;
    let reference = Items::default().add(writer, &list)?;
    writer.set_attr(owner, FIELDS, reference)
}

/// Puts `new` in the place of the object at `path`. It gets those of its attributes that `keeps` accepts.
pub fn replace(writer: &mut Writer, path: &[u8], new: &Handle, keeps: impl Fn(&str) -> bool) -> Result<()> {
    for attribute in writer.view(path)?.attrs()?.iter().filter(|attribute| keeps(attribute.name())) {
        writer.set_attr(new, attribute.name_bytes(), attribute.read_dyn()?)?;
    }
    writer.remove(path)?;
    writer.hard_link(path, new)
}
