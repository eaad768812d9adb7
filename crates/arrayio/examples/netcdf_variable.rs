//! Reads a netCDF-4 variable with its coordinates into ndarray: `netcdf_variable FILE.nc VARIABLE`.

use arrayio::netcdf;
use arrayio::prelude::*;
use ndarray::{Array1, ArrayD};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, name] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: netcdf_variable FILE.nc VARIABLE".into());
    };
    let variable = netcdf::File::open(path)?.variable(name)?;
    for coordinate in (0..variable.shape().len()).filter_map(|axis| variable.coordinate(axis)) {
        let values: Array1<f64> = coordinate.decoded()?.cast().read()?.try_into()?;
        println!("{} = {values}", coordinate.path());
    }
    // Unpacked, and with NaN where a value is missing.
    let values: ArrayD<f64> = variable.decoded()?.cast().read()?.try_into()?;
    println!("{name} = {values}");
    Ok(())
}
