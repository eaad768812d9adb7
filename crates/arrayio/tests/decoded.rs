//! Parts of decoded arrays, and MAT-files that are made to mislead. Expected values are arithmetic.

use arrayio::matlab::{self, Value};
use arrayio::netcdf::{self, Times};
use arrayio::{Array, DType, DynArray, Encoding, ErrorKind, MemorySource, ReadArray, Result, Selection, h5, sel};

fn reopened(writer: &mut h5::Writer) -> Result<h5::File> {
    Ok(writer.view("/")?.file())
}

fn netcdf_writer() -> Result<netcdf::Writer> {
    netcdf::Writer::new(netcdf::Writer::options().in_memory()?)
}

#[test]
fn a_short_variable_is_padded_on_every_axis_and_in_any_selection() -> Result<()> {
    let mut out = netcdf_writer()?;
    out.add_dimension("a", None)?;
    out.add_dimension("b", None)?;
    out.variable("long", &["a", "b"]).create(&DType::of::<u8>())?;
    out.write("long", &[2, 3], 0u8)?;
    out.variable("short", &["a", "b"]).fill_value(9u8).create(&DType::of::<u8>())?;
    out.write("short", &[0, 0], Array::from_shape_vec([2, 2], vec![1u8, 2, 3, 4])?)?;
    out.variable("names", &["a"]).create(&DType::of::<String>())?;
    out.write("names", &[0], ["one"])?;
    let file = netcdf::File::new(&reopened(out.hdf5())?)?;
    let short = file.variable("short")?;
    assert_eq!(short.read::<u8>()?[..], [1, 2, 9, 9, 3, 4, 9, 9, 9, 9, 9, 9]);
    assert_eq!(short.read_slice::<u8>(sel![[2, 1, 0], 1..;2])?[..], [9, 9, 4, 9, 2, 9]);
    assert_eq!(short.read_slice::<u8>(Selection::points([[2, 0], [1, 1], [0, 3], [0, 0]]))?[..], [9, 4, 9, 1]);
    assert_eq!(file.variable("names")?.read::<String>()?[..], ["one", "", ""]);
    Ok(())
}

#[test]
fn characters_become_strings_and_times_dates() -> Result<()> {
    let mut out = netcdf_writer()?;
    out.add_dimension("n", Some(2))?;
    out.add_dimension("letters", Some(3))?;
    let letter = DType::fixed_string(1, Encoding::Ascii)?;
    out.variable("code", &["n", "letters"]).create(&letter)?;
    out.write("code", &[0, 0], DynArray::from_bytes([2, 3], letter, b"ab\0xyz".into())?)?;
    for (name, calendar) in [("time", "standard"), ("model", "360_day")] {
        out.variable(name, &["n"]).create(&DType::of::<f64>())?;
        out.set_attr(name, "units", "days since 1970-01-02 00:00 +1:00")?;
        out.set_attr(name, "calendar", calendar)?;
        out.write(name, &[0], [0.5])?;
    }
    out.set_attr("code", "units", "months since 2000-01-01")?;
    let file = netcdf::File::new(&reopened(out.hdf5())?)?;
    let strings = file.variable("code")?.strings()?;
    assert_eq!(strings.read_slice::<String>(Selection::points([[1], [0]]))?[..], ["xyz", "ab"]);
    let Some(Times::Dates(dates)) = file.variable("time")?.times()? else { panic!("no dates") };
    let expected = [35 * 3_600_000_000, i64::MIN].map(i64::to_ne_bytes).concat();
    assert_eq!(dates.read_dyn()?.into_bytes()?, expected);
    assert!(matches!(file.variable("model")?.times()?, Some(Times::Numbers { calendar, .. }) if calendar == "360_day"));
    Ok(())
}

#[test]
fn any_part_of_a_matlab_array_is_in_matlabs_order() -> Result<()> {
    let mut out = matlab::Writer::new(matlab::Writer::options().in_memory()?);
    let cube = Array::from_shape_vec([2, 3, 4], (0..24).collect::<Vec<i32>>())?;
    out.write("cube", &Value::array(&cube)?)?;
    let array = matlab::File::new(&reopened(out.hdf5())?).variable("cube")?.array()?;
    for part in [sel![..], sel![1], sel![.., [2, 0], 1..;2], sel![.., 1..1], Selection::points([[1, 2, 0], [0, 1, 3]])]
    {
        assert_eq!(array.read_slice::<i32>(&part)?, DynArray::new(&cube)?.read_slice(&part)?, "{part:?}");
    }
    Ok(())
}

#[test]
fn a_cell_that_holds_itself_and_a_sparse_matrix_with_rows_beyond_its_end_are_errors() -> Result<()> {
    let mut out = h5::Writer::in_memory();
    let cell = out.dataset("cell").shape([1, 1]).create::<arrayio::Reference>()?;
    let itself = out.reference(&cell)?;
    out.write_slice(&cell, sel![0], [itself])?;
    out.set_attr(&cell, "MATLAB_class", "cell")?;
    out.dataset("sparse/data").write([1.0])?;
    out.dataset("sparse/ir").write([2u64])?;
    out.dataset("sparse/jc").write([0u64, 1])?;
    out.set_attr("sparse", "MATLAB_class", "double")?;
    out.set_attr("sparse", "MATLAB_sparse", 2u64)?;
    let file = matlab::File::new(&h5::File::options().open_source(MemorySource::new(out.into_bytes()?), "m.mat")?);
    assert_eq!(file.variable("cell")?.read().unwrap_err().kind(), ErrorKind::Limit);
    assert!(file.variable("sparse")?.array()?.read::<f64>().unwrap_err().to_string().contains("MATLAB_sparse"));
    Ok(())
}
