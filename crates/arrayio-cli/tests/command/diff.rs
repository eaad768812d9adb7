//! `diff`.

use crate::sandbox::{CLIMATE, Sandbox, array};

fn differences(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let outcome = sandbox.run(arguments);
    assert_eq!(outcome.status, Some(1), "{outcome:?}");
    outcome.out
}

#[test]
fn values_are_compared_across_formats_and_types() {
    let sandbox = Sandbox::new();
    sandbox.save("month.npy", array([12], (1..13u8).map(f32::from)));
    assert_eq!(sandbox.ok(&["diff", "month.npy", CLIMATE, "/", "coordinates/month"]), "");
    let typed = differences(&sandbox, &["diff", "month.npy", CLIMATE, "/", "coordinates/month", "--types"]);
    assert_eq!(typed, "/coordinates/month: type <f4 in A, <i4 in B\n");
}

#[test]
fn tolerances_apply_and_nan_equals_nan() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([2, 2], [1.0, f64::NAN, 100.0, f64::INFINITY]));
    sandbox.save("b.npy", array([2, 2], [1.0, f64::NAN, 100.5, f64::INFINITY]));
    let report = "/: 1 of 4 differs, by up to 0.5\n  [1, 0]  100.0 in A, 100.5 in B\n";
    assert_eq!(differences(&sandbox, &["diff", "a.npy", "b.npy", "--atol", "0.4"]), report);
    sandbox.ok(&["diff", "a.npy", "b.npy", "--atol", "0.5"]);
    sandbox.ok(&["diff", "a.npy", "b.npy", "--rtol", "0.005"]);
    assert_eq!(differences(&sandbox, &["diff", "a.npy", "b.npy", "--quiet"]), "");
}

#[test]
fn integers_are_not_rounded() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", [(1i64 << 53) + 1]);
    sandbox.save("b.npy", [(1i64 << 53) as f64]);
    assert!(differences(&sandbox, &["diff", "a.npy", "b.npy"]).contains("by up to 1.0"));
}

#[test]
fn names_shapes_links_and_attributes_count() {
    let sandbox = Sandbox::new();
    for (file, own, length) in [("a.h5", "left", 1), ("b.h5", "right", 2)] {
        sandbox.write_hdf5(file, |out| {
            out.group(own).create()?;
            out.soft_link("link", own)?;
            out.dataset("x").write(vec![0; length])?;
            out.set_attr("/", "side", own)
        });
    }
    let report = "/@side: 1 of 1 differs\n  []  'left' in A, 'right' in B\n/left: only in A
/link: -> left in A, -> right in B\n/right: only in B\n/x: shape (1,) in A, (2,) in B\n";
    assert_eq!(differences(&sandbox, &["diff", "a.h5", "b.h5"]), report);
    assert!(!differences(&sandbox, &["diff", "a.h5", "b.h5", "--no-attrs"]).contains("@side"));
    sandbox.says(&["diff", "a.h5", "missing.h5"], 2, "missing.h5");
}
