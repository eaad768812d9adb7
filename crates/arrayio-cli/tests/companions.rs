//! Variables come with those that their CF attributes name, and go on naming the right ones.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use arrayio::{ReadArray, Result, netcdf};
use sandbox::{Sandbox, array};

fn write_weather(sandbox: &Sandbox, name: &str, year: u32, latitudes: [i32; 2], last_edge: i32) -> Result<()> {
    let mut out = netcdf::Writer::create(sandbox.path(name))?;
    out.add_dimension("time", None)?;
    out.add_dimension("x", Some(2))?;
    out.add_dimension("nv", Some(2))?;
    out.variable("time", &["time"]).write([0])?;
    out.set_attr("time", "units", &*format!("days since {year}-01-01"))?;
    out.set_attr("time", "bounds", "tb")?;
    out.variable("tb", &["time", "nv"]).write(array([1, 2], [0, last_edge]))?;
    out.variable("lat", &["x"]).write(latitudes)?;
    out.variable("area", &["x"]).write([3, 4])?;
    out.variable("cell", &["x"]).write([5, 6])?;
    out.variable("crs", &[]).write(0)?;
    out.set_attr("crs", "epoch", year)?;
    out.variable("t", &["time", "x"]).write(array([1, 2], [7, 8]))?;
    out.set_attr("t", "coordinates", "lat  time")?;
    out.set_attr("t", "cell_measures", "area: cell")?;
    out.set_attr("t", "grid_mapping", "crs: lat")?;
    out.finish()
}

fn with_weather() -> Result<Sandbox> {
    let sandbox = Sandbox::new();
    write_weather(&sandbox, "a.nc", 2000, [1, 2], 1).map(|()| sandbox)
}

fn text(sandbox: &Sandbox, path: &str, name: &str) -> Result<String> {
    sandbox.open_hdf5("b.nc").get(path)?.attr(name)?.read_scalar()
}

fn values(sandbox: &Sandbox, path: &str) -> Result<Vec<i32>> {
    Ok(sandbox.open_hdf5("b.nc").dataset(path)?.read::<i32>()?.into_vec())
}

fn names(sandbox: &Sandbox) -> Result<String> {
    Ok(Vec::from_iter(sandbox.open_hdf5("b.nc").entries()?.map(|entry| entry.name().to_owned())).join(" "))
}

#[test]
fn they_come_along_cut_alike_unless_excluded() -> Result<()> {
    let sandbox = with_weather()?;
    sandbox.ok(&["convert", "a.nc", "b.nc", "t", "--sel", "x=1:"]);
    assert_eq!(names(&sandbox)?, "cell crs lat nv t tb time x");
    assert_eq!(values(&sandbox, "lat")?, [2]);
    sandbox.ok(&["convert", "-f", "a.nc", "b.nc", "t", "-x", "lat", "-x", "tb"]);
    assert_eq!(names(&sandbox)?, "cell crs t time x");
    Ok(())
}

#[test]
fn others_of_the_same_name_are_renamed() -> Result<()> {
    let sandbox = with_weather()?;
    write_weather(&sandbox, "b.nc", 2020, [50, 60], 1)?;
    sandbox.ok(&["cp", "a.nc", "t", "b.nc", "u"]);
    assert_eq!(text(&sandbox, "u", "coordinates")?, "lat_1  time_1");
    assert_eq!(text(&sandbox, "u", "grid_mapping")?, "crs_1: lat_1");
    assert_eq!(text(&sandbox, "u", "cell_measures")?, "area: cell_1");
    assert_eq!(text(&sandbox, "time_1", "bounds")?, "tb_1");
    assert_eq!([values(&sandbox, "lat")?, values(&sandbox, "lat_1")?], [[50, 60], [1, 2]]);
    assert_eq!(netcdf::File::open(sandbox.path("b.nc"))?.variable("u")?.dimensions()[1].name(), "x_1");
    Ok(())
}

#[test]
fn equal_ones_are_shared_but_not_times_with_other_bounds() -> Result<()> {
    let sandbox = with_weather()?;
    write_weather(&sandbox, "b.nc", 2000, [1, 2], 30)?;
    sandbox.ok(&["cp", "a.nc", "t", "b.nc", "u"]);
    assert_eq!(text(&sandbox, "u", "coordinates")?, "lat  time_1");
    assert_eq!(names(&sandbox)?, "area cell crs lat nv t tb tb_1 time time_1 u x");
    assert_eq!(values(&sandbox, &text(&sandbox, "time_1", "bounds")?)?, [0, 1]);
    Ok(())
}

#[test]
fn a_nearer_variable_of_the_same_name_is_passed_by() -> Result<()> {
    let sandbox = with_weather()?;
    write_weather(&sandbox, "b.nc", 2000, [1, 2], 1)?;
    sandbox.ok(&["cp", "a.nc", "area", "b.nc", "g/lat"]);
    sandbox.ok(&["cp", "a.nc", "t", "b.nc", "g/u"]);
    assert_eq!(text(&sandbox, "g/u", "coordinates")?, "/lat  time");
    Ok(())
}

#[test]
fn a_slice_within_a_file_gets_its_own() -> Result<()> {
    let sandbox = Sandbox::new();
    write_weather(&sandbox, "b.nc", 2000, [1, 2], 1)?;
    sandbox.ok(&["cp", "b.nc", "t[:, 1:]", "b.nc", "u"]);
    assert_eq!(text(&sandbox, "u", "grid_mapping")?, "crs: lat_1");
    assert_eq!(values(&sandbox, "lat_1")?, [2]);
    Ok(())
}

#[test]
fn they_come_from_plain_hdf5_too() -> Result<()> {
    let sandbox = Sandbox::new();
    write_weather(&sandbox, "b.nc", 2000, [50, 60], 1)?;
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("lat").write([1, 2])?;
        out.dataset("t").write([7, 8])?;
        out.set_attr("t", "coordinates", "lat")
    });
    sandbox.ok(&["cp", "a.h5", "t", "b.nc", "u"]);
    assert_eq!(values(&sandbox, &text(&sandbox, "u", "coordinates")?)?, [1, 2]);
    sandbox.ok(&["convert", "-f", "a.h5", "b.nc", "t"]);
    assert_eq!(values(&sandbox, &text(&sandbox, "t", "coordinates")?)?, [1, 2]);
    Ok(())
}
