//! What `convert` keeps whole, and what it says where it cannot.

#[allow(dead_code)]
#[path = "command/sandbox.rs"]
mod sandbox;

use std::path::Path;

use arrayio::h5::StoredFilter;
use arrayio::{ByteOrder, DType, DynArray, ReadArray, h5, npy};
use sandbox::{CLIMATE, Sandbox, fixture};

fn paths(file: &h5::File) -> Vec<String> {
    file.walk().map(|entry| entry.unwrap().path().to_owned()).collect()
}

#[test]
fn a_picked_variable_brings_its_dimensions() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&["convert", &fixture("hdf5/netcdf4.nc"), "a.nc", "pressure", "-x", "lat"]);
    assert_eq!(outcome.err, "note: /lat stays as a netCDF dimension without values\n");
    assert_eq!(paths(&sandbox.open_hdf5("a.nc")), ["/lat", "/lon", "/pressure", "/time"]);
}

#[test]
fn a_missing_virtual_source_is_named() {
    let sandbox = Sandbox::new();
    let original = fixture("hdf5/virtual_missing_sources.h5");
    let file = h5::File::open(&original).unwrap();
    let datasets = file.entries().unwrap().filter_map(|entry| entry.open().ok()?.into_dataset().ok());
    let mut missing = datasets.flat_map(|dataset| dataset.missing_sources().unwrap());
    let source = missing.find(|source| !Path::new(&original).with_file_name(source.file_name()).exists()).unwrap();
    for copy in ["a.h5", "a.npz"] {
        sandbox.says(&["convert", &original, copy], 1, source.file_name());
        assert!(!sandbox.path(copy).exists());
        sandbox.says(&["convert", &original, copy, "--fill-missing"], 0, source.file_name());
    }
}

#[test]
fn big_endian_numbers_are_stored_little_endian_under_zfp() {
    let sandbox = Sandbox::new();
    let big = DType::of::<f32>().with_order(ByteOrder::Big);
    sandbox.write_hdf5("a.h5", |out| out.dataset("x").dtype(&big).fill_value(2.5f32).write([1.5f32; 16]).map(drop));
    sandbox.says(&["convert", "a.h5", "b.h5", "--zfp", "reversible"], 0, "/x is stored little-endian");
    let copy = sandbox.open_hdf5("b.h5").dataset("x").unwrap();
    assert_eq!(*copy.dtype(), big.with_order(ByteOrder::Little));
    assert_eq!(copy.read::<f32>().unwrap().into_vec(), [1.5; 16]);
    assert_eq!(copy.fill_value().unwrap().unwrap().read_scalar::<f32>().unwrap(), 2.5);
}

#[test]
fn a_rate_that_saves_nothing_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", [1.5f32; 16]);
    sandbox.says(&["convert", "a.npy", "b.h5", "--zfp", "rate=32", "--fletcher32"], 0, "that rate saves nothing");
    let filters = sandbox.open_hdf5("b.h5").dataset("data").unwrap().filters().unwrap();
    assert_eq!(Vec::from_iter(filters.iter().map(StoredFilter::name)), ["fletcher32"]);
}

#[test]
fn chunks_that_are_stored_exactly_are_counted() {
    let sandbox = Sandbox::new();
    let mut kelvin = [281.25f32; 64];
    (kelvin[1], kelvin[40]) = (1e20, f32::NAN);
    sandbox.save("a.npy", kelvin);
    sandbox.says(
        &["convert", "a.npy", "b.h5", "--zfp", "accuracy=0.01", "--chunks", "16"],
        0,
        "2 chunks are stored exactly",
    );
    assert!((sandbox.open_hdf5("b.h5").dataset("data").unwrap().read::<f32>().unwrap()[0] - 281.25).abs() <= 0.01);
}

#[test]
fn dates_come_back_from_hdf5() {
    let sandbox = Sandbox::new();
    let dates = npy::parse_descr("[('day', '<M8[D]'), ('wait', '>m8[ms]')]").unwrap();
    sandbox.save("a.npy", DynArray::from_bytes([2], dates, (0..32).collect()).unwrap());
    sandbox.ok(&["convert", "a.npy", "b.h5"]);
    sandbox.ok(&["convert", "b.h5", "c.npz"]);
    sandbox.ok(&["convert", "c.npz", "d.npy"]);
    let [before, after] = ["a.npy", "d.npy"].map(|name| std::fs::read(sandbox.path(name)).unwrap());
    assert_eq!(before, after);
}

#[test]
fn latin_1_text_becomes_bytes_in_numpy() {
    let sandbox = Sandbox::new();
    let mut out = h5::Writer::in_memory();
    out.dataset("words").write(["caf?", "x"]).unwrap();
    let mut bytes = out.into_bytes().unwrap();
    let word = bytes.windows(4).position(|window| window == b"caf?").unwrap();
    bytes[word + 3] = 0xe9;
    std::fs::write(sandbox.path("a.h5"), bytes).unwrap();
    sandbox.ok(&["convert", "a.h5", "b.npy"]);
    let words = npy::File::open(sandbox.path("b.npy")).unwrap().read_dyn().unwrap();
    assert_eq!((words.dtype().to_string(), words.as_bytes()), ("|S4".into(), Some(&b"caf\xe9x\0\0\0"[..])));
}

/// A limit on the size of files makes writes fail as a full disk does.
#[cfg(unix)]
#[test]
fn a_failure_to_write_does_not_advise_to_exclude() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| out.dataset("x").write(vec![1u8; 16 << 20]).map(drop));
    for (original, copy) in [("a.h5", "b.h5"), ("a.h5", "b.npz"), (CLIMATE, "b.h5")] {
        let script = r#"trap "" XFSZ; ulimit -f 8; exec "$@""#;
        let arguments = ["-c", script, "sh", env!("CARGO_BIN_EXE_arrayio"), "convert", original, copy];
        let output = std::process::Command::new("sh").args(arguments).current_dir(sandbox.path("")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains("error:") && message.contains(copy) && !message.contains("--exclude"), "{message}");
    }
    assert_eq!(sandbox.names(), ["a.h5"]);
}
