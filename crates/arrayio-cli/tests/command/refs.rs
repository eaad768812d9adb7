//! `arrayio refs`. Zarr itself reads the sets in `cargo xtask check refs`.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, array, fixture};

fn refs(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.ok(&[&["refs", "-o", "refs.json"], arguments].concat());
    serde_json::from_slice::<Value>(&fs::read(sandbox.path("refs.json")).unwrap()).unwrap()["refs"].take()
}

fn document(text: &Value) -> Value {
    serde_json::from_str(text.as_str().unwrap()).unwrap()
}

fn bytes_at(reference: &Value) -> Vec<u8> {
    let [start, len] = [1, 2].map(|index| reference[index].as_u64().unwrap() as usize);
    fs::read(reference[0].as_str().unwrap()).unwrap()[start..][..len].to_vec()
}

#[test]
fn scales_name_the_dimensions() {
    let refs = refs(&Sandbox::new(), &[&fixture("hdf5/climate.h5")]);
    let attributes = document(&refs["surface/temperature/.zattrs"]);
    assert_eq!(attributes["_ARRAY_DIMENSIONS"], json!(["month", "latitude", "longitude"]));
    assert_eq!(document(&refs["surface/temperature/.zarray"])["shape"], json!([12, 36, 72]));
    assert_eq!(bytes_at(&refs["coordinates/month/0"]), Vec::from_iter((1..=12_i32).flat_map(i32::to_le_bytes)));
}

#[test]
fn unfiltered_files_of_uneven_lengths_are_cut_to_fit() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([4, 3], 0..12_u8));
    sandbox.save("b.npy", array([2, 3], 12..18_u8));
    let refs = refs(&sandbox, &["a.npy", "b.npy", "--concat", "phony_dim_0"]);
    let zarray = document(&refs["data/.zarray"]);
    assert_eq!(
        [&zarray["shape"], &zarray["chunks"], &zarray["dtype"]],
        [&json!([6, 3]), &json!([2, 3]), &json!("|u1")]
    );
    let bytes = ["data/0.0", "data/1.0", "data/2.0"].map(|key| bytes_at(&refs[key])).concat();
    assert_eq!(bytes, Vec::from_iter(0..18));
}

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
