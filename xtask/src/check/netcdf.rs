//! netCDF4 and xarray have to show the writer's dimension scales as named axes.

use anyhow::{Context, Result};
use h5_write::Writer;

use crate::hdf5::FORMATS;
use crate::{process, python, workspace};

pub fn run() -> Result<()> {
    let path = workspace::empty_folder("target/xtask/netcdf")?.join("axes.nc");
    for (format, track_order) in FORMATS.into_iter().flat_map(|format| [(format, false), (format, true)]) {
        let mut out = Writer::options().format(format).track_order(track_order).create(&path)?;
        let field = out.dataset("field").shape([2, 3, 4]).unlimited(0).deflate(4).write(Vec::from_iter(0..24))?;
        out.set_attr(&field, "units", "K")?;
        let time = out.dataset("time").unlimited(0).write([0, 6])?;
        let scales = [time, out.dataset("y").write([10, 20, 30])?, out.dataset("x").write([1, 2, 3, 4])?];
        scales.iter().enumerate().try_for_each(|(axis, scale)| out.attach_scale(&field, axis, scale))?;
        out.finish()?;
        process::run(python::module("named_axes")?.arg(&path))
            .with_context(|| format!("{format:?} with track_order({track_order})"))?;
    }
    println!("netcdf: netCDF4 and xarray show named axes in each format");
    Ok(())
}
