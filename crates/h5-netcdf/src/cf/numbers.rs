//! Masks the numbers that are missing or invalid, and unpacks the others.

use array_core::internal::{Backend, Context, byte_count, ensure, error, with_capacity};
use array_core::{DType, Decoded, DynArray, Element, Kind, Limit, ReadArray, Result, Selection, Value, sel};
use h5_conventions::cf::{self, ADD_OFFSET, FILL_VALUE, MISSING_VALUE, SCALE_FACTOR, VALID_RANGE};
use h5_conventions::netcdf::default_fill;
use h5_read::Dataset;

use super::bulk::{RUN, Unpacking, is_any_masked};
use super::is_unsigned;
use super::mask::Mask;
use crate::Variable;

const SCAN_BYTES: u64 = 16 << 20;

/// A number, exactly. The stored ones of one variable are all of one kind.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub fn of(value: Value<'_>) -> Option<Self> {
        match value {
            Value::Int(value) | Value::Enum(value, _) => Some(Self::Int(value)),
            Value::UInt(value) => value.try_into().ok().map(Self::Int),
            Value::Float(value) => Some(Self::Float(value)),
            _ => None,
        }
    }

    /// Truncates a float.
    fn to_i128(self) -> i128 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i128,
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

/// How a variable's attributes turn its stored numbers into the ones that it means.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Numbers {
    /// With `_Unsigned`, what is added to a negative number.
    pub wrap: i128,
    pub mask: Mask<Number>,
    /// What the attributes say is to be stored for a missing value.
    pub stated_fill: Option<Number>,
    pub scale: Option<f64>,
    pub offset: Option<f64>,
    /// Whether the result is `f32`.
    pub is_single: bool,
    pub unusable: Vec<Unusable>,
}

/// An attribute whose value the variable's type cannot hold, such as a `missing_value` of 1e20 as a double among floats.
/// netCDF4 passes it over, and other programs convert it, so a value that it would mask has no certain meaning.
#[derive(Clone, Debug, PartialEq)]
pub struct Unusable {
    pub name: &'static str,
    mask: Mask<f64>,
}

impl Numbers {
    pub fn can_be_in(dtype: &DType) -> Result<bool> {
        Ok(default_fill(dtype)?.is_some())
    }

    /// `None` if the variable holds no numbers of netCDF's.
    pub fn of(variable: &Variable) -> Result<Option<Self>> {
        Self::stated_by(variable.dataset(), !variable.is_alone())
    }

    /// For numbers of `dtype` that are not packed, and of which only `mark` is missing.
    pub fn masking(dtype: &DType, mark: Option<Number>) -> Self {
        let mask = Mask::new(Vec::from_iter(mark), cf::ValidRange::default());
        Self { mask, stated_fill: mark, is_single: *dtype == DType::of::<f32>(), ..Self::default() }
    }

    pub fn of_dataset(dataset: &Dataset) -> Result<Option<Self>> {
        Self::stated_by(dataset, true)
    }

    /// Only netCDF has default fill values. In other files, 65535 is a saturated pixel.
    fn stated_by(dataset: &Dataset, is_netcdf: bool) -> Result<Option<Self>> {
        let dtype = dataset.dtype();
        let Some(default_fill) = default_fill(dtype)? else { return Ok(None) };
        let number_type = default_fill.dtype().clone();
        let is_float = matches!(dtype.kind(), Kind::Float(_));
        let mut numbers = Self { is_single: dtype.size() <= if is_float { 4 } else { 2 }, ..Self::default() };
        let is_signed = matches!(dtype.kind(), Kind::Int(int) if int.is_signed());
        if is_unsigned(dataset)? && is_signed {
            numbers.wrap = 1 << (8 * dtype.size());
        }
        let mut stated = |name, count| numbers.stated(dataset, name, count, &number_type);
        let mut missing = stated(FILL_VALUE, Some(1))?;
        // Bytes have too few values to give one up.
        let has_default_fill = is_netcdf && missing.is_empty() && dtype.size() > 1;
        missing.extend(stated(MISSING_VALUE, None)?);
        let valid = cf::valid_range(|name| stated(name, Some(if name == VALID_RANGE { 2 } else { 1 })))?;
        numbers.stated_fill = missing.first().copied();
        if has_default_fill {
            missing.extend(default_fill.values().filter_map(Number::of).map(|fill| numbers.unwrapped(fill)));
        }
        numbers.mask = Mask::new(missing, valid);
        numbers.scale = numbers.factor(dataset, SCALE_FACTOR)?.filter(|&scale| scale != 1.0);
        numbers.offset = numbers.factor(dataset, ADD_OFFSET)?.filter(|&offset| offset != 0.0);
        Ok(Some(numbers))
    }

