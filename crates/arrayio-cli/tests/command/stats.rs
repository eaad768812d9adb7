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

#[test]
fn many_runs_are_joined() {
    let sandbox = Sandbox::new();
    let count = 100_001;
    let numbers = (0..count).map(f64::from);
    sandbox.save("a.npy", Vec::from_iter(std::iter::repeat_n(f64::NAN, 20_000).chain(numbers)));
    let row = squeezed(&sandbox.ok(&["stats", "--std", "a.npy"])).remove(1);
    let (others, deviation) = row.rsplit_once(' ').unwrap();
    assert_eq!(others, "/ 120001 0.0 100000.0 50000.0 20000");
    let expected = ((f64::from(count).powi(2) - 1.0) / 12.0).sqrt();
    assert!((deviation.parse::<f64>().unwrap() / expected - 1.0).abs() < 1e-13);
}
