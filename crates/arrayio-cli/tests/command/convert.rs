//! `convert`.

use std::fs;

use arrayio::h5::{self, Layout};
use arrayio::{ReadArray, npz};

use crate::dump::{difference, listed_fixtures};
use crate::sandbox::{CLIMATE, Sandbox, array, fixture};

fn stored_chunks(dataset: &h5::Dataset) -> Vec<Vec<u8>> {
    dataset.chunks().unwrap().iter().map(|chunk| dataset.read_chunk(chunk).unwrap()).collect()
}

fn filter_ids(dataset: &h5::Dataset) -> Vec<u16> {
    dataset.filters().unwrap().iter().map(h5::StoredFilter::id).collect()
}

#[test]
fn copies_of_the_fixtures_hold_what_libhdf5_reads_in_the_originals() {
    let sandbox = Sandbox::new();
    let mut files = listed_fixtures(&fixture("hdf5"));
    files.retain(|file| !file.ends_with("user_defined_link.h5"));
    files.sort();
    let copy = |(file, format): (&String, &&str)| {
        let outcome = sandbox.run(&["convert", file, "copy.h5", "--force", "--format", format, "--fill-missing"]);
        if outcome.status == Some(0) { difference(&sandbox, "copy.h5", file) } else { Some(outcome.err) }
    };
    let differences: Vec<_> = files.iter().zip(["classic", "1.8", "1.10"].iter().cycle()).filter_map(copy).collect();
    assert!(files.len() > 100 && differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn an_array_survives_the_round_through_all_formats() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array([5, 6], (0..30u8).map(f32::from)));
    sandbox.ok(&["convert", "a.npy", "b.H5", "--chunks", "2,99", "--shuffle", "--deflate", "4", "--threads", "1"]);
    sandbox.ok(&["convert", "b.H5", "c.npz", "--deflate", "6"]);
    sandbox.ok(&["convert", "c.npz", "d.npy"]);
    assert_eq!(fs::read(sandbox.path("a.npy")).unwrap(), fs::read(sandbox.path("d.npy")).unwrap());
    let data = sandbox.open_hdf5("b.H5").dataset("data").unwrap();
    assert_eq!((data.chunk_shape(), filter_ids(&data)), (Some(&[2, 6][..]), vec![2, 1]));
    let member = npz::File::open(sandbox.path("c.npz")).unwrap().member("data").unwrap();
    assert_eq!(member.compression(), npz::Compression::Deflated);
}

#[test]
fn each_codec_has_a_flag() {
    let sandbox = Sandbox::new();
    let flags = [
        ("--zstd=3", 32015),
        ("--bzip2=1", 307),
        ("--lz4", 32004),
        ("--lzf", 32000),
        ("--blosc=zstd,3,bit", 32001),
        ("--bitshuffle=lz4", 32008),
        ("--zfp=reversible", 32013),
        ("--fletcher32", 3),
    ];
    for (flag, id) in flags {
        sandbox.ok(&["convert", CLIMATE, "a.h5", "-f", flag]);
        assert_eq!(filter_ids(&sandbox.open_hdf5("a.h5").dataset("coordinates/latitude").unwrap()), [id]);
        sandbox.ok(&["diff", CLIMATE, "a.h5", "--types"]);
    }
    for (flag, layout) in [("--no-filters", Layout::Chunked), ("--contiguous", Layout::Contiguous)] {
        sandbox.ok(&["convert", CLIMATE, "a.h5", "-f", flag]);
        let temperature = sandbox.open_hdf5("a.h5").dataset("surface/temperature").unwrap();
        assert_eq!((temperature.layout().unwrap(), filter_ids(&temperature)), (layout, vec![]));
    }
}

#[test]
fn lossy_chunks_are_copied_as_stored() {
    let sandbox = Sandbox::new();
    sandbox.says(&["convert", CLIMATE, "a.h5", "--zfp", "accuracy=0.5"], 0, "/coordinates/month stays exact");
    sandbox.ok(&["diff", CLIMATE, "a.h5", "--atol", "0.5"]);
    sandbox.ok(&["convert", "a.h5", "b.h5", "--format", "1.10"]);
    sandbox.ok(&["convert", "b.h5", "c.h5", "--zfp", "accuracy=0.5"]);
    let chunks = |file| stored_chunks(&sandbox.open_hdf5(file).dataset("surface/temperature").unwrap());
    assert_eq!(chunks("a.h5"), chunks("c.h5"));
    sandbox.says(&["convert", "a.h5", "d.h5", "--chunks", "4,8,8"], 0, "may lose more");
}

