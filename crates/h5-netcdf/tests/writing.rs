//! The writer's calls. `cargo xtask check conventions` has netCDF-C read what they make, and append to it.

use h5_netcdf::{DType, Encoding, ErrorKind, File, ReadArray, Result, Writer, h5, sel};

fn view(out: &mut Writer) -> Result<File> {
    File::new(&out.hdf5().view("/")?.file())
}

#[test]
fn records_are_appended_through_handles_and_paths() -> Result<()> {
    let mut out = Writer::in_memory();
    out.add_dimension("time", None)?;
    out.add_dimension("x", Some(2))?;
    let time = out.variable("time", &["time"]).write([0.0])?;
    let run = out.group("2024/run").create()?;
    let field = out.variable((&run, "t"), &["time", "x"]).chunks([4, 2]).fill_value(-1).create(DType::of::<i16>())?;
    out.append(&time, [6.0, 12.0])?;
    out.append("2024/run/t", [1, 2])?;
    assert_eq!((out.shape(&field)?, out.chunk_shape(&field)?), (vec![3, 2], Some(vec![4, 2])));
    out.write_slice(&field, sel![-1, 1], 9)?;
    out.set_attr(&field, "unit", "K")?;
    out.rename_attr(&field, "unit", "units")?;
    assert_eq!(out.resize(&field, [3, 1]).unwrap_err().kind(), ErrorKind::OutOfBounds);

    let field = view(&mut out)?.variable("2024/run/t")?;
    assert_eq!(field.read::<i16>()?[..], [1, 2, -1, -1, -1, 9]);
    assert_eq!(field.units()?.as_deref(), Some("K"));
    Ok(())
}

#[test]
fn a_rollback_frees_the_names_since_the_flush() -> Result<()> {
    let mut out = Writer::in_memory();
    out.add_dimension("x", Some(2))?;
    out.flush()?;
    out.add_dimension("y", None)?;
    out.variable("x", &["x"]).write([1, 2])?;
    out.rollback()?;
    assert!(!out.contains("x")?);
    out.add_dimension("y", Some(1))?;
    out.variable("x", &["x"]).write([3, 4])?;
    assert_eq!(view(&mut out)?.variable("x")?.read::<i32>()?[..], [3, 4]);
    Ok(())
}

#[test]
fn names_are_composed() -> Result<()> {
    let mut out = Writer::in_memory();
    out.add_dimension("anne\u{301}e", Some(1))?;
    out.variable("e\u{301}te\u{301}/v", &["anne\u{301}e"]).write([1])?;
    out.set_attr("e\u{301}te\u{301}/v", "unite\u{301}", "m")?;
    assert!(out.has_attr("\u{e9}t\u{e9}/v", "unite\u{301}")?);
    let variable = view(&mut out)?.variable("\u{e9}t\u{e9}/v")?;
    assert_eq!((variable.dimensions()[0].name(), variable.attrs()?[0].name()), ("ann\u{e9}e", "unit\u{e9}"));
    Ok(())
}

#[test]
fn a_type_is_named_once_where_its_users_see_it() -> Result<()> {
    let mut out = Writer::in_memory();
    let ragged = DType::sequence(DType::of::<u8>());
    for path in ["a/first", "a/b/second", "third"] {
        out.variable(path, &[]).create(&ragged)?;
    }
    let named = ["a/first_t", "a/b/second_t", "third_t"].map(|path| out.contains(path).unwrap());
    assert_eq!(named, [true, false, true]);
    Ok(())
}

#[test]
fn a_refused_variable_leaves_nothing() -> Result<()> {
    let mut out = Writer::in_memory();
    out.add_dimension("x", Some(2))?;
    let wide_text = DType::record([("name", DType::fixed_string(4, Encoding::Ascii)?)])?;
    assert_eq!(out.variable("g/v", &["x"]).create(wide_text).unwrap_err().kind(), ErrorKind::Unsupported);
    assert!(out.variable("g/v", &["x"]).filter(h5::Codec::lzf()).write([1, 2]).is_err());
    assert!(out.variable("g/v", &["x"]).deflate(1).write(["a", "b"]).is_err());
    assert!(out.variable("g/v", &["x"]).write([true; 3]).is_err());
    assert!(out.variable("x/v", &["x"]).write([1, 2]).is_err());
    assert!(!out.contains("g")?);
    Ok(())
}

#[test]
#[allow(clippy::needless_borrows_for_generic_args, reason = "programs for the first release pass references")]
fn types_and_positions_can_be_borrowed() -> Result<()> {
    let mut out = Writer::in_memory();
    out.add_dimension("time", None)?;
    out.variable("t", &["time"]).fill_value(-1i16).create(&DType::of::<i16>())?;
    out.write("t", &[1], [581i16])?;
    assert_eq!(view(&mut out)?.variable("t")?.read::<i16>()?[..], [-1, 581]);
    Ok(())
}

#[test]
fn a_long_variable_is_masked_and_unpacked_to_its_end() -> Result<()> {
    let count = 100_003;
    let stored: Vec<i16> = (0..count).map(|at| (at % 1000) as i16).collect();
    let mut out = Writer::in_memory();
    out.add_dimension("x", Some(count))?;
    for marks in [1, 20] {
        let name = format!("v{marks}");
        let variable = out.variable(&name, &["x"]).write(&stored)?;
        out.set_attr(&variable, "missing_value", Vec::from_iter(1..=marks))?;
        out.set_attr(&variable, "valid_max", 990i16)?;
        out.set_attr(&variable, "scale_factor", 0.5f32)?;
        let decoded = view(&mut out)?.variable(&name)?.decoded()?.read::<f32>()?;
        for (&stored, &decoded) in stored.iter().zip(decoded.iter()) {
            let is_masked = (1..=marks).contains(&stored) || stored > 990;
            assert!(if is_masked { decoded.is_nan() } else { decoded == f32::from(stored) / 2.0 }, "{stored}");
        }
    }
    Ok(())
}

#[test]
fn a_borrowed_writer_comes_back_after_an_error() -> Result<()> {
    let mut out = Writer::options().in_memory()?;
    let stored = Writer::within(&mut out, |out| {
        out.keep_to_classic_model()?;
        out.add_dimension("x", Some(2))?;
        out.variable("x", &[]).write(1.5)?;
        out.hdf5_path("x")
    })?;
    assert!(Writer::within(&mut out, |out| out.group("inner").create()).is_err());
    assert_eq!(stored, "/_nc4_non_coord_x");
    assert!(File::new(&out.view("/")?.file())?.is_classic_model()?);
    Ok(())
}
