//! Values as people and netCDF mean them, read and set. Expected values are arithmetic, or cftime's.
//! `cargo xtask check conventions` has netCDF4 and pandas read random edits.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use std::fs;

use arrayio::{ByteOrder, DType, DynArray, Element, IntType, Kind, ReadArray, Variant, h5, netcdf, npy};
use sandbox::{Sandbox, array, squeezed};

fn weather(calendar: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let write = || {
        let mut out = netcdf::Writer::create(sandbox.path("w.nc"))?;
        out.add_dimension("time", None)?;
        out.add_dimension("edge", Some(2))?;
        out.variable("time", &["time"]).create(DType::of::<i32>())?;
        for (name, text) in [("units", "days since 2000-01-01"), ("calendar", calendar), ("bounds", "edges")] {
            out.set_attr("time", name, text)?;
        }
        out.write("time", [0], [0, 59, 60])?;
        out.variable("edges", &["time", "edge"]).create(DType::of::<f64>())?;
        out.write("edges", [0, 0], [0.0, 58.5])?;
        out.variable("t", &["time"]).fill_value(-1i16).create(DType::of::<i16>())?;
        out.set_attr("t", "scale_factor", 0.5)?;
        out.set_attr("t", "add_offset", 270.0)?;
        out.write("t", [0], [2i16, -1])?;
        out.variable("count", &["time"]).create(DType::of::<i32>())?;
        out.write("count", [0], [7, 8])?;
        out.variable("rain", &["time"]).create(DType::of::<f32>())?;
        out.write("rain", [0], [1.0, 1e20f32, 3.0])?;
        out.finish()
    };
    write().unwrap();
    sandbox
}

fn stored<T: Element>(sandbox: &Sandbox, name: &str) -> Vec<T> {
    sandbox.open_hdf5("w.nc").dataset(name).unwrap().read().unwrap().into_vec()
}

fn attribute(sandbox: &Sandbox, file: &str, owner: &str, name: &str) -> h5::Attribute {
    sandbox.open_hdf5(file).get(owner).unwrap().attr(name).unwrap()
}

#[test]
fn times_and_their_bounds_are_dates_in_every_calendar() {
    for (calendar, day, edge) in
        [("360_day", "02-30", "02-29"), ("noleap", "03-01", "02-28"), ("julian", "02-29", "02-28")]
    {
        let sandbox = weather(calendar);
        assert_eq!(sandbox.ok(&["cat", "--csv", "w.nc", "time[1]"]), format!("2000-{day}T00:00:00\n"));
        assert_eq!(sandbox.ok(&["cat", "--csv", "w.nc", "edges[0, 1]"]), format!("2000-{edge}T12:00:00\n"));
        sandbox.ok(&["cat", "w.nc", "edges[0]", "-o", "edges.npy"]);
        assert_eq!(npy::load::<f64>(sandbox.path("edges.npy")).unwrap()[..], [0.0, 58.5]);
    }
    let sandbox = weather("standard");
    sandbox.ok(&["cat", "w.nc", "edges", "-o", "edges.npy"]);
    let saved = sandbox.ok(&["cat", "--csv", "edges.npy", "[:2, 1]"]);
    assert_eq!(saved, "2000-02-28T12:00:00.000000\nNaT\n");
    let row = &squeezed(&sandbox.ok(&["stats", "edges.npy"]))[1];
    assert_eq!(row, "/ 6 2000-01-01T00:00:00.000000 2000-02-28T12:00:00.000000 2000-01-30T06:00:00.000000 4");
    sandbox.says(&["convert", "w.nc", "cut.nc", "--sel", "time=59:60"], 1, "decimal point");
    sandbox.says(&["convert", "w.nc", "cut.nc", "--sel", "time=-30:0"], 1, "decimal point");
    let row = &squeezed(&sandbox.ok(&["stats", "w.nc", "time[1:]"]))[1];
    assert_eq!(row, "/time 2 2000-02-29T00:00:00 2000-03-01T00:00:00 2000-02-29T12:00:00 0");
}

