//! From the options of a new dataset to the codec's parameters.

use array_core::Result;
use array_core::internal::{bail, ensure, error};
use zfp_rs::{ZfpConfig, ZfpDimensionality, ZfpFieldMetadata, ZfpStreamAlignment};

use crate::options::zfp::{ACCURACY, EXPERT, PRECISION, RATE, REVERSIBLE, float};

pub(super) fn config(options: &[u32], field: ZfpFieldMetadata) -> Result<ZfpConfig> {
    match *options {
        [] => Ok(ZfpConfig::new()),
        [RATE, _, low, high, ..] => fixed_rate(float(low, high), field),
        [PRECISION, _, planes, ..] => {
            ensure!((1..=64).contains(&planes), InvalidInput, "the precision must be from 1 to 64, not {planes}");
            Ok(ZfpConfig::fixed_precision(planes))
        }
        [ACCURACY, _, low, high, ..] => {
            let tolerance = float(low, high);
            ensure!(tolerance.is_finite() && tolerance >= 0.0, InvalidInput, "{tolerance} is no tolerance");
            // A header cannot state so fine a tolerance, and only the reversible mode keeps it.
            Ok(if tolerance < f64::MIN_POSITIVE {
                ZfpConfig::reversible()
            } else {
                ZfpConfig::fixed_accuracy(tolerance)
            })
        }
        [EXPERT, _, min_bits, max_bits, max_precision, min_exponent, ..] => {
            ZfpConfig::expert(min_bits, max_bits, max_precision, min_exponent.cast_signed())
                .map_err(|cause| error!(InvalidInput, "{cause}"))
        }
        [REVERSIBLE, ..] => Ok(ZfpConfig::reversible()),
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
    match ZfpConfig::fixed_rate(rate, field.scalar_type, rank, ZfpStreamAlignment::Unaligned) {
        Ok(config) if rate > 0.0 => Ok(config),
        _ => Err(error!(InvalidInput, "a rate of {rate} bits is out of range")),
    }
}
