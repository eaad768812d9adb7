//! The fill value of a copy, and when that is written.

use array_core::{DynArray, ReadArray, Result};
use h5_read::{Dataset, FillTime};

#[derive(Clone, Default)]
pub struct FillSettings {
    pub value: Option<DynArray>,
    pub time: FillTime,
}

impl FillSettings {
    /// `stays_virtual` tells that the copy has mappings instead of elements.
    pub fn of(original: &Dataset, stays_virtual: bool) -> Result<Self> {
        let in_effect = original.fill_value()?;
        let stated = original.fill_time().and_then(|time| Ok(Self { time, value: original.stated_fill_value()? }));
        let stated = stated.or_else(|error| if original.is_salvaged() { Ok(Self::default()) } else { Err(error) })?;
        // Pointers always have to be filled, and the gaps of a virtual dataset show its value whatever the time is.
        let needs_filling = original.dtype().has_pointers() || (in_effect.is_some() && !stays_virtual);
        Ok(match stated.time {
            FillTime::Never if needs_filling => Self { value: in_effect, time: FillTime::IfSet },
            FillTime::Never => stated,
            time => Self { value: in_effect, time },
        })
    }
}
