//! What a variable's attributes say about its values (CF Conventions, sections 2.2, 2.5.1, 4.4 and 8.1). Where those
//! leave a choice, it is that of the Python package netCDF4.

mod bulk;
pub(crate) mod calendar;
pub(crate) mod mask;
pub(crate) mod numbers;
pub(crate) mod packing;
pub(crate) mod spelling;
mod time_units;
mod times;

use array_core::internal::{Backend, Context, bail, ensure, to_usize, zeroed_bytes};
use array_core::{DType, Decoded, DynArray, Encoding, ReadArray, Result, Selection, Value};
use h5_conventions::cf::{ENCODING, UNITS, UNSIGNED};
use h5_read::Dataset;

use self::numbers::Numbers;
pub use self::time_units::{TimeUnits, parse_datetime};
pub use self::times::Times;
use crate::{Variable, types};

impl Variable {
    /// The values masked and scaled, as the Python package netCDF4 gives them, with NaN for the masked ones.
    ///
    /// | attribute | effect |
    /// | --- | --- |
    /// | `_Unsigned` | The integers are read as unsigned. |
    /// | `_FillValue`, `missing_value` | These values are masked. Without a `_FillValue`, so is netCDF's default for the type, except for bytes. |
    /// | `valid_range`, or else `valid_min` and `valid_max` | Values outside the range are masked. |
    /// | `scale_factor`, `add_offset` | They are applied after masking. |
    /// | `_Encoding` | Characters become [`strings`](Self::strings). |
    ///
    /// The result is `f32` for `f32` and for integers of up to 16 bits, unless the scale or the offset has a wider
    /// type. Otherwise it is `f64`. Bytes without any of these attributes stay as they are.
    ///
    /// No float holds every 64-bit integer. So unscaled ones stay integers if none is masked, and this call reads them
    /// all to find out. If some are masked, reading one that `f64` would round is an error. For a small part of a large
    /// variable, try [`integers`](Self::integers), and then [`decoded_lazily`](Self::decoded_lazily).
    ///
    /// # Errors
    /// If an attribute is malformed, which the error names. Reading fails at a value that one of the
    /// [`unusable_attrs`](Self::unusable_attrs) would mask, since programs disagree on whether it is missing.
    pub fn decoded(&self) -> Result<Decoded> {
        self.decoded_by(Numbers::decode)
    }

    /// As [`decoded`](Self::decoded), but 64-bit integers that could be masked become floats like any others, so this
    /// call reads no values. Reading fails at one that no float holds; [`integers`](Self::integers) gives those.
    ///
    /// # Errors
    /// As for `decoded`.
    pub fn decoded_lazily(&self) -> Result<Decoded> {
        self.decoded_by(|numbers, stored| Ok(numbers.floats(stored)))
    }

    fn decoded_by(&self, decode_numbers: fn(Numbers, Decoded) -> Result<Decoded>) -> Result<Decoded> {
        let decode = || match Numbers::of(self)? {
            Some(numbers) => decode_numbers(numbers, self.padded()?),
            None if types::is_char(self.dtype()) && self.dataset().has_attr(ENCODING)? => self.strings(),
            None => self.padded(),
        };
        decode().context(|| self.error_place())
    }

    /// The values as integers or enums, if the variable holds unscaled ones and none is masked within `part`. This call
    /// reads `part` to find out; outside it, missing values show as the numbers that mark them.
    ///
    /// # Errors
    /// As for [`decoded`](Self::decoded), and if `part` does not suit the shape.
    pub fn integers(&self, part: &Selection) -> Result<Option<Decoded>> {
        let find = || Numbers::of(self)?.map_or(Ok(None), |numbers| numbers.integers(self.padded()?, part));
        find().context(|| self.error_place())
    }

