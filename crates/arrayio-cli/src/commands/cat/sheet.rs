//! The cells of a CSV table, in which text stays text.

use std::io::{self, Write};

use anyhow::Result;
use arrayio::{DType, Kind, Value};

use crate::context::Context;
use crate::escape::escaped;
use crate::numbers::Column;
use crate::part::View;
use crate::text::write_inline;

/// A spreadsheet can take a cell that starts with one of these for a formula.
const FORMULA_STARTS: &[u8] = b"=+-@\t\r\n";
/// The bits in the mantissa of a double, whose leading bit is not stored.
const MANTISSA_BITS: usize = 52;

#[derive(Clone, Copy)]
pub struct CsvStyle {
    pub guards_formulas: bool,
    pub is_for_terminal: bool,
    pub has_headings: bool,
}

pub struct Sheet<'a> {
    context: &'a Context,
    writer: csv::Writer<&'a mut dyn Write>,
    style: CsvStyle,
    guarded: u64,
    word: String,
}

impl<'a> Sheet<'a> {
    pub fn start(
        context: &'a Context,
        out: &'a mut dyn Write,
        path: &[u8],
        views: &[&View],
        style: CsvStyle,
    ) -> Result<Self> {
        views.iter().for_each(|view| context.note_caveats(view));
        context.progress.start(path, views.iter().map(|view| view.bytes()).fold(0, u64::saturating_add))?;
        Ok(Self { context, writer: csv::Writer::from_writer(out), style, guarded: 0, word: String::new() })
    }

    pub fn for_each_value(
        &mut self,
        view: &View,
        mut visit: impl FnMut(&mut Self, Value<'_>) -> Result<()>,
    ) -> Result<()> {
        for block in view.blocks().up_to(u64::MAX) {
            let values = view.read(&block)?;
            values.values().try_for_each(|value| visit(self, value))?;
            self.context.progress.advance_by(&values)?;
        }
        Ok(())
    }

    pub fn finish(mut self, path: &[u8], views: &[&View]) -> Result<()> {
        self.writer.flush()?;
        let note = |note: &str| self.context.note(&format!("{}: {note}", escaped(path)));
        if let count @ 1.. = self.guarded {
            note(&format!("cells that get a leading ' so as to be no formulas: {count}; see --raw-text"));
        }
        let mut numbers = views.iter().flat_map(|view| Column::all_in(view.dtype()));
        if numbers.any(|column| is_wider_than_double(&column.dtype)) {
            note("floats are rounded to doubles");
        }
        Ok(())
    }

    /// Nested members are called `outer.inner`, and the items of an array `name[0]`.
    pub fn headings(&mut self, name: &str, dtype: &DType) -> Result<()> {
        match dtype.kind() {
            Kind::Record(fields) if dtype.size() > 0 => {
                fields.iter().try_for_each(|field| self.headings(&format!("{name}.{}", field.name()), field.dtype()))
            }
            Kind::Array(base, shape) if dtype.size() > 0 => (0..shape.iter().product()).try_for_each(|item: u64| {
                let on_axis = |axis: usize| item / shape[axis + 1..].iter().product::<u64>() % shape[axis];
                let indices: String = (0..shape.len()).map(|axis| format!("[{}]", on_axis(axis))).collect();
                self.headings(&format!("{name}{indices}"), base)
            }),
            _ => self.text(name.as_bytes()),
        }
    }

    pub fn cells(&mut self, value: Value<'_>, dtype: &DType, view: &View) -> Result<()> {
        match (value, dtype.kind()) {
            (Value::Record(record), _) if dtype.size() > 0 => {
                record.iter().try_for_each(|(field, value)| self.cells(value, field.dtype(), view))
            }
            (Value::List(mut items), Kind::Array(base, _)) if dtype.size() > 0 => {
                items.try_for_each(|item| self.cells(item, base, view))
            }
            (Value::String(text), _) => self.text(&text),
            (Value::Enum(_, Some(name)), _) => self.text(name.as_bytes()),
            (value, _) => {
                self.word.clear();
                write_inline(&mut self.word, &value, dtype, view.targets())?;
                // Only dates come in quotes.
                self.writer.write_field(self.word.trim_matches('\'')).map_err(unwrapped)
            }
        }
    }

    fn text(&mut self, text: &[u8]) -> Result<()> {
        let is_guarded = self.style.guards_formulas && could_be_formula(text);
        self.guarded += u64::from(is_guarded);
        let text = if is_guarded { &[b"'", text].concat() } else { text };
        if self.style.is_for_terminal { self.cell(escaped(text).as_bytes()) } else { self.cell(text) }
    }

    fn cell(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_field(bytes).map_err(unwrapped)
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.writer.write_record(None::<&[u8]>).map_err(unwrapped)
    }
}

/// A lone sign, such as a strand, and a plain number are none.
fn could_be_formula(text: &[u8]) -> bool {
    let text = &text[text.iter().take_while(|&&byte| byte == b' ').count()..];
    // Rust also parses `-inf` and `+nan`, which are names to a spreadsheet.
    let is_number =
        || text.iter().any(u8::is_ascii_digit) && str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok());
    matches!(text, [first, _, ..] if FORMULA_STARTS.contains(first)) && !is_number()
}

/// A closed pipe has to stay recognisable.
fn unwrapped(error: csv::Error) -> anyhow::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error).into(),
        _ => error.into(),
    }
}

fn is_wider_than_double(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::Float(float) if float.format().mantissa().len() > MANTISSA_BITS)
}
