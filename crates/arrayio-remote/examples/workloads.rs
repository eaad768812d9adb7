//! Reads one of the benchmark's HDF5 files from a URL, and prints the time taken and a digest of what was read.

use std::time::Instant;

use arrayio_remote::{RemoteSource, Result, redact};
use h5_read::{Array, File, Object, ReadArray, sel};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, workload, url] = &arguments[..] else {
        eprintln!("usage: workloads chunk|whole|walk URL");
        std::process::exit(2);
    };
    let start = Instant::now();
    let file = File::options().open_source(RemoteSource::open(url)?, redact(url))?;
    let values: Array<f32> = match workload.as_str() {
        "chunk" => file.dataset("data")?.read_slice(sel![64..80, 128..256, 256..384])?,
        "whole" => file.dataset("data")?.read()?,
        _ => Array::from_shape_vec([1], vec![f32::from_bits(walk(&file)? as u32)])?,
    };
    let seconds = start.elapsed().as_secs_f64();
    let digest: u64 = values.iter().map(|value| u64::from(value.to_bits())).sum();
    println!(r#"{{"seconds": {seconds}, "digest": {digest}}}"#);
    Ok(())
}

/// Reads every attribute, and counts their elements and those of the datasets.
fn walk(file: &File) -> Result<u64> {
    let mut count = 0;
    for entry in file.walk() {
        let object = entry?.open()?;
        for attribute in object.attrs()? {
            count += attribute.read_dyn()?.values().len() as u64;
        }
        if let Object::Dataset(dataset) = &object {
            count += dataset.shape().iter().product::<u64>();
        }
    }
    Ok(count)
}
