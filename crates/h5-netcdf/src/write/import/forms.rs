//! The form that an array of any type takes in netCDF.

use array_core::internal::{bail, ensure};
use array_core::{ByteOrder, DType, Decoded, DynArray, Encoding, Field, Kind, ReadArray, Result, Value};
use h5_conventions::cf::ENCODING;
use h5_write::with_item_axes;

use super::{numbers, times};
use crate::types;

/// How many bytes a look at all values reads at once.
const BLOCK_BYTES: u64 = 16 << 20;

pub struct Form {
    /// They have the axes of the original, and may have more after those.
    pub values: Decoded,
    /// What tells readers the meaning that the type had.
    pub attributes: Vec<(&'static str, String)>,
    pub fill: Option<DynArray>,
}

impl Form {
    pub fn of(values: Decoded, is_classic_model: bool) -> Result<Self> {
        let dtype = values.dtype().clone();
        Ok(match dtype.kind() {
            Kind::Bool => Self::plain(converted(values, DType::of::<i8>())).with("dtype", "bool"),
            Kind::DateTime(..) | Kind::TimeDelta(..) => times::form_of(values, is_classic_model)?,
            Kind::String(_) | Kind::VarString(_) => text_form(values, is_classic_model)?,
            Kind::Opaque(_) => {
                let bytes = DType::array(DType::of::<u8>(), [dtype.size()])?;
                Self::of(values.relabelled(bytes), is_classic_model)?
            }
            Kind::Array(base, shape) => Self::of(with_item_axes(values, base, shape)?, is_classic_model)?,
            Kind::Record(_) => {
                let stored = compound(&dtype, &|size| DType::array(types::text(1)?, [size]))?;
                let readable = compound(&dtype, &|size| DType::fixed_string(size, Encoding::Utf8))?;
                Self::plain(converted(values, readable).relabelled(stored))
            }
            Kind::Sequence(base) => {
                // The Python package netCDF4 skips all others.
                ensure!(is_number(base), Unsupported, "netCDF's sequences are of numbers, unlike {dtype}");
                let item = numbers::holder_of(base, false)?.with_order(ByteOrder::NATIVE);
                Self::plain(converted(values, DType::sequence(item)))
            }
            Kind::Reference(_) => {
                bail!(Unsupported, "netCDF has no references, nor cells with values of several kinds")
            }
            _ => Self::plain(converted(values, numbers::holder_of(&dtype, is_classic_model)?)),
        })
    }

    pub fn plain(values: Decoded) -> Self {
        Self { values, attributes: Vec::new(), fill: None }
    }

    pub fn with(mut self, attribute: &'static str, text: impl Into<String>) -> Self {
        self.attributes.push((attribute, text.into()));
        self
    }
}

/// Opaque bytes count as the type that h5py's tag names, such as a date.
pub fn untagged(values: Decoded) -> Decoded {
    let dtype = values.dtype().untagged();
    values.map(dtype, |values| Ok(values.untagged()))
}

/// A value that would change is an error when it is read.
pub fn converted(values: Decoded, dtype: DType) -> Decoded {
    values.map(dtype.clone(), move |values| values.astype_checked(&dtype))
}

/// Shows all values to `visit`, a block at a time.
pub fn scan(values: &impl ReadArray, mut visit: impl FnMut(DynArray) -> Result<()>) -> Result<()> {
    values.blocks(BLOCK_BYTES).try_for_each(|block| visit(values.read_slice_dyn(block.selection())?))
}

/// Whether these are records that no compound suits. A member cannot have the attributes that dates need, and the Python
/// package netCDF4 skips a compound with enums, arrays of records, or anything of variable length.
pub fn needs_splitting(dtype: &DType, is_classic_model: bool) -> bool {
    let suits = |member: &DType| match member.kind() {
        Kind::Record(_) => !needs_splitting(member, is_classic_model),
        Kind::String(_) | Kind::Complex(_) => true,
        _ => is_number(types::item_of(member)),
    };
    matches!(dtype.kind(), Kind::Record(_))
        && (is_classic_model || !dtype.fields().iter().all(|field| suits(field.dtype())))
}

fn is_number(dtype: &DType) -> bool {
    matches!(dtype.kind(), Kind::Bool | Kind::Int(_) | Kind::Bitfield(_) | Kind::Float(_))
}

/// The type with netCDF's numbers, and with what `text` gives for a string of so many bytes.
fn compound(dtype: &DType, text: &dyn Fn(usize) -> Result<DType>) -> Result<DType> {
    match dtype.kind() {
        Kind::Record(fields) => {
            let member = |field: &Field| Ok((field.name().to_owned(), compound(field.dtype(), text)?));
            DType::record(fields.iter().map(member).collect::<Result<Vec<_>>>()?)
        }
        Kind::Array(base, shape) => DType::array(compound(base, text)?, &shape[..]),
        Kind::String(_) => text(dtype.size().max(1)),
        _ => Ok(numbers::holder_of(dtype, false)?.with_order(ByteOrder::NATIVE)),
    }
}

fn text_form(values: Decoded, is_classic_model: bool) -> Result<Form> {
    let mut is_utf8 = true;
    let mut width = 1;
    scan(&values, |block| {
        for value in block.values() {
            let Value::String(text) = value else { continue };
            is_utf8 &= !text.contains(&0) && str::from_utf8(&text).is_ok();
            width = width.max(text.len());
        }
        Ok(())
    })?;
    if is_utf8 && !is_classic_model {
        return Ok(Form::plain(converted(values, DType::of::<String>())));
    }
    let character = types::text(1)?;
    let padded = converted(values, DType::fixed_string(width, Encoding::Utf8)?);
    let form = Form::plain(with_item_axes(padded, &character, &[width as u64])?);
    Ok(if is_utf8 { form.with(ENCODING, "utf-8") } else { form })
}
