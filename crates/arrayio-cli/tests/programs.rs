//! Copies stay fit for netCDF and MATLAB, whatever their input and their flags.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use arrayio::{DType, DynArray, ReadArray};
use sandbox::{Sandbox, array};

#[test]
fn a_name_does_not_make_a_source_netcdfs() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    for tracks_order in [false, true] {
        let mut out = arrayio::h5::Writer::options().track_order(tracks_order).create(sandbox.path("h.nc"))?;
        out.dataset("flag").write(true)?;
        out.finish()?;
        sandbox.ok(&["convert", "-f", "h.nc", "o.nc"]);
        sandbox.ok(&["cp", "h.nc", "flag", "o.nc", "again"]);
        for name in ["flag", "again"] {
            assert_eq!(*sandbox.open_hdf5("o.nc").dataset(name)?.dtype(), DType::of::<i8>());
        }
        sandbox.ok(&["convert", "-f", "h.nc", "h.nc"]);
    }
    Ok(())
}

#[test]
fn an_old_netcdf_file_without_marks_stays_as_stored() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    let mut out = arrayio::h5::Writer::options().track_order(true).create(sandbox.path("old.nc"))?;
    let scale = out.dataset("x").write([1, 2])?;
    out.make_scale(scale, "x")?;
    out.dataset("gaps").write([7, u16::MAX])?;
    out.attach_scale("gaps", 0, "x")?;
    out.finish()?;
    sandbox.ok(&["convert", "old.nc", "o.nc"]);
    assert_eq!(*sandbox.open_hdf5("o.nc").dataset("gaps")?.dtype(), DType::of::<u16>());
    Ok(())
}

#[test]
fn a_plugins_filter_is_applied_with_a_note_from_any_input() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([2, 3], 0..6));
    for (suffix, flag) in [("nc", "--lzf"), ("nc", "--blosc=snappy"), ("mat", "--zstd=3")] {
        let [first, second] = ["a", "b"].map(|name| format!("{name}.{suffix}"));
        sandbox.says(&["convert", "-f", "a.npy", &first, flag], 0, "need that plugin");
        sandbox.says(&["convert", "-f", &first, &second, flag], 0, "need that plugin");
        sandbox.says(&["cp", &first, "data", &second, "n", flag], 0, "need that plugin");
        assert_eq!(sandbox.open_hdf5(&second).dataset("n").unwrap().filters().unwrap().len(), 1);
    }
}

#[test]
fn matlabs_values_in_a_plain_file_keep_matlabs_axes() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([2, 3], 0..6));
    sandbox.ok(&["convert", "a.npy", "a.mat"]);
    sandbox.write_hdf5("p.h5", |out| out.dataset("p").write([1]).map(drop));
    sandbox.ok(&["cp", "a.mat", "data", "p.h5", "m"]);
    sandbox.ok(&["convert", "p.h5", "p.nc"]);
    sandbox.ok(&["cp", "p.h5", "m[1]", "p.nc", "row"]);
    assert_eq!(sandbox.open_hdf5("p.nc").dataset("m")?.read::<i32>()?, array([2, 3], 0..6));
    assert_eq!(sandbox.open_hdf5("p.nc").dataset("row")?.read::<i32>()?[..], [3, 4, 5]);
    Ok(())
}

#[test]
fn record_variables_do_not_become_contiguous() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("fixed").deflate(1).write([1, 2])?;
        out.dataset("records").unlimited(0).deflate(1).write([1, 2]).map(drop)
    });
    sandbox.ok(&["convert", "a.h5", "a.nc"]);
    for input in ["a.h5", "a.nc"] {
        sandbox.says(&["convert", "-f", input, "b.nc", "--contiguous"], 0, "/records keeps its chunks");
        let file = sandbox.open_hdf5("b.nc");
        assert_eq!(file.dataset("records")?.max_shape(), [None]);
        assert!(file.dataset("records")?.filters()?.is_empty() && file.dataset("fixed")?.chunk_shape().is_none());
    }
    Ok(())
}

#[test]
fn a_float_that_is_netcdfs_default_fill_is_not_masked() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    sandbox.save("f.npy", [9.969_21e36f32, 1.0]);
    sandbox.says(&["convert", "f.npy", "f.nc"], 0, "gets a _FillValue");
    assert_eq!(sandbox.open_hdf5("f.nc").dataset("data")?.attr("_FillValue")?.read::<f32>()?[..], [-9.969_21e36]);
    Ok(())
}

#[test]
fn a_mat_file_stays_compressed() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("own").deflate(7).write([1; 64])?;
        out.dataset("other").filter(arrayio::h5::Codec::lzf()).write([1; 64]).map(drop)
    });
    sandbox.ok(&["convert", "a.h5", "a.mat"]);
    sandbox.ok(&["convert", "a.h5", "b.mat", "--contiguous"]);
    for name in ["own", "other"] {
        assert_eq!(
            sandbox.open_hdf5("a.mat").dataset(name)?.filters()?.last().map(|last| last.name()),
            Some("deflate")
        );
        assert!(sandbox.open_hdf5("b.mat").dataset(name)?.chunk_shape().is_none());
    }
    Ok(())
}

#[test]
fn a_mat_file_takes_months_and_array_members() -> arrayio::Result<()> {
    use arrayio::{ByteOrder, IntType, Kind, TimeBase, TimeUnit};

    let sandbox = Sandbox::new();
    let since_1970 = |count: i64, base| {
        let kind = Kind::DateTime(IntType::new(true, 64, ByteOrder::Little), TimeUnit::new(1, base));
        DynArray::from_bytes([1], DType::new(8, kind)?, count.to_le_bytes().to_vec())
    };
    let members = [
        ("month", since_1970(362, TimeBase::Months)?),
        ("year", since_1970(30, TimeBase::Years)?),
        ("pos", DynArray::new(array([1, 3], [4, 5, 6]))?),
    ];
    sandbox.save("r.npy", DynArray::from_fields([1], members)?);
    sandbox.ok(&["convert", "r.npy", "r.mat"]);
    let file = sandbox.open_hdf5("r.mat");
    assert_eq!(file.dataset("data/year")?.read::<f64>()?[..], [730_486.0]);
    assert_eq!(file.dataset("data/month")?.read::<f64>()?[..], [730_486.0 + 31.0 + 29.0]);
    assert_eq!(file.dataset("data/pos")?.read::<i32>()?, array([3, 1], [4, 5, 6]));
    Ok(())
}

#[test]
fn the_refusal_of_a_lone_array_names_its_cause() -> arrayio::Result<()> {
    let sandbox = Sandbox::new();
    sandbox.save("s.npy", DynArray::from_bytes([1], DType::fixed_string(1, arrayio::Encoding::Ascii)?, vec![0xff])?);
    sandbox.says(&["convert", "s.npy", "s.mat"], 1, "the input cannot be copied: MATLAB's text is Unicode");
    Ok(())
}
