//! Writes a variable of each kind of named type, which netCDF-C then reads and appends to.

use std::fs;

use anyhow::Result;
use arrayio::netcdf::Writer;
use arrayio::{DType, DynArray, Element, h5, npy};

use crate::{process, python, workspace};

#[derive(Element, Clone, Copy)]
#[repr(u8)]
enum Sky {
    Fair = 0,
    Dull = 7,
}

#[derive(Element, Clone, Copy)]
struct Wind {
    force: u8,
    speed: f64,
}

#[derive(Element, Clone)]
struct Sample {
    levels: [i16; 3],
    wind: Wind,
}

/// The Python package netCDF4 has no such members, but netCDF-C has.
#[derive(Element, Clone)]
struct Report {
    sky: Sky,
    station: String,
    gusts: Vec<f32>,
}

pub fn run() -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/netcdf-types")?;
    let path = folder.join("finished.nc");
    let wind = Wind { force: 3, speed: 4.5 };
    let mut out = Writer::create(&path)?;
    out.add_dimension("time", None)?;
    let sky = out.datatype("weather").create(DType::of::<Sky>())?;
    out.variable("sky", &["time"]).dtype(&sky).fill_value(Sky::Fair).write([Sky::Dull, Sky::Dull])?;
    out.variable("wet", &["time"]).write([true, false])?;
    out.variable("inner/sample", &["time"]).shuffle().deflate(1).write(vec![Sample { levels: [1, 2, 3], wind }; 2])?;
    out.variable("inner/ragged", &["time"]).write([vec![1i32, 2], vec![]])?;
    out.variable("wind", &["time"]).filter(h5::Codec::zstd(3)).fletcher32().write([wind; 2])?;
    out.variable("wave", &["time"]).write(DynArray::from_bytes([2], npy::parse_descr("'<c8'")?, vec![0; 16])?)?;
    out.variable("unset", &["time"]).create(&sky)?;
    out.variable("report", &[]).write(Report { sky: Sky::Dull, station: "Tromsø".into(), gusts: vec![1.5, 2.5] })?;
    out.set_attr("/", "strongest", wind)?;
    out.set_attr("inner", "cafe\u{301}", [Sky::Dull])?;
    out.set_attr("inner", "none", Vec::<f32>::new())?;
    out.flush()?;

    // A kill leaves what the file holds at that moment, with some of what came after the flush.
    out.variable("late", &["time"]).write(vec![1.0; 1 << 20])?;
    out.append("wind", wind)?;
    fs::copy(&path, folder.join("killed.nc"))?;
    out.rollback()?;
    out.finish()?;
    process::run(python::module("conventions.netcdf_types")?.arg(path).arg(folder.join("killed.nc")))
}
