//! `arrayio refs`. Zarr itself reads the sets in `cargo xtask check refs`.

use crate::sandbox::{Sandbox, array, fixture};

#[test]
fn what_zarr_cannot_express_is_named() {
    let call = ["refs", &fixture("hdf5/links_1_8.h5"), "-o", "refs.json"];
    Sandbox::new().says(&call, 0, ": left out: Zarr has no links");
}

#[test]
fn files_that_do_not_fit_together_are_refused() {
    let sandbox = Sandbox::new();
    for (name, columns, units) in [("a.h5", 40_000, "K"), ("narrow.h5", 7, "K"), ("celsius.h5", 40_000, "degC")] {
        sandbox.write_hdf5(name, |out| {
            out.dataset("t")
                .chunks([2, columns])
                .deflate(1)
                .write(array([3, columns], vec![0_u8; 3 * columns as usize]))?;
            out.set_attr("t", "units", units)
        });
    }
    for (other, dimension, words) in [
        ("a.h5", "time", "no array has the dimension time; there are: phony_dim_0, phony_dim_1"),
        ("a.h5", "phony_dim_0", "a.h5 starts at 3, inside a chunk of length 2"),
        ("narrow.h5", "phony_dim_0", "the shapes are [3, 40000] and [3, 7]"),
        ("celsius.h5", "phony_dim_0", "the attribute units is \"K\" and \"degC\""),
    ] {
        sandbox.says(&["refs", "a.h5", other, "--concat", dimension, "-o", "refs.json"], 1, words);
    }
    sandbox.says(&["refs", "a.h5", "a.h5", "-o", "refs.json"], 1, "two files would be the group a");
    assert!(!sandbox.path("refs.json").exists());
}
