//! Under node, WebAssembly has to read and write what native code does, which the tests hold to libhdf5 and NumPy.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use arrayio::h5::{self, Bitshuffle, BloscCompressor, BloscShuffle, Codec, Zfp};
use arrayio::{Array, FileSource, sel};

use crate::workspace;

/// `modules` is the folder in which cargo has built the example and `xtask/wasm`.
pub fn run(modules: &Path) -> Result<()> {
    let check = modules.join("wasm_check.wasm");
    let example = modules.join("examples/wasm_slice.wasm");
    let folder = workspace::empty_folder("target/xtask/wasm")?;
    let mut files = vec![write_with_each_filter(&folder)?];
    files.extend(workspace::files_below(&workspace::path("fixtures"), &["h5", "hdf5", "nc", "npy", "npz"])?);
    let mut arrays = 0;
    for file in &files {
        let expected = wasm_check::describe(FileSource::open(file)?);
        let found = under_node(&check, file, "", 0, 0)?;
        let difference = expected.lines().zip(found.lines()).find(|(expected, found)| expected != found);
        ensure!(found.trim_end() == expected.trim_end(), "{}: {difference:?}", file.display());
        arrays += expected.lines().count();
    }
    let written = under_node(&check, &files[0], "", 1, 0)?;
    ensure!(written.trim_end() == wasm_check::write()?.trim_end(), "the writers give other bytes: {written}");

    let large = folder.join("large.h5");
    let length = 5u64 << 30;
    let mut out = h5::Writer::create(&large)?;
    let bytes = out.dataset("bytes").shape([length]).create::<u8>()?;
    out.write_slice(bytes, sel![length - 2..], [7u8, 9])?;
    out.finish()?;
    let end = under_node(&example, &large, "bytes", length - 3, length)?;
    fs::remove_file(large)?;
    ensure!(end.trim_end() == "[0.0, 7.0, 9.0]", "a dataset of 5 GiB ends in {end}");
    let count = files.len();
    let size = example.metadata()?.len() >> 10;
    println!("wasm: {arrays} arrays and attributes in {count} files agree; the example has {size} KiB");
    Ok(())
}

fn under_node(module: &Path, file: &Path, name: &str, start: u64, stop: u64) -> Result<String> {
    let mut node = Command::new("node");
    node.arg(workspace::path("crates/arrayio/examples/wasm_slice/host.mjs")).args([module, file]);
    let output = node.args([name, &start.to_string(), &stop.to_string()]).output().context("node")?;
    ensure!(output.status.success(), "{}: {}", file.display(), String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn write_with_each_filter(folder: &Path) -> Result<PathBuf> {
    let blosc = [BloscCompressor::BloscLz, BloscCompressor::Lz4, BloscCompressor::Zlib, BloscCompressor::Zstd];
    let mut codecs =
        vec![Codec::deflate(4), Codec::zstd(3), Codec::bzip2(9), Codec::lz4(), Codec::lzf(), Codec::nbit()];
    codecs.extend([Codec::szip(8), Codec::scale_offset(0), Codec::vbz(1), Codec::zfp(Zfp::Reversible)]);
    codecs.extend([Bitshuffle::Lz4, Bitshuffle::Zstd(3)].map(Codec::bitshuffle));
    codecs.extend(blosc.map(|compressor| Codec::blosc(compressor, 5, BloscShuffle::Bit)));
    codecs.extend(blosc.map(|compressor| Codec::blosc2(compressor, 5, BloscShuffle::Byte)));
    let path = folder.join("filters.h5");
    let values = Array::from_shape_vec([90, 70], (0..6300).map(|at: i32| at % 97).collect())?;
    let mut out = h5::Writer::create(&path)?;
    for (number, codec) in codecs.into_iter().enumerate() {
        out.dataset(&*number.to_string()).chunks([64, 64]).filter(codec).write(&values)?;
    }
    out.finish()?;
    Ok(path)
}
