//! Files that are read as one. Expected values are arithmetic; `cargo xtask check conventions` compares with xarray.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use array_core::MemorySource;
use h5_netcdf::{DType, File, Joined, ReadArray, Result, Selection, Writer, h5, sel};

/// A file with `times`, and a variable `grid(x, time)` that holds 100 times `x` plus `first`, `first + 1` and so on.
fn month(units: &str, times: &[f64], first: i32, more: impl FnOnce(&mut Writer) -> Result<()>) -> h5::File {
    let write = || {
        let mut out = Writer::in_memory();
        out.add_dimension("time", None)?;
        out.add_dimension("x", Some(2))?;
        out.variable("time", &["time"]).write(times)?;
        out.set_attr("time", "units", units)?;
        out.variable("grid", &["x", "time"]).chunks([1, 2]).deflate(1).create(DType::of::<i32>())?;
        for x in 0..2 {
            out.write("grid", [x, 0], Vec::from_iter((first..).take(times.len()).map(|at| 100 * x + at)))?;
        }
        more(&mut out)?;
        h5::File::options().open_source(MemorySource::new(out.into_bytes()?), format!("{first}.nc"))
    };
    write().unwrap()
}

fn plain(units: &str, times: &[f64], first: i32) -> h5::File {
    month(units, times, first, |_| Ok(()))
}

fn units_of(joined: &Joined, path: &str) -> Result<String> {
    let attributes = joined.variable(path)?.attrs()?;
    attributes.iter().find(|(name, _)| name == "units").unwrap().1.read_scalar()
}

#[test]
fn any_selection_is_gathered_from_the_files() -> Result<()> {
    let joined = Joined::new(
        [
            plain("days since 2000-02-01", &[0.0, 1.0], 3),
            plain("days since 1999-01-01", &[], 9),
            plain("days since 2000-01-01", &[0.0, 1.0, 2.0], 0),
            plain("days since 2000-03-01", &[0.5], 5),
        ],
        "time",
    )?;
    assert_eq!(joined.variable("time")?.read::<f64>()?[..], [0.0, 1.0, 2.0, 31.0, 32.0, 60.5]);
    let grid = joined.variable("grid")?;
    let stretches = Vec::from_iter(grid.stretches().iter().map(|stretch| (stretch.source(), stretch.positions())));
    assert_eq!((grid.axis(), stretches), (Some(1), vec![(2, 0..3), (0, 3..5), (3, 5..6), (1, 6..6)]));
    assert_eq!(grid.read_slice::<i32>(sel![.., 1..;2])?[..], [1, 3, 5, 101, 103, 105]);
    assert_eq!(grid.read_slice::<i32>(sel![.., [5, 0, 4, 0]])?[..], [5, 0, 4, 0, 105, 100, 104, 100]);
    assert_eq!(grid.read_slice::<i64>(Selection::points([[1, 4], [0, 0], [0, 3]]))?[..], [104, 0, 3]);
    assert_eq!(grid.read_slice::<i32>(sel![1, 2..2])?.shape(), [0]);
    Ok(())
}

#[test]
fn times_get_a_unit_in_which_they_are_exact() -> Result<()> {
    let with_bounds = |out: &mut Writer| {
        out.variable("edges", &["time", "x"]).create(DType::of::<f64>())?;
        out.write("edges", [0, 0], [0.0, 1.0 / 24.0])?;
        out.set_attr("time", "bounds", "edges")
    };
    let files = [("days since 2000-01-01", 0), ("days since 2010-01-01", 1)];
    let joined = Joined::new(files.map(|(units, first)| month(units, &[0.0], first, with_bounds)), "time")?;
    assert_eq!(units_of(&joined, "time")?, "hours since 2000-01-01");
    let later = 3653.0 * 24.0;
    assert_eq!(joined.variable("time")?.read::<f64>()?[..], [0.0, later]);
    assert_eq!(joined.variable("edges")?.read::<f64>()?[..], [0.0, 1.0, later, later + 1.0]);
    Ok(())
}

#[test]
fn numbers_that_are_packed_differently_are_unpacked() -> Result<()> {
    let packed = |first: i32, scale: f32| {
        month("days since 2000-01-01", &[first.into(), f64::from(first + 1)], first, |out| {
            out.variable("t", &["time"]).fill_value(first as i16).write([first as i16, 30_000])?;
            out.set_attr("t", "scale_factor", scale)
        })
    };
    let joined = Joined::new([packed(0, 0.5), packed(2, 4.0)], "time")?;
    let t = joined.variable("t")?;
    assert_eq!(format!("{:?}", &t.decoded()?.read::<f32>()?[..]), "[NaN, 15000.0, NaN, 120000.0]");
    assert_eq!(Vec::from_iter(t.attrs()?.into_iter().map(|(name, _)| name)), ["_FillValue"]);
    assert!(!t.stretches()[0].is_as_stored() && joined.variable("grid")?.stretches()[1].is_as_stored());
    Ok(())
}

