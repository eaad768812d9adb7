//! Turns a literal into an array: of a given type, or of the one that h5py would choose.

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use arrayio::netcdf::parse_datetime;
use arrayio::{DType, DynArray, Field, Kind, ReadArray};

use super::Literal;
use crate::numbers::rounded;

/// Up to here, a double tells each integer from its neighbours.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

impl Literal {
    /// Bools, 64-bit integers, doubles, or text of variable length.
    pub fn own_type(&self) -> Result<DType> {
        let (_, items) = self.flattened(self.depth())?;
        if let Some(item) = items.iter().find(|item| matches!(item, Self::Null | Self::Record(_))) {
            bail!("HDF5 has no type for {}; to store it as text, write it as a JSON string", item.describe());
        }
        let all = |holds: fn(&Self) -> bool| !items.is_empty() && items.iter().all(|item| holds(item));
        Ok(if all(|item| matches!(item, Self::Text(_))) {
            DType::of::<String>()
        } else if all(|item| matches!(item, Self::Bool(_))) {
            DType::of::<bool>()
        } else if !all(Self::is_integer) {
            DType::of::<f64>()
        } else if items.iter().any(|item| item.to_integer().is_some_and(|value| value > i64::MAX.into())) {
            DType::of::<u64>()
        } else {
            DType::of::<i64>()
        })
    }

    /// The values for elements of `dtype`. Those of an array type are further axes.
    pub fn to_array(&self, dtype: &DType) -> Result<DynArray> {
        let (_, dtype) = split_array_type(dtype);
        let (shape, items) = self.flattened(self.depth().saturating_sub(sequence_depth(dtype)))?;
        Ok(column(&items, &dtype.untagged())?.reshape(&shape[..])?)
    }

    fn is_integer(&self) -> bool {
        matches!(self, Self::Bool(_)) || matches!(self, Self::Number(digits) if !digits.contains(['.', 'e', 'E']))
    }

    fn to_integer(&self) -> Option<i128> {
        match self {
            Self::Bool(value) => Some((*value).into()),
            Self::Number(digits) if self.is_integer() => digits.parse().ok(),
            _ => self
                .to_float()
                .filter(|value| value.fract() == 0.0 && value.abs() < EXACT_INTEGERS)
                .map(|value| value as i128),
        }
    }

    fn to_float(&self) -> Option<f64> {
        match self {
            Self::Bool(value) => Some((*value).into()),
            Self::Number(digits) => digits.parse().ok().filter(|value: &f64| value.is_finite()),
            _ => self.as_special_float(),
        }
    }
}

/// An array with one element for each item.
fn column(items: &[&Literal], dtype: &DType) -> Result<DynArray> {
    let column =
        match dtype.kind() {
            Kind::Float(_) => floats(items, dtype)?,
            Kind::Complex(part) => complex_numbers(items, &DType::new(dtype.size() / 2, Kind::Float(*part))?)?,
            Kind::Bool | Kind::Int(_) | Kind::Bitfield(_) | Kind::Time(_) | Kind::TimeDelta(..) => {
                DynArray::new(each(items, dtype, Literal::to_integer)?)?
            }
            Kind::DateTime(_, unit) => {
                let ticks = |item: &&Literal| match item {
                    Literal::Text(date) => Ok(parse_datetime(date, *unit)?.into()),
                    _ => item.to_integer().ok_or_else(|| misfit(item, dtype)),
                };
                DynArray::new(items.iter().map(ticks).collect::<Result<Vec<i128>>>()?)?
            }
            Kind::Enum(_, variants) => DynArray::new(each(items, dtype, |item| match item {
                Literal::Text(name) => Some(variants.iter().find(|variant| variant.name() == name)?.value()),
                _ => item.to_integer(),
            })?)?,
            Kind::String(_) | Kind::VarString(_) => DynArray::new(each(items, dtype, |item| {
                if let Literal::Text(text) = item { Some(text.clone()) } else { None }
            })?)?,
            Kind::Record(fields) => records(items, fields, dtype)?,
            Kind::Sequence(base) => {
                let rows =
                    each(items, dtype, Literal::as_list)?.into_iter().map(|row| column(&Vec::from_iter(row), base));
                DynArray::from_sequences(base, rows.collect::<Result<Vec<_>>>()?)?
            }
            _ => bail!("values of {dtype} cannot be given as JSON"),
        };
    Ok(column.astype_checked(dtype)?)
}

fn each<'a, T>(items: &[&'a Literal], dtype: &DType, take: impl Fn(&'a Literal) -> Option<T>) -> Result<Vec<T>> {
    items.iter().map(|item| take(item).ok_or_else(|| misfit(item, dtype))).collect()
}

fn misfit(item: &Literal, dtype: &DType) -> Error {
    anyhow!("{} does not fit {dtype}", item.describe())
}

/// A decimal fraction becomes the nearest float, but an integer has to stay itself.
fn floats(items: &[&Literal], dtype: &DType) -> Result<DynArray> {
    let floats = rounded(DynArray::new(each(items, dtype, Literal::to_float)?)?, dtype)?.floats;
    for (item, &float) in items.iter().zip(floats.cast().read::<f64>()?.iter()) {
        ensure!(!item.is_integer() || item.to_integer() == Some(float as i128), misfit(item, dtype));
    }
    Ok(floats)
}

/// Each item is a real number, or has h5py's members `r` and `i`.
fn complex_numbers(items: &[&Literal], part: &DType) -> Result<DynArray> {
    let zero = Literal::Number("0".into());
    let parts = each(items, part, |item| match item {
        Literal::Record(members) if members.len() == 2 => members.get("r").zip(members.get("i")),
        real => Some((real, &zero)),
    })?;
    let (real, imaginary): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    Ok(DynArray::from_fields([items.len()], [("r", floats(&real, part)?), ("i", floats(&imaginary, part)?)])?)
}

fn records(items: &[&Literal], fields: &[Field], dtype: &DType) -> Result<DynArray> {
    let objects = each(items, dtype, |item| if let Literal::Record(members) = item { Some(members) } else { None })?;
    for name in objects.iter().flat_map(|object| object.keys()) {
        ensure!(fields.iter().any(|field| field.name() == name), "the records have no member {name:?}");
    }
    let member = |field: &Field| {
        let (shape, base) = split_array_type(field.dtype());
        let mut values = Vec::new();
        for object in &objects {
            let (given, items) = object.get(field.name()).context("it is missing")?.flattened(shape.len())?;
            ensure!(given == shape, "its shape is {shape:?}, not {given:?}");
            values.extend(items);
        }
        Ok(column(&values, base)?.reshape(&[&[objects.len() as u64], &shape[..]].concat()[..])?)
    };
    let named = |field: &Field| -> Result<_> {
        Ok((field.name().to_owned(), member(field).with_context(|| format!("member {:?}", field.name()))?))
    };
    Ok(DynArray::from_fields([items.len()], fields.iter().map(named).collect::<Result<Vec<_>>>()?)?)
}

/// The shape of an array type and what it holds. Any other type has no axes, and holds itself.
fn split_array_type(mut dtype: &DType) -> (Vec<u64>, &DType) {
    let mut shape = Vec::new();
    while let Kind::Array(base, extents) = dtype.kind() {
        shape.extend_from_slice(extents);
        dtype = base;
    }
    (shape, dtype)
}

fn sequence_depth(dtype: &DType) -> usize {
    if let Kind::Sequence(base) = dtype.kind() { 1 + sequence_depth(base) } else { 0 }
}
