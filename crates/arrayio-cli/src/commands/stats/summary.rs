//! What `stats` knows of the numbers that it has seen so far.

use anyhow::Result;
use arrayio::netcdf::TimeUnits;
use arrayio::{DType, DynArray, Error, ErrorKind, Kind, NOT_A_TIME, TimeUnit, Value};

use super::moments::Moments;
use crate::failure::pointing_to_raw;
use crate::text::{number, number_of};

pub struct Summary {
    dtype: DType,
    extremes: Extremes,
    moments: Moments,
}

/// Integers keep their own type, since a double would round them.
enum Extremes {
    Float(Option<(f64, f64)>),
    Narrow(Option<(i64, i64)>),
    Wide(Option<(i128, i128)>),
    WideUnsigned(Option<(u128, u128)>),
    Dates(Option<(i64, i64)>, TimeUnit),
}

impl Summary {
    pub fn new(dtype: &DType, with_deviation: bool) -> Self {
        let moments = Moments { squares: with_deviation.then_some(0.0), ..Moments::default() };
        Self { dtype: dtype.clone(), extremes: Extremes::of(dtype), moments }
    }

    /// Goes on with values of `dtype`. Once there are any, it can only turn from integers to floats.
    pub fn turn_to(&mut self, dtype: &DType) -> Result<()> {
        if *dtype == self.dtype {
            return Ok(());
        }
        let integers = match self.extremes {
            Extremes::Narrow(range) => range.map(|(min, max)| [min.into(), max.into()]),
            Extremes::Wide(range) => range.map(Into::into),
            _ => None,
        };
        if let Some(inexact) = integers.into_iter().flatten().find(|&value: &i128| value as f64 as i128 != value) {
            let message = format!("masked values make the variable floats, and no float is exactly {inexact}");
            return Err(pointing_to_raw(Error::new(ErrorKind::TypeMismatch, message)).into());
        }
        self.extremes =
            if integers.is_some() { Extremes::Float(self.extremes.as_floats()) } else { Extremes::of(dtype) };
        self.dtype = dtype.clone();
        Ok(())
    }

    pub fn add(&mut self, values: &DynArray) -> Result<()> {
        let moments = &mut self.moments;
        match &mut self.extremes {
            Extremes::Float(range) => moments.add(values, range, |value| value),
            Extremes::Narrow(range) => moments.add(values, range, |value| value as f64),
            Extremes::Dates(range, _) => {
                let to_float = |ticks| if ticks == NOT_A_TIME { f64::NAN } else { ticks as f64 };
                moments.add(values, range, to_float)
            }
            Extremes::Wide(range) => moments.add(values, range, |value| value as f64),
            Extremes::WideUnsigned(range) => moments.add(values, range, |value| value as f64),
        }
    }

    /// Count, minimum, maximum, mean, NaNs and, if it is wanted, the standard deviation. With `times`, the
    /// extremes and the mean are dates.
    pub fn cells(&self, times: Option<&TimeUnits>) -> Result<Vec<String>> {
        fn spelled<T: ToString>((min, max): (T, T)) -> (String, String) {
            (min.to_string(), max.to_string())
        }
        let extremes = match self.extremes {
            Extremes::Float(range) => {
                range.map(|(min, max)| (number_of(min, &self.dtype), number_of(max, &self.dtype)))
            }
            Extremes::Narrow(range) => range.map(spelled),
            Extremes::Dates(range, unit) => {
                range.map(|(min, max)| spelled((Value::DateTime(min, unit), Value::DateTime(max, unit))))
            }
            Extremes::Wide(range) => range.map(spelled),
            Extremes::WideUnsigned(range) => range.map(spelled),
        };
        let (min, max) = extremes.unwrap_or_else(|| ("-".into(), "-".into()));
        let Moments { count, nans, sum, squares } = self.moments;
        let if_any = |value: f64| if count == 0 { "-".into() } else { number(value) };
        let mut cells = vec![(count + nans).to_string(), min, max, if_any(sum / count as f64), nans.to_string()];
        if let Extremes::Dates(Some((min, max)), unit) = self.extremes {
            cells[3] = Value::DateTime(((sum / count as f64).round() as i64).clamp(min, max), unit).to_string();
        }
        if let Some((units, (min, max))) = times.zip(self.extremes.as_floats()) {
            for (cell, number) in cells[1..].iter_mut().zip([min, max, sum / count as f64]) {
                *cell = units.date_of(number)?;
            }
        }
        if let Some(squares) = squares {
            cells.push(if_any((squares / count as f64).sqrt()));
        }
        Ok(cells)
    }
}

impl Extremes {
    fn of(dtype: &DType) -> Self {
        match dtype.kind() {
            Kind::Float(_) => Self::Float(None),
            Kind::DateTime(_, unit) => Self::Dates(None, *unit),
            Kind::Int(int) | Kind::Bitfield(int) | Kind::Enum(int, _) => {
                match int.precision() - u32::from(int.is_signed()) {
                    ..64 => Self::Narrow(None),
                    64..128 => Self::Wide(None),
                    _ => Self::WideUnsigned(None),
                }
            }
            _ => Self::Narrow(None),
        }
    }

    fn as_floats(&self) -> Option<(f64, f64)> {
        match *self {
            Self::Float(range) => range,
            Self::Narrow(range) | Self::Dates(range, _) => range.map(|(min, max)| (min as f64, max as f64)),
            Self::Wide(range) => range.map(|(min, max)| (min as f64, max as f64)),
            Self::WideUnsigned(range) => range.map(|(min, max)| (min as f64, max as f64)),
        }
    }
}
