//! netCDF4, xarray and pandas have to go on using the files that h5-write and the command have written or edited.

use std::path::Path;

use anyhow::{Context, Result};
use h5_read::ReadArray;
use h5_write::{Writer, sel};

use super::Options;
use crate::hdf5::FORMATS;
use crate::{process, python, workspace};

/// `xtask/python/conventions/applications.py` makes the files, and knows what these edits have to result in.
pub fn run(options: &Options) -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/applications")?;
    let script =
        |task| process::run(python::module("conventions.applications")?.arg(&options.arrayio).arg(task).arg(&folder));
    script("create")?;
    for name in ["NETCDF4.nc", "NETCDF4_CLASSIC.nc"] {
        edit_netcdf(&folder.join(name)).context(name)?;
    }
    edit_pandas(&folder.join("frames.h5"))?;
    write_scales(&folder)?;
    script("continue")
}

fn write_scales(folder: &Path) -> Result<()> {
    for (format, track_order) in FORMATS.into_iter().flat_map(|format| [(format, false), (format, true)]) {
        let path = folder.join(format!("scales-{format:?}-{track_order}.nc"));
        let mut out = Writer::options().format(format).track_order(track_order).create(path)?;
        let field = out.dataset("field").shape([2, 3, 4]).unlimited(0).deflate(4).write(Vec::from_iter(0..24))?;
        out.set_attr(&field, "units", "K")?;
        let time = out.dataset("time").unlimited(0).write([0, 6])?;
        let scales = [time, out.dataset("y").write([10, 20, 30])?, out.dataset("x").write([1, 2, 3, 4])?];
        scales.iter().enumerate().try_for_each(|(axis, scale)| out.attach_scale(&field, axis, scale))?;
        out.finish()?;
    }
    Ok(())
}

fn edit_netcdf(path: &Path) -> Result<()> {
    let mut out = Writer::edit(path)?;
    out.append("time", [2.0])?;
    out.append("field", [6, 7, 8])?;
    out.write_slice("field", sel![0, 1], -1)?;
    out.set_attr("field", "offset", [1.5])?;
    out.rename_attr("field", "unit", "units")?;
    out.flush()?;
    for number in 0..20 {
        out.set_attr("/", format!("added_{number}"), [number])?;
    }
    out.remove_attr("/", "draft")?;
    out.remove_with_scales("obsolete", false)?;
    out.rename("old_name", "new_name")?;
    let added = out.dataset("added").write([7_i16, 8, 9])?;
    out.attach_scale(&added, 0, "x")?;
    Ok(out.finish()?)
}

fn edit_pandas(path: &Path) -> Result<()> {
    let mut out = Writer::edit(path)?;
    let rows = out.view("log/table")?.into_dataset()?.read_slice_dyn(sel![..2])?;
    out.append("log/table", rows)?;
    out.write_slice("fixed/block0_values", sel![0, 0], -1.0)?;
    out.remove("obsolete")?;
    out.rename("old_name", "new_name")?;
    out.flush()?;
    out.copy("backup", &h5_read::File::open(path.with_file_name("other.h5"))?.get("log")?).create()?;
    out.set_attr("log", "note", 5)?;
    Ok(out.finish()?)
}
