//! Decoding, `--raw`, `--bfloat16`, and outputs named `.nc` and `.mat`. Expected values are arithmetic, or the layout of MATLAB's
//! own files. `cargo xtask check conventions` compares with netCDF4 and matio.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use arrayio::matlab::{self, Sparse, Value};
use arrayio::{ByteOrder, DType, DynArray, IntType, Kind, netcdf, npy};
use sandbox::{Sandbox, array, squeezed};

fn weather(change: impl FnOnce(&mut netcdf::Writer) -> arrayio::Result<()>) -> arrayio::Result<Sandbox> {
    let sandbox = Sandbox::new();
    let mut out = netcdf::Writer::create(sandbox.path("w.nc"))?;
    out.add_dimension("time", None)?;
    out.add_dimension("x", Some(2))?;
    out.variable("time", &["time"]).create(DType::of::<i32>())?;
    out.set_attr("time", "units", "days since 2000-01-01")?;
    out.write("time", [0], [0, 31, 60])?;
    out.variable("t", &["time", "x"]).fill_value(-1i16).create(DType::of::<i16>())?;
    out.set_attr("t", "scale_factor", 0.5)?;
    out.set_attr("t", "add_offset", 270.0)?;
    out.set_attr("t", "units", "K")?;
    out.write("t", [0, 0], array([2, 2], [2i16, -1, 4, 12]))?;
    change(&mut out)?;
    out.finish().map(|()| sandbox)
}

#[test]
fn packed_values_are_decoded_unless_raw_is_given() {
    let sandbox = weather(|_| Ok(())).unwrap();
    assert_eq!(sandbox.ok(&["cat", "--csv", "w.nc", "t"]), "271.0,nan\n272.0,276.0\nnan,nan\n");
    let decoded = sandbox.run(&["stats", "w.nc", "t"]);
    assert_eq!((&*squeezed(&decoded.out)[1], &*decoded.err), ("/t 6 271.0 276.0 273.0 3", ""));
    assert_eq!(sandbox.ok(&["cat", "--raw", "--csv", "w.nc", "t"]), "2,-1\n4,12\n");
    assert_eq!(sandbox.ok(&["cat", "--raw", "--decode", "--csv", "w.nc", "t[1]"]), "272.0\n276.0\n");
    sandbox.says(&["convert", "--decode", "w.nc", "x.h5"], 2, "--decode");
}

#[test]
fn listings_and_plots_name_the_dimensions() {
    let sandbox = weather(|_| Ok(())).unwrap();
    let listing = sandbox.ok(&["ls", "-a", "w.nc"]);
    assert!(listing.contains("(time: 3, x: 2)") && listing.contains("@units"), "{listing}");
    assert!(!["DIMENSION_LIST", "_NCProperties", "  x "].iter().any(|hidden| listing.contains(hidden)), "{listing}");
    let plot = sandbox.ok(&["plot", "w.nc", "t[:, 0]"]);
    assert!(plot.contains("[K]  across: time") && plot.contains(" 2000-03-01\n"), "{plot}");
}

#[test]
fn malformed_attributes_are_named() {
    let sandbox = weather(|out| out.set_attr("t", "scale_factor", "half")).unwrap();
    sandbox.says(&["cat", "w.nc", "t"], 1, "scale_factor");
    let sandbox = weather(|out| out.set_attr("t", "valid_range", [1i16, 2, 3])).unwrap();
    sandbox.says(&["cat", "w.nc", "t"], 1, "valid_range");
    let sandbox = weather(|out| out.set_attr("t", "missing_value", 1e20)).unwrap();
    sandbox.says(&["cat", "w.nc", "t"], 0, "missing_value is not applied");
    sandbox
        .write_hdf5("m.mat", |out| out.dataset("c").write([1.0]).and_then(|c| out.set_attr(c, "MATLAB_class", "cell")));
    sandbox.says(&["cat", "m.mat", "c"], 1, "MATLAB_class");
}

