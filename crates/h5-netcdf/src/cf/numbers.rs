//! Masks the numbers that are missing or invalid, and unpacks the others.

use array_core::internal::{Context, ensure, error, with_capacity};
use array_core::{DType, Decoded, DynArray, Element, Kind, ReadArray, Result, Value, sel};
use h5_conventions::cf::{
    self, ADD_OFFSET, FILL_VALUE, MISSING_VALUE, SCALE_FACTOR, UNSIGNED, VALID_RANGE, ValidRange,
};
use h5_conventions::netcdf::default_fill;

use super::text_of;
use crate::Variable;

/// So many values are widened at a time.
const STEP: u64 = 1 << 14;
const SCAN_BYTES: u64 = 16 << 20;

/// A stored number, exactly. Those of one variable are all of one kind.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

#[derive(Default)]
pub struct Numbers {
    /// With `_Unsigned`, what is added to a negative number.
    wrap: i128,
    /// In ascending order, and without NaN, which masks itself.
    missing: Vec<Number>,
    valid: ValidRange<Number>,
    scale: Option<f64>,
    offset: Option<f64>,
    /// Whether the result is `f32`.
    is_single: bool,
    pub unusable: Vec<&'static str>,
}

impl Numbers {
    /// `None` if the variable holds no numbers of netCDF's.
    pub fn of(variable: &Variable) -> Result<Option<Self>> {
        let dataset = variable.dataset();
        let dtype = variable.dtype();
        let Some(default_fill) = default_fill(dtype)? else { return Ok(None) };
        let number_type = default_fill.dtype().clone();
        let is_float = matches!(dtype.kind(), Kind::Float(_));
        let mut numbers = Self { is_single: dtype.size() <= if is_float { 4 } else { 2 }, ..Self::default() };
        if text_of(dataset, UNSIGNED)?.is_some_and(|text| text.eq_ignore_ascii_case("true")) && !is_float {
            numbers.wrap = 1 << (8 * dtype.size());
        }
        let mut stated = |name, count| numbers.stated(variable, name, count, &number_type);
        let fill = stated(FILL_VALUE, Some(1))?;
        let missing = stated(MISSING_VALUE, None)?;
        numbers.valid = cf::valid_range(|name| stated(name, Some(if name == VALID_RANGE { 2 } else { 1 })))?;
        // Bytes have too few values to give one up.
        if fill.is_empty() && dtype.size() > 1 {
            numbers.missing = default_fill.values().filter_map(number_in).map(|fill| numbers.unwrapped(fill)).collect();
        }
        numbers.missing.extend(fill.into_iter().chain(missing).filter(|number| !number.to_f64().is_nan()));
        numbers.missing.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        numbers.scale = numbers.factor(variable, SCALE_FACTOR)?.filter(|&scale| scale != 1.0);
        numbers.offset = numbers.factor(variable, ADD_OFFSET)?.filter(|&offset| offset != 0.0);
        Ok(Some(numbers))
    }

    /// The values of an attribute that is compared with the stored ones.
    fn stated(
        &mut self,
        variable: &Variable,
        name: &'static str,
        count: Option<usize>,
        dtype: &DType,
    ) -> Result<Vec<Number>> {
        let Some(values) = numbers_of(variable, name, count)? else { return Ok(Vec::new()) };
        let Ok(values) = values.astype_checked(dtype) else {
            self.unusable.push(name);
            return Ok(Vec::new());
        };
        Ok(values.values().filter_map(number_in).map(|number| self.unwrapped(number)).collect())
    }

    fn factor(&mut self, variable: &Variable, name: &str) -> Result<Option<f64>> {
        let Some(factor) = numbers_of(variable, name, Some(1))? else { return Ok(None) };
        self.is_single &= matches!(factor.dtype().kind(), Kind::Float(_)) && factor.dtype().size() <= size_of::<f32>();
        factor.cast().read_scalar().map(Some).context(|| name)
    }

    fn unwrapped(&self, number: Number) -> Number {
        match number {
            Number::Int(value) if value < 0 => Number::Int(value + self.wrap),
            other => other,
        }
    }

    fn is_scaled(&self) -> bool {
        self.scale.is_some() || self.offset.is_some()
    }

