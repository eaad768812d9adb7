//! Reference sets that xarray would refuse or misread. It reads such sets itself in `cargo xtask check refs`.

use std::fs;

use arrayio::h5::filter::{ChunkInfo, Pipeline, Scratch};
use arrayio::h5::{self, BloscCompressor, BloscShuffle, Codec, Registry};
use arrayio::{DType, sel};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, array, fixture};

struct Set(Value);

impl Set {
    /// The set of `a.h5`, after a call that ends with `status` and says `words`.
    #[track_caller]
    fn new(sandbox: &Sandbox, status: i32, words: &str) -> Self {
        sandbox.says(&["refs", "a.h5", "-o", "refs.json"], status, words);
        Self::written_in(sandbox)
    }

    fn written_in(sandbox: &Sandbox) -> Self {
        Self(serde_json::from_slice::<Value>(&fs::read(sandbox.path("refs.json")).unwrap()).unwrap()["refs"].take())
    }

    fn document(&self, key: &str) -> Value {
        serde_json::from_str(self.0[key].as_str().unwrap()).unwrap()
    }

    fn bytes(&self, key: &str) -> Vec<u8> {
        if let Some(text) = self.0[key].as_str() {
            return BASE64_STANDARD.decode(text.strip_prefix("base64:").unwrap()).unwrap();
        }
        let [start, len] = [1, 2].map(|index| self.0[key][index].as_u64().unwrap() as usize);
        fs::read(self.0[key][0].as_str().unwrap()).unwrap()[start..][..len].to_vec()
    }
}

#[test]
fn short_record_variables_are_padded_as_by_netcdf() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("time").unlimited(0).chunks([2]).write([0u8, 1, 2, 3, 4])?;
        out.dataset("masked").unlimited(0).chunks([2]).fill_value(9u8).write([1u8, 2, 3])?;
        out.set_attr("masked", "_FillValue", 9u8)?;
        out.dataset("unfilled").unlimited(0).chunks([2]).write([7u8])?;
        out.dataset("text").unlimited(0).write(["a"])?;
        ["masked", "unfilled", "text"].iter().try_for_each(|name| out.attach_scale(name, 0, "time"))
    });
    let set = Set::new(&sandbox, 0, "/masked: it is padded from [3] to [5]");
    for name in ["masked", "unfilled", "text"] {
        assert_eq!(set.document(&format!("{name}/.zarray"))["shape"], json!([5]));
        assert_eq!(set.document(&format!("{name}/.zattrs"))["_ARRAY_DIMENSIONS"], json!(["time"]));
    }
    assert_eq!((set.bytes("masked/1"), &set.document("masked/.zarray")["fill_value"]), (vec![3, 9], &json!(9)));
    // 255 is netCDF's default for unsigned bytes.
    assert_eq!(
        ["unfilled/0", "unfilled/1", "unfilled/2"].map(|key| set.bytes(key)),
        [[7, 255], [255, 255], [255, 255]]
    );
    assert_eq!(set.bytes("text/0"), [&[5, 0, 0, 0, 1, 0, 0, 0, b'a'][..], &[0; 16]].concat());
}

#[test]
fn one_name_never_has_two_lengths() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("cells").write([1, 2])?;
        out.dataset("edges").write([0, 1, 2])?;
        out.attach_scale("cells", 0, "edges")
    });
    let set = Set::new(&sandbox, 0, "");
    let names = ["cells/.zattrs", "edges/.zattrs"].map(|key| set.document(key)["_ARRAY_DIMENSIONS"].take());
    assert_eq!(names, [json!(["phony_dim_0"]), json!(["edges"])]);
}

#[test]
fn a_fill_value_does_not_displace_the_mask() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        for (name, length, fill) in [("small", 4, 5u8), ("huge", 1u64 << 40, 5), ("huge_zeros", 1 << 40, 0)] {
            let chunk = if length == 4 { 2 } else { 1 << 16 };
            out.dataset(name).shape([length]).chunks([chunk]).fill_value(fill).create::<u8>()?;
            out.write_slice(name, sel![..2], [1u8, 99])?;
            out.set_attr(name, "_FillValue", 99u8)?;
        }
        Ok(())
    });
    let set = Set::new(&sandbox, 0, "/huge: unwritten parts read as 5");
    for name in ["small", "huge_zeros"] {
        assert_eq!(set.document(&format!("{name}/.zarray"))["fill_value"], Value::Null);
        assert_eq!(set.document(&format!("{name}/.zattrs"))["_FillValue"], json!(99));
    }
    assert_eq!([set.bytes("small/0"), set.bytes("small/1")], [[1, 99], [5, 5]]);
    assert_eq!(set.document("huge/.zarray")["fill_value"], json!(5));
    assert_eq!(set.document("huge/.zattrs")["missing_value"], json!(99));
}

