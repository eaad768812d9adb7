//! `stats`.

use crate::sandbox::{CLIMATE, Sandbox, squeezed};

#[test]
fn nans_are_counted_and_left_out_and_integers_stay_exact() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("floats").chunks([3]).write([1.0f32, f32::NAN, -0.5, 4.0])?;
        out.dataset("integers").write([u64::MAX, u64::MAX - 2])?;
        out.dataset("nothing").write([f64::NAN])?;
        out.dataset("text").write("skipped").map(drop)
    });
    let wanted = [
        "path count min max mean NaNs",
        "/floats 4 -0.5 4.0 1.5 1",
        "/integers 2 18446744073709551613 18446744073709551615 1.8446744073709552e+19 0",
        "/nothing 1 - - - 1",
    ];
    assert_eq!(squeezed(&sandbox.ok(&["stats", "a.h5"])), wanted);
}

#[test]
fn a_slice_or_a_member_is_summarized() {
    let sandbox = Sandbox::new();
    assert_eq!(
        squeezed(&sandbox.ok(&["stats", CLIMATE, "stations[:2, 'elevation']"]))[1],
        "/stations 2 100 1795 947.5 0"
    );
    sandbox.says(&["stats", CLIMATE, "stations['name']"], 1, "no real numbers");
}
