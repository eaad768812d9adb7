//! The inverse of decoding: turns the values that a variable means into those that it stores.

use array_core::internal::{Backend, Context, bail, ensure, error};
use array_core::{DType, Decoded, DynArray, Kind, NOT_A_TIME, ReadArray, Result, Value};
use h5_conventions::netcdf::default_fill;

use super::calendar::SECOND;
use super::numbers::{Number, Numbers};
use super::time_units::TimeUnits;
use crate::Variable;

impl Variable {
    /// The inverse of [`decoded`](Self::decoded): converts `values` to what the variable has to store. The conversion
    /// happens as the result is read.
    ///
    /// Numbers are packed, and NaN becomes the fill value. Times can also be given as `datetime64` or as text in ISO
    /// 8601. Values for a variable that holds no numbers stay as they are.
    ///
    /// # Errors
    /// If an attribute is malformed. Reading fails at a value that the variable cannot hold, or would give back as missing.
    pub fn encoded(&self, values: impl ReadArray + Send + Sync + 'static) -> Result<Decoded> {
        let values = Decoded::of(values);
        let Some(mut packing) = Packing::of(self).context(|| self.error_place())? else { return Ok(values) };
        if matches!(values.dtype().kind(), Kind::DateTime(..) | Kind::String(_) | Kind::VarString(_)) {
            packing.units = self.time_units()?;
        }
        Ok(values.map(self.dtype().clone(), move |values| {
            packing.pack_all(values.values().map(|value| packing.number_in(value)))
        }))
    }
}

pub struct Packing {
    numbers: Numbers,
    dtype: DType,
    /// What is stored for a missing value, if anything can be.
    fill: Option<Number>,
    /// They are there only if dates are to be packed.
    units: Option<TimeUnits>,
}

impl Packing {
    /// `None` if the variable holds no numbers of netCDF's.
    pub fn of(variable: &Variable) -> Result<Option<Self>> {
        let Some(numbers) = Numbers::of(variable)? else { return Ok(None) };
        let dtype = variable.dtype().clone();
        let fill = match dtype.kind() {
            _ if numbers.stated_fill.is_some() => numbers.stated_fill,
            Kind::Float(_) => Some(Number::Float(f64::NAN)),
            _ => default_fill(&dtype)?
                .and_then(|fill| fill.values().find_map(Number::of))
                .map(|fill| numbers.unwrapped(fill))
                .filter(|&fill| numbers.mask.covers(fill)),
        };
        Ok(Some(Self { numbers, dtype, fill, units: None }))
    }

    /// The stored values, along one axis. `None` is a missing one.
    pub fn pack_all(&self, meant: impl Iterator<Item = Result<Option<Number>>>) -> Result<DynArray> {
        let stored = meant.map(|number| self.pack(number?));
        let stored = match self.dtype.kind() {
            Kind::Float(_) => DynArray::new(stored.map(|number| Ok(number?.to_f64())).collect::<Result<Vec<_>>>()?)?,
            _ => DynArray::new(stored.map(|number| Ok(self.wrapped(number?))).collect::<Result<Vec<_>>>()?)?,
        };
        stored.astype(&self.dtype)
    }

    fn number_in(&self, value: Value<'_>) -> Result<Option<Number>> {
        match (value, &self.units) {
            (Value::DateTime(NOT_A_TIME, _), Some(_)) => Ok(None),
            (Value::String(text), Some(_)) if *text == *b"NaT" => Ok(None),
            (Value::DateTime(ticks, unit), Some(units)) => {
                self.count_at(units.instant_of_datetime(ticks, unit)?, units)
            }
            (Value::String(text), Some(units)) => {
                self.count_at(units.parse_instant(&String::from_utf8_lossy(&text))?, units)
            }
            (Value::Bool(value), _) => Ok(Some(Number::Int(value.into()))),
            (Value::DateTime(..), None) => bail!(TypeMismatch, "its units do not say that it holds times"),
            (other, _) => Number::of(other).map(Some).ok_or_else(|| error!(TypeMismatch, "it holds only real numbers")),
        }
    }

    /// Fails where the type is too coarse for the time: nobody expects a date to come back as another.
    fn count_at(&self, instant: i128, units: &TimeUnits) -> Result<Option<Number>> {
        let count = units.count_at(instant);
        let stored = self.pack(Some(count)).ok();
        let back = stored.and_then(|stored| units.instant_of(self.numbers.decode_one(stored).ok()??));
        let is_kept = back.is_some_and(|back| back.abs_diff(instant) < SECOND as u128 / 2);
        if !is_kept {
            let nearest = back.and_then(|back| units.date_at(back).ok());
            let nearest = nearest.map(|date| format!("; the nearest time that does is {date}")).unwrap_or_default();
            bail!(InvalidInput, "{} does not fit its units in {}{nearest}", units.date_at(instant)?, self.dtype);
        }
        Ok(Some(count))
    }

    /// The number to store, before `_Unsigned` wraps it.
    pub fn pack(&self, meant: Option<Number>) -> Result<Number> {
        let Some(meant) = meant.filter(|number| !number.to_f64().is_nan()) else {
            return self.fill.ok_or_else(|| error!(InvalidInput, "it has no _FillValue to mark a missing value with"));
        };
        let shown = meant.to_f64();
        let numbers = &self.numbers;
        let packed = if numbers.is_scaled() {
            let exact = (shown - numbers.offset.unwrap_or(0.0)) / numbers.scale.unwrap_or(1.0);
            Number::Float(if matches!(self.dtype.kind(), Kind::Float(_)) { exact } else { exact.round_ties_even() })
        } else {
            meant
        };
        let Some(stored) = self.in_own_type(packed) else {
            let how = match (numbers.is_scaled(), numbers.wrap > 0) {
                (true, _) => " with its scale_factor and add_offset",
                (false, true) => " with _Unsigned",
                (false, false) => "",
            };
            bail!(InvalidInput, "{shown:?} does not fit {}{how}", self.dtype);
        };
        // Whoever gives the fill value itself means a missing value.
        let is_fill = Some(stored) == self.fill && !numbers.is_scaled();
        ensure!(is_fill || !numbers.mask.is_invalid(stored), InvalidInput, "{shown:?} is outside its valid range");
        let is_lost = numbers.is_scaled() && numbers.mask.covers(stored);
        ensure!(!is_lost, InvalidInput, "{shown:?} would be packed to the number that marks missing values");
        Ok(stored)
    }

    /// A fraction becomes the nearest float, but an integer has to stay itself.
    fn in_own_type(&self, number: Number) -> Option<Number> {
        let (Kind::Int(int) | Kind::Enum(int, _)) = self.dtype.kind() else {
            let double = number.to_f64();
            let float = if self.dtype.size() == size_of::<f32>() { f64::from(double as f32) } else { double };
            let is_kept = match number {
                Number::Int(value) => float as i128 == value,
                Number::Float(value) => float.is_finite() == value.is_finite(),
            };
            return is_kept.then_some(Number::Float(float));
        };
        let value = match number {
            Number::Int(value) => value,
            Number::Float(value) if value.fract() == 0.0 => value as i128,
            Number::Float(_) => return None,
        };
        let count = 1i128 << int.precision();
        let least = if int.is_signed() && self.numbers.wrap == 0 { -count / 2 } else { 0 };
        (least..least + count).contains(&value).then_some(Number::Int(value))
    }

    fn wrapped(&self, number: Number) -> i128 {
        let wrap = self.numbers.wrap;
        match number {
            Number::Int(value) if value >= wrap / 2 => value - wrap,
            Number::Int(value) => value,
            Number::Float(value) => value as i128,
        }
    }
}
