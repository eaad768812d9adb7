//! All fuzz targets in one binary, so that they cost one build. `FUZZ_TARGET` names the one to run, and if
//! `FUZZ_SEEDS` names a folder, that target's seeds are first written there.

#![no_main]

mod blocks;
mod bzip2;
mod codec;
mod deflate;
mod edit;
mod files;
mod fixtures;
mod loops;
mod matlab;
mod messages;
mod netcdf;
#[allow(dead_code, reason = "only the tests compare answers")]
#[path = "../../crates/arrayio/tests/facade/hostile/survey.rs"]
mod survey;

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::fuzz_target;
#[allow(clippy::single_component_path_imports, reason = "the names under which the survey knows the formats")]
use {h5_read as common, h5_read as h5, npy_core as npy, npz};

trait Target: Send + Sync {
    /// Valid inputs, made from the fixtures.
    fn seeds(&self) -> Vec<Vec<u8>>;

    /// Panics on a finding.
    fn run(&self, input: &[u8]);
}

static TARGET: LazyLock<Box<dyn Target>> =
    LazyLock::new(|| match env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target").as_str() {
        "hdf5" => Box::new(files::Hdf5),
        "edit" => Box::new(edit::Edit),
        "netcdf" => Box::new(netcdf::Netcdf),
        "times" => Box::new(netcdf::Dates),
        "matlab" => Box::new(matlab::Matlab),
        "deflate" => Box::new(deflate::Deflate),
        "bzip2" => Box::new(bzip2::Bzip2),
        "npy" => Box::new(files::Npy),
        "npz" => Box::new(files::Npz),
        "datatype" => Box::new(messages::Datatypes),
        "selection" => Box::new(messages::Selections::new()),
        name => Box::new(codec::Filters::named(name).expect("FUZZ_TARGET names a target")),
    });

fn write_seeds() {
    let Some(folder) = env::var_os("FUZZ_SEEDS") else { return };
    let seeds = TARGET.seeds();
    assert!(!seeds.is_empty(), "the fixtures give this target no seed");
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(Path::new(&folder).join(format!("seed-{number}")), seed).expect("FUZZ_SEEDS names a folder");
    }
}

fuzz_target!(init: write_seeds(), |input: &[u8]| TARGET.run(input));
