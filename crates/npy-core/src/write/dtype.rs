//! The NumPy type that holds the values of any other type.

use array_core::internal::{Context, Mode, RawArray, TextWidths, bail, error, typestr};
use array_core::{
    ByteOrder, DType, Encoding, Field, FloatType, IntType, Kind, Padding, ReadArray, Result, ToArray, Variant,
};

use crate::header;

const SCAN_BYTES: u64 = 1 << 20;

/// The type with which [`save`](crate::save) would write all of `array`, for a [`Writer`](crate::Writer) that copies it
/// block by block. The array is read, in bounded memory, only if it has variable-length strings to measure.
///
/// | stored | written |
/// | --- | --- |
/// | enum, bitfield | its integer; h5py's enum of `FALSE` and `TRUE` as bool |
/// | integer or float of a layout that NumPy lacks | the narrowest that holds every value |
/// | fixed-width string | `S`, padded with NULs |
/// | variable-length string | `U`, as wide as the longest; `S` with the same bytes if any is not UTF-8 |
/// | opaque with h5py's `NUMPY:` tag | the type that the tag names, such as a date |
/// | record whose members are not in the order of their offsets, or change in size | packed |
///
/// ```
/// use npy_core::{DynArray, Writer, dtype_for};
///
/// let names = DynArray::new(["Oslo", "Bergen"])?;
/// let mut writer = Writer::new(std::io::sink(), &dtype_for(&names)?, names.shape())?;
/// writer.write(&names)?;
/// writer.finish()?;
/// # Ok::<(), npy_core::Error>(())
/// ```
///
/// # Errors
/// [`Unsupported`](crate::ErrorKind::Unsupported) for sequences, references and numbers that are too wide for NumPy.
pub fn dtype_for(array: &impl ReadArray) -> Result<DType> {
    let stored = array.dtype();
    let mut widths = TextWidths::new(stored);
    let supported = to_numpy(&widths.fitting_dtype()?).context(|| array.error_place())?;
    if !stored.has_pointers() {
        return Ok(supported);
    }
    for block in array.blocks(SCAN_BYTES) {
        widths.measure(&array.read_slice_dyn(block.selection())?.to_raw()?);
    }
    to_numpy(&widths.fitting_dtype()?)
}

/// The Python literal with which [`save`](crate::save) would spell `dtype` in a header: `'<f4'`, or
/// `[('x', '<i2'), ('', '|V2')]`. [`parse_descr`](crate::parse_descr) is the way back.
///
/// ```
/// use npy_core::{DType, descr};
///
/// assert_eq!(descr(&DType::of::<(u8, bool)>())?, "[('f0', '|u1'), ('f1', '|b1')]");
/// # Ok::<(), npy_core::Error>(())
/// ```
///
/// # Errors
/// If NumPy cannot hold the values, even after the changes that [`dtype_for`] lists, or a string has no fixed width.
pub fn descr(dtype: &DType) -> Result<String> {
    header::descr::encode(&to_numpy(dtype)?)
}

/// The type string under which NumPy takes elements of `dtype` without a change to their bytes. An enum or a bitfield
/// is its integer, and a null-terminated string is `S`, which also shows any bytes after the terminator.
///
/// `None` for a record or an array, and where the bytes would have to change.
///
/// ```
/// use npy_core::{ByteOrder, DType, type_string};
///
/// assert_eq!(type_string(&DType::of::<i16>().with_order(ByteOrder::Big)).as_deref(), Some(">i2"));
/// assert_eq!(type_string(&DType::of::<String>()), None);
/// ```
pub fn type_string(dtype: &DType) -> Option<String> {
    let same_bytes = match *dtype.kind() {
        Kind::Bitfield(int) | Kind::Enum(int, _) | Kind::Time(int) => DType::new(dtype.size(), Kind::Int(int)).ok()?,
        Kind::String(text) if text.padding() == Padding::NullTerminated => {
            DType::fixed_string(dtype.size(), text.encoding()).ok()?
        }
        _ => dtype.untagged(),
    };
    typestr::encode(&same_bytes)
}

pub(super) fn to_numpy(dtype: &DType) -> Result<DType> {
    let refused = || error!(Unsupported, "NumPy cannot hold {dtype}");
    match dtype.kind() {
        Kind::Opaque(_) => Ok(dtype.untagged()),
        _ if typestr::encode(dtype).is_some() => Ok(dtype.clone()),
        Kind::Record(fields) => record(fields, dtype.size()),
        Kind::Array(base, shape) => DType::array(to_numpy(base)?, &shape[..]),
        Kind::Enum(_, variants) if is_h5py_bool(variants) => Ok(DType::of::<bool>()),
        Kind::Int(int) | Kind::Bitfield(int) | Kind::Enum(int, _) | Kind::Time(int) => {
            integer(*int).ok_or_else(refused)
        }
        Kind::Float(float) => floating(dtype, float.order(), 1, Kind::Float).ok_or_else(refused),
        Kind::Complex(part) => floating(dtype, part.order(), 2, Kind::Complex).ok_or_else(refused),
        Kind::String(text) => match text.encoding() {
            wide @ Encoding::Utf32(_) => DType::fixed_string(dtype.size(), wide),
            _ => DType::fixed_string(dtype.size(), Encoding::Ascii),
        },
        Kind::VarString(_) if dtype.is_character() => DType::fixed_string(4, Encoding::Utf32(ByteOrder::NATIVE)),
        Kind::VarString(_) => {
            bail!(InvalidInput, "NumPy's strings have a fixed width: state one with DType::fixed_string")
        }
        _ => Err(refused()),
    }
}

fn record(old: &[Field], size: usize) -> Result<DType> {
    let convert = |field: &Field| to_numpy(field.dtype()).context(|| format!("field {:?}", field.name()));
    let dtypes = old.iter().map(convert).collect::<Result<Vec<_>>>()?;
    let keeps_layout = old.iter().zip(&dtypes).all(|(old, new)| old.dtype().size() == new.size())
        && old.windows(2).all(|pair| pair[0].offset() + pair[0].dtype().size() <= pair[1].offset());
    let mut end = 0usize;
    let place = |(old, dtype): (&Field, DType)| {
        let offset = if keeps_layout { old.offset() } else { end };
        end = offset.saturating_add(dtype.size());
        let field = Field::new(old.name(), offset, dtype);
        if let Some(title) = old.title() { field.with_title(title) } else { field }
    };
    let fields = old.iter().zip(dtypes).map(place).collect();
    DType::new(if keeps_layout { size } else { end }, Kind::Record(fields))
}

fn is_h5py_bool(variants: &[Variant]) -> bool {
    variants == [Variant::new("FALSE", 0), Variant::new("TRUE", 1)]
}

fn integer(int: IntType) -> Option<DType> {
    let bits = [8, 16, 32, 64].into_iter().find(|&bits| bits >= int.precision())?;
    DType::new(bits as usize / 8, Kind::Int(IntType::new(int.is_signed(), bits, int.order()))).ok()
}

fn floating(dtype: &DType, order: ByteOrder, parts: usize, kind: fn(FloatType) -> Kind) -> Option<DType> {
    let order = if order == ByteOrder::Vax { ByteOrder::Little } else { order };
    let of_size = |size| DType::new(parts * size, kind(FloatType::new(typestr::float_format(size)?, order))).ok();
    let nothing = RawArray::from_bytes(&[0], dtype.clone(), Vec::new()).ok()?;
    let fits =
        |wider: &DType| typestr::encode(wider).is_some() && nothing.clone().convert(wider, Mode::Lossless).is_ok();
    [2, 4, 8].into_iter().filter_map(of_size).find(fits)
}