    /// `None` if it is masked.
    fn decode_one(&self, stored: Number) -> Option<Number> {
        let number = self.unwrapped(stored);
        let is_invalid =
            self.valid.min.is_some_and(|min| number < min) || self.valid.max.is_some_and(|max| number > max);
        if is_invalid || self.missing.get(self.missing.partition_point(|&other| other < number)) == Some(&number) {
            return None;
        }
        let scale = self.scale.unwrap_or(1.0);
        let offset = self.offset.unwrap_or(0.0);
        Some(match (self.is_scaled(), self.is_single) {
            (false, _) => number,
            // NumPy rounds after each step.
            (true, true) => Number::Float(f64::from(number.to_f64() as f32 * scale as f32 + offset as f32)),
            (true, false) => Number::Float(number.to_f64() * scale + offset),
        })
    }

    /// Decodes `values`, and gives what `finish` makes of each.
    pub fn decode_with<T>(&self, values: DynArray, finish: impl Fn(Option<Number>) -> Result<T>) -> Result<Vec<T>> {
        let count = values.values().len() as u64;
        let values = values.reshape([count])?;
        let mut results = with_capacity(count)?;
        for start in (0..count).step_by(STEP as usize) {
            let part = sel![start..count.min(start + STEP)];
            let mut push = |number| finish(self.decode_one(number)).map(|result| results.push(result));
            match values.dtype().kind() {
                Kind::Float(_) => values.read_slice(part)?.into_iter().map(Number::Float).try_for_each(&mut push)?,
                _ => values.read_slice(part)?.into_iter().map(Number::Int).try_for_each(&mut push)?,
            }
        }
        Ok(results)
    }

    pub fn decode(self, stored: Decoded) -> Result<Decoded> {
        if self.missing.is_empty() && self.valid == ValidRange::default() && self.wrap == 0 && !self.is_scaled() {
            return Ok(stored);
        }
        let is_long = stored.dtype().size() == size_of::<i64>() && !matches!(stored.dtype().kind(), Kind::Float(_));
        if is_long && !self.is_scaled() && !self.masks_any(&stored)? {
            let is_signed = self.wrap == 0 && matches!(stored.dtype().kind(), Kind::Int(int) if int.is_signed());
            let int = |number| if let Some(Number::Int(value)) = number { value } else { 0 };
            return Ok(match is_signed {
                true => self.mapped(stored, move |number| Ok(int(number) as i64)),
                false => self.mapped(stored, move |number| Ok(int(number) as u64)),
            });
        }
        Ok(match self.is_single {
            true => self.mapped(stored, |number| Ok(to_float(number)? as f32)),
            false => self.mapped(stored, to_float),
        })
    }

    fn mapped<T: Element>(
        self,
        stored: Decoded,
        finish: impl Fn(Option<Number>) -> Result<T> + Send + Sync + 'static,
    ) -> Decoded
    where
        Vec<T>: array_core::ToArray,
    {
        stored.map(DType::of::<T>(), move |values| DynArray::new(self.decode_with(values, &finish)?))
    }

    fn masks_any(&self, stored: &Decoded) -> Result<bool> {
        for block in stored.blocks(SCAN_BYTES) {
            if self
                .decode_with(stored.read_slice_dyn(block.selection())?, |number| Ok(number.is_none()))?
                .contains(&true)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn to_float(number: Option<Number>) -> Result<f64> {
    match number {
        Some(Number::Int(value)) if value as f64 as i128 != value => {
            Err(error!(TypeMismatch, "masked values make the variable floats, and no float is exactly {value}"))
        }
        number => Ok(number.map_or(f64::NAN, Number::to_f64)),
    }
}

fn number_in(value: Value<'_>) -> Option<Number> {
    match value {
        Value::Int(value) | Value::Enum(value, _) => Some(Number::Int(value)),
        Value::UInt(value) => value.try_into().ok().map(Number::Int),
        Value::Float(value) => Some(Number::Float(value)),
        _ => None,
    }
}

fn numbers_of(variable: &Variable, name: &str, count: Option<usize>) -> Result<Option<DynArray>> {
    if !variable.dataset().has_attr(name)? {
        return Ok(None);
    }
    let values = variable.attr(name)?.read_dyn()?;
    let dtype = values.dtype();
    let found = values.values().len();
    let is_numbers = matches!(dtype.kind(), Kind::Int(_) | Kind::Float(_) | Kind::Enum(..));
    ensure!(is_numbers, Corrupt, "{name} is no number, but {dtype}");
    ensure!(count.is_none_or(|count| count == found), Corrupt, "{name} has {found} values, not {}", count.unwrap_or(0));
    Ok(Some(values))
}
