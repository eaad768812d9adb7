//! Edits use MATLAB's axes and keep its bookkeeping.

use h5_matlab::Selector;

use crate::*;

fn grid<T: Element>(shape: [u64; 2], values: impl IntoIterator<Item = T>) -> Result<DynArray> {
    DynArray::new(Array::from_shape_vec(shape, values.into_iter().collect())?)
}

#[test]
fn selections_and_values_are_in_matlabs_order() -> Result<()> {
    let mut out = in_memory()?;
    out.write("m", &Value::Array(grid([2, 3], [0.0; 6])?))?;
    out.write("flags", &Value::array([false, false])?)?;
    let mut editor = Editor::new(out.hdf5());
    editor.assign("m", sel![], &DynArray::new([1, 2, 3])?)?;
    editor.assign("m", sel![.., 0], &DynArray::new([7, 8])?)?;
    editor.assign("m", sel![Selector::slice(None, None, -1), 1..], &grid([2, 2], [10, 20, 30, 40])?)?;
    editor.assign("flags", sel![0, 1], &DynArray::new(true)?)?;
    assert!(editor.assign("m", sel![], &DynArray::new([1, 2])?).unwrap_err().to_string().contains("[2, 3]"));
    assert!(editor.assign("flags", sel![], &DynArray::new(2)?).is_err());
    assert_eq!(out.hdf5().view("m")?.into_dataset()?.read::<f64>()?[..], [7.0, 8.0, 30.0, 10.0, 40.0, 20.0]);
    assert_eq!(out.hdf5().view("flags")?.into_dataset()?.read::<u8>()?[..], [0, 1]);
    Ok(())
}

#[test]
fn texts_take_any_length_and_replaced_items_go() -> Result<()> {
    let mut out = in_memory()?;
    out.write("rows", &Value::Char(Array::from_shape_vec([2, 2], "abcd".encode_utf16().collect())?))?;
    out.write("names", &texts(&["old name", "stays"]))?;
    let mut editor = Editor::new(out.hdf5());
    editor.assign("rows", sel![1], &DynArray::new("🚀!")?)?;
    editor.assign("names", sel![0, 0], &DynArray::new("new")?)?;
    let file = view(out.hdf5())?;
    assert_eq!(values::<String>(&file, "rows")?, ["ab ", "🚀!"]);
    assert_eq!(values::<String>(&file, "names")?, ["new", "stays"]);
    assert_eq!(out.hdf5().view("#refs#")?.into_group()?.entries()?.count(), 2);
    Ok(())
}

