//! The settings of numbers, strings and opaque types.

use std::ops::Range;

use arrayio::{DType, FloatFormat, IntType, Kind, StringType};

use crate::api::prelude::*;
use crate::c::runtime;
use crate::types::numbers::*;
use crate::types::{Type, innermost, map_innermost};

// The values of `H5T_norm_t` that types can have here.
const IMPLIED_ONE: i32 = 0;
const NOT_NORMALIZED: i32 = 2;
/// `H5T_PAD_ZERO`, which is all that unused bits can be here.
const PAD_ZERO: i32 = 0;
/// `H5T_OPAQUE_TAG_MAX`.
const MAX_TAG: usize = 256;

/// A program passes through other layouts on its way to a float, so its stated precision is kept meanwhile.
fn change(datatype: Id, change: impl FnOnce(&DType) -> Result<DType>) -> Result<()> {
    ids::change_type(datatype, |old| {
        let mut new = Type::new(change(&old.dtype)?);
        new.stated_precision = old.stated_precision.map(|precision| precision.min(8 * new.dtype.size() as u32));
        Ok(new)
    })
}

/// The values of an enum depend on its layout.
fn change_layout(datatype: Id, new: impl FnOnce(&DType) -> Result<DType>) -> Result<()> {
    change(datatype, |old| {
        let has_values = matches!(old.kind(), Kind::Enum(_, variants) if !variants.is_empty());
        ensure!(!has_values, InvalidInput, "an enum cannot be changed once it has members");
        new(old)
    })
}

fn bit(number: usize) -> Result<u32> {
    u16::try_from(number).map(u32::from).map_err(|_| error!(InvalidInput, "no type has a bit {number}"))
}

fn format(datatype: Id) -> Result<FloatFormat> {
    Ok(float_of(&ids::dtype(datatype)?)?.format())
}

fn with_scaling(old: FloatFormat, bias: u32, has_implied_one: bool) -> FloatFormat {
    FloatFormat::new(old.sign(), old.exponent(), old.mantissa(), bias, has_implied_one)
}

fn check_padding(datatype: Id, paddings: &[i32]) -> Result<()> {
    ensure!(paddings.iter().all(|&padding| padding == PAD_ZERO), Unsupported, "unused bits can only be zeros");
    change(datatype, |old| Ok(old.clone()))
}

