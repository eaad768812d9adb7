//! The options that H5Z-ZFP takes for a new dataset: a mode's number, a zero, and the mode's parameters.

use array_core::Result;
use array_core::internal::{bail, ensure, error};
use zfp_rs::{ZfpConfig, ZfpDimensionality, ZfpFieldMetadata, ZfpStreamAlignment};

pub(super) fn config(options: &[u32], field: ZfpFieldMetadata) -> Result<ZfpConfig> {
    let float = |low: u32, high: u32| f64::from_bits(u64::from(high) << 32 | u64::from(low));
    match *options {
        [] => Ok(ZfpConfig::new()),
        [1, _, low, high, ..] => fixed_rate(float(low, high), field),
        [2, _, planes, ..] => {
            ensure!((1..=64).contains(&planes), InvalidInput, "the precision must be from 1 to 64, not {planes}");
            Ok(ZfpConfig::fixed_precision(planes))
        }
        [3, _, low, high, ..] => {
            let tolerance = float(low, high);
            ensure!(tolerance.is_finite() && tolerance >= 0.0, InvalidInput, "{tolerance} is no tolerance");
            Ok(ZfpConfig::fixed_accuracy(tolerance))
        }
        [4, _, min_bits, max_bits, max_precision, min_exponent, ..] => {
            ZfpConfig::expert(min_bits, max_bits, max_precision, min_exponent.cast_signed())
                .map_err(|cause| error!(InvalidInput, "{cause}"))
        }
        [5, ..] => Ok(ZfpConfig::reversible()),
        _ => bail!(InvalidInput, "the options {options:?} name no mode"),
    }
}

fn fixed_rate(rate: f64, field: ZfpFieldMetadata) -> Result<ZfpConfig> {
    let rank = match field.dims {
        [_, 0, _, _] => ZfpDimensionality::D1,
        [_, _, 0, _] => ZfpDimensionality::D2,
        [_, _, _, 0] => ZfpDimensionality::D3,
        _ => ZfpDimensionality::D4,
    };
    let config = ZfpConfig::fixed_rate(rate, field.scalar_type, rank, ZfpStreamAlignment::Unaligned).ok();
    config.filter(|_| rate > 0.0).ok_or_else(|| error!(InvalidInput, "a rate of {rate} bits is out of range"))
}
