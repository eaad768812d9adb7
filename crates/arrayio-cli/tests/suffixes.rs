//! Outputs are what their suffix says. Expected values are arithmetic, or the layout of MATLAB's own files.
//! `cargo xtask check conventions` has netCDF4 and xarray read such outputs.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use arrayio::{DType, DynArray, ReadArray, matlab, netcdf, npz};
use sandbox::{Sandbox, array};

fn with_archive() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut archive = npz::Writer::create(sandbox.path("a.npz")).unwrap();
    archive.array("m").write(array([2, 3], 0..6i32)).unwrap();
    archive.array("2flags").write([true]).unwrap();
    archive.finish().unwrap();
    sandbox
}

fn text_attr(sandbox: &Sandbox, file: &str, path: &str, name: &str) -> String {
    sandbox.open_hdf5(file).get(path).unwrap().attr(name).unwrap().read_scalar().unwrap()
}

#[test]
fn a_mat_file_has_matlabs_names_and_axes() {
    let sandbox = with_archive();
    sandbox.says(&["convert", "a.npz", "a.mat"], 1, "MATLAB does not allow the name \"2flags\"");
    sandbox.ok(&["convert", "a.npz", "a.mat", "m", "--chunks", "1,3"]);
    let stored = sandbox.open_hdf5("a.mat").dataset("m").unwrap();
    assert_eq!(stored.read::<i32>().unwrap(), array([3, 2], [0, 3, 1, 4, 2, 5]));
    assert_eq!(stored.chunk_shape(), Some(&[3, 1][..]));
}

#[test]
fn records_become_a_struct_of_arrays() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    sandbox.save(
        "r.npy",
        DynArray::from_fields([2], [("id", DynArray::new([7u8, 9])?), ("x", DynArray::new([0.5, 1.5])?)])?,
    );
    sandbox.ok(&["convert", "r.npy", "r.mat"]);
    let file = sandbox.open_hdf5("r.mat");
    assert_eq!(file.dataset("data/x")?.read::<f64>()?, array([2, 1], [0.5, 1.5]));
    assert_eq!(text_attr(&sandbox, "r.mat", "data/id", "MATLAB_class"), "uint8");
    Ok(())
}

#[test]
fn netcdf_goes_to_matlab_decoded_and_with_datenums() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    let mut out = netcdf::Writer::create(sandbox.path("w.nc"))?;
    out.add_dimension("time", None)?;
    out.variable("time", &["time"]).write([0, 36])?;
    out.set_attr("time", "units", "hours since 2000-01-01")?;
    out.variable("g/t", &["time"]).dtype(DType::of::<i16>()).fill_value(-1).write([5, -1])?;
    out.set_attr("g/t", "scale_factor", 0.5)?;
    out.finish()?;
    sandbox.says(&["convert", "w.nc", "w.mat"], 0, "datenum");
    let file = sandbox.open_hdf5("w.mat");
    assert!(file.user_block()?.starts_with(b"MATLAB 7.3"));
    assert_eq!(file.dataset("time")?.read::<f64>()?[..], [730_486.0, 730_487.5]);
    let t = file.dataset("g/t")?.read::<f64>()?;
    assert!(t[0] == 2.5 && t[1].is_nan());
    assert_eq!(text_attr(&sandbox, "w.mat", "g", "MATLAB_class"), "struct");
    Ok(())
}