#[test]
fn chunks_that_zarr_cannot_decode_are_not_referenced() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        for (name, compressor) in [("snappy", BloscCompressor::Snappy), ("lz4", BloscCompressor::Lz4)] {
            let codec = Codec::blosc(compressor, 5, BloscShuffle::Byte);
            out.dataset(name).chunks([4000]).filter(codec).write([7u8; 4000])?;
        }
        out.dataset("short_edge").chunks([200]).deflate(1).write([1u8; 300])?;
        let deflate = h5::StoredFilter::new(1, [1]);
        let pipeline = Pipeline::new([deflate], ChunkInfo::new([100], DType::of::<u8>())?, &Registry::default())?;
        out.write_chunk("short_edge", [200], pipeline.encode(&[1; 100], &mut Scratch::default())?.0, 0)
    });
    let set = Set::new(&sandbox, 0, "");
    assert_eq!(set.document("lz4/.zarray")["filters"], json!([{"id": "blosc"}]));
    assert_eq!((set.bytes("snappy/0"), set.bytes("short_edge/0")), (vec![7; 4000], vec![1; 300]));
}

#[test]
fn a_damaged_object_is_left_out_alone() {
    let sandbox = Sandbox::new();
    sandbox
        .write_hdf5("a.h5", |out| ["a", "b", "c"].iter().try_for_each(|name| out.dataset(name).write([1u8]).map(drop)));
    let header = sandbox.open_hdf5("a.h5").get("b").unwrap().id().address() as usize;
    let mut bytes = fs::read(sandbox.path("a.h5")).unwrap();
    bytes[header..][..16].fill(0);
    fs::write(sandbox.path("a.h5"), bytes).unwrap();
    let set = Set::new(&sandbox, 1, "a.h5: /b: ");
    assert_eq!((set.bytes("a/0"), set.bytes("c/0"), &set.0["b/.zarray"]), (vec![1], vec![1], &Value::Null));
}

#[test]
fn joining_compares_all_of_a_large_grid() {
    let sandbox = Sandbox::new();
    for (name, last) in [("a.h5", 1.0), ("same.h5", 1.0), ("other.h5", 2.0)] {
        let mut grid = vec![0.0; 600_000];
        grid[599_999] = last;
        sandbox.write_hdf5(name, |out| {
            out.dataset("time").write([0])?;
            out.make_scale("time", "time")?;
            out.dataset("grid").write(&grid).map(drop)
        });
    }
    sandbox.ok(&["refs", "a.h5", "same.h5", "--concat", "time", "-o", "same.json"]);
    sandbox.says(&["refs", "a.h5", "other.h5", "--concat", "time", "-o", "other.json"], 1, "other values in other.h5");
}

#[test]
fn data_that_is_left_out_is_a_failure() {
    let file = crate::sandbox::fixture("hdf5/virtual_missing_sources.h5");
    Sandbox::new().says(&["refs", &file, "-o", "refs.json"], 1, "/rows");
}

#[test]
fn scales_name_the_dimensions() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["refs", &fixture("hdf5/climate.h5"), "-o", "refs.json"]);
    let set = Set::written_in(&sandbox);
    let attributes = set.document("surface/temperature/.zattrs");
    assert_eq!(attributes["_ARRAY_DIMENSIONS"], json!(["month", "latitude", "longitude"]));
    assert_eq!(set.document("surface/temperature/.zarray")["shape"], json!([12, 36, 72]));
    assert_eq!(set.bytes("coordinates/month/0"), Vec::from_iter((1..=12_i32).flat_map(i32::to_le_bytes)));
}

#[test]
fn unfiltered_files_of_uneven_lengths_are_cut_to_fit() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([4, 3], 0..12_u8));
    sandbox.save("b.npy", array([2, 3], 12..18_u8));
    sandbox.ok(&["refs", "a.npy", "b.npy", "--concat", "phony_dim_0", "-o", "refs.json"]);
    let set = Set::written_in(&sandbox);
    let zarray = set.document("data/.zarray");
    assert_eq!(json!([zarray["shape"], zarray["chunks"], zarray["dtype"]]), json!([[6, 3], [2, 3], "|u1"]));
    assert_eq!(["data/0.0", "data/1.0", "data/2.0"].map(|key| set.bytes(key)).concat(), Vec::from_iter(0..18));
}
