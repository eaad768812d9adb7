//! The optional types of other crates.

#[test]
#[cfg(feature = "ndarray-0_17")]
fn ndarray_buffers_move_and_any_view_is_written() -> array_core::Result<()> {
    use array_core::{Array, DynArray, ReadArray};
    use ndarray::{Array2, Array3, s};

    let ours = Array::from_shape_vec([2, 3], vec![0, 1, 2, 3, 4, 5])?;
    let address = ours.as_ptr();
    assert!(Array3::try_from(ours.clone()).is_err());
    let theirs = Array2::try_from(ours)?;
    assert_eq!((theirs.as_ptr(), theirs[[1, 0]]), (address, 3));
    assert_eq!(DynArray::new(theirs.t())?.read::<i32>()?[..], [0, 3, 1, 4, 2, 5]);
    assert_eq!(DynArray::new(theirs.slice(s![..;-1, ..;2]))?.read::<i32>()?[..], [3, 5, 0, 2]);
    assert_eq!(Array::from(theirs.clone().slice_move(s![1.., ..]))[..], [3, 4, 5]);
    assert_eq!(Array::from(theirs).as_ptr(), address);
    Ok(())
}

#[test]
#[cfg(feature = "half-2")]
fn half_floats_widen_and_round_as_the_half_crate_does() -> array_core::Result<()> {
    use array_core::{DynArray, ReadArray};
    use half::{bf16, f16};

    let values: Vec<f32> =
        (0..u32::MAX).step_by(0x1_0fff).map(f32::from_bits).filter(|value| !value.is_nan()).collect();
    let array = DynArray::new(&values)?;
    assert!(array.cast().read::<f16>()?.into_iter().eq(values.iter().map(|&value| f16::from_f32(value))));
    assert!(array.cast().read::<bf16>()?.into_iter().eq(values.iter().map(|&value| bf16::from_f32(value))));
    assert_eq!(DynArray::new(bf16::from_f32(-2.5))?.read_scalar::<f32>()?, -2.5);
    assert!(DynArray::new(bf16::ONE)?.read::<f16>().is_err());
    Ok(())
}

#[test]
#[cfg(feature = "num-complex-0_4")]
fn complex_numbers_widen() -> array_core::Result<()> {
    use array_core::{DynArray, ReadArray};
    use num_complex::Complex;

    assert_eq!(DynArray::new(Complex::new(1.5f32, -2.0))?.read_scalar::<Complex<f64>>()?, Complex::new(1.5, -2.0));
    Ok(())
}
