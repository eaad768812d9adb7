//! The flags of `convert` for the filters that pack numbers, and for Blosc2.

use arrayio::{ReadArray, h5};

use crate::sandbox::Sandbox;

fn with_signal() -> (Sandbox, Vec<i16>) {
    let sandbox = Sandbox::new();
    let signal = (0..3000).map(|index| 500 + index % 37).collect();
    let mut out = h5::Writer::create(sandbox.path("in.h5")).unwrap();
    out.dataset("x").shuffle().filter(h5::Codec::scale_offset(0)).deflate(1).write(&signal).unwrap();
    out.finish().unwrap();
    (sandbox, signal)
}

#[test]
fn flags_order_filters_as_h5py_does_and_keep_integers() {
    let (sandbox, signal) = with_signal();
    let cases: [(&[&str], &[u16]); 7] = [
        (&["--chunks=700"], &[6, 2, 1]),
        (&["--szip=8", "--fletcher32"], &[2, 4, 3]),
        (&["--deflate=1", "--shuffle", "--scale-offset=3"], &[6, 2, 1]),
        (&["--nbit"], &[5]),
        (&["--vbz=1"], &[32020]),
        (&["--blosc=lz4hc,9"], &[32001]),
        (&["--blosc2=zstd,3,bit"], &[32026]),
    ];
    for (flags, expected) in cases {
        sandbox.ok(&[&["convert", "in.h5", "out.h5", "-f"], flags].concat());
        let data = sandbox.open_hdf5("out.h5").dataset("x").unwrap();
        let ids: Vec<_> = data.filters().unwrap().iter().map(h5::StoredFilter::id).collect();
        assert_eq!((&ids[..], &data.read::<i16>().unwrap()[..]), (expected, &signal[..]), "{flags:?}");
    }
}

#[test]
fn impossible_choices_are_wrong_calls() {
    let (sandbox, _) = with_signal();
    sandbox.says(&["convert", "in.h5", "out.h5", "--szip=7"], 2, "even number");
    sandbox.says(&["convert", "in.h5", "out.h5", "--blosc2=snappy"], 2, "no snappy");
    sandbox.says(&["convert", "in.h5", "out.h5", "--vbz=1", "--shuffle"], 2, "cannot be used with");
}
