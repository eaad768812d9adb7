//! Expected values are what the Python package netCDF4 reads in the fixture, or arithmetic.

use h5_netcdf::{Array, DType, DynArray, Encoding, ErrorKind, File, ReadArray, Result, Selection, Times, Writer, sel};

fn in_memory() -> Result<Writer> {
    Writer::new(Writer::options().in_memory()?)
}

fn view(out: &mut Writer) -> Result<File> {
    File::new(&out.hdf5().view("/")?.file())
}

fn dimensions_of(file: &File, variable: &str) -> Result<Vec<String>> {
    Ok(file.variable(variable)?.dimensions().iter().map(|dimension| dimension.path().into()).collect())
}

/// With `None` for NaN.
fn decoded(file: &File, variable: &str) -> Result<Vec<Option<f64>>> {
    let values = file.variable(variable)?.decoded()?.read::<f64>()?;
    Ok(values.iter().map(|&value| (!value.is_nan()).then_some(value)).collect())
}

#[test]
#[cfg(feature = "deflate")]
fn a_file_from_netcdf_is_shown_as_netcdf_shows_it() -> Result<()> {
    let file = File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/hdf5/netcdf4.nc"))?;
    assert!(file.is_marked());
    let dimensions = Vec::from_iter(file.dimensions().iter().map(|d| (d.name(), d.length(), d.is_unlimited())));
    assert_eq!(dimensions, [("time", 2, true), ("lat", 3, false), ("lon", 4, false), ("station", 2, false)]);
    assert!(file.variables().iter().map(|variable| variable.name()).eq(["time", "lat", "lon", "pressure"]));
    assert_eq!(file.attrs()?.len(), 11);

    let pressure = file.variable("pressure")?;
    assert_eq!(dimensions_of(&file, "pressure")?, ["/time", "/lat", "/lon"]);
    assert!(pressure.attrs()?.iter().map(|attribute| attribute.name()).eq(["_FillValue", "units"]));
    assert_eq!(pressure.units()?.as_deref(), Some("hPa"));
    assert_eq!(pressure.coordinate(1).unwrap().read::<f64>()?[..], [-30.0, 0.0, 30.0]);
    assert_eq!(decoded(&file, "pressure")?[18..22], [Some(997.0), Some(998.0), None, None]);

    let names = file.group("stations")?.variable("name")?;
    assert_eq!(dimensions_of(&file, "stations/name")?, ["/station"]);
    assert_eq!(names.read::<String>()?[..], ["Oslo", "Tromsø"]);
    assert!(names.coordinate(0).is_none());
    assert_eq!(file.variable("station").unwrap_err().kind(), ErrorKind::NotFound);
    Ok(())
}

#[test]
fn an_edit_adds_a_coordinate_to_a_dimension_that_is_in_use() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("edited.nc");
    let mut out = Writer::create(&path)?;
    out.add_dimension("x", Some(2))?;
    out.add_dimension("y", Some(1))?;
    out.variable("y", &["x"]).create(DType::of::<i32>())?;
    out.finish()?;
    let mut out = Writer::edit(&path)?;
    out.variable("x", &["x"]).create(DType::of::<i32>())?;
    out.write("x", [0], [10, 20])?;
    out.finish()?;

    let namesake = File::open(&path)?.variable("y")?;
    assert_eq!(namesake.dataset().path(), "/_nc4_non_coord_y");
    assert_eq!(namesake.dataset().scales(0)?[0].read::<i32>()?[..], [10, 20]);
    assert_eq!(namesake.coordinate(0).unwrap().read::<i32>()?[..], [10, 20]);
    Ok(())
}

#[test]
fn axes_without_scales_get_phony_dimensions() -> Result<()> {
    let mut out = in_memory()?;
    out.hdf5().dataset("square").shape([2, 2]).create::<u8>()?;
    out.hdf5().dataset("row").shape([2]).create::<u8>()?;
    let file = view(&mut out)?;
    assert_eq!(dimensions_of(&file, "square")?, ["/phony_dim_0", "/phony_dim_1"]);
    assert_eq!(dimensions_of(&file, "row")?, ["/phony_dim_0"]);
    Ok(())
}

