//! Reads and writes in ways whose results must not depend on the platform.

#[cfg(target_family = "wasm")]
mod host;

use std::fmt::Write;

use arrayio::{Array, File, ReadArray, Result, Source, h5, npy, npz};

/// Of each array, so many elements are read.
const MOST_ELEMENTS: u64 = 1 << 18;

/// A line for each array and attribute of a file, with a checksum of its values.
pub fn describe(source: impl Source + 'static) -> String {
    let mut lines = String::new();
    let Ok(file) = File::options().hdf5(|options| options.fill_missing(true)).open_source(source, "input") else {
        return "refused\n".into();
    };
    let mut add = |name: &str, summary: Result<String>| {
        _ = writeln!(lines, "{name:?} {}", summary.unwrap_or_else(|error| format!("{:?}", error.kind())));
    };
    for array in file.arrays() {
        match array {
            Ok(array) => add(&array.path(), summary_of(array.array())),
            Err(error) => add("", Err(error)),
        }
    }
    if let File::Hdf5(file) = &file {
        let objects = file.walk().flatten().flat_map(|entry| entry.open()).chain(file.get("/"));
        for attribute in objects.flat_map(|object| object.attrs().unwrap_or_default()) {
            add(attribute.name(), summary_of(&attribute));
        }
    }
    lines
}

fn summary_of(array: &impl ReadArray) -> Result<String> {
    let mut checksum = crc32fast::Hasher::new();
    for block in array.blocks(1 << 20).up_to(MOST_ELEMENTS) {
        checksum.update(format!("{:?}", array.read_slice_dyn(block.selection())?.values()).as_bytes());
    }
    Ok(format!("{:?} {:08x}", array.shape(), checksum.finalize()))
}

/// The checksums of files that are written in memory.
///
/// # Errors
/// If a writer fails.
pub fn write() -> Result<String> {
    let values = Array::from_shape_vec([300, 200], (0..60_000u32).map(|at| at % 977).collect())?;
    let mut out = h5::Writer::in_memory();
    out.dataset("group/values").chunks([64, 64]).shuffle().deflate(4).write(&values)?;
    out.flush()?;
    out.set_attr("group", "title", "größer")?;
    let mut edited = h5::Writer::options().edit_bytes(out.into_bytes()?)?;
    edited.rename("group/values", "moved")?;
    let mut array = Vec::new();
    let mut archive = Vec::new();
    npy::WriteOptions::new().write(&mut array, &values)?;
    let mut members = npz::Writer::new(&mut archive);
    members.array("values").deflate(6).write(&values)?;
    members.finish()?;
    Ok(format!("{:08x?}\n", [edited.into_bytes()?, array, archive].map(|bytes| crc32fast::hash(&bytes))))
}
