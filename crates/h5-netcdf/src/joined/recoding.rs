//! The type and the attributes under which a joined variable holds the values of all files, and the way there.
//!
//! Numbers are never packed anew, since that would round them a second time. Where the files pack or mask them in
//! different ways, the joined variable holds what they decode to.

use std::iter::zip;

use array_core::internal::{Context, bail, ensure, error};
use array_core::{DType, Decoded, DynArray, Kind, ReadArray, Result};
use h5_conventions::cf::{FILL_VALUE, PACKING};
use h5_conventions::netcdf::default_fill;

use super::coding::{ACTUAL_RANGE, Coding};
use super::rebasing::{CommonUnits, Rebasing};
use super::survey::Share;
use crate::cf::numbers::{Number, Numbers, to_float};

/// What becomes of a variable's stored values and attributes.
#[derive(Clone, Debug)]
pub struct Recoding {
    /// The type of the joined variable.
    pub dtype: DType,
    /// The attributes of the first file that no longer hold.
    pub dropped: Vec<&'static str>,
    /// What takes the place of the attribute `units`, if the first file has one.
    pub units: Option<String>,
    /// The `_FillValue`, if it is a new one.
    pub fill: Option<DynArray>,
    /// How the joined variable's numbers are decoded.
    numbers: Result<Option<Numbers>>,
    /// What a masked value is stored as.
    mark: Option<Number>,
    /// One for each file. `None` is for values that stay as they are stored.
    conversions: Vec<Option<Conversion>>,
}

#[derive(Clone, Debug)]
struct Conversion {
    numbers: Numbers,
    rebasing: Rebasing,
}

impl Recoding {
    /// Each share follows the name of its file.
    pub(super) fn for_all(shares: &[(&str, &Share)]) -> Result<Self> {
        let codings = Vec::from_iter(shares.iter().map(|(file, share)| (*file, &share.coding)));
        let first = codings[0].1;
        let CommonUnits { text: units, rebasings } = CommonUnits::of(&codings)?;
        let is_rebased = rebasings.iter().any(|rebasing| *rebasing != Rebasing::NONE);
        let has_range =
            !is_rebased && codings.iter().all(|(_, c)| c.attribute(ACTUAL_RANGE) == first.attribute(ACTUAL_RANGE));
        let mut kept = Self {
            dtype: first.dtype.clone(),
            dropped: if has_range { Vec::new() } else { vec![ACTUAL_RANGE] },
            units,
            fill: None,
            numbers: first.numbers.clone(),
            mark: mark_of(first)?,
            conversions: vec![None; shares.len()],
        };
        if !is_rebased && codings.iter().all(|(_, coding)| coding.is_packed_like(first)) {
            return Ok(kept);
        }
        let is_number =
            |coding: &Coding| !matches!(coding.numbers, Ok(None)) && !matches!(coding.dtype.kind(), Kind::Enum(..));
        if !codings.iter().all(|(_, coding)| is_number(coding)) {
            return Ok(Self { dtype: common_type(&codings, is_rebased)?, ..kept });
        }
        let conversion = |((file, coding), &rebasing): (&(&str, &Coding), _)| {
            Ok(Conversion { numbers: coding.numbers.clone().context(|| file)?.unwrap_or_default(), rebasing })
        };
        let conversions = zip(&codings, &rebasings).map(conversion).collect::<Result<Vec<_>>>()?;
        let needed = |is_alike: &dyn Fn(&Coding) -> bool| {
            let is_as_stored =
                |coding, conversion: &Conversion| is_alike(coding) && conversion.rebasing == Rebasing::NONE;
            zip(&codings, &conversions).map(|((_, c), own)| (!is_as_stored(c, own)).then(|| own.clone())).collect()
        };
        kept.conversions = needed(&|coding| coding.is_packed_like(first));
        if first.has_time_units() && kept.holds_samples(shares) {
            return Ok(kept);
        }
        let dtype = unpacked_type(&codings, &conversions);
        let is_float = matches!(dtype.kind(), Kind::Float(_));
        let states_fill = codings.iter().any(|(_, coding)| PACKING.iter().any(|name| coding.attribute(name).is_some()));
        let mark = match default_fill(&dtype)? {
            Some(default) if !(states_fill && is_float) => default,
            _ => DynArray::new(f64::NAN)?.astype(&dtype)?,
        };
        let masks_nan_only = |coding: &Coding| {
            PACKING.iter().all(|&name| coding.attribute(name) == (name == FILL_VALUE).then_some("NaN"))
        };
        let number = mark.values().next().and_then(Number::of);
        Ok(Self {
            conversions: needed(&|coding| coding.has_type(&dtype) && masks_nan_only(coding)),
            dropped: PACKING.into_iter().chain(kept.dropped).collect(),
            numbers: Ok(Some(Numbers::masking(&dtype, number))),
            mark: number,
            fill: states_fill.then(|| mark.reshape([1])).transpose()?,
            units: kept.units,
            dtype,
        })
    }

