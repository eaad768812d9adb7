//! The types of other crates, each behind a feature that carries that crate's version.

#[cfg(feature = "chrono-0_4")]
mod chrono_0_4;
#[cfg(feature = "jiff-1")]
mod jiff_1;
#[cfg(feature = "ndarray-0_17")]
mod ndarray_0_17;
#[cfg(feature = "serde")]
pub mod serde;
#[cfg(feature = "serde")]
mod serde_times;

#[cfg(feature = "half-2")]
mod half_2 {
    use crate::model::element::number::{native, optional_floats, plain_elements};
    use crate::{FloatFormat, Kind};

    plain_elements!(half::f16 => Kind::Float(native(FloatFormat::F16)), half::bf16 => Kind::Float(native(FloatFormat::BF16)));
    optional_floats!(half::f16, half::bf16);
}

#[cfg(feature = "num-complex-0_4")]
mod num_complex_0_4 {
    use num_complex::Complex;

    use crate::model::element::number::{native, plain_elements};
    use crate::{FloatFormat, Kind};

    plain_elements!(Complex<f32> => Kind::Complex(native(FloatFormat::F32)), Complex<f64> => Kind::Complex(native(FloatFormat::F64)));
}