    /// Reads `part` in one pass: as [`integers`](Self::integers) if it has no masked value, and otherwise as
    /// [`decoded_lazily`](Self::decoded_lazily). So two parts of one variable can come in different types.
    ///
    /// # Errors
    /// As for those two.
    pub fn read_decoded(&self, part: &Selection) -> Result<DynArray> {
        let read = || {
            if let Some(numbers) = Numbers::of(self)?
                && let Some(integers) = numbers.unmasked_integers(self.padded()?)?
            {
                let values = integers.read_slice_dyn(part)?;
                let has_masked = numbers.masks_any(&values)?;
                return if has_masked { numbers.to_floats(&values)?.reshape(values.shape()) } else { Ok(values) };
            }
            self.decoded_lazily()?.read_slice_dyn(part)
        };
        read().context(|| self.error_place())
    }

    /// The attributes that [`decoded`](Self::decoded) does not apply, because the variable's type cannot hold their
    /// values. An example is a `missing_value` of 1e20, stored as `f64` on a variable of `f32`.
    ///
    /// # Errors
    /// If an attribute is malformed.
    pub fn unusable_attrs(&self) -> Result<Vec<&'static str>> {
        let numbers = Numbers::of(self).context(|| self.error_place())?.unwrap_or_default();
        Ok(numbers.unusable.iter().map(|attribute| attribute.name).collect())
    }

    /// Its attribute `units`, if it has one.
    ///
    /// # Errors
    /// If that is not one text.
    pub fn units(&self) -> Result<Option<String>> {
        text_of(self.dataset(), UNITS)
    }

    /// A variable of characters as strings. Its last axis holds the characters of each string.
    ///
    /// # Errors
    /// If it has another type, or an `_Encoding` other than UTF-8, ASCII or Latin-1.
    pub fn strings(&self) -> Result<Decoded> {
        ensure!(types::is_char(self.dtype()), TypeMismatch, "{}: its elements are no characters", self.error_place());
        let is_latin_1 = self.is_in_latin_1()?;
        let length = to_usize(self.shape().last().copied().unwrap_or(1))?;
        let dtype = DType::fixed_string(length.max(1), Encoding::Utf8)?;
        let strings = self.padded()?.with_rows_joined(dtype.clone(), move |rows| {
            let count = rows.shape()[0];
            let bytes = if length == 0 { zeroed_bytes(count)? } else { rows.into_bytes()? };
            DynArray::from_bytes([count], dtype.clone(), bytes)
        });
        // Each byte of Latin-1 is the code point of its character.
        let widened = |value: Value<'_>| match value {
            Value::String(bytes) => bytes.iter().copied().map(char::from).collect(),
            _ => String::new(),
        };
        let widen_all = move |all: DynArray| DynArray::new(all.values().map(widened).collect::<Vec<String>>());
        Ok(if is_latin_1 { strings.map(DType::of::<String>(), widen_all) } else { strings })
    }

    /// Fails for an `_Encoding` that is neither that nor a part of UTF-8.
    pub(crate) fn is_in_latin_1(&self) -> Result<bool> {
        let encoding = text_of(self.dataset(), ENCODING)?.unwrap_or_default();
        match &*encoding.to_lowercase().replace(['-', '_'], "") {
            "" | "utf8" | "ascii" | "usascii" | "none" | "bytes" => Ok(false),
            "latin1" | "iso88591" => Ok(true),
            _ => bail!(Unsupported, "_Encoding is {encoding:?}, not UTF-8, ASCII or Latin-1"),
        }
    }
}

pub(crate) fn is_unsigned(dataset: &Dataset) -> Result<bool> {
    Ok(text_of(dataset, UNSIGNED)?.is_some_and(|text| text.eq_ignore_ascii_case("true")))
}

pub(crate) fn text_of(dataset: &Dataset, name: &str) -> Result<Option<String>> {
    if !dataset.has_attr(name)? {
        return Ok(None);
    }
    let values = dataset.attr(name)?.read_dyn()?;
    match &values.values().collect::<Vec<_>>()[..] {
        [] => Ok(Some(String::new())),
        [Value::String(text)] => Ok(Some(String::from_utf8_lossy(text).trim().into())),
        _ => bail!(Corrupt, "{name} is not one text"),
    }
}