    /// Whether the file at `position` stores the values that the joined variable holds.
    pub fn keeps(&self, position: usize) -> bool {
        self.conversions[position].is_none()
    }

    /// Turns values as the file at `position` stores them into those of the joined variable.
    pub(super) fn apply(&self, position: usize, values: DynArray) -> Result<DynArray> {
        let Some(Conversion { numbers, rebasing }) = &self.conversions[position] else {
            return values.astype_checked(&self.dtype);
        };
        if *rebasing == Rebasing::NONE && self.mark.is_some_and(|mark| mark.to_f64().is_nan()) {
            return numbers.clone().decode(Decoded::of(values))?.read_dyn()?.astype_checked(&self.dtype);
        }
        let shape = values.shape().to_vec();
        let stored = |number: Option<Number>| match number.map(|number| rebasing.apply(number)) {
            None => Ok(self.mark),
            number if number == self.mark => {
                Err(error!(OutOfBounds, "a value equals the joined variable's fill value"))
            }
            number => Ok(number),
        };
        let converted = match self.dtype.kind() {
            Kind::Float(_) => DynArray::new(numbers.decode_with(&values, |number| to_float(stored(number)?))?)?,
            _ => DynArray::new(numbers.decode_with(&values, |number| to_int(stored(number)?))?)?,
        };
        converted.astype_checked(&self.dtype)?.reshape(shape)
    }

    pub(super) fn decode(&self, stored: Decoded) -> Result<Decoded> {
        self.numbers.clone()?.map_or(Ok(stored.clone()), |numbers| numbers.decode(stored))
    }

    /// Whether each value that has to be converted is known, and decodes to exactly what it should.
    fn holds_samples(&self, shares: &[(&str, &Share)]) -> bool {
        let holds = |position: usize| -> Result<bool> {
            let Some(Conversion { numbers, rebasing }) = &self.conversions[position] else { return Ok(true) };
            let (Some(sample), Ok(Some(joined))) = (&shares[position].1.sample, &self.numbers) else {
                return Ok(false);
            };
            let wanted = numbers.decode_with(sample, |number| Ok(number.map(|n| rebasing.apply(n).to_f64())))?;
            let found =
                joined.decode_with(&self.apply(position, sample.clone())?, |number| Ok(number.map(Number::to_f64)))?;
            Ok(zip(wanted, found)
                .all(|(wanted, found)| wanted.filter(|n| !n.is_nan()) == found.filter(|n| !n.is_nan())))
        };
        (0..shares.len()).all(|position| holds(position).unwrap_or(false))
    }
}

/// The type for values that are no numbers. Only the widths of strings may differ.
fn common_type(codings: &[(&str, &Coding)], is_rebased: bool) -> Result<DType> {
    let (first_file, first) = codings[0];
    let is_string = |coding: &Coding| matches!(coding.dtype.kind(), Kind::String(_));
    for (file, coding) in codings {
        let checked = match is_string(first) && is_string(coding) && !is_rebased {
            true => first.check_attributes(coding, PACKING),
            false => first.check_stored_alike(coding),
        };
        checked.context(|| format!("{first_file} and {file} differ"))?;
    }
    ensure!(!is_rebased, InvalidInput, "its times count from different dates, but are no numbers");
    Ok(codings
        .iter()
        .map(|(_, coding)| &coding.dtype)
        .rev()
        .max_by_key(|dtype| dtype.size())
        .unwrap_or(&first.dtype)
        .clone())
}

/// The narrowest of netCDF's usual types that holds whatever the files can decode to.
fn unpacked_type(codings: &[(&str, &Coding)], conversions: &[Conversion]) -> DType {
    let all = |test: fn(&DType, &Numbers) -> bool| {
        zip(codings, conversions).all(|((_, c), own)| test(&c.dtype, &own.numbers))
    };
    let is_rebased = conversions.iter().any(|conversion| conversion.rebasing != Rebasing::NONE);
    if all(|dtype, numbers| matches!(dtype.kind(), Kind::Int(_)) && !numbers.is_scaled()) {
        let is_short = !is_rebased && all(|dtype, _| dtype.size() < size_of::<i32>());
        if is_short { DType::of::<i32>() } else { DType::of::<i64>() }
    } else if !is_rebased && all(|_, numbers| numbers.is_single) {
        DType::of::<f32>()
    } else {
        DType::of::<f64>()
    }
}

/// What a file stores for a missing number.
fn mark_of(coding: &Coding) -> Result<Option<Number>> {
    let default = default_fill(&coding.dtype)?.and_then(|fill| Number::of(fill.values().next()?));
    Ok(coding.numbers_to_compare().and_then(|numbers| numbers.stated_fill).or(default))
}

fn to_int(number: Option<Number>) -> Result<i64> {
    match number {
        Some(Number::Int(value)) if i64::try_from(value).is_ok() => Ok(value as i64),
        Some(Number::Float(value)) if value as i64 as f64 == value => Ok(value as i64),
        _ => bail!(OutOfBounds, "a value does not fit the joined variable's integers"),
    }
}
