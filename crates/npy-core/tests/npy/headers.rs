use npy_core::ErrorKind::{Corrupt, Limit, Unsupported};
use npy_core::{File, Limits, ReadArray, Reader, Result};

use crate::{assert_fails, fixture, fixture_bytes, open, saved_fixtures, with_header};

fn open_with(descr: &str, shape: &str) -> Result<File> {
    open(with_header(&format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}"), &[0; 64]))
}

#[test]
fn the_header_tells_version_order_and_offset() -> Result<()> {
    let file = File::open(fixture("fortran_order.npy"))?;
    let header = file.header();
    assert_eq!(
        (header.version(), header.fortran_order(), npy_core::descr(header.dtype())?),
        ((1, 0), true, "'<i4'".into())
    );
    assert_eq!((header.shape(), header.data_offset(), header.data_len()), (&[2, 3, 4][..], 128, 96));
    assert_eq!(File::open(fixture("version_2.npy"))?.header().version(), (2, 0));
    let file = File::open(fixture("version_3.npy"))?;
    assert_eq!((file.header().version(), file.dtype().fields()[0].name()), ((3, 0), "温度"));
    Ok(())
}

#[test]
fn any_python_spelling_is_read() -> Result<()> {
    for name in ["foreign_python_2.npy", "foreign_spelling.npy"] {
        let values = npy_core::load::<i16>(fixture(name))?;
        assert_eq!((values.shape(), &values[..]), (&[2, 3][..], &[0, 1, 2, 3, 4, 5][..]));
    }
    for (literal, name) in [(r"r'a\n'", r"a\n"), ("'''a'b'''", "a'b"), (r"'\u00e9\101\q'", r"éA\q"), ("'é'", "Ã©")]
    {
        assert_eq!(open_with(&format!("[({literal}, 'u1')]"), "()")?.dtype().fields()[0].name(), name);
    }
    for (spelling, dtype) in [("'<u1'", "|u1"), ("'>d'", ">f8"), ("'?'", "bool"), ("'>M8[2D]'", ">M8[2D]")] {
        assert_eq!(open_with(spelling, "(1,)")?.dtype().to_string(), dtype);
    }
    Ok(())
}

#[test]
fn object_arrays_and_unknown_dtypes_are_refused_by_name() {
    assert_fails(File::open(fixture("refused/objects.npy")), Unsupported, "objects.npy: .npy header: an object array");
    assert_fails(open_with("[('a', '<i4'), ('b', '|O')]", "()"), Unsupported, "field \"b\": an object array");
    for unknown in ["<f3", "<i16", "<x4", "", "<M8[eons]", "<c4", "<U9999999999999999999"] {
        assert_fails(open_with(&format!("'{unknown}'"), "()"), Unsupported, &format!("unknown dtype {unknown:?}"));
    }
}

#[test]
fn a_shape_that_needs_more_than_the_file_has_is_refused() {
    assert!(open_with("'<f8'", "(8,)").is_ok());
    assert_fails(open_with("'<f8'", "(9,)"), Corrupt, "needs 72 bytes, but 64 follow");
    assert_fails(open_with("'<f8'", "(4294967296, 4294967296)"), Corrupt, "larger than any file");
}

#[test]
fn malformed_headers_say_what_is_wrong() {
    for (shape, words) in
        [("(9)", "no tuple"), ("(-1,)", "extent of -1"), ("(1 2)", "expected ','"), ("(010,)", "a value")]
    {
        assert_fails(open_with("'u1'", shape), Corrupt, words);
    }
    assert_fails(open_with("'u1'", &format!("({})", "1,".repeat(65))), Corrupt, "65 axes");
    assert_fails(open_with("'u1'", "(), 'extra': 1"), Corrupt, "unknown key \"extra\"");
    assert_fails(open_with("[('a', 'u1'), ('a', 'u1')]", "()"), Corrupt, "two members");
    assert_fails(open(with_header("{'descr': 'u1', 'fortran_order': 1, 'shape': ()}", &[0])), Corrupt, "fortran_order");
    assert_fails(open(b"\x93NUMPY\x04\x00....".to_vec()), Unsupported, "version 4.0");
    assert_fails(File::open(fixture("stored.npz")), Corrupt, "zip archive");
}

#[test]
fn limits_bound_a_headers_size_and_depth() {
    assert_fails(open_with(&"[".repeat(100_000), "()"), Limit, "TypeDepth");
    assert_fails(open(b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec()), Limit, "HeaderBytes");
    let small = Limits::default().with(npy_core::Limit::HeaderBytes, 20_000);
    let many_values = with_header(&format!("[{}]", "0,".repeat(5000)), &[]);
    assert_fails(Reader::new(&many_values[..]).limits(small).next_array(), Limit, "HeaderBytes");
}

#[test]
fn truncated_files_are_errors_and_damaged_ones_never_panic() {
    for bytes in saved_fixtures().iter().map(|name| fixture_bytes(name)).filter(|bytes| bytes.len() < 1000) {
        for at in 0..bytes.len() {
            assert_fails(open(bytes[..at].to_vec()), Corrupt, "truncated");
            let mut damaged = bytes.clone();
            damaged[at] ^= 1 << (at % 8);
            let _ = open(damaged).and_then(|file| file.read_dyn());
        }
    }
}