export!(
    fn H5Tget_size(datatype: Id) -> Result<Size> {
        Ok(Size(ids::datatype(datatype)?.0.dtype.size() as u64))
    }

    fn H5Tset_size(datatype: Id, size: usize) -> Result<()> {
        change_layout(datatype, |old| with_size(old, size))
    }

    fn H5Tget_order(datatype: Id) -> Result<i32> {
        Ok(order(&ids::dtype(datatype)?))
    }

    fn H5Tset_order(datatype: Id, number: i32) -> Result<()> {
        change_layout(datatype, |old| match number {
            ORDER_NONE if order(old) == ORDER_NONE => Ok(old.clone()),
            _ => with_order(old, numbered(&ORDERS, number)?),
        })
    }

    fn H5Tget_precision(datatype: Id) -> Result<Size> {
        let datatype = ids::datatype(datatype)?.0;
        Ok(Size(datatype.stated_precision.unwrap_or(bits(&datatype.dtype)?.len() as u32).into()))
    }

    fn H5Tset_precision(datatype: Id, precision: usize) -> Result<()> {
        let precision = bit(precision)?;
        let old = ids::dtype(datatype)?;
        let Range { start, end } = bits(&old)?;
        if float_of(&old).is_err() {
            let new = |int: &DType| {
                with_bits(int, int.size(), start.min((8 * int.size() as u32).saturating_sub(precision)), precision)
            };
            return change_layout(datatype, |old| map_innermost(old, &new));
        }
        ensure!(end <= start + precision, InvalidInput, "the fields of the float have to be set first");
        ids::change_type(datatype, |old| {
            let size = innermost(&old.dtype).size().max((start + precision).div_ceil(8) as usize);
            let mut new = Type::new(map_innermost(&old.dtype, &|float| with_size(float, size))?);
            new.stated_precision = Some(precision);
            Ok(new)
        })
    }

    fn H5Tget_offset(datatype: Id) -> Result<i32> {
        Ok(bits(&ids::dtype(datatype)?)?.start as i32)
    }

    /// The offset of a float is that of its lowest field.
    fn H5Tset_offset(datatype: Id, offset: usize) -> Result<()> {
        let offset = bit(offset)?;
        change_layout(datatype, |old| match bits(old)? {
            bits if bits.start == offset => Ok(old.clone()),
            bits => map_innermost(old, &|int| with_bits(int, int.size(), offset, bits.len() as u32)),
        })
    }

    fn H5Tget_sign(datatype: Id) -> Result<i32> {
        let dtype = innermost(&ids::dtype(datatype)?);
        let Kind::Int(int) = dtype.kind() else { return Err(error!(InvalidInput, "{dtype} is no integer")) };
        Ok(int.is_signed().into())
    }

    fn H5Tset_sign(datatype: Id, sign: i32) -> Result<()> {
        let is_signed = numbered(&[false, true], sign)?;
        let new = |old: &DType| {
            let Kind::Int(int) = old.kind() else { return Err(error!(InvalidInput, "{old} is no integer")) };
            with_int(old, old.size(), IntType::new(is_signed, int.precision(), int.order()).with_offset(int.offset()))
        };
        change_layout(datatype, |old| map_innermost(old, &new))
    }

    fn H5Tget_pad(datatype: Id, low: Out<i32>, high: Out<i32>) -> Result<()> {
        bits(&ids::dtype(datatype)?).map(|_| [low, high].iter().for_each(|out| out.set(PAD_ZERO)))
    }

    fn H5Tset_pad(datatype: Id, low: i32, high: i32) -> Result<()> {
        check_padding(datatype, &[low, high])
    }

    fn H5Tget_inpad(datatype: Id) -> Result<i32> {
        format(datatype).map(|_| PAD_ZERO)
    }

    fn H5Tset_inpad(datatype: Id, padding: i32) -> Result<()> {
        check_padding(datatype, &[padding])
    }

    fn H5Tget_fields(
        datatype: Id,
        sign: Out<usize>,
        exponent: Out<usize>,
        exponent_bits: Out<usize>,
        mantissa: Out<usize>,
        mantissa_bits: Out<usize>,
    ) -> Result<()> {
        let format = format(datatype)?;
        sign.set(format.sign() as usize);
        exponent.set(format.exponent().start as usize);
        exponent_bits.set(format.exponent().len());
        mantissa.set(format.mantissa().start as usize);
        mantissa_bits.set(format.mantissa().len());
        Ok(())
    }

    fn H5Tset_fields(
        datatype: Id,
        sign: usize,
        exponent: usize,
        exponent_bits: usize,
        mantissa: usize,
        mantissa_bits: usize,
    ) -> Result<()> {
        let sign = bit(sign)?;
        let exponent = bit(exponent)?..bit(exponent)? + bit(exponent_bits)?;
        let mantissa = bit(mantissa)?..bit(mantissa)? + bit(mantissa_bits)?;
        let overlap = exponent.contains(&sign)
            || mantissa.contains(&sign)
            || (exponent.start < mantissa.end && mantissa.start < exponent.end);
        ensure!(!overlap, InvalidInput, "the fields of the float overlap");
        let new = |old: FloatFormat| {
            FloatFormat::new(sign, exponent.clone(), mantissa.clone(), old.bias(), old.has_implied_one())
        };
        change(datatype, |old| with_format(old, &new))
    }

    fn H5Tget_ebias(datatype: Id) -> Result<Size> {
        Ok(Size(format(datatype)?.bias().into()))
    }

    fn H5Tset_ebias(datatype: Id, bias: usize) -> Result<()> {
        let bias = bias.try_into().map_err(|_| error!(InvalidInput, "a bias of {bias} is too large"))?;
        change(datatype, |old| with_format(old, &|old| with_scaling(old, bias, old.has_implied_one())))
    }

    fn H5Tget_norm(datatype: Id) -> Result<i32> {
        Ok(if format(datatype)?.has_implied_one() { IMPLIED_ONE } else { NOT_NORMALIZED })
    }

    fn H5Tset_norm(datatype: Id, norm: i32) -> Result<()> {
        ensure!(matches!(norm, IMPLIED_ONE | NOT_NORMALIZED), Unsupported, "normalization {norm} is not supported");
        change(datatype, |old| with_format(old, &|old| with_scaling(old, old.bias(), norm == IMPLIED_ONE)))
    }

    fn H5Tis_variable_str(datatype: Id) -> Result<bool> {
        Ok(matches!(ids::dtype(datatype)?.kind(), Kind::VarString(_)))
    }

    fn H5Tget_cset(datatype: Id) -> Result<i32> {
        Ok(number_of(&ENCODINGS, text_of(&ids::dtype(datatype)?)?.encoding()))
    }

    fn H5Tset_cset(datatype: Id, encoding: i32) -> Result<()> {
        change(datatype, |old| {
            with_text(old, StringType::new(numbered(&ENCODINGS, encoding)?, text_of(old)?.padding()))
        })
    }

    fn H5Tget_strpad(datatype: Id) -> Result<i32> {
        Ok(number_of(&PADDINGS, text_of(&ids::dtype(datatype)?)?.padding()))
    }

    fn H5Tset_strpad(datatype: Id, padding: i32) -> Result<()> {
        change(datatype, |old| with_text(old, StringType::new(text_of(old)?.encoding(), numbered(&PADDINGS, padding)?)))
    }

    fn H5Tget_tag(datatype: Id) -> Result<Opaque> {
        let dtype = innermost(&ids::dtype(datatype)?);
        let Kind::Opaque(tag) = dtype.kind() else { return Err(error!(InvalidInput, "{dtype} is not opaque")) };
        runtime::duplicate(tag.as_bytes())
    }

    fn H5Tset_tag(datatype: Id, tag: Text) -> Result<()> {
        let tag = tag.utf8()?;
        let new = |old: &DType| {
            ensure!(matches!(old.kind(), Kind::Opaque(_)), InvalidInput, "{old} is not opaque");
            ensure!(tag.len() < MAX_TAG, InvalidInput, "the tag is too long");
            DType::new(old.size(), Kind::Opaque(tag.into()))
        };
        change(datatype, |old| map_innermost(old, &new))
    }
);
