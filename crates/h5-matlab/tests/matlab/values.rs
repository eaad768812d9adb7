//! Plain values are stored as MATLAB stores them, and read in its order.

use array_core::{MemorySource, Reference};
use h5_matlab::{Selection, Sparse};

use crate::*;

#[test]
fn a_released_file_reads_with_its_axes_reversed() -> Result<()> {
    let file = File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/released/matlab.mat"))?;
    assert!(file.is_marked()?);
    assert_eq!(file.names()?, ["counts", "grid"]);
    let grid = file.variable("grid")?;
    assert_eq!((grid.class(), grid.shape(), grid.attrs()?.len()), ("double", &[3, 4][..], 0));
    assert_eq!(grid.array()?.read_slice::<f64>(sel![1])?[..], [4.0, 5.0, 6.0, 7.0]);
    Ok(())
}

#[test]
fn text_logicals_and_empty_arrays_are_stored_as_matlab_stores_them() -> Result<()> {
    let mut out = in_memory()?;
    out.write("text", &Value::text("aø"))?;
    out.write("flags", &Value::array([true, false])?)?;
    out.write("none", &Value::array(Array::<f32>::from_shape_vec([0, 3], Vec::new())?)?)?;
    let stored = out.hdf5().view("/")?.file();
    for (name, class, mark, shape, values) in [
        ("text", "char", ("MATLAB_int_decode", 2), &[2, 1][..], [97, 248]),
        ("flags", "logical", ("MATLAB_int_decode", 1), &[2, 1], [1, 0]),
        ("none", "single", ("MATLAB_empty", 1), &[2], [0, 3]),
    ] {
        let dataset = stored.dataset(name)?;
        assert_eq!(dataset.attr("MATLAB_class")?.read_scalar::<String>()?, class);
        assert_eq!(dataset.attr(mark.0)?.read_scalar::<i32>()?, mark.1);
        assert_eq!((dataset.shape(), &dataset.read::<u64>()?[..]), (shape, &values[..]));
    }
    assert_eq!(view(out.hdf5())?.variable("none")?.shape(), [0, 3]);
    Ok(())
}

#[test]
fn a_struct_keeps_the_order_of_its_fields_and_its_cells_and_sparse_matrices() -> Result<()> {
    let values = DynArray::new([5.0, 7.0])?;
    let sparse = Sparse { rows: 2, column_starts: vec![0, 1, 1, 2], row_indices: vec![1, 0], values };
    let words = Value::Cell(vec![Value::text("one"), Value::text("")].into());
    let mut out = in_memory()?;
    out.write("s", &Value::Struct(Struct::new([("words", words), ("matrix", Value::Sparse(sparse))])))?;
    let file = view(out.hdf5())?;
    assert_eq!(file.names()?, ["s"]);
    let Value::Struct(read) = file.variable("s")?.read()? else { panic!("no struct") };
    assert_eq!(read.fields, ["words", "matrix"]);
    assert!(matches!(read.get("matrix"), Some(Value::Sparse(matrix)) if matrix.shape() == [2, 3]));
    assert_eq!(file.variable("s/matrix")?.array()?.read::<f64>()?[..], [0.0, 0.0, 7.0, 5.0, 0.0, 0.0]);
    assert_eq!(file.variable("s/words")?.array()?.read::<String>()?[..], ["one", ""]);
    assert_eq!(file.variable("s")?.array().unwrap_err().kind(), ErrorKind::TypeMismatch);
    Ok(())
}

