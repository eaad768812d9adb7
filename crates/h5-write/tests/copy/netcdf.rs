//! Parts of netCDF-4 files. In the fixture, `time`, `lat`, `lon` and `station` are the dimensions 0 to 3.

use h5_write::DType;

use crate::*;

const BARE: &str = "This is a netCDF dimension but not a netCDF variable.";

fn ids(file: &File, path: &str) -> Result<Vec<i32>> {
    attribute(file, path, "_Netcdf4Coordinates")
}

fn id(file: &File, path: &str) -> Result<i32> {
    file.get(path)?.attr("_Netcdf4Dimid")?.read_scalar()
}

fn picked(file: &File, path: &'static str) -> Result<(File, Vec<String>)> {
    copied(file, |copy| copy.only([path]).expand_refs(true))
}

/// Has `dimensions` of length 2, with ids in that order, beside what `write` adds.
fn netcdf(dimensions: &[&str], write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<File> {
    built(|out| {
        out.set_attr("/", "_NCProperties", "version=2")?;
        for (id, &name) in (0..).zip(dimensions) {
            out.dataset(name).shape([2]).unlimited(0).create::<f32>()?;
            out.make_scale(name, &format!("{BARE}         2"))?;
            out.set_attr(name, "_Netcdf4Dimid", id)?;
        }
        write(out)
    })
}

#[test]
fn a_variable_brings_its_dimensions_whose_ids_count_from_zero() -> Result<()> {
    let file = fixture("netcdf4.nc")?;
    let (copy, notes) = picked(&file, "stations/name")?;
    assert_eq!(paths(&copy), ["/station", "/stations", "/stations/name"]);
    assert_eq!((id(&copy, "station")?, ids(&copy, "stations/name")?, notes), (0, vec![0], vec![]));
    let (copy, _) = picked(&file, "lon")?;
    assert_eq!((paths(&copy).len(), id(&copy, "lon")?, ids(&copy, "lon")?), (1, 0, vec![0]));
    let (copy, _) = picked(&file, "pressure")?;
    let order = |file: &File| Vec::from_iter(file.entries_by_creation().unwrap().map(|entry| entry.name().to_owned()));
    let mut expected = order(&file);
    expected.retain(|name| !name.starts_with("station"));
    assert_eq!((order(&copy), ids(&copy, "pressure")?), (expected, vec![0, 1, 2]));
    Ok(())
}

#[test]
fn an_excluded_coordinate_leaves_its_bare_dimension() -> Result<()> {
    let (copy, notes) = copied(&fixture("netcdf4.nc")?, |copy| copy.exclude(["lat", "time", "station"]))?;
    let [time, lat] = [0, 1].map(|axis| copy.dataset("pressure").unwrap().scales(axis).unwrap().remove(0));
    assert_eq!((lat.path(), lat.scale_name()?, lat.storage_size()?), ("/lat", Some(format!("{BARE}         3")), 0));
    let names: Vec<_> = lat.attrs()?.iter().map(|attribute| attribute.name().to_owned()).collect();
    assert_eq!(names, ["CLASS", "NAME", "REFERENCE_LIST", "_Netcdf4Dimid"]);
    assert_eq!((id(&copy, "lat")?, time.max_shape(), time.has_attr("units")?), (1, vec![None], false));
    assert!(notes.len() == 3 && notes.iter().all(|note| note.ends_with("dimension without values")), "{notes:?}");
    Ok(())
}

#[test]
fn a_dimension_that_nothing_uses_can_be_excluded() -> Result<()> {
    let (copy, _) = copied(&netcdf(&["a", "b"], |_| Ok(()))?, |copy| copy.exclude(["a"]))?;
    assert_eq!((paths(&copy), id(&copy, "b")?), (vec!["/b".to_owned()], 0));
    Ok(())
}

#[test]
fn a_coordinate_with_two_axes_brings_the_dimension_that_it_names_by_id() -> Result<()> {
    let file = netcdf(&["unused", "letters"], |out| {
        out.dataset("city").shape([3, 2]).create::<u8>()?;
        out.make_scale("city", "city")?;
        out.set_attr("city", "_Netcdf4Dimid", 2)?;
        out.set_attr("city", "_Netcdf4Coordinates", [2, 1])
    })?;
    let (copy, _) = picked(&file, "city")?;
    assert_eq!(paths(&copy), ["/city", "/letters"]);
    assert_eq!((id(&copy, "letters")?, id(&copy, "city")?, ids(&copy, "city")?), (0, 1, vec![1, 0]));
    Ok(())
}

#[test]
fn named_types_come_along_and_a_variable_has_its_netcdf_name() -> Result<()> {
    let file = netcdf(&["x"], |out| {
        let inner = DType::record([("a", DType::of::<i32>())])?;
        out.datatype("inner").create(&inner)?;
        out.datatype("unused").create(DType::record([("b", DType::of::<i32>())])?)?;
        let outer = out.datatype("outer").create(DType::record([("nested", inner)])?)?;
        out.dataset("_nc4_non_coord_x").shape(()).dtype(&outer).create_dyn().map(drop)
    })?;
    assert_eq!(paths(&picked(&file, "x")?.0), ["/_nc4_non_coord_x", "/inner", "/outer", "/x"]);
    Ok(())
}

#[test]
fn an_unlimited_dimension_keeps_its_length() -> Result<()> {
    let file = netcdf(&["t"], |out| {
        out.dataset("long").unlimited(0).write([1, 2, 3, 4])?;
        out.dataset("short").unlimited(0).fill_value(-9).write([5, 6])?;
        ["long", "short"].into_iter().try_for_each(|name| out.attach_scale(name, 0, "t"))
    })?;
    let (copy, notes) = picked(&file, "short")?;
    assert_eq!((values::<i32>(&copy, "short")?, notes.len()), (vec![5, 6, -9, -9], 1));
    let (copy, _) = copied(&file, |copy| copy.only(["long", "short"]).expand_refs(true))?;
    assert_eq!(values::<i32>(&copy, "short")?, [5, 6]);
    let (copy, notes) = copied(&file, |copy| copy.contiguous())?;
    assert_eq!(
        (["t", "long", "short"].map(|name| copy.dataset(name).unwrap().max_shape()[0]), notes.len()),
        ([None; 3], 3)
    );
    Ok(())
}