#[test]
fn arrays_grow_along_matlabs_axes() -> Result<()> {
    let mut out = Writer::options().in_memory()?;
    for (name, stored) in [("m", grid([2, 1], [1.0, 2.0])?), ("row", grid([2, 1], [1.0, 2.0])?)] {
        let dataset = out.dataset(name).unlimited(0).unlimited(1).write(stored)?;
        out.set_attr(&dataset, "MATLAB_class", "double")?;
    }
    let mut editor = Editor::new(&mut out);
    editor.append("m", &grid([2, 2], [3, 4, 5, 6])?)?;
    editor.append("m", &DynArray::new([7, 8])?)?;
    editor.append("row", &DynArray::new([3, 4])?)?;
    editor.append("row", &DynArray::new(5)?)?;
    assert!(editor.append("m", &DynArray::new([1, 2, 3])?).is_err());
    assert!(editor.append("m", &DynArray::new(["a", "b"])?).is_err());
    let file = view(&mut out)?;
    assert_eq!((file.variable("m")?.shape(), file.variable("row")?.shape()), (&[4, 2][..], &[1, 5][..]));
    assert_eq!(values::<f64>(&file, "m")?, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
    assert_eq!(values::<f64>(&file, "row")?, [1.0, 2.0, 3.0, 4.0, 5.0]);
    Ok(())
}

#[test]
fn structs_list_the_fields_that_they_have() -> Result<()> {
    let mut out = in_memory()?;
    let fields = ["z", "b", "a"].map(|name| (name, Value::text(name)));
    out.write("s", &Value::Struct(Struct::new(fields)))?;
    let mut editor = Editor::new(out.hdf5());
    editor.rename("s/b", "s/y")?;
    editor.rename("s/z", "s/inner/z")?;
    assert_eq!(members(&view(out.hdf5())?, "s")?, ["y", "a", "inner"]);
    let mut editor = Editor::new(out.hdf5());
    editor.remove("s/a")?;
    editor.rename("s/inner/z", "top")?;
    assert!(out.hdf5().has_attr("s/inner", "MATLAB_empty")?);
    Editor::new(out.hdf5()).rename("s/y", "s/inner/y")?;
    let file = view(out.hdf5())?;
    assert_eq!(
        [members(&file, "s")?, members(&file, "s/inner")?, values(&file, "s/inner/y")?],
        [["inner"], ["y"], ["b"]]
    );
    Ok(())
}

fn edit_objects(change: impl FnOnce(&mut Editor<'_>) -> Result<()>) -> Result<(tempfile::TempDir, File, Vec<u8>)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("objects.mat");
    std::fs::write(&path, std::fs::read(OBJECTS)?)?;
    let mut out = h5::Writer::edit(&path)?;
    change(&mut Editor::new(&mut out))?;
    out.finish()?;
    Ok((folder, File::open(&path)?, std::fs::read(&path)?))
}

#[test]
fn a_removed_value_takes_its_items_and_objects_along() -> Result<()> {
    let (_folder, file, bytes) =
        edit_objects(|editor| ["secret", "runs/label", "named"].iter().try_for_each(|name| editor.remove(name)))?;
    assert_eq!(
        ["not for others", "second", "bottom", "last"].map(|text| spells(&bytes, text)),
        [false, false, false, true]
    );
    assert_eq!(file.variable("log")?.array()?.field("sky")?.read::<String>()?[..], ["fair", "dull", "fair"]);
    assert_eq!(values::<String>(&file, "mixed/1")?, ["text"]);

    let names = File::open(OBJECTS)?.names()?;
    let (folder, ..) = edit_objects(|editor| names.iter().try_for_each(|name| editor.remove(name)))?;
    let left = h5::File::open(folder.path().join("objects.mat"))?;
    assert!(!left.contains("#subsystem#")? && left.walk().count() <= 2);
    Ok(())
}

#[test]
fn items_stay_while_another_cell_has_them() -> Result<()> {
    let mut out = in_memory()?;
    out.write("first", &texts(&["shared"]))?;
    let first = view(out.hdf5())?.variable("first")?;
    let mut editor = Editor::new(out.hdf5());
    editor.copy("second", &first, |copy| copy.create())?;
    editor.remove("first")?;
    assert_eq!(values::<String>(&view(out.hdf5())?, "second")?, ["shared"]);
    Ok(())
}

#[test]
fn what_would_break_the_file_is_refused_with_its_cause() -> Result<()> {
    let (_folder, _, bytes) = edit_objects(|editor| {
        let one = DynArray::new(1.0)?;
        for (outcome, cause) in [
            (editor.assign("days", sel![], &one), "class datetime"),
            (editor.assign("mixed", sel![], &one), "no array"),
            (editor.assign("runs/label", sel![], &DynArray::new("x")?), "class string"),
            (editor.assign("#refs#/a", sel![], &one), "bookkeeping"),
            (editor.append("log", &one), "table"),
            (editor.check_attr("log", "MATLAB_class"), "bookkeeping"),
            (editor.rename("log", "my log"), "does not allow"),
            (editor.rename("log", "#refs#/log"), "does not allow"),
            (editor.rename("log", "runs/log"), "single struct"),
            (editor.rename("runs/gain", "gain"), "array of structs"),
            (editor.remove("#subsystem#"), "bookkeeping"),
        ] {
            let error = outcome.unwrap_err();
            assert!(matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported), "{error:?}");
            assert!(error.to_string().contains(cause), "{error}");
        }
        editor.check_attr("log", "comment")
    })?;
    assert!(bytes == std::fs::read(OBJECTS)?);
    Ok(())
}

#[test]
fn the_second_axis_spells_the_rows_of_every_page() -> Result<()> {
    let mut out = in_memory()?;
    out.write("pages", &Value::Char(Array::from_shape_vec([1, 3, 2], "otnweo".encode_utf16().collect())?))?;
    assert_eq!(values::<String>(&view(out.hdf5())?, "pages")?, ["one", "two"]);
    Editor::new(out.hdf5()).assign("pages", sel![0, 1], &DynArray::new("four")?)?;
    let pages = view(out.hdf5())?.variable("pages")?;
    assert_eq!(pages.shape(), [1, 4, 2]);
    assert_eq!(
        pages.array()?.read_slice::<String>(h5_matlab::Selection::points([[0, 1], [0, 0]]))?[..],
        ["four", "one "]
    );
    Ok(())
}
