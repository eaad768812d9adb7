//! Names and text that are not UTF-8, and attributes beside a damaged one.

use std::fs;

use arrayio::{DType, DynArray, Encoding, ReadArray, h5, npy};

use crate::sandbox::Sandbox;

#[test]
fn names_are_taken_as_ls_prints_them() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset(b"g\xfc/t_\xe8").write([1])?;
        out.dataset(b"g\xfc/t_\xe9").write([2, 3])?;
        out.set_attr(b"g\xfc/t_\xe9", b"\xb0\n", 4)?;
        out.dataset("tab\there").write([5])?;
        out.dataset("new\nline").write([6])?;
        out.dataset(r"new\nline").write([7]).map(drop)
    });
    assert!(sandbox.ok(&["ls", "a.h5", r"g\xfc"]).contains(r"t_\xe9"));
    for (name, values) in
        [(r"g\xfc/t_\xe9[1:]", "[3]"), (r"/g\xfc/t_\xe9@\xb0\n", "4"), (r"tab\there", "[5]"), (r"new\nline", "[7]")]
    {
        assert_eq!(sandbox.ok(&["cat", "a.h5", name]).trim_end(), values);
    }
    sandbox.ok(&["convert", "a.h5", "b.h5", "--exclude", r"g\xfc/t_\xe8"]);
    assert_eq!(sandbox.run(&["diff", "a.h5", "b.h5"]).out, "/g\\xfc/t_\\xe8: only in A\n");
    sandbox.ok(&["convert", "a.h5", "a.npz", r"tab\there"]);
    assert_eq!(sandbox.ok(&["cat", "a.npz", r"tab\there"]), "[5]\n");
}

#[test]
fn names_that_are_printed_alike_are_not_guessed_at() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| out.dataset(b"\x85").write([1]).and(out.dataset("\u{85}").write([2])).map(drop));
    sandbox.says(&["cat", "a.h5", r"\x85"], 1, "several names");
}

#[test]
fn latin_1_text_keeps_its_bytes() {
    let sandbox = Sandbox::new();
    let text = DynArray::from_bytes([1], DType::fixed_string(2, Encoding::Ascii).unwrap(), b"\xb0C".into()).unwrap();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("words").dtype(DType::of::<String>()).write(&text)?;
        out.set_attr("words", "units", &text)
    });
    sandbox.ok(&["cat", "a.h5", "-o", "a.npy"]);
    assert_eq!(npy::File::open(sandbox.path("a.npy")).unwrap().read_dyn().unwrap().as_bytes().unwrap(), b"\xb0C");
    sandbox.says(&["refs", "a.h5", "-o", "refs.json"], 0, "/words@units: it is not UTF-8");
    let refs = fs::read_to_string(sandbox.path("refs.json")).unwrap();
    assert!(refs.contains("°C") && refs.contains("vlen-bytes"), "{refs}");
}

#[test]
fn a_damaged_attribute_hides_no_other() {
    let sandbox = Sandbox::new();
    for (name, last) in [("a.h5", 3), ("b.h5", 4)] {
        let mut out = h5::Writer::options().format(h5::Format::Classic).create(sandbox.path(name)).unwrap();
        for (name, value) in [("alpha", 1), ("damaged", 2), ("omega", last)] {
            out.set_attr("/", name, value).unwrap();
        }
        out.finish().unwrap();
    }
    // The name is followed by four bytes of the datatype's class, and then its size.
    let mut bytes = fs::read(sandbox.path("a.h5")).unwrap();
    let name = bytes.windows(8).position(|window| window == b"damaged\0").unwrap();
    bytes[name + 12] = 0;
    fs::write(sandbox.path("a.h5"), bytes).unwrap();

    for call in [&["ls", "-a", "a.h5"][..], &["info", "a.h5"], &["dump", "a.h5"], &["dump", "--json", "a.h5"]] {
        let outcome = sandbox.run(call);
        assert!(
            outcome.status == Some(1) && outcome.out.contains("alpha") && outcome.out.contains("omega"),
            "{outcome:?}"
        );
    }
    assert_eq!(sandbox.ok(&["cat", "a.h5", "@omega"]), "3\n");
    sandbox.says(&["verify", "a.h5"], 1, "damaged");
    let differences = sandbox.run(&["diff", "a.h5", "b.h5"]);
    assert!(differences.status == Some(2) && differences.out.contains("3 in A, 4 in B"), "{differences:?}");
    sandbox.says(&["refs", "a.h5", "-o", "refs.json"], 1, "@damaged");
    assert!(fs::read_to_string(sandbox.path("refs.json")).unwrap().contains(r#"\"omega\":3"#));
}
