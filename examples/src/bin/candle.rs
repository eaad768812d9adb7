//! Saves a tensor, and loads all of a file's weights: `cargo run --features candle --bin candle weights.h5`.

use arrayio::h5;
use arrayio::prelude::*;
use candle_core::{Device, Tensor};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: candle FILE.h5")?;
    let kernel = Tensor::arange(0f32, 6.0, &Device::Cpu)?.reshape((2, 3))?.t()?;

    let mut out = h5::Writer::create(&path)?;
    // Flattening puts the values in C order, whatever the tensor's strides are.
    let values = kernel.flatten_all()?.to_vec1::<f32>()?;
    out.dataset("dense/kernel").write(Array::from_shape_vec(kernel.dims(), values)?)?;
    out.finish()?;

    for named in arrayio::open(&path)?.arrays() {
        let named = named?;
        println!("{}", named.path());
        let array: Array<f32> = named.into_array().read()?;
        let shape: Vec<usize> = array.shape().iter().map(|&extent| extent as usize).collect();
        // The tensor takes the buffer over without a copy.
        let tensor = Tensor::from_vec(array.into_vec(), shape, &Device::Cpu)?;
        assert_eq!(tensor.to_vec2::<f32>()?, kernel.to_vec2::<f32>()?);
        println!("{tensor}");
    }
    Ok(())
}
