//! NumPy has no bfloat16. The package ml_dtypes adds one, which `numpy.save` stores as two raw bytes, `V2`. Nothing in
//! the file tells those from any other two bytes, so a program has to ask.

use array_core::{ByteOrder, DType, Decoded, FloatFormat, FloatType, Kind, ReadArray, Result};

/// `array` with its `V2` elements, also those in records, read as bfloat16. Other elements stay as they are.
///
/// ```
/// use npy_core::{DynArray, ReadArray, parse_descr, void_as_bfloat16};
///
/// let stored = DynArray::from_bytes([2], parse_descr("'<V2'")?, vec![0x80, 0x3f, 0x20, 0xc0])?;
/// assert_eq!(void_as_bfloat16(stored)?.read::<f32>()?.into_vec(), [1.0, -2.5]);
/// # Ok::<(), npy_core::Error>(())
/// ```
///
/// # Errors
/// If the type is too large to describe.
pub fn void_as_bfloat16(array: impl ReadArray + Send + Sync + 'static) -> Result<Decoded> {
    let (void, float) = types()?;
    let dtype = array.dtype().map_leaves(&mut |leaf| Ok(if *leaf == void { &float } else { leaf }.clone()))?;
    Ok(relabelled(Decoded::of(array), dtype))
}

/// `array` with its bfloat16 elements as `V2`. Saved, they keep their two bytes, where they would otherwise become
/// `float32`, and `.view(ml_dtypes.bfloat16)` gets them back.
///
/// ```
/// use npy_core::{DynArray, ReadArray, bfloat16_as_void, parse_descr, void_as_bfloat16};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("weights.npy");
/// let weights = void_as_bfloat16(DynArray::from_bytes([1], parse_descr("'<V2'")?, vec![0x80, 0x3f])?)?;
/// npy_core::save(&path, bfloat16_as_void(weights)?.read_dyn()?)?;
/// assert_eq!(npy_core::File::open(&path)?.dtype().to_string(), "|V2");
/// # Ok::<(), npy_core::Error>(())
/// ```
///
/// # Errors
/// If the type is too large to describe.
pub fn bfloat16_as_void(array: impl ReadArray + Send + Sync + 'static) -> Result<Decoded> {
    let (void, float) = types()?;
    let is_bfloat16 = |leaf: &DType| leaf.with_order(ByteOrder::Little) == float;
    let replaced =
        |by: &DType| array.dtype().map_leaves(&mut |leaf| Ok(if is_bfloat16(leaf) { by } else { leaf }.clone()));
    let ordered = replaced(&float)?;
    let dtype = replaced(&void)?;
    Ok(relabelled(Decoded::of(array).map(ordered.clone(), move |values| values.astype(&ordered)), dtype))
}

fn types() -> Result<(DType, DType)> {
    let float = FloatType::new(FloatFormat::BF16, ByteOrder::Little);
    Ok((DType::new(2, Kind::Opaque("".into()))?, DType::new(2, Kind::Float(float))?))
}

fn relabelled(array: Decoded, dtype: DType) -> Decoded {
    if *array.dtype() == dtype { array } else { array.relabelled(dtype) }
}
