//! One line of JSON for each name in a file. `help/dump.txt` defines the keys.

use std::io::Write;

use anyhow::Result;
use arrayio::ByteOrder;

use crate::context::Context;
use crate::failure::describe;
use crate::input::{Attribute, Item, Node};
use crate::json::{write_all, write_key, write_string, write_value};
use crate::part::View;

/// Larger datasets get no checksum, so that their first values come at once.
const MOST_SUMMED_BYTES: u64 = 1 << 30;

pub struct JsonLines<'a> {
    pub context: &'a Context,
    pub max_values: u64,
}

impl JsonLines<'_> {
    pub fn write(&self, out: &mut impl Write, node: &Node) -> Result<()> {
        out.write_all(b"{\"path\":")?;
        write_string(out, &node.path)?;
        write_text(out, "kind", node.kind())?;
        let attributes = node.attributes();
        if let Ok(attributes @ [_, ..]) = attributes.as_deref() {
            out.write_all(b",\"attrs\":")?;
            write_all(out, *b"{}", attributes, |out, attribute| self.write_attribute(out, attribute))?;
        }
        let written = self.write_item(out, node).and(node.check()).and(attributes.map(drop));
        self.close(out, written)?;
        Ok(out.write_all(b"\n")?)
    }

    /// Ends an object, with the reason if it could not be read.
    fn close(&self, out: &mut impl Write, written: Result<()>) -> Result<()> {
        if let Some(error) = self.context.caught(written)? {
            write_text(out, "error", describe(&error))?;
        }
        Ok(out.write_all(b"}")?)
    }

    fn write_item(&self, out: &mut impl Write, node: &Node) -> Result<()> {
        match &node.item {
            Item::Array(view) => {
                out.write_all(b",")?;
                self.write_array(out, view, view.dtype().is_plain_number() && view.bytes() <= MOST_SUMMED_BYTES)
            }
            Item::HardLink(target) | Item::SoftLink(target) => write_text(out, "target", target),
            Item::ExternalLink { file, target } => {
                write_text(out, "file", file).and_then(|()| write_text(out, "target", target))
            }
            _ => Ok(()),
        }
    }

    fn write_attribute(&self, out: &mut impl Write, attribute: &Attribute) -> Result<()> {
        write_key(out, &attribute.name)?;
        out.write_all(b"{")?;
        let written = self.write_array(out, &attribute.view, false);
        self.close(out, written)
    }

    /// Whatever cannot be read, what has been written is a whole key with its value.
    fn write_array(&self, out: &mut impl Write, view: &View, is_summed: bool) -> Result<()> {
        let view = &view.in_stored_type();
        write_key(out, "shape")?;
        out.write_all(serde_json::to_string(&(!view.is_null()).then_some(view.shape()))?.as_bytes())?;
        write_text(out, "dtype", view.dtype().to_string())?;
        view.check()?;
        if view.is_null() {
            return Ok(());
        }
        out.write_all(b",\"values\":[")?;
        let mut sum = is_summed.then(crc32fast::Hasher::new);
        let written = self.write_values(out, view, sum.as_mut());
        out.write_all(b"]")?;
        written?;
        if let Some(sum) = sum {
            write!(out, ",\"crc32\":{}", sum.finalize())?;
        }
        Ok(())
    }

    fn write_values(&self, out: &mut impl Write, view: &View, mut sum: Option<&mut crc32fast::Hasher>) -> Result<()> {
        let mut count = 0;
        for block in view.blocks().up_to(if sum.is_some() { u64::MAX } else { self.max_values }) {
            let mut values = view.read(&block)?;
            // A reference that leads nowhere has to fail before half of its record is written.
            values.references_mut().iter().try_for_each(|reference| view.targets().follow(reference).map(drop))?;
            for (_, value) in (count..self.max_values).zip(values.values()) {
                out.write_all(if count == 0 { b"" } else { b"," })?;
                write_value(out, value, view.dtype(), view.targets())?;
                count += 1;
            }
            if let Some(sum) = &mut sum {
                let little_endian = values.dtype().with_order(ByteOrder::Little);
                sum.update(values.astype(&little_endian)?.as_bytes().unwrap_or_default());
            }
        }
        Ok(())
    }
}

/// A key that is not the first of its object.
fn write_text(out: &mut impl Write, key: &str, text: impl AsRef<[u8]>) -> Result<()> {
    write!(out, ",\"{key}\":")?;
    Ok(write_string(out, text)?)
}
