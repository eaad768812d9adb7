//! Dates in HDF5, which h5py stores as opaque bytes with a `NUMPY:` tag.

use std::fs;

use arrayio::{DType, DynArray, ReadArray, npy};

use crate::sandbox::Sandbox;

/// 2020-01-02T03:04:05 and the second after it.
const TICKS: [i64; 2] = [1_577_934_245, 1_577_934_246];

fn array_of(descr: &str, ticks: [i64; 2]) -> DynArray {
    let dtype: DType = npy::parse_descr(descr).unwrap();
    DynArray::from_bytes([2], dtype, ticks.map(i64::to_le_bytes).concat()).unwrap()
}

fn with_dates(descr: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array_of(descr, TICKS));
    sandbox.ok(&["convert", "a.npy", "a.h5"]);
    sandbox
}

#[test]
fn they_are_printed_as_dates_but_dumped_as_stored() {
    let sandbox = with_dates("'<M8[s]'");
    assert_eq!(sandbox.ok(&["cat", "a.h5"]), "['2020-01-02T03:04:05' '2020-01-02T03:04:06']\n");
    assert!(sandbox.ok(&["dump", "--json", "a.h5"]).contains(r#""values":["a55d0d5e00000000","a65d0d5e00000000"]"#));
    let records = with_dates("[('when', '<M8[s]')]");
    assert!(records.ok(&["cat", "a.h5"]).contains("'2020-01-02T03:04:06'"));
    assert_eq!(records.ok(&["cat", "a.h5", "[0, 'when']"]), "'2020-01-02T03:04:05'\n");
}

#[test]
fn they_are_compared_and_saved_as_dates() {
    for descr in ["'<M8[s]'", "'<m8[ms]'", "[('when', '<M8[s]')]"] {
        let sandbox = with_dates(descr);
        sandbox.ok(&["diff", "a.npy", "a.h5", "--types"]);
        sandbox.save("other.npy", array_of(descr, [TICKS[0], 0]));
        assert!(sandbox.run(&["diff", "other.npy", "a.h5"]).out.contains("1 of 2 differs"), "{descr}");
        sandbox.ok(&["cat", "a.h5", "-o", "back.npy"]);
        let back = npy::File::open(sandbox.path("back.npy")).unwrap().read_dyn().unwrap();
        let expected = array_of(descr, TICKS);
        assert_eq!((back.dtype(), back.as_bytes()), (expected.dtype(), expected.as_bytes()));
    }
}

#[test]
fn they_are_referenced_as_dates() {
    let sandbox = with_dates("'<M8[s]'");
    sandbox.ok(&["refs", "a.h5", "-o", "refs.json"]);
    assert!(fs::read_to_string(sandbox.path("refs.json")).unwrap().contains(r#"\"dtype\":\"<M8[s]\""#));
}