#[test]
fn files_that_do_not_fit_are_named_with_the_variable() {
    type Change = fn(&mut Writer) -> Result<()>;
    let first: Change = |out| out.variable("x", &["x"]).write([1.5, 2.5]).map(drop);
    let cases: [(Change, &str); 4] = [
        (|_| Ok(()), "/x cannot be joined: in 1.nc it is missing"),
        (
            |out| out.variable("x", &["x"]).write([1.5, 2.6]).map(drop),
            "/x cannot be joined: it lacks the dimension time, and has other values in 1.nc than in 0.nc",
        ),
        (
            |out| out.set_attr("grid", "units", "K"),
            "/grid cannot be joined: 0.nc and 1.nc differ: the attribute units is absent and \"K\"",
        ),
        (
            |out| out.set_attr("time", "calendar", "360_day"),
            "/time cannot be joined: 0.nc and 1.nc differ: the calendar is standard and 360_day",
        ),
    ];
    for (change, message) in cases {
        let files =
            [month("days since 2000-01-01", &[0.0], 0, first), month("days since 2001-01-01", &[0.0], 1, change)];
        assert_eq!(Joined::new(files, "time").unwrap_err().to_string(), message);
    }
}

#[test]
fn overlapping_files_are_joined_only_on_request() -> Result<()> {
    let files = [plain("days since 2000-01-02", &[0.0, 1.0], 0), plain("days since 2000-01-01", &[0.0, 1.0], 2)];
    assert!(Joined::new(files.clone(), "time").unwrap_err().to_string().contains("overlap"));
    let joined = Joined::options().keep_order(true).open_with(files, "time", |file| Ok(file.clone()))?;
    assert_eq!(joined.variable("time")?.read::<f64>()?[..], [0.0, 1.0, -1.0, 0.0]);
    let falling = Joined::new([plain("hPa", &[500.0, 250.0], 0), plain("hPa", &[1000.0], 2)], "time")?;
    assert_eq!(falling.variable("time")?.read::<f64>()?[..], [1000.0, 500.0, 250.0]);
    Ok(())
}

#[test]
fn writing_opens_each_file_about_once_more() -> Result<()> {
    let openings = Arc::new(AtomicUsize::new(0));
    let counter = openings.clone();
    let joined = Joined::options().open_with(0..40, "time", move |&number| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(plain("days since 2000-01-01", &[0.0, 1.0, 2.0].map(|day| day + f64::from(3 * number)), 3 * number))
    })?;
    let mut out = Writer::in_memory();
    joined.write(&mut out, |_| Ok(()))?;
    let grid = File::new(&out.hdf5().view("/")?.file())?.variable("grid")?.read::<i32>()?;
    assert_eq!(grid[..], Vec::from_iter((0..120).chain(100..220)));
    assert!(openings.load(Ordering::Relaxed) <= 81);
    Ok(())
}

#[test]
fn a_file_that_has_changed_is_not_read() -> Result<()> {
    let openings = AtomicUsize::new(0);
    let joined = Joined::options().open_with(0..40, "time", move |&number| {
        let year = if openings.fetch_add(1, Ordering::Relaxed) < 40 { 2000 } else { 2001 };
        Ok(plain(&format!("days since {year}-01-01"), &[number.into()], number))
    })?;
    assert!(joined.variable("time")?.read::<f64>().unwrap_err().to_string().contains("has changed"));
    Ok(())
}

#[test]
fn one_group_is_joined_and_each_file_inspected() -> Result<()> {
    let more = |out: &mut Writer| out.variable("inner/count", &["time"]).write([7]).map(drop);
    let files = [month("K", &[1.0], 1, more), month("m", &[0.0], 0, more)];
    let options = Joined::options().group("inner").exclude(["absent"]).allow_absent(true);
    let first_of_grid = |file: &File| Ok(file.variable("grid")?.read::<i32>()?[0]);
    let (joined, found) = options.open_and_inspect(files, "time", |file| Ok(file.clone()), first_of_grid)?;
    assert_eq!(Vec::from_iter(joined.variables().iter().map(|variable| variable.path())), ["/inner/count"]);
    assert_eq!(found, [1, 0]);
    Ok(())
}
