//! `concat`, and `--sel` by coordinates. `cargo xtask check conventions` compares both with xarray.

#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "command/sandbox.rs"]
mod sandbox;

use arrayio::h5::{Codec, Zfp};
use arrayio::netcdf::Writer;
use arrayio::{Array, DType, Encoding, ReadArray, Result, npy};
use sandbox::{Sandbox, array};

/// Four days from `start`, at three latitudes.
fn write(sandbox: &Sandbox, name: &str, start: &str, more: impl FnOnce(&mut Writer) -> Result<()>) {
    let write = || {
        let mut out = Writer::create(sandbox.path(name))?;
        out.add_dimension("time", None)?;
        out.add_dimension("lat", Some(3))?;
        out.variable("time", &["time"]).write([12, 36, 60, 84])?;
        out.set_attr("time", "units", format!("hours since {start}"))?;
        out.variable("lat", &["lat"]).write([10.1f32, 20.1, 30.1])?;
        out.variable("t", &["time", "lat"]).chunks([2, 3]).deflate(1).write(array([4, 3], 0..12))?;
        more(&mut out)?;
        out.finish()
    };
    write().unwrap();
}

fn stored_chunks(sandbox: &Sandbox, file: &str, path: &str) -> Vec<Vec<u8>> {
    let dataset = sandbox.open_hdf5(file).dataset(path).unwrap();
    dataset.chunks().unwrap().iter().map(|chunk| dataset.read_chunk(chunk).unwrap()).collect()
}

#[test]
fn lossy_chunks_move_as_stored_or_are_kept_exactly() {
    let sandbox = Sandbox::new();
    for (name, start, chunk) in [("a.nc", "2024-01-01", 4), ("b.nc", "2024-02-01", 4), ("c.nc", "2024-03-01", 3)] {
        write(&sandbox, name, start, |out| {
            let values = array([4, 3], (0..12).map(|at| f64::from(at * chunk).sin()));
            let builder = out.hdf5().dataset("u").unlimited(0).chunks([chunk as u64, 3]);
            builder.filter(Codec::zfp(Zfp::Accuracy(0.1))).write(values)?;
            out.hdf5().attach_scale("u", 0, "time")?;
            out.hdf5().attach_scale("u", 1, "lat")
        });
    }
    sandbox.ok(&["concat", "b.nc", "a.nc", "--along", "time", "-o", "ab.nc"]);
    assert_eq!(
        stored_chunks(&sandbox, "ab.nc", "u"),
        ["a.nc", "b.nc"].map(|file| stored_chunks(&sandbox, file, "u")).concat()
    );
    sandbox.ok(&["concat", "a.nc", "c.nc", "--along", "time", "-o", "ac.nc"]);
    let values = |file| sandbox.open_hdf5(file).dataset("u").unwrap().read::<f64>().unwrap().into_vec();
    assert_eq!(values("ac.nc"), [values("a.nc"), values("c.nc")].concat());
}

#[test]
fn concat_refuses_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    write(&sandbox, "a.nc", "2024-01-01", |_| Ok(()));
    write(&sandbox, "b.nc", "2024-01-03", |out| out.variable("extra", &["lat"]).write([1, 2, 3]).map(drop));
    let says =
        |more: &[&str], status, words| sandbox.says(&[&["concat", "a.nc", "b.nc"], more].concat(), status, words);
    says(&["--along=time", "-o", "c.nc"], 1, "/extra cannot be joined: in a.nc it is missing");
    says(&["--along=time", "-o", "c.nc", "-x", "extra"], 1, "overlap; --keep-order");
    says(&["--along=time", "-o", "c.nc", "-x", "extar"], 1, "no file has a variable /extar");
    says(&["--along=day", "-o", "c.nc"], 1, "no array has the dimension day; there are: lat, time");
    says(&["--along=time", "-o", "a.nc", "--force"], 1, "is also the input");
    says(&["--along=time", "-o", "c.npz"], 2, "writes netCDF-4");
    says(&["missing.nc", "--along=time", "-o", "c.nc"], 1, "missing.nc");
    assert_eq!(sandbox.names(), ["a.nc", "b.nc"]);
    says(&["--along=time", "-o", "c.nc", "-x", "extra", "--keep-order"], 0, "");
    let times = sandbox.open_hdf5("c.nc").dataset("time").unwrap().read::<i32>().unwrap();
    assert_eq!(times[..], [12, 36, 60, 84, 60, 84, 108, 132]);
    says(&["--along=time", "-o", "c.nc"], 1, "--force");
}

#[test]
fn sel_takes_values_and_dates() {
    let sandbox = Sandbox::new();
    write(&sandbox, "a.nc", "2024-01-01", |_| Ok(()));
    let cases: [(&str, &[f64]); 7] = [
        ("lat=10.1:20.1", &[0.0, 1.0, 3.0, 4.0, 6.0, 7.0, 9.0, 10.0]),
        ("lat=33.0", &[2.0, 5.0, 8.0, 11.0]),
        ("time=2024-01-02", &[3.0, 4.0, 5.0]),
        ("time=2024-01-01", &[0.0, 1.0, 2.0]),
        ("time=2024-01-03T12:00:", &[6.0, 7.0, 8.0, 9.0, 10.0, 11.0]),
        ("time=:2024-01-04T12:00:00:3", &[0.0, 1.0, 2.0, 9.0, 10.0, 11.0]),
        ("time=30.0:40", &[3.0, 4.0, 5.0]),
    ];
    for (cut, wanted) in cases {
        sandbox.ok(&["convert", "a.nc", "t.npy", "t", "--force", "--sel", cut]);
        let found: Array<f64> = npy::load(sandbox.path("t.npy")).unwrap();
        assert_eq!((&found[..], found.shape().len()), (wanted, 2), "{cut}");
    }
    for (cut, status, words) in [
        ("lat=40.0:50.0", 1, "no value lies in the range 40.0:50.0; it runs from 10.1 to 30.1"),
        ("lat=30.0:10.0", 1, "no value lies"),
        ("time=2023-01-01", 1, "it runs from 2024-01-01T12:00:00 to 2024-01-04T12:00:00"),
        ("time=2024-02-30", 1, "has no 2024-02-30"),
        ("lat=2024-01-01", 1, "holds no times"),
        ("lta=1.0", 1, "no dimension \"lta\""),
        ("lat=1.0:north", 2, "neither a number nor a date"),
    ] {
        sandbox.says(&["convert", "a.nc", "part.nc", "--sel", cut], status, words);
    }
}

#[test]
fn sel_cuts_what_decoding_pads_or_spells() {
    let sandbox = Sandbox::new();
    write(&sandbox, "a.nc", "2024-01-01", |out| {
        out.variable("short", &["time"]).fill_value(-1.0).write([5.0, 6.0])?;
        let letters =
            arrayio::DynArray::from_bytes([4, 3], DType::fixed_string(1, Encoding::Ascii)?, b"abcdefghijkl".into())?;
        out.variable("code", &["time", "lat"]).write(letters)?;
        out.set_attr("code", "_Encoding", "ascii")
    });
    sandbox.ok(&["convert", "a.nc", "a.npz", "short", "code", "--sel", "time=[2,1]"]);
    assert_eq!(sandbox.ok(&["cat", "a.npz", "--csv"]), "code,short\nghi,nan\ndef,6.0\n");
    sandbox.says(&["convert", "a.nc", "b.npz", "code", "--sel", "lat=:2"], 1, "characters of its strings");
}
