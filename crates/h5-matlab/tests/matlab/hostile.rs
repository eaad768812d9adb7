//! Small files that stand for far more than they hold.

use array_core::{MemorySource, Reference};
use h5_matlab::{Limit, Limits};

use crate::*;

fn with_megabyte_limit(out: h5::Writer) -> Result<File> {
    let options = h5::File::options().limits(Limits::default().with(Limit::ReadBytes, 1 << 20));
    Ok(File::new(&options.open_source(MemorySource::new(out.into_bytes()?), "")?))
}

/// Puts the dataset `new` in the place of each property of the fixture's objects that `is_old` picks.
fn replace_properties(out: &mut h5::Writer, new: &str, is_old: impl Fn(&h5_read::Dataset) -> bool) -> Result<()> {
    const CELLS: &str = "#subsystem#/MCOS";
    let file = h5::File::open(OBJECTS)?;
    let cells = file.dataset(CELLS)?;
    let new = out.reference(new)?;
    for (at, cell) in (0..).zip(cells.read::<Reference>()?.iter()) {
        if file.dereference(cell)?.into_dataset().is_ok_and(|property| is_old(&property)) {
            let place = if cells.shape()[0] == 1 { sel![0, at] } else { sel![at, 0] };
            out.write_slice(CELLS, place, new.clone())?;
        }
    }
    Ok(())
}

fn edit_objects() -> Result<h5::Writer> {
    h5::Writer::options().edit_bytes(std::fs::read(OBJECTS)?)
}

#[test]
fn a_huge_array_of_times_that_was_never_written_passes_a_limit() -> Result<()> {
    let mut out = edit_objects()?;
    out.dataset("huge").shape([1u64 << 50, 1]).chunks([1000, 1]).create::<f64>()?;
    out.set_attr("huge", "MATLAB_class", "double")?;
    replace_properties(&mut out, "huge", |old| old.read::<f64>().is_ok_and(|times| times[..] == [1500.0, -250.0]))?;
    assert_eq!(view(&mut out)?.variable("pauses")?.array().unwrap_err().kind(), ErrorKind::Limit);
    Ok(())
}

#[test]
fn many_items_with_one_long_text_pass_a_limit() -> Result<()> {
    let mut out = in_memory()?;
    out.write("text", &Value::text(&"x".repeat(20_000)))?;
    let mut out = out.into_hdf5()?;
    let text = out.reference("text")?;
    out.dataset("cell").write(Array::from_shape_vec([60, 1], vec![text; 60])?)?;
    out.set_attr("cell", "MATLAB_class", "cell")?;
    let texts = with_megabyte_limit(out)?.variable("cell")?.array()?;
    assert_eq!(texts.read_slice::<String>(sel![0, -1])?[0].len(), 20_000);
    assert_eq!(texts.read_dyn().unwrap_err().kind(), ErrorKind::Limit);
    Ok(())
}