#[test]
fn a_refused_value_leaves_nothing_in_the_file() -> Result<()> {
    let mut out = in_memory()?;
    let cells = Value::Cell(vec![Value::text("fine"), Value::Object { class: "table".into() }].into());
    assert_eq!(out.write("cells", &cells).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(out.write("2nd", &Value::text("x")).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(out.hdf5().view("/")?.file().entries()?.count(), 0);
    Ok(())
}

#[test]
fn any_part_of_a_matlab_array_is_in_matlabs_order() -> Result<()> {
    let mut out = in_memory()?;
    let cube = Array::from_shape_vec([2, 3, 4], (0..24).collect::<Vec<i32>>())?;
    out.write("cube", &Value::array(&cube)?)?;
    let array = view(out.hdf5())?.variable("cube")?.array()?;
    for part in [sel![..], sel![1], sel![.., [2, 0], 1..;2], sel![.., 1..1], Selection::points([[1, 2, 0], [0, 1, 3]])]
    {
        assert_eq!(array.read_slice::<i32>(&part)?, DynArray::new(&cube)?.read_slice(&part)?, "{part:?}");
    }
    Ok(())
}

#[test]
fn a_cell_that_holds_itself_and_a_sparse_matrix_with_rows_beyond_its_end_are_errors() -> Result<()> {
    let mut out = h5::Writer::in_memory();
    let cell = out.dataset("cell").shape([1, 1]).create::<Reference>()?;
    let itself = out.reference(&cell)?;
    out.write_slice(&cell, sel![0], [itself])?;
    out.set_attr(&cell, "MATLAB_class", "cell")?;
    out.dataset("sparse/data").write([1.0])?;
    out.dataset("sparse/ir").write([2u64])?;
    out.dataset("sparse/jc").write([0u64, 1])?;
    out.set_attr("sparse", "MATLAB_class", "double")?;
    out.set_attr("sparse", "MATLAB_sparse", 2u64)?;
    let file = File::new(&h5::File::options().open_source(MemorySource::new(out.into_bytes()?), "m.mat")?);
    assert_eq!(file.variable("cell")?.read().unwrap_err().kind(), ErrorKind::Limit);
    assert!(file.variable("sparse")?.array()?.read::<f64>().unwrap_err().to_string().contains("MATLAB_sparse"));
    Ok(())
}

#[test]
fn paths_make_structs_that_list_their_fields_in_order() -> Result<()> {
    let mut out = in_memory()?;
    out.write("run/z", &Value::text("first"))?;
    out.copy_array("run/inner/b", DynArray::new([1, 2, 3])?, |copy| copy.chunks(Writer::stored_chunks(&[2])).create())?;
    out.write("run/a", &Value::array(1.0)?)?;
    for (name, cause) in [("run/z/x", "char"), ("run/1st", "1st"), ("end", "keyword"), ("run/a", "exists")] {
        assert!(out.write(name, &Value::text("")).unwrap_err().to_string().contains(cause), "{name}");
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("m.mat");
    let mut on_disk = Writer::create(&path)?;
    let many: Vec<_> = (0..4100).rev().map(|number| format!("f{number}")).collect();
    many.iter().try_for_each(|name| on_disk.write(&format!("wide/{name}"), &Value::text("")))?;
    on_disk.finish()?;
    assert_eq!(members(&File::open(&path)?, "wide")?, many);
    assert!(h5::File::open(&path)?.get("wide")?.attr("MATLAB_fields")?.read_scalar::<Reference>().is_ok());
    let mut edited = h5::Writer::edit(&path)?;
    Editor::new(&mut edited).remove("wide/f4099")?;
    assert_eq!(members(&view(&mut edited)?, "wide")?, many[1..]);
    assert_eq!(edited.view("#refs#")?.into_group()?.entries()?.count(), 1);
    let stored = out.hdf5().view("run/inner/b")?.into_dataset()?;
    assert_eq!((stored.shape(), stored.chunk_shape()), (&[3, 1][..], Some(&[2, 1][..])));
    assert_eq!(view(out.hdf5())?.variable("run/inner")?.class(), "struct");
    Ok(())
}

#[test]
fn characters_of_32_bits_are_text() -> Result<()> {
    let mut out = h5::Writer::in_memory();
    let text = out.dataset("text").write(Array::from_shape_vec([2, 1], vec![u32::from('a'), 0x1F680])?)?;
    out.set_attr(&text, "MATLAB_class", "char")?;
    let text = view(&mut out)?.variable("text")?;
    assert_eq!(text.array()?.read::<String>()?[..], ["a🚀"]);
    assert_eq!(text.read()?.to_text().as_deref(), Some("a🚀"));
    Ok(())
}

#[test]
fn cells_of_single_numbers_are_arrays_and_other_items_have_positions_for_names() -> Result<()> {
    let numbers = |values: &[f64]| values.iter().map(Value::array).collect::<Result<Vec<_>>>();
    let mut out = in_memory()?;
    out.write("grid", &Value::Cell(Array::from_shape_vec([2, 3], numbers(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?)?))?;
    out.write("classes", &Value::Cell(vec![Value::array(1.0)?, Value::array(2u8)?].into()))?;
    out.write("none", &Value::Cell(Array::from_shape_vec([0, 3], Vec::new())?))?;
    let file = view(out.hdf5())?;
    assert_eq!(file.variable("grid")?.array()?.read_slice::<f64>(sel![1])?[..], [4.0, 5.0, 6.0]);
    assert_eq!((&*members(&file, "grid")?[3], values::<f64>(&file, "grid/1,0")?), ("1,0", vec![4.0]));
    assert!(!file.variable("classes")?.is_array()?);
    assert_eq!(values::<u8>(&file, "classes/1")?, [2]);
    assert_eq!(file.variable("classes/2").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(file.variable("none")?.array()?.shape(), [0, 3]);
    Ok(())
}