#[test]
fn numbers_are_masked_before_they_are_scaled_and_a_range_overrules_a_minimum() -> Result<()> {
    let mut out = in_memory()?;
    out.add_dimension("n", Some(6))?;
    out.variable("packed", &["n"]).create(DType::of::<i16>())?;
    out.write("packed", [0], [-1i16, 0, 5, 10, 11])?;
    out.set_attr("packed", "valid_range", [0i16, 10])?;
    out.set_attr("packed", "valid_min", 7i16)?;
    out.set_attr("packed", "missing_value", 5i16)?;
    out.set_attr("packed", "scale_factor", 0.5)?;
    out.set_attr("packed", "add_offset", 100.0)?;
    assert_eq!(decoded(&view(&mut out)?, "packed")?, [None, Some(100.0), None, Some(105.0), None, None]);
    Ok(())
}

#[test]
fn a_short_variable_is_padded_on_every_axis_and_in_any_selection() -> Result<()> {
    let mut out = in_memory()?;
    out.add_dimension("a", None)?;
    out.add_dimension("b", None)?;
    out.variable("long", &["a", "b"]).create(DType::of::<u8>())?;
    out.write("long", [2, 3], 0u8)?;
    out.variable("short", &["a", "b"]).fill_value(9u8).create(DType::of::<u8>())?;
    out.write("short", [0, 0], Array::from_shape_vec([2, 2], vec![1u8, 2, 3, 4])?)?;
    out.variable("names", &["a"]).create(DType::of::<String>())?;
    out.write("names", [0], ["one"])?;
    let file = view(&mut out)?;
    let short = file.variable("short")?;
    assert_eq!(short.read::<u8>()?[..], [1, 2, 9, 9, 3, 4, 9, 9, 9, 9, 9, 9]);
    assert_eq!(short.read_slice::<u8>(sel![[2, 1, 0], 1..;2])?[..], [9, 9, 4, 9, 2, 9]);
    assert_eq!(short.read_slice::<u8>(Selection::points([[2, 0], [1, 1], [0, 3], [0, 0]]))?[..], [9, 4, 9, 1]);
    assert_eq!(file.variable("names")?.read::<String>()?[..], ["one", "", ""]);
    Ok(())
}

#[test]
fn characters_become_strings_and_times_dates() -> Result<()> {
    let mut out = in_memory()?;
    out.add_dimension("n", Some(2))?;
    out.add_dimension("letters", Some(3))?;
    let letter = DType::fixed_string(1, Encoding::Ascii)?;
    out.variable("code", &["n", "letters"]).create(&letter)?;
    out.write("code", [0, 0], DynArray::from_bytes([2, 3], letter, b"ab\0xyz".into())?)?;
    for (name, calendar) in [("time", "standard"), ("model", "360_day")] {
        out.variable(name, &["n"]).create(DType::of::<f64>())?;
        out.set_attr(name, "units", "days since 1970-01-02 00:00 +1:00")?;
        out.set_attr(name, "calendar", calendar)?;
        out.write(name, [0], [0.5])?;
    }
    out.set_attr("code", "units", "months since 2000-01-01")?;
    let file = view(&mut out)?;
    let strings = file.variable("code")?.strings()?;
    assert_eq!(strings.read_slice::<String>(Selection::points([[1], [0]]))?[..], ["xyz", "ab"]);
    let Some(Times::Dates(dates)) = file.variable("time")?.times()? else { panic!("no dates") };
    let expected = [35 * 3_600_000_000, i64::MIN].map(i64::to_ne_bytes).concat();
    assert_eq!(dates.read_dyn()?.into_bytes()?, expected);
    assert!(matches!(file.variable("model")?.times()?, Some(Times::Numbers { calendar, .. }) if calendar == "360_day"));
    Ok(())
}

/// What a range takes from a grid of 36 longitudes.
fn longitudes_between(first: f32, step: f32, from: f64, to: f64) -> Result<Vec<f32>> {
    let mut out = in_memory()?;
    out.add_dimension("lon", Some(36))?;
    let grid = Vec::from_iter((0..36).map(|index| first + step * index as f32));
    out.variable("lon", &["lon"]).write(&grid)?;
    let positions = view(&mut out)?.variable("lon")?.positions_between(Some(from.into()), Some(to.into()))?;
    Ok(Vec::from_iter(positions.into_iter().map(|at| grid[at as usize])))
}

