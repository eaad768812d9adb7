//! Copies into a file that exists, and within one.

use h5_write::{DType, Reference};

use crate::*;

fn editing(name: &str) -> Result<Writer> {
    Writer::options().edit_bytes(std::fs::read(fixture(name)?.filename())?)
}

fn scale_paths(file: &File, path: &str) -> Result<Vec<String>> {
    let dataset = file.dataset(path)?;
    (0..dataset.shape().len()).map(|axis| Ok(dataset.scales(axis)?[0].path().to_owned())).collect()
}

fn users(file: &File, scale: &str) -> Result<Vec<String>> {
    let users = file.get(scale)?.attr("REFERENCE_LIST")?.field("dataset")?.read::<Reference>()?;
    users.iter().map(|user| Ok(file.dereference(user)?.path().to_owned())).collect()
}

#[test]
fn within_a_file_what_is_not_copied_stays_the_original() -> Result<()> {
    let mut out = Writer::in_memory();
    let kelvin = out.datatype("kelvin").create(DType::of::<f32>())?;
    out.dataset("outside").write(1)?;
    for name in ["run/a", "run/b"] {
        out.dataset(name).dtype(&kelvin).write([1.5, 2.5])?;
        out.set_attr_as(name, "least", 1.5, &kelvin)?;
    }
    let targets = [out.reference("outside")?, out.reference("run/a")?];
    out.dataset("run/links").write(&targets)?;
    let mut out = Writer::options().edit_bytes(out.into_bytes()?)?;
    let run = out.view("run")?;
    out.copy("run/again", &run).expand_refs(true).create()?;

    let file = reopen(out)?;
    let target = |reference: &Reference| file.dereference(reference).unwrap().path().to_owned();
    assert_eq!(Vec::from_iter(values(&file, "run/again/links")?.iter().map(target)), ["/outside", "/run/again/a"]);
    assert_eq!(file.dataset("run/again/b")?.committed_type()?.unwrap().id(), file.get("kelvin")?.id());
    assert_eq!((values::<f32>(&file, "run/again/b")?, paths(&file).len()), (vec![1.5, 2.5], 10));
    Ok(())
}

#[test]
fn a_variable_that_is_copied_within_its_file_joins_its_dimensions() -> Result<()> {
    let mut out = editing("netcdf4.nc")?;
    for (name, original) in [("second", "pressure"), ("lat2", "lat")] {
        let original = out.view(original)?;
        out.copy(name, &original).create()?;
    }
    let file = reopen(out)?;
    assert_eq!(scale_paths(&file, "second")?, ["/time", "/lat", "/lon"]);
    assert_eq!(attribute::<i32>(&file, "second", "_Netcdf4Coordinates")?, [0, 1, 2]);
    assert!(users(&file, "lat")?.contains(&"/second".into()));
    assert_eq!(attribute::<i32>(&file, "lat2", "_Netcdf4Dimid")?, [4]);
    assert!(!file.get("lat2")?.has_attr("REFERENCE_LIST")?);
    Ok(())
}

#[test]
fn equal_dimensions_are_shared_and_others_get_new_names_and_ids() -> Result<()> {
    let source = fixture("netcdf4.nc")?;
    let mut out = editing("netcdf4.nc")?;
    out.write_slice("lat", h5_write::sel![0], -1)?;
    out.set_attr("time", "units", "days since 1600-01-01")?;
    out.copy("second", &source.get("pressure")?).expand_refs(true).create()?;
    let file = reopen(out)?;
    assert_eq!(scale_paths(&file, "second")?, ["/time_1", "/lat_1", "/lon"]);
    assert_eq!(attribute::<i32>(&file, "second", "_Netcdf4Coordinates")?, [4, 5, 2]);
    assert_eq!(
        (users(&file, "lat_1")?, attribute(&file, "lat_1", "_Netcdf4Dimid")?),
        (vec!["/second".into()], vec![5])
    );
    assert!(users(&file, "lon")?.contains(&"/second".into()));
    Ok(())
}

#[test]
fn a_dimension_goes_where_its_variable_finds_it() -> Result<()> {
    let source = built(|out| {
        out.set_attr("/", "_NCProperties", "version=2")?;
        out.dataset("site/depth").write([0, 5])?;
        out.dataset("site/salt").write([35, 36])?;
        out.attach_scale("site/salt", 0, "site/depth")
    })?;
    let mut out = editing("netcdf4.nc")?;
    out.copy("sea/salt", &source.get("site/salt")?).expand_refs(true).create()?;
    let file = reopen(out)?;
    assert_eq!(scale_paths(&file, "sea/salt")?, ["/sea/depth"]);
    assert_eq!(attribute::<i32>(&file, "sea/depth", "_Netcdf4Dimid")?, [4]);
    Ok(())
}

#[test]
fn groups_in_a_netcdf_file_track_creation_order() -> Result<()> {
    let mut plain = Writer::in_memory();
    plain.dataset("tree/branch/leaf").write(1)?;
    let mut out = editing("netcdf4.nc")?;
    out.copy("new/tree", &reopen(plain)?.get("tree")?).create()?;
    let file = reopen(out)?;
    for path in ["new", "new/tree", "new/tree/branch"] {
        assert!(file.group(path)?.tracks_link_order(), "{path}");
    }
    Ok(())
}
