//! The real numbers in an array, also within its records.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use arrayio::{DType, DynArray, Element, Kind, ReadArray};
use rayon::prelude::*;

/// Numbers or dates of one type and meaning: the elements themselves, or one member of them. All items of an array type count.
pub struct Column {
    /// The names that lead to it through nested records.
    pub members: Vec<String>,
    pub dtype: DType,
}

impl Column {
    pub fn all_in(dtype: &DType) -> Vec<Self> {
        match dtype.kind() {
            _ if is_numeric(dtype) || matches!(dtype.kind(), Kind::DateTime(..)) => {
                vec![Self { members: Vec::new(), dtype: dtype.clone() }]
            }
            Kind::Array(base, _) if !base.has_pointers() && dtype.size() > 0 => Self::all_in(base),
            _ => {
                let mut columns = Vec::new();
                for field in dtype.fields() {
                    for mut column in Self::all_in(field.dtype()) {
                        column.members.insert(0, field.name().into());
                        columns.push(column);
                    }
                }
                columns
            }
        }
    }

    pub fn take_from<'a>(&self, values: &'a DynArray) -> Result<Cow<'a, DynArray>> {
        let mut values = items_of(Cow::Borrowed(values))?;
        for name in &self.members {
            values = items_of(Cow::Owned(values.field(name)?.read_dyn()?))?;
        }
        Ok(values)
    }
}

/// Elements of an array type become a flat list of their items.
fn items_of(mut values: Cow<'_, DynArray>) -> Result<Cow<'_, DynArray>> {
    while let Kind::Array(base, _) = values.dtype().kind().clone() {
        let bytes = values.into_owned().into_bytes()?;
        values = Cow::Owned(DynArray::from_bytes([bytes.len() / base.size()], DType::clone(&base), bytes)?);
    }
    Ok(values)
}

fn is_numeric(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::Bool | Kind::Int(_) | Kind::Bitfield(_) | Kind::Float(_))
}

/// Refuses anything but real numbers, and says how to get at those within records.
pub fn require_numbers(dtype: &DType) -> Result<()> {
    match dtype.fields().iter().find(|field| is_numeric(field.dtype())) {
        _ if is_numeric(dtype) => Ok(()),
        Some(field) => bail!("the elements are records; pick a member, as in [{:?}]", field.name()),
        None => bail!("the elements are no real numbers, but {dtype}"),
    }
}

/// So many numbers are converted at a time, which stay in the cache.
pub const RUN: usize = 1 << 14;

/// Converts a block to `T` on all cores, and gives what `reduce` makes of each run.
pub fn reduce_runs<T: Element, R: Send>(values: &DynArray, reduce: impl Fn(&[T]) -> R + Sync) -> Result<Vec<R>> {
    Vec::from_iter(values.runs(RUN)).par_iter().map(|run| Ok(reduce(&run.cast().read()?))).collect()
}

pub struct Rounded {
    pub floats: DynArray,
    pub has_changed: bool,
}

/// Rounds floats to the nearest ones of `dtype`. One beyond its range is an error.
pub fn rounded(floats: DynArray, dtype: &DType) -> Result<Rounded> {
    let before = floats.cast().read::<f64>()?;
    let floats = floats.astype(dtype)?;
    let mut has_changed = false;
    for (&old, &new) in before.iter().zip(floats.cast().read::<f64>()?.iter()) {
        if old != new && !(old.is_nan() && new.is_nan()) {
            // Formats without infinities saturate.
            let is_near = new == 0.0 || (old - new).abs() <= new.abs() / 2.0;
            ensure!(old.is_finite() && new.is_finite() && is_near, "{old:e} does not fit {dtype}");
            has_changed = true;
        }
    }
    Ok(Rounded { floats, has_changed })
}