#[test]
fn unused_fill_values_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("never.h5", |out| {
        out.dataset("data").shape([2]).fill_value(7).fill_time(h5::FillTime::Never).create::<u32>().map(drop)
    });
    sandbox.ok(&["convert", "never.h5", "b.h5"]);
    let copy = h5::File::open(sandbox.path("b.h5")).unwrap().dataset("data").unwrap();
    assert_eq!(copy.fill_time().unwrap(), h5::FillTime::Never);
    assert_eq!(copy.stated_fill_value().unwrap().unwrap().read::<u32>().unwrap()[0], 7);
    assert_eq!(copy.read::<u32>().unwrap()[..], [0, 0]);
}

#[test]
fn chunks_may_be_larger_than_the_maximum_shape() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        let log = out.dataset("log").shape([0]).max_shape([10]).chunks([100]).create::<u8>()?;
        out.append(&log, [1, 2, 3])
    });
    sandbox.ok(&["convert", "a.h5", "b.h5"]);
    let log = sandbox.open_hdf5("b.h5").dataset("log").unwrap();
    assert_eq!((log.chunk_shape(), &log.read::<u8>().unwrap()[..]), (Some(&[100][..]), &[1, 2, 3][..]));
}

#[test]
fn creation_order_and_the_user_block_are_kept() {
    let sandbox = Sandbox::new();
    let traits = |file: h5::File| {
        let links: Vec<_> = file.entries_by_creation().unwrap().map(|entry| entry.name().to_owned()).collect();
        let attributes: Vec<_> =
            file.attrs_by_creation().unwrap().iter().map(|found| found.name().to_owned()).collect();
        (links, attributes, file.tracks_link_order(), file.user_block().unwrap())
    };
    for original in ["hdf5/netcdf4.nc", "hdf5/user_block_512.h5"].map(fixture) {
        sandbox.ok(&["convert", &original, "a.h5", "-f"]);
        assert_eq!(traits(sandbox.open_hdf5("a.h5")), traits(h5::File::open(original).unwrap()));
    }
}

#[test]
fn objects_can_be_picked() {
    let sandbox = Sandbox::new();
    let call = ["convert", CLIMATE, "a.h5", "surface/temperature", "coordinates", "-x", "coordinates/month"];
    sandbox.says(&call, 0, "@DIMENSION_LIST: references to what is not copied become null: 1");
    let file = sandbox.open_hdf5("a.h5");
    let paths: Vec<_> = file.walk().map(|entry| entry.unwrap().path().to_owned()).collect();
    assert_eq!(
        paths,
        ["/coordinates", "/coordinates/latitude", "/coordinates/longitude", "/surface", "/surface/temperature"]
    );
    assert!(file.has_attr("title").unwrap());
    sandbox.ok(&["convert", CLIMATE, "month.npy", "coordinates/month"]);
    assert_eq!(arrayio::open(sandbox.path("month.npy")).unwrap().array("/").unwrap().shape(), [12]);
}

#[test]
fn what_the_target_cannot_hold_is_named() {
    let sandbox = Sandbox::new();
    sandbox.says(&["convert", CLIMATE, "a.npz"], 0, "/: attributes are left out: title");
    sandbox.says(&["convert", &fixture("hdf5/links_1_8.h5"), "b.npz"], 0, "/soft_group is left out");
    sandbox.says(&["convert", &fixture("hdf5/complex_numbers.h5"), "c.h5"], 0, "h5py's compound");
    sandbox.says(&["convert", &fixture("hdf5/user_defined_link.h5"), "d.h5"], 0, "left out: user-defined link");
    sandbox.says(&["convert", &fixture("hdf5/compounds_1_8.h5"), "e.npz"], 1, "/variable cannot be copied");
    assert_eq!(sandbox.names(), ["a.npz", "b.npz", "c.h5", "d.h5"]);
}

#[test]
fn a_wrong_call_leaves_the_folder_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.save("bytes.npy", [1u8, 2]);
    fs::write(sandbox.path("old.h5"), "precious").unwrap();
    sandbox.says(&["convert", CLIMATE, "old.h5"], 1, "--force");
    sandbox.says(&["convert", "bytes.npy", "old.h5", "-f", "--zfp", "rate=8"], 1, "suit no dataset");
    sandbox.says(&["convert", CLIMATE, "a.csv"], 2, "names no format");
    sandbox.says(&["convert", CLIMATE, "a.npy"], 1, "holds one array");
    sandbox.says(&["convert", CLIMATE, "a.h5", "--deflate", "10"], 2, "--deflate");
    sandbox.says(&["convert", CLIMATE, "a.h5", "--lz4", "--lzf"], 2, "cannot be used with");
    assert_eq!(sandbox.names(), ["bytes.npy", "old.h5"]);
    assert_eq!(fs::read(sandbox.path("old.h5")).unwrap(), b"precious");
}
