//! Values that come from another file.

use std::ffi::OsStr;

use anyhow::{Context as _, Result};
use arrayio::{AnyArray, DType, Kind};

use crate::context::Context;
use crate::input::Rules;
use crate::numbers::rounded;
use crate::part::View;

/// The only array of a file.
pub struct Rows {
    name: String,
    view: View,
}

impl Rows {
    pub fn open(context: &Context, file: &OsStr, rules: Rules) -> Result<Self> {
        let input = context.decode(context.open_whole(file, None)?, rules.into())?;
        let (_, view) = input.find_array(None)?;
        context.note_caveats(&view);
        Ok(Self { name: input.name, view })
    }

    /// The values for a target of `dtype`. Floats may be rounded to its floats, with a note, but not beyond their range.
    pub fn for_target(&self, context: &Context, dtype: Option<&DType>) -> Result<&AnyArray> {
        if let Some(dtype) = dtype
            && self.needs_rounding(dtype).with_context(|| self.name.clone())?
        {
            context.note(&format!("{}: its values are rounded from {} to {dtype}", self.name, self.view.dtype()));
        }
        Ok(self.view.array())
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
