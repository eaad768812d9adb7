//! Values that come from another file.

use std::ffi::OsStr;

use anyhow::{Context as _, Result};
use arrayio::{AnyArray, DType, Kind, Projection, ReadArray};

use crate::context::Context;
use crate::numbers::rounded;
use crate::part::View;

/// The only array of a file.
pub struct Rows {
    name: String,
    view: View,
}

impl Rows {
    pub fn open(context: &Context, file: &OsStr) -> Result<Self> {
        let input = context.open_whole(file, None)?;
        let (_, view) = input.find_array(None)?;
        context.note_caveats(&view);
        Ok(Self { name: input.name, view })
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// Calls `write` with the array. Floats may be rounded to the floats of `dtype`, with a note, and nothing else may
    /// change.
    pub fn write_as(
        &self,
        context: &Context,
        dtype: &DType,
        write: impl FnOnce(&Projection<'_, AnyArray>) -> arrayio::Result<()>,
    ) -> Result<()> {
        let array = self.view.array();
        if !self.needs_rounding(dtype).with_context(|| self.name.clone())? {
            return Ok(write(&array.checked())?);
        }
        write(&array.cast())?;
        context.note(&format!("{}: its values are rounded from {} to {dtype}", self.name, array.dtype()));
        Ok(())
    }

    fn needs_rounding(&self, dtype: &DType) -> Result<bool> {
        let (Kind::Float(own), Kind::Float(wanted)) = (self.view.dtype().kind(), dtype.kind()) else {
            return Ok(false);
        };
        if own.format() == wanted.format() {
            return Ok(false);
        }
        // All blocks are looked at, since any may hold a value beyond the range.
        self.view.blocks().try_fold(false, |any, block| Ok(rounded(self.view.read(&block)?, dtype)?.has_changed || any))
    }
}