    /// The values of an attribute that is compared with the stored ones.
    fn stated(
        &mut self,
        dataset: &Dataset,
        name: &'static str,
        count: Option<usize>,
        dtype: &DType,
    ) -> Result<Vec<Number>> {
        let Some(values) = numbers_of(dataset, name, count)? else { return Ok(Vec::new()) };
        if let Ok(values) = values.clone().astype_checked(dtype) {
            return Ok(values.values().filter_map(Number::of).map(|number| self.unwrapped(number)).collect());
        }
        let nearest = if matches!(dtype.kind(), Kind::Float(_)) { values.astype(dtype)? } else { values };
        self.unusable.push(Unusable { name, mask: Mask::of_attribute(name, nearest.cast().read()?.into_vec()) });
        Ok(Vec::new())
    }

    fn factor(&mut self, dataset: &Dataset, name: &str) -> Result<Option<f64>> {
        let Some(factor) = numbers_of(dataset, name, Some(1))? else { return Ok(None) };
        self.is_single &= matches!(factor.dtype().kind(), Kind::Float(_)) && factor.dtype().size() <= size_of::<f32>();
        factor.cast().read_scalar().map(Some).context(|| name)
    }

    pub fn unwrapped(&self, number: Number) -> Number {
        match number {
            Number::Int(value) if value < 0 => Number::Int(value + self.wrap),
            other => other,
        }
    }

    pub fn is_scaled(&self) -> bool {
        self.scale.is_some() || self.offset.is_some()
    }

    fn unpacked(&self, number: f64) -> f64 {
        let scale = self.scale.unwrap_or(1.0);
        let offset = self.offset.unwrap_or(0.0);
        match (self.is_scaled(), self.is_single) {
            (false, _) => number,
            // NumPy rounds after each step.
            (true, true) => f64::from(number as f32 * scale as f32 + offset as f32),
            (true, false) => number * scale + offset,
        }
    }

    /// `None` if it is masked.
    pub fn decode_one(&self, stored: Number) -> Result<Option<Number>> {
        let number = self.unwrapped(stored);
        if self.mask.covers(number) {
            return Ok(None);
        }
        let meant = if self.is_scaled() { Number::Float(self.unpacked(number.to_f64())) } else { number };
        // Such attributes are often meant for the unpacked values.
        match self.unusable.iter().find(|attribute| attribute.mask.covers(meant.to_f64())) {
            Some(Unusable { name, .. }) => Err(error!(
                TypeMismatch,
                "{name} cannot be applied, since it has not the variable's type, and it decides whether {:e} is missing",
                meant.to_f64()
            )),
            None => Ok(Some(meant)),
        }
    }

    /// Decodes `values`, and gives what `finish` makes of each.
    pub fn decode_with<T>(&self, values: &DynArray, finish: impl Fn(Option<Number>) -> Result<T>) -> Result<Vec<T>> {
        let decode = |number| finish(self.decode_one(number)?);
        match values.dtype().kind() {
            Kind::Float(_) => map_each(values, |x| decode(Number::Float(x))),
            // The converter widens to 64 bits much faster than to 128.
            Kind::Int(int) if int.precision() - u32::from(int.is_signed()) < i64::BITS => {
                map_each(values, |x: i64| decode(Number::Int(x.into())))
            }
            _ => map_each(values, |x| decode(Number::Int(x))),
        }
    }

    /// As [`floats`](Self::floats), but 64-bit integers stay such if none is masked.
    pub fn decode(self, stored: Decoded) -> Result<Decoded> {
        if !is_long(stored.dtype()) || self.is_scaled() {
            return Ok(self.floats(stored));
        }
        check_scan(&stored)?;
        Ok(self.integers(stored.clone(), &sel![])?.unwrap_or_else(|| self.floats(stored)))
    }

    /// The array as floats with NaN for masked values, or as it is if nothing could change.
    pub fn floats(self, stored: Decoded) -> Decoded {
        if self.changes_nothing() && self.wrap == 0 {
            return stored;
        }
        let dtype = if self.is_single { DType::of::<f32>() } else { DType::of::<f64>() };
        stored.map(dtype, move |values| self.to_floats(&values))
    }

    /// The values along one axis, with NaN for masked ones.
    pub fn to_floats(&self, stored: &DynArray) -> Result<DynArray> {
        let can_fail = is_long(stored.dtype()) || !self.unusable.is_empty();
        match (can_fail, self.is_single) {
            (true, true) => DynArray::new(self.decode_with(stored, |number| Ok(to_float(number)? as f32))?),
            (true, false) => DynArray::new(self.decode_with(stored, to_float)?),
            (false, true) => self.unpacking(|double| double as f32).apply(stored),
            (false, false) => self.unpacking(|double| double).apply(stored),
        }
    }

    fn unpacking<F>(&self, narrow: fn(f64) -> F) -> Unpacking<F> {
        Unpacking {
            mask: self.mask.map(|number| narrow(number.to_f64())),
            wrap: (self.wrap != 0).then(|| narrow(self.wrap as f64)),
            factors: self.is_scaled().then(|| (narrow(self.scale.unwrap_or(1.0)), narrow(self.offset.unwrap_or(0.0)))),
            nan: narrow(f64::NAN),
        }
    }