#[test]
fn integers_stay_integers_where_none_is_missing() {
    let sandbox = weather("standard");
    assert_eq!(sandbox.ok(&["cat", "--csv", "w.nc", "count[:2]"]), "7\n8\n");
    assert_eq!(sandbox.ok(&["cat", "--csv", "w.nc", "count"]), "7.0\n8.0\nnan\n");
}

#[test]
fn an_attribute_that_cannot_be_applied_is_an_error_where_it_matters() {
    let sandbox = weather("standard");
    sandbox.ok(&["set", "--raw", "w.nc", "rain@missing_value", "1e20"]);
    sandbox.says(&["stats", "w.nc", "rain"], 1, "missing_value cannot be applied");
    sandbox.says(&["stats", "w.nc", "rain"], 1, "--raw");
    sandbox.ok(&["set", "w.nc", "rain@missing_value", "1e20"]);
    assert_eq!(sandbox.ok(&["cat", "--csv", "w.nc", "rain"]), "1.0\nnan\n3.0\n");
    sandbox.ok(&["set", "w.nc", "time@units", "months since 2000-01-01"]);
    sandbox.says(&["cat", "w.nc", "time"], 1, "units");
}

#[test]
fn elements_are_packed() {
    let sandbox = weather("360_day");
    sandbox.ok(&["set", "w.nc", "t[-1]", "285.2"]);
    sandbox.ok(&["set", "w.nc", "t[:2]", "[NaN, +269]"]);
    sandbox.save("more.npy", [280.0, f64::NAN]);
    sandbox.ok(&["append", "w.nc", "t", "more.npy"]);
    sandbox.ok(&["set", "--raw", "w.nc", "t[3]", "21"]);
    assert_eq!(stored::<i16>(&sandbox, "t"), [-1, -2, 30, 21, -1]);
    sandbox.ok(&["set", "w.nc", "time[:2]", "[2000-02-30, 2001-01-01T00:00Z]"]);
    assert_eq!(stored::<i32>(&sandbox, "time")[..3], [59, 360, 60]);
}

#[test]
fn what_netcdf_would_misread_is_refused() {
    let sandbox = weather("standard");
    let before = fs::read(sandbox.path("w.nc")).unwrap();
    for (subcommand, arguments, words) in [
        ("set", &["t[0]", "1e6"][..], "does not fit <i2 with its scale_factor"),
        ("set", &["t[0]", "269.5"], "marks missing values"),
        ("set", &["t[0]", "0,5"], "ambiguous"),
        ("set", &["count[0]", "1.5"], "does not fit"),
        ("set", &["count[0]", "2000-01-01"], "only real numbers"),
        ("set", &["time[0]", "2001-02-29"], "has no 2001-02-29"),
        ("set", &["time[0]", "2001-02-01T12:00"], "does not fit its units"),
        ("set", &["t@_FillValue", "-2"], "fixed once"),
        ("set", &["rain@_FillValue", "-2"], "--raw"),
        ("set", &["t@scale_factor", "half"], "does not fit"),
        ("set", &["t@valid_range", "[200, 330]"], "counts stored numbers"),
        ("set", &["t@valid_range", "5"], "two values"),
        ("set", &["t@valid_max", "5", "--type", "f8"], "its variable's type"),
        ("set", &["t@grid", "[[1], [2]]"], "one axis"),
        ("set", &["t@half", "1", "--type", "f2"], "no type"),
        ("set", &["t@DIMENSION_LIST", "1", "--type", "i4"], "bookkeeping"),
        ("set", &["edge@note", "x"], "--raw"),
        ("rm", &["t@_FillValue"], "never written"),
        ("rm", &["time@CLASS"], "bookkeeping"),
        ("rm", &["edge", "--force"], "needs the dimension /edge"),
        ("rm", &["time"], "--force"),
        ("mv", &["time", "inner/time"], "would lose its dimension /time"),
        ("mv", &["t", "t "], "does not allow"),
        ("mv", &["t@add_offset", "t@NAME"], "bookkeeping"),
    ] {
        sandbox.says(&[&[subcommand, "w.nc"], arguments].concat(), 1, words);
        assert!(fs::read(sandbox.path("w.nc")).unwrap() == before, "{arguments:?}");
    }
    sandbox.ok(&["set", "w.nc", "t@_FillValue", "-1"]);
    assert_eq!(attribute(&sandbox, "w.nc", "t", "_FillValue").read_dyn().unwrap().dtype(), &DType::of::<i16>());
}

