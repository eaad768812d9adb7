//! Sets and appends the values that a variable means.

use std::iter::{repeat_n, zip};

use array_core::internal::{Backend, bail, to_usize};
use array_core::{DType, Decoded, DynArray, ReadArray, Result, Selection, Selector, Slice};
use h5_conventions::cf::ENCODING;
use h5_conventions::netcdf;

use super::Editor;
use crate::cf::numbers::Numbers;
use crate::{Variable, types};

impl Editor<'_> {
    /// The type in which values for the variable are given. `None` stands for any numbers, and for times also dates.
    ///
    /// # Errors
    /// If its attributes cannot be looked up.
    pub fn element_type(variable: &Variable) -> Result<Option<DType>> {
        Ok(match variable.dtype().kind() {
            _ if is_spelled(variable)? => Some(DType::of::<String>()),
            array_core::Kind::Int(_) | array_core::Kind::Float(_) if Numbers::can_be_in(variable.dtype())? => None,
            _ => Some(variable.dtype().clone()),
        })
    }

    /// Sets a part of the [decoded](Variable::decoded) values, or one member of them.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::assign`] and [`Variable::encoded`].
    pub fn assign(self, variable: &Variable, part: &Selection, member: Option<&str>, values: Decoded) -> Result<()> {
        let path = variable.dataset().path_bytes();
        let meant = if is_spelled(variable)? { variable.strings()? } else { variable.padded()? };
        // With all its axes spelled out, the part also suits the characters, which have one more.
        let part = Slice::new(meant, part)?.selection_in_array(Selection::default())?;
        let values = stored(variable, values)?;
        let stored_shape = variable.dataset().shape();
        let is_short = stored_shape != variable.shape();
        let written = if is_short { lengthen(self.out, variable) } else { Ok(()) }.and_then(|()| match member {
            Some(name) => self.out.assign_field(path, part, name, &values),
            None => self.out.assign(path, part, &values),
        });
        written.inspect_err(|_| _ = is_short.then(|| self.out.resize(path, stored_shape)))
    }

    /// Adds decoded values after the last that the variable has stored.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::append_from`] and [`Variable::encoded`].
    pub fn append(self, variable: &Variable, values: Decoded) -> Result<()> {
        self.out.append_from(variable.dataset().path_bytes(), &stored(variable, values)?)
    }
}

/// Whether the variable means strings, which its last axis spells.
fn is_spelled(variable: &Variable) -> Result<bool> {
    Ok(types::is_char(variable.dtype()) && variable.dataset().has_attr(ENCODING)?)
}

fn stored(variable: &Variable, values: Decoded) -> Result<Decoded> {
    if !is_spelled(variable)? {
        return variable.encoded(values);
    }
    let is_latin_1 = variable.is_in_latin_1()?;
    let length = variable.shape().last();
    let size = to_usize(*length.unwrap_or(&1))?;
    let mut bytes = Vec::new();
    for text in values.read::<String>()? {
        let row =
            if is_latin_1 { text.chars().map(|c| u8::try_from(c).ok()).collect() } else { Some(text.clone().into()) };
        let Some(mut row) = row.filter(|row: &Vec<u8>| row.len() <= size) else {
            bail!(InvalidInput, "{}: {text:?} does not fit {size} bytes of its _Encoding", variable.error_place());
        };
        row.resize(size, 0);
        bytes.extend(row);
    }
    let shape: Vec<_> = values.shape().iter().chain(length).copied().collect();
    DynArray::from_bytes(shape, variable.dtype().clone(), bytes).map(Decoded::of)
}

/// Makes the dataset as long as its variable, with the values that netCDF shows where nothing is stored.
fn lengthen(out: &mut h5_write::Writer, variable: &Variable) -> Result<()> {
    let dataset = variable.dataset();
    let is_filled_by_hdf5 = dataset.fill_value()?.is_some();
    let padding = netcdf::padding_of(dataset)?.reshape(())?;
    out.resize(dataset.path_bytes(), variable.shape())?;
    if is_filled_by_hdf5 {
        return Ok(());
    }
    for (axis, (&old, _)) in zip(dataset.shape(), variable.shape()).enumerate().filter(|(_, (old, new))| old < new) {
        let added: Selection = repeat_n(Selector::from(..), axis).chain([Selector::from(old..)]).collect();
        out.assign(dataset.path_bytes(), added, &padding)?;
    }
    Ok(())
}