#[test]
fn a_range_of_descending_longitudes_crosses_the_edge_of_the_grid() -> Result<()> {
    let between = |east, from, to| longitudes_between(east, -10.0, from, to);
    assert_eq!(between(350.0, 10.0, 30.0)?, [30.0, 20.0, 10.0]);
    assert_eq!(between(350.0, 30.0, 10.0)?, [30.0, 20.0, 10.0]);
    assert_eq!(between(350.0, -20.0, 10.0)?, [10.0, 0.0, 350.0, 340.0]);
    assert_eq!(between(350.0, 10.0, -20.0)?, [10.0, 0.0, 350.0, 340.0]);
    assert_eq!(between(170.0, 160.0, 190.0)?, [-170.0, -180.0, 170.0, 160.0]);
    assert_eq!(between(350.0, -180.0, 180.0)?.len(), 36);
    Ok(())
}

#[test]
fn a_range_of_longitudes_runs_eastwards_on_either_grid() -> Result<()> {
    let between = |west, from, to| longitudes_between(west, 10.0, from, to);
    assert_eq!(between(0.0, 350.0, 10.0)?, [350.0, 0.0, 10.0]);
    assert_eq!(between(0.0, 345.0, -5.0)?, [350.0]);
    assert_eq!(between(0.0, 170.0, -170.0)?, [170.0, 180.0, 190.0]);
    assert_eq!(between(-180.0, 350.0, 10.0)?, [-10.0, 0.0, 10.0]);
    assert_eq!(between(-180.0, 170.0, -170.0)?, [170.0, -180.0, -170.0]);
    assert_eq!(between(-180.0, 175.0, -165.0)?, [-180.0, -170.0]);
    assert_eq!(between(0.0, -20.0, 10.0)?, [340.0, 350.0, 0.0, 10.0]);
    assert_eq!(between(0.0, -3.0, 10.0)?, [0.0, 10.0]);
    assert_eq!(between(-180.0, 160.0, 190.0)?, [160.0, 170.0, -180.0, -170.0]);
    assert_eq!(between(0.0, -180.0, 180.0)?.len(), 36);
    Ok(())
}

#[test]
fn the_nearest_longitude_is_sought_on_the_circle() -> Result<()> {
    let nearest = |first: f32, step: f32, wanted: f64| {
        let mut out = in_memory()?;
        out.add_dimension("lon", Some(36))?;
        let grid = Vec::from_iter((0..36).map(|index| first + step * index as f32));
        out.variable("lon", &["lon"]).write(&grid)?;
        view(&mut out)?.variable("lon")?.nearest_position(wanted).map(|at| grid[at as usize])
    };
    for (wanted, expected) in [(359.0, 0.0), (354.0, 350.0), (-4.0, 0.0), (-6.0, 350.0), (-74.0, 290.0), (14.0, 10.0)] {
        assert_eq!((nearest(0.0, 10.0, wanted)?, nearest(350.0, -10.0, wanted)?), (expected, expected), "{wanted}");
    }
    assert_eq!(nearest(-180.0, 10.0, 286.0)?, -70.0);
    assert_eq!(nearest(0.0, 1.0, 200.0).unwrap_err().kind(), ErrorKind::NotFound);
    Ok(())
}

#[test]
fn a_range_of_dates_includes_all_of_its_last_day_or_month() -> Result<()> {
    let mut out = in_memory()?;
    out.add_dimension("time", Some(6))?;
    out.variable("time", &["time"]).write([0.5, 1.0, 1.5, 2.0, 59.5, 60.0])?;
    out.set_attr("time", "units", "days since 2000-01-01")?;
    let time = view(&mut out)?.variable("time")?;
    let until = |end: &str| time.positions_between(Some("2000-01-01".into()), Some(end.into()));
    assert_eq!(until("2000-01-01")?, [0]);
    assert_eq!(until("2000-01-02")?, [0, 1, 2]);
    assert_eq!(until("2000-01-02T00:00")?, [0, 1]);
    assert_eq!(until("2000-02")?, [0, 1, 2, 3, 4]);
    Ok(())
}

#[test]
fn a_look_at_all_values_of_a_huge_empty_variable_passes_a_limit() -> Result<()> {
    let mut out = in_memory()?;
    out.add_dimension("time", Some(1 << 50))?;
    out.variable("time", &["time"]).chunks([1000]).create(DType::of::<i64>())?;
    out.set_attr("time", "units", "days since 2000-01-01")?;
    let time = view(&mut out)?.variable("time")?;
    let errors = [
        time.decoded().err(),
        time.times().err(),
        time.nearest_position(0.0).err(),
        time.positions_between(None, None).err(),
    ];
    assert_eq!(errors.map(|error| Some(error?.kind())), [Some(ErrorKind::Limit); 4]);
    assert!(time.decoded_lazily()?.read_slice::<f64>(sel![-1])?[0].is_nan());
    Ok(())
}