#[test]
fn a_removed_coordinate_leaves_its_dimension() {
    let sandbox = weather("standard");
    sandbox.ok(&["mv", "w.nc", "time", "de\u{301}but"]);
    sandbox.says(&["rm", "w.nc", "début", "--force"], 0, "stays as a dimension");
    assert!(sandbox.ok(&["ls", "w.nc", "rain"]).contains("(début: 3)"));
    sandbox.says(&["cat", "w.nc", "début"], 1, "bookkeeping");
}

#[test]
fn attributes_keep_their_types() {
    let sandbox = Sandbox::new();
    let day = DynArray::from_bytes((), npy::parse_descr("M8[D]").unwrap(), vec![0; 8]).unwrap();
    sandbox.write_hdf5("a.h5", |out| {
        out.set_attr("/", "gain", array([1], [1f32]))?;
        out.set_attr("/", "count", 1u8)?;
        out.set_attr("/", "day", &day)?;
        out.set_attr("/", "version", "1.9")
    });
    for (name, typed, dtype, printed) in [
        ("gain", ".1", DType::of::<f32>(), "[0.1]"),
        ("count", "007", DType::of::<u8>(), "7"),
        ("version", "1.10", DType::of::<String>(), "1.10"),
        ("version", "[1, 2]", DType::of::<String>(), "[1, 2]"),
        ("day", "2024-03-01", day.dtype().clone(), "'2024-03-01'"),
        ("new", "[+0.02, 5.]", DType::of::<f64>(), "[0.02 5.  ]"),
        ("code", "007", DType::of::<String>(), "007"),
    ] {
        sandbox.ok(&["set", "a.h5", &format!("@{name}"), typed]);
        assert_eq!(attribute(&sandbox, "a.h5", "/", name).dtype().untagged().to_string(), dtype.to_string(), "{name}");
        assert_eq!(sandbox.ok(&["cat", "a.h5", &format!("@{name}")]).trim_end(), printed);
    }
    sandbox.says(&["set", "a.h5", "@count", "1.5"], 1, "--type");
    sandbox.says(&["set", "a.h5", "@day", "2024-03-01T12:00"], 1, "cannot hold");
    sandbox.says(&["set", "a.h5", "@other", "0,02"], 1, "ambiguous");
    sandbox.ok(&["set", "a.h5", "@count", "1.5", "--type", "float32"]);
    assert_eq!(attribute(&sandbox, "a.h5", "/", "count").dtype(), &DType::of::<f32>());
}

#[test]
fn text_is_read_and_set_in_its_encoding() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    let mut out = netcdf::Writer::create(sandbox.path("w.nc"))?;
    out.add_dimension("letters", Some(4))?;
    out.variable("city", &["letters"]).create(&npy::parse_descr("S1")?)?;
    out.set_attr("city", "_Encoding", "ISO-8859-1")?;
    out.finish()?;
    sandbox.ok(&["set", "w.nc", "city", "Köln"]);
    assert_eq!(sandbox.open_hdf5("w.nc").dataset("city")?.read_dyn()?.as_bytes(), Some(&b"K\xf6ln"[..]));
    assert_eq!(sandbox.ok(&["cat", "--csv", "w.nc", "city"]), "Köln\n");
    sandbox.says(&["set", "w.nc", "city", "Łódź"], 1, "does not fit");
    Ok(())
}

