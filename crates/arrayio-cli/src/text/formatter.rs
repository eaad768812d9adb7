//! The elements of one array in a common format: each is observed first, and then rendered.

use anyhow::Result;
use arrayio::{DType, Kind, Value};
use console::measure_text_width;

use super::float::{FloatFormatter, Precision};
use super::inline::inline;
use crate::references::Targets;

pub struct Formatter<'a> {
    dtype: &'a DType,
    targets: &'a Targets,
    real: FloatFormatter,
    imaginary: FloatFormatter,
    /// The width of the widest value that is no float.
    width: usize,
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
        }
    }

    pub fn observe(&mut self, value: &Value<'_>) -> Result<()> {
        match *value {
            Value::Float(value) => self.real.observe(value),
            Value::Complex(real, imaginary) => {
                self.real.observe(real);
                self.imaginary.observe(imaginary);
            }
            _ => self.width = self.width.max(measure_text_width(&inline(value, self.dtype, self.targets)?)),
        }
        Ok(())
    }

    /// Numbers are padded to a common width, and nothing else is.
    pub fn render(&self, value: &Value<'_>) -> Result<String> {
        Ok(match *value {
            Value::Float(value) => self.real.render(value),
            Value::Complex(real, imaginary) => {
                let imaginary = self.imaginary.render(imaginary);
                let (digits, padding) = imaginary.split_at(imaginary.trim_end().len());
                format!("{}{digits}j{padding}", self.real.render(real))
            }
            _ if self.is_numeric() => format!("{:>1$}", inline(value, self.dtype, self.targets)?, self.width),
            _ => inline(value, self.dtype, self.targets)?,
        })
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
