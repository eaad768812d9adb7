//! The value of `#[element(none = ..)]` in a float of another width. -999.9 is one number as `f32` and another as `f64`,
//! and both stand for `None`.

use super::Mode;
use super::number::load_float;
use crate::model::dtype::Role;
use crate::model::{DType, Heap, Kind, RawArray, Result};

/// The bytes of `None` before and after a conversion.
#[derive(Debug)]
pub(super) struct Sentinel {
    pub(super) old: Vec<u8>,
    pub(super) new: Vec<u8>,
}

impl Sentinel {
    /// `None` unless the Rust type has such a value, and the ordinary conversion would miss it.
    pub(super) fn between(from: &DType, to: &DType, mode: Mode) -> Result<Option<Self>> {
        let is_write = mode == Mode::Checked;
        let (own, stored) = if is_write { (from, to) } else { (to, from) };
        let (Some(encode), Kind::Float(float), Kind::Float(_)) = (own.role().encode_none, own.kind(), stored.kind())
        else {
            return Ok(None);
        };
        let mut none = vec![0; own.size()];
        encode(&mut none, &mut Heap::new())?;
        let value = load_float(*float, &none);
        let counterpart = match (own.size(), stored.size()) {
            (8, 4) if (value as f32).is_normal() => f64::from(value as f32),
            (4, 8) if !is_write => (value as f32).to_string().parse().unwrap_or(value),
            _ => value,
        };
        if counterpart == value || value.is_nan() {
            return Ok(None);
        }
        let plain = stored.clone().with_role(Role::PLAIN);
        let stored = RawArray::from_values(&[], &[counterpart])?.convert(&plain, Mode::Cast)?.bytes().to_vec();
        Ok(Some(if is_write { Self { old: none, new: stored } } else { Self { old: stored, new: none } }))
    }
}
