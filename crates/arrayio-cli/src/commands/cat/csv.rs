//! Records, and arrays of up to two axes, as comma-separated values.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use arrayio::{DType, Kind, Value};

use crate::context::Context;
use crate::escape::{escaped, tuple};
use crate::numbers::Column;
use crate::part::View;
use crate::text::inline;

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

pub fn write_csv(context: &Context, out: &mut dyn Write, path: &[u8], view: &View, style: CsvStyle) -> Result<()> {
    let has_records = !view.dtype().fields().is_empty();
    let shape = view.shape();
    ensure!(has_records || shape.len() <= 2, "a table has two axes at most; take a slice of {}", tuple(shape));
    context.note_caveats(view);
    context.progress.start(path, view.bytes())?;
    let mut sheet = Sheet { writer: csv::Writer::from_writer(out), view, style, guarded: 0 };
    if has_records && style.has_headings {
        view.dtype().fields().iter().try_for_each(|field| sheet.headings(field.name(), field.dtype()))?;
        sheet.end_row()?;
    }
    let row_length = if let ([_, columns], false) = (shape, has_records) { *columns } else { 1 };
    let mut count = 0u64;
    for block in view.blocks().up_to(u64::MAX) {
        let values = view.read(&block)?;
        for value in values.values() {
            sheet.cells(value, view.dtype())?;
            count += 1;
            if count.is_multiple_of(row_length) {
                sheet.end_row()?;
            }
        }
        context.progress.advance_by(&values)?;
    }
    sheet.writer.flush()?;
    let path = escaped(path);
    if let count @ 1.. = sheet.guarded {
        context.note(&format!("{path}: cells that get a leading ' so as to be no formulas: {count}; see --raw-text"));
    }
    if Column::all_in(view.dtype()).iter().any(|column| is_wider_than_double(&column.dtype)) {
        context.note(&format!("{path}: floats are rounded to doubles"));
    }
    Ok(())
}

struct Sheet<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    view: &'a View,
    style: CsvStyle,
    guarded: u64,
}

impl Sheet<'_> {
    /// Nested members are called `outer.inner`, and the items of an array `name[0]`.
    fn headings(&mut self, name: &str, dtype: &DType) -> Result<()> {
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

    fn cells(&mut self, value: Value<'_>, dtype: &DType) -> Result<()> {
        match (value, dtype.kind()) {
            (Value::Record(record), _) if dtype.size() > 0 || dtype == self.view.dtype() => {
                record.iter().try_for_each(|(field, value)| self.cells(value, field.dtype()))
            }
            (Value::List(mut items), Kind::Array(base, _)) if dtype.size() > 0 => {
                items.try_for_each(|item| self.cells(item, base))
            }
            (Value::String(text), _) => self.text(&text),
            (Value::Enum(_, Some(name)), _) => self.text(name.as_bytes()),
            // Only dates come in quotes.
            (value, _) => self.cell(inline(&value, dtype, self.view.targets())?.trim_matches('\'').as_bytes()),
        }
    }

    fn text(&mut self, text: &[u8]) -> Result<()> {
        let first = text.iter().find(|&&byte| byte != b' ');
        let is_guarded = self.style.guards_formulas && first.is_some_and(|first| FORMULA_STARTS.contains(first));
        self.guarded += u64::from(is_guarded);
        let text = if is_guarded { &[b"'", text].concat() } else { text };
        if self.style.is_for_terminal { self.cell(escaped(text).as_bytes()) } else { self.cell(text) }
    }

    fn cell(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_field(bytes).map_err(unwrapped)
    }

    fn end_row(&mut self) -> Result<()> {
        self.writer.write_record(None::<&[u8]>).map_err(unwrapped)
    }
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