#[test]
fn cp_follows_the_convention_of_its_target() -> arrayio::Result<()> {
    let sandbox = with_archive();
    sandbox.ok(&["cp", "a.npz", "m", "a.mat", "s/m"]);
    sandbox.ok(&["cp", "a.mat", "s", "b.mat", "whole"]);
    sandbox.ok(&["cp", "a.mat", "s/m[1]", "b.mat", "whole/row"]);
    sandbox.says(&["cp", "a.mat", "s", "b.mat", "no name"], 1, "MATLAB does not allow");
    let file = matlab::File::open(sandbox.path("b.mat"))?;
    assert_eq!(file.variable("whole/row")?.array()?.read::<i32>()?, array([1, 3], [3, 4, 5]));
    assert_eq!(sandbox.open_hdf5("b.mat").get("whole")?.attr("MATLAB_fields")?.shape(), [2]);

    sandbox.ok(&["cp", "a.mat", "s/m", "a.nc", "m"]);
    let m = netcdf::File::open(sandbox.path("a.nc"))?.variable("m")?;
    assert_eq!((m.read::<i32>()?, m.dimensions()[1].name()), (array([2, 3], 0..6), "m_dim1"));
    assert!(m.attrs()?.is_empty());
    Ok(())
}

#[test]
fn a_translation_replaces_nothing_that_it_lacks() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        let scale = out.dataset("g/x").write([1, 2])?;
        out.make_scale(scale, "x")?;
        out.external_link("outside", "a.nc", "v")
    });
    sandbox.says(&["convert", "a.h5", "a.nc"], 0, "/outside is left out");
    sandbox.says(&["convert", "--force", "a.h5", "a.nc"], 1, "has its data there");
    sandbox.says(&["cp", "a.h5", "g", "a.nc", "g"], 1, "exists");
    sandbox.says(&["cp", "a.h5", "g/x", "a.nc", "g/x"], 1, "exists");
    sandbox.ok(&["convert", "--raw", "a.h5", "plain.mat"]);
    sandbox.says(&["convert", "--force", "plain.mat", "plain.mat"], 1, "another format");
}

#[test]
fn raw_copies_are_plain_hdf5() {
    let sandbox = with_archive();
    sandbox.says(&["convert", "--raw", "a.npz", "a.mat"], 0, "nothing makes it a file of MATLAB");
    sandbox.says(&["cp", "--raw", "a.npz", "m", "a.nc", "m"], 0, "nothing makes it a file of netCDF");
    for name in ["a.mat", "a.nc"] {
        let m = sandbox.open_hdf5(name).dataset("m").unwrap();
        assert!(m.shape() == [2, 3] && m.attrs().unwrap().is_empty());
    }
}

#[test]
fn other_suffixes_keep_the_format_of_the_input() {
    let sandbox = with_archive();
    sandbox.says(&["convert", "a.npz", "a.h5ad"], 0, "AnnData");
    sandbox.ok(&["convert", "a.h5ad", "a.cool"]);
    assert_eq!(sandbox.open_hdf5("a.cool").dataset("m").unwrap().shape(), [2, 3]);
    sandbox.ok(&["convert", "a.npz", "a.backup"]);
    assert!(npz::File::open(sandbox.path("a.backup")).is_ok());
    sandbox.says(&["convert", "a.cool", "a.csv"], 2, "names no format");
}

#[test]
fn a_new_compressor_keeps_a_shuffle_where_it_helps() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("plain").deflate(1).write([1; 64])?;
        out.dataset("shuffled").shuffle().deflate(1).write([1; 64]).map(drop)
    });
    let filters_after = |output: &str, flags: &[&str]| {
        sandbox.ok(&[&["convert", "--force", "a.h5", output], flags].concat());
        let names = |name| {
            let filters = sandbox.open_hdf5(output).dataset(name).unwrap().filters().unwrap();
            Vec::from_iter(filters.iter().map(|filter| filter.name())).join(" ")
        };
        ["plain", "shuffled"].map(names)
    };
    assert_eq!(filters_after("b.h5", &["--zstd", "3"]), ["zstd", "shuffle zstd"]);
    assert_eq!(filters_after("b.nc", &["--zstd", "3"]), ["zstd", "shuffle zstd"]);
    assert_eq!(filters_after("b.h5", &["--zstd", "3", "--no-filters"]), ["zstd", "zstd"]);
    assert_eq!(filters_after("b.h5", &["--blosc", "lz4"]), ["blosc", "blosc"]);
}
