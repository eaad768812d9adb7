//! Which dimension an axis has. Unless a test says otherwise, the expected values are what netCDF-C 4.10.1 shows for the
//! same files written with h5py.

use array_core::{ErrorKind, MemorySource, ReadArray, Result};
use h5_conventions::netcdf::{self, DIMENSION_ID, IDS_OF_AXES};
use h5_read::File;
use h5_write::Writer;

/// The scales `a`, `b` and `c` of length 3 and `edges` of length 4 have the ids 0 to 3, and `twin` has that of `c` too.
/// The variable `v` has length 3.
fn file_with(attached: &[&str], id: Option<i32>) -> Result<File> {
    let mut out = Writer::options().track_order(true).in_memory()?;
    for (name, length, id) in [("a", 3, 0), ("b", 3, 1), ("c", 3, 2), ("edges", 4, 3), ("twin", 3, 2)] {
        out.dataset(name).write(vec![0u8; length])?;
        out.make_scale(name, name)?;
        out.set_attr(name, DIMENSION_ID, id)?;
    }
    out.dataset("v").write([1u8, 2, 3])?;
    for &scale in attached {
        out.attach_scale("v", 0, scale)?;
    }
    if let Some(id) = id {
        out.set_attr("v", IDS_OF_AXES, [id])?;
    }
    File::options().open_source(MemorySource::new(out.into_bytes()?), "scales.h5")
}

fn dimension_with(attached: &[&str], id: Option<i32>) -> Result<String> {
    let file = file_with(attached, id)?;
    let variable = file.dataset("v")?;
    let [strict, intact] = [netcdf::read(&file)?, netcdf::read_intact(&file)]
        .map(|model| model.dimensions[model.stated_dimension(&variable, 0).unwrap()].name().to_owned());
    assert_eq!(strict, intact);
    Ok(strict)
}

#[test]
fn the_last_of_several_scales_counts() -> Result<()> {
    assert_eq!(dimension_with(&["a", "b", "c"], None)?, "c");
    assert_eq!(dimension_with(&["c", "a", "b"], None)?, "b");
    assert_eq!(dimension_with(&["edges", "a"], None)?, "a");
    Ok(())
}

#[test]
fn an_id_overrules_the_scales() -> Result<()> {
    assert_eq!(dimension_with(&["a", "b"], Some(0))?, "a");
    assert_eq!(dimension_with(&["a"], Some(1))?, "b");
    Ok(())
}

/// netCDF-C fails on these files, or shows a shape that the variable does not have, or cannot know which is meant.
#[test]
fn what_does_not_fit_or_is_ambiguous_gives_way_to_a_scale_that_fits() -> Result<()> {
    assert_eq!(dimension_with(&["b", "edges"], None)?, "b");
    assert_eq!(dimension_with(&["b"], Some(3))?, "b");
    assert_eq!(dimension_with(&["b"], Some(7))?, "b");
    assert_eq!(dimension_with(&["c"], Some(2))?, "c");
    Ok(())
}

#[test]
fn an_unknown_id_without_a_scale_is_damage() -> Result<()> {
    let file = file_with(&[], Some(7))?;
    assert_eq!(netcdf::read(&file).unwrap_err().kind(), ErrorKind::Corrupt);
    let intact = netcdf::read_intact(&file);
    assert_eq!((intact.stated_dimension(&file.dataset("v")?, 0), netcdf::next_id(&file)), (None, 4));
    Ok(())
}

#[test]
fn the_fill_value_of_the_dataset_pads_before_that_of_the_attribute() -> Result<()> {
    let mut out = Writer::options().in_memory()?;
    out.dataset("both").fill_value(5i16).write([1i16])?;
    out.set_attr("both", "_FillValue", [7i16])?;
    out.dataset("neither").write([1i16])?;
    let file = out.view("/")?.file();
    assert_eq!(netcdf::padding_of(&file.dataset("both")?)?.read_scalar::<i16>()?, 5);
    assert_eq!(netcdf::padding_of(&file.dataset("neither")?)?.read_scalar::<i16>()?, -32767);
    Ok(())
}
