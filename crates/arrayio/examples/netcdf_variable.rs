//! Reads a netCDF-4 variable with its coordinates into ndarray: `netcdf_variable FILE.nc VARIABLE`.

use arrayio::h5;
use arrayio::prelude::*;
use ndarray::{Array1, ArrayD};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, name] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: netcdf_variable FILE.nc VARIABLE".into());
    };
    let variable = h5::File::open(path)?.dataset(name)?;
    let mut values: ArrayD<f64> = variable.read()?.try_into()?;

    // Masking is a convention of netCDF, which the reader leaves to its caller.
    if variable.has_attr("_FillValue")? {
        let missing: f64 = variable.attr("_FillValue")?.read_scalar()?;
        values.mapv_inplace(|value| if value == missing { f64::NAN } else { value });
    }
    for axis in 0..values.ndim() {
        for scale in variable.scales(axis)? {
            let coordinates: Array1<f64> = scale.cast().read()?.try_into()?;
            println!("{} = {coordinates}", scale.path());
        }
    }
    println!("{name} = {values}");
    Ok(())
}
