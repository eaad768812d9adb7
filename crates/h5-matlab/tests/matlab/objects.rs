//! Objects that mat-io wrote, in `xtask/python/conventions/matlab_objects.py`.

use crate::*;
use array_core::NOT_A_TIME;

const FEBRUARY_28: i64 = 1_709_078_400_000;
const HOUR: i64 = 3_600_000;

fn ticks(times: DynArray) -> (String, Vec<i64>) {
    let ticks = times.as_bytes().unwrap().as_chunks().0.iter().copied().map(i64::from_ne_bytes).collect();
    (times.dtype().to_string(), ticks)
}

#[test]
fn strings_and_categories_are_texts_in_their_own_shape() -> Result<()> {
    let file = File::open(OBJECTS)?;
    let words = file.variable("words")?;
    assert_eq!((words.class(), words.shape()), ("string", &[2, 3][..]));
    assert_eq!(values::<String>(&file, "words")?, ["a", "", "ø", "go 🚀", "", "last"]);
    assert_eq!(words.array()?.read_slice::<String>(sel![.., 2])?[..], ["ø", "last"]);
    assert_eq!(file.variable("grades")?.shape(), [1, 4]);
    assert_eq!(values::<String>(&file, "grades")?, ["low", "", "high", "low"]);
    assert_eq!(values::<String>(&file, "mixed/1")?, ["text"]);
    Ok(())
}

#[test]
fn times_have_the_coarsest_unit_that_holds_them() -> Result<()> {
    let file = File::open(OBJECTS)?;
    let read = |name| file.variable(name)?.array()?.read_dyn().map(ticks);
    assert_eq!(read("days")?, ("<M8[ms]".into(), vec![FEBRUARY_28, FEBRUARY_28 + 36 * HOUR, NOT_A_TIME]));
    assert_eq!(read("instants")?, ("<M8[ns]".into(), vec![-1, 1_704_067_200_000_000_977]));
    assert_eq!(read("pauses")?, ("<m8[ms]".into(), vec![1500, -250]));
    Ok(())
}

#[test]
fn a_table_is_one_record_for_each_row() -> Result<()> {
    let file = File::open(OBJECTS)?;
    let log = file.variable("log")?;
    let rows = log.array()?;
    assert_eq!((log.shape(), rows.shape()), (&[3, 5][..], &[3][..]));
    let names: Vec<_> = rows.dtype().fields().iter().map(|field| field.name()).collect();
    assert_eq!(names, ["depth", "count", "site name", "day", "sky"]);
    assert_eq!(rows.field("count")?.read::<i16>()?[..], [1, 2, 3]);
    assert_eq!(rows.field("site name")?.read_slice::<String>(sel![1..])?[..], ["Tromsø", "Bodø"]);
    assert_eq!(rows.field("sky")?.read::<String>()?[..], ["fair", "dull", "fair"]);
    assert_eq!(ticks(rows.field("day")?.read_dyn()?).1[0], FEBRUARY_28);
    assert_eq!(values::<f64>(&file, "log/depth")?, [1.5, 2.5, 8.0]);
    assert_eq!(file.variable("named")?.array()?.field("Row")?.read::<String>()?[..], ["top", "bottom"]);
    Ok(())
}

#[test]
fn the_field_of_an_array_of_structs_has_its_shape() -> Result<()> {
    let file = File::open(OBJECTS)?;
    assert_eq!(file.variable("runs/gain")?.array()?.read::<f64>()?, Array::from_shape_vec([1, 2], vec![0.5, 2.0])?);
    assert_eq!(values::<String>(&file, "runs/label")?, ["first", "second"]);
    Ok(())
}

#[test]
fn other_objects_are_an_error_that_names_the_class() -> Result<()> {
    let lookup = File::open(OBJECTS)?.variable("lookup")?;
    assert!(lookup.array().unwrap_err().to_string().contains("containers.Map"));
    assert!(matches!(lookup.read()?, Value::Object { class } if class == "containers.Map"));
    Ok(())
}