    fn changes_nothing(&self) -> bool {
        self.mask == Mask::default() && self.unusable.is_empty() && !self.is_scaled()
    }

    /// The array as integers, if it holds unscaled ones and none of `part` is masked.
    pub fn integers(&self, stored: Decoded, part: &Selection) -> Result<Option<Decoded>> {
        let Some(integers) = self.unmasked_integers(stored)? else { return Ok(None) };
        let has_masked = !self.changes_nothing() && any_block(&integers, part, |block| self.masks_any(block))?;
        Ok((!has_masked).then_some(integers))
    }

    /// The array as integers, if it holds unscaled ones. Missing values show as the numbers that mark them.
    pub fn unmasked_integers(&self, stored: Decoded) -> Result<Option<Decoded>> {
        Ok(match *stored.dtype().kind() {
            _ if self.is_scaled() => None,
            Kind::Float(_) => None,
            Kind::Int(int) if self.wrap > 0 => {
                let unsigned = array_core::IntType::new(false, int.precision(), int.order());
                let dtype = DType::new(stored.dtype().size(), Kind::Int(unsigned))?;
                Some(stored.relabelled(dtype))
            }
            _ => Some(stored),
        })
    }

    pub fn masks_any(&self, integers: &DynArray) -> Result<bool> {
        match integers.dtype().kind() {
            Kind::Int(int) if self.unusable.is_empty() && int.is_signed() => {
                is_any_masked(integers, &self.mask.map(|number| number.to_i128() as i64))
            }
            Kind::Int(_) if self.unusable.is_empty() => {
                is_any_masked(integers, &self.mask.map(|number| number.to_i128() as u64))
            }
            _ => Ok(self.decode_with(integers, |number| Ok(number.is_none()))?.contains(&true)),
        }
    }

    pub fn mapped<T: Element>(
        self,
        stored: Decoded,
        finish: impl Fn(Option<Number>) -> Result<T> + Send + Sync + 'static,
    ) -> Decoded
    where
        Vec<T>: array_core::ToArray,
    {
        stored.map(DType::of::<T>(), move |values| DynArray::new(self.decode_with(&values, &finish)?))
    }

    /// Whether any decoded value of `part` passes the test.
    pub fn any(&self, stored: &Decoded, part: &Selection, test: impl Fn(Option<Number>) -> bool) -> Result<bool> {
        any_block(stored, part, |block| Ok(self.decode_with(block, |number| Ok(test(number)))?.contains(&true)))
    }
}

fn is_long(dtype: &DType) -> bool {
    dtype.size() == size_of::<i64>() && !matches!(dtype.kind(), Kind::Float(_))
}

/// A look at all values, which the caller has not asked for, counts as one read. A tiny file can state any shape.
pub fn check_scan(values: &impl Backend) -> Result<()> {
    values.read_limits().check(Limit::ReadBytes, byte_count(values.stored_shape(), values.stored_dtype().size())?)
}

fn any_block(stored: &Decoded, part: &Selection, test: impl Fn(&DynArray) -> Result<bool>) -> Result<bool> {
    let part = array_core::Slice::new(stored.clone(), part)?;
    for block in part.blocks(SCAN_BYTES) {
        if test(&part.read_slice_dyn(block.selection())?)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Hands each of the `values` to `convert` as an `S`.
fn map_each<S: Element, T>(values: &DynArray, convert: impl Fn(S) -> Result<T>) -> Result<Vec<T>> {
    let mut results = with_capacity(values.values().len() as u64)?;
    for run in values.runs(RUN) {
        for value in run.cast().read()? {
            results.push(convert(value)?);
        }
    }
    Ok(results)
}

pub fn to_float(number: Option<Number>) -> Result<f64> {
    match number {
        Some(Number::Int(value)) if value as f64 as i128 != value => {
            Err(error!(TypeMismatch, "masked values make the variable floats, and no float is exactly {value}"))
        }
        number => Ok(number.map_or(f64::NAN, Number::to_f64)),
    }
}

fn numbers_of(dataset: &Dataset, name: &str, count: Option<usize>) -> Result<Option<DynArray>> {
    if !dataset.has_attr(name)? {
        return Ok(None);
    }
    let values = dataset.attr(name)?.read_dyn()?;
    let dtype = values.dtype();
    let found = values.values().len();
    let is_numbers = matches!(dtype.kind(), Kind::Int(_) | Kind::Float(_) | Kind::Enum(..));
    ensure!(is_numbers, Corrupt, "{name} is no number, but {dtype}");
    ensure!(count.is_none_or(|count| count == found), Corrupt, "{name} has {found} values, not {}", count.unwrap_or(0));
    Ok(Some(values))
}
