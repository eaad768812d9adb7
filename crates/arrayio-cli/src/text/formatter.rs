//! The elements of one array in a common format: each is observed first, and then rendered.

use std::iter::repeat_n;

use anyhow::Result;
use arrayio::{DType, Kind, Value};
use console::measure_text_width;

use super::float::{FloatFormatter, Precision};
use super::inline::write_inline;
use crate::references::Targets;

pub struct Formatter<'a> {
    dtype: &'a DType,
    targets: &'a Targets,
    real: FloatFormatter,
    imaginary: FloatFormatter,
    /// The width of the widest value that is no float.
    width: usize,
    scratch: String,
}

impl<'a> Formatter<'a> {
    pub fn new(dtype: &'a DType, targets: &'a Targets) -> Self {
        let precision = Precision::of(dtype);
        let width = if *dtype.kind() == Kind::Bool { "False".len() } else { 0 };
        Self {
            dtype,
            targets,
            real: FloatFormatter::new(precision, ""),
            imaginary: FloatFormatter::new(precision, "+"),
            width,
            scratch: String::new(),
        }
    }

    pub fn observe(&mut self, value: &Value<'_>) -> Result<()> {
        match *value {
            Value::Float(value) => self.real.observe(value),
            Value::Complex(real, imaginary) => {
                self.real.observe(real);
                self.imaginary.observe(imaginary);
            }
            _ => {
                self.spell(value)?;
                self.width = self.width.max(measure_text_width(&self.scratch));
            }
        }
        Ok(())
    }

    /// Replaces `word` by the value. Numbers are padded to a common width, and nothing else is.
    pub fn render(&mut self, word: &mut String, value: &Value<'_>) -> Result<()> {
        word.clear();
        match *value {
            Value::Float(value) => self.real.render(word, value),
            Value::Complex(real, imaginary) => {
                self.real.render(word, real);
                self.imaginary.render(word, imaginary);
                word.insert(word.trim_end().len(), 'j');
            }
            _ => {
                self.spell(value)?;
                if self.is_numeric() {
                    word.extend(repeat_n(' ', self.width.saturating_sub(self.scratch.len())));
                }
                word.push_str(&self.scratch);
            }
        }
        Ok(())
    }

    fn spell(&mut self, value: &Value<'_>) -> Result<()> {
        self.scratch.clear();
        write_inline(&mut self.scratch, value, self.dtype, self.targets)
    }

    pub fn is_numeric(&self) -> bool {
        use Kind::{Bitfield, Bool, Complex, DateTime, Float, Int, Time, TimeDelta};
        matches!(
            self.dtype.kind(),
            Bool | Int(_) | Bitfield(_) | Time(_) | Float(_) | Complex(_) | DateTime(..) | TimeDelta(..)
        )
    }

    /// The width of the widest value.
    pub fn width(&self) -> usize {
        match self.dtype.kind() {
            Kind::Float(_) => self.real.width(),
            Kind::Complex(_) => self.real.width() + self.imaginary.width() + 1,
            _ => self.width,
        }
    }
}
