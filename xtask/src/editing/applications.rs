//! netCDF4 and pandas have conventions of their own on top of HDF5. They have to go on using files that we have edited.

use std::path::Path;

use anyhow::{Context, Result};
use h5_read::ReadArray;
use h5_write::{Writer, sel};

use crate::{process, python, workspace};

/// `xtask/python/editing/applications.py` makes the files, and knows what these edits have to result in.
pub fn run() -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/applications")?;
    let script = |task| process::run(python::module("editing.applications")?.arg(task).arg(&folder));
    script("create")?;
    for name in ["NETCDF4.nc", "NETCDF4_CLASSIC.nc"] {
        edit_netcdf(&folder.join(name)).context(name)?;
    }
    edit_pandas(&folder.join("frames.h5"))?;
    script("continue")?;
    println!("applications: netCDF4 and pandas read our edits, and append to the files");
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