#[test]
fn a_missing_value_counts_in_whichever_block_it_is() {
    // The command reads so many numbers of 64 bits at a time.
    const BLOCK: u64 = 4 << 20;

    let sandbox = Sandbox::new();
    let write = |name: &str, first: i64, last: i64| {
        let mut out = netcdf::Writer::create(sandbox.path(name))?;
        out.add_dimension("x", Some(BLOCK + 2))?;
        out.variable("n", &["x"]).fill_value(-1i64).create(DType::of::<i64>())?;
        out.write("n", [0], vec![0i64; BLOCK as usize + 2])?;
        out.write("n", [0], [first])?;
        out.write("n", [BLOCK + 1], [last])?;
        out.finish()
    };
    for (name, first, last) in
        [("none.nc", -5, 5), ("late.nc", -5, -1), ("early.nc", -1, 5), ("huge.nc", i64::MAX - 1, -1)]
    {
        write(name, first, last).unwrap();
    }
    let extremes_and_nans = |name| {
        let row = squeezed(&sandbox.ok(&["stats", name])).remove(1);
        [2, 3, 5].map(|column| row.split(' ').nth(column).unwrap().to_owned())
    };
    assert_eq!(extremes_and_nans("none.nc"), ["-5", "5", "0"]);
    assert_eq!(extremes_and_nans("late.nc"), ["-5.0", "0.0", "1"]);
    assert_eq!(extremes_and_nans("early.nc"), ["0.0", "5.0", "1"]);
    sandbox.says(&["stats", "huge.nc"], 1, "no float is exactly 9223372036854775806");
    let differences = sandbox.run(&["diff", "none.nc", "late.nc"]).out;
    assert_eq!(differences, "/n: 1 of 4194306 differs\n  [4194305]  5 in A, nan in B\n");
}

#[test]
fn enums_are_summarized_with_or_without_missing_values() {
    let sandbox = Sandbox::new();
    let variants = [Variant::new("dry", 0), Variant::new("wet", 1), Variant::new("unknown", -1)];
    let dtype = DType::new(2, Kind::Enum(IntType::new(true, 16, ByteOrder::NATIVE), variants.into())).unwrap();
    sandbox.write_hdf5("a.nc", |out| {
        for (name, codes) in [("full", [0i16, 1]), ("gap", [1, -1])] {
            out.dataset(name).write(DynArray::from_bytes([2], dtype.clone(), codes.map(i16::to_ne_bytes).concat())?)?;
            out.set_attr(name, "missing_value", -1i16)?;
        }
        Ok(())
    });
    assert_eq!(squeezed(&sandbox.ok(&["stats", "a.nc"]))[1..], ["/full 2 0 1 0.5 0", "/gap 2 1.0 1.0 1.0 1"]);
}

#[test]
fn a_variable_is_edited_by_its_name_beside_a_dimension_of_that_name() {
    let sandbox = Sandbox::new();
    let write = || {
        let mut out = netcdf::Writer::create(sandbox.path("a.nc"))?;
        out.add_dimension("é", Some(3))?;
        out.add_dimension("x", Some(2))?;
        out.variable("é", &["x"]).create(DType::of::<i32>())?;
        out.finish()
    };
    write().unwrap();
    sandbox.ok(&["set", "a.nc", "é@units", "K"]);
    sandbox.ok(&["set", "a.nc", "e\u{301}@title", "decomposed"]);
    for (name, text) in [("units", "K"), ("title", "decomposed")] {
        assert_eq!(attribute(&sandbox, "a.nc", "_nc4_non_coord_é", name).read_scalar::<String>().unwrap(), text);
    }
}