#[test]
fn long_integers_are_never_rounded() {
    let write = |values: [i64; 2]| {
        weather(|out| out.variable("id", &["x"]).create(DType::of::<i64>()).and_then(|id| out.write(id, [0], values)))
    };
    let exact = write([(1 << 53) + 1, 0]).unwrap();
    assert_eq!(exact.ok(&["cat", "--csv", "w.nc", "id"]), "9007199254740993\n0\n");
    assert!(exact.ok(&["stats", "w.nc"]).contains("9007199254740993"));
    assert_eq!(exact.ok(&["diff", "w.nc", "w.nc"]), "");
    let masked = write([(1 << 53) + 1, i64::MIN + 2]).unwrap();
    masked.says(&["cat", "w.nc", "id"], 1, "9007199254740993");
    assert_eq!(masked.ok(&["cat", "w.nc", "id[0]"]), "9007199254740993\n");
}

#[test]
fn other_hdf5_files_keep_values_that_netcdf_would_mask() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| out.dataset("pixels").write([65535u16]).map(drop));
    assert_eq!(sandbox.ok(&["cat", "--csv", "a.h5"]), "65535\n");
    sandbox.ok(&["set", "a.h5", "pixels@scale_factor", "2"]);
    assert_eq!(sandbox.ok(&["cat", "--csv", "a.h5"]), "131070.0\n");
}

#[test]
fn matlabs_values_come_in_its_order() {
    let sandbox = Sandbox::new();
    let mut out = matlab::Writer::create(sandbox.path("m.mat")).unwrap();
    let values = DynArray::new([5.0, 7.0]).unwrap();
    out.write(
        "s",
        &Value::Sparse(Sparse { rows: 2, column_starts: vec![0, 1, 1, 2], row_indices: vec![1, 0], values }),
    )
    .unwrap();
    out.write("names", &Value::Cell(vec![Value::text("Köln"), Value::text("")].into())).unwrap();
    out.write("title", &Value::text("a 😀")).unwrap();
    out.finish().unwrap();
    let csv = |name| sandbox.ok(&["cat", "--csv", "m.mat", name]);
    assert_eq!([csv("s"), csv("names"), csv("title")], ["0.0,0.0,7.0\n5.0,0.0,0.0\n", "Köln,\n", "a 😀\n"]);
    let listing = squeezed(&sandbox.ok(&["ls", "m.mat"]));
    assert_eq!(listing, ["/", "names (1, 2) cell", "s (2, 3) double", "title (1, 4) char"]);
}

#[test]
fn pytables_times_are_seconds() {
    let sandbox = Sandbox::new();
    let dtype = DType::new(8, Kind::Time(IntType::new(true, 64, ByteOrder::Little))).unwrap();
    let time = DynArray::from_bytes([1], dtype, ((1000i64 << 32) + 250_000).to_le_bytes().into()).unwrap();
    sandbox.write_hdf5("t.h5", |out| out.dataset("t").write(time).map(drop));
    assert_eq!(sandbox.ok(&["cat", "--csv", "t.h5"]), "1000.25\n");
}

#[test]
fn bfloat16_goes_through_hdf5_and_back_with_its_bits() {
    let sandbox = Sandbox::new();
    sandbox.save(
        "w.npy",
        DynArray::from_bytes([2], npy::parse_descr("'<V2'").unwrap(), vec![0x80, 0x3f, 0x20, 0xc0]).unwrap(),
    );
    sandbox.ok(&["convert", "--bfloat16", "w.npy", "w.h5"]);
    assert_eq!(sandbox.ok(&["cat", "--csv", "w.h5"]), "1.0\n-2.5\n");
    sandbox.ok(&["convert", "--bfloat16", "w.h5", "back.npy"]);
    assert_eq!(std::fs::read(sandbox.path("back.npy")).unwrap(), std::fs::read(sandbox.path("w.npy")).unwrap());
}
