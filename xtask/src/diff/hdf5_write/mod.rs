//! h5-write makes random files. Both versions of libhdf5 have to read them, and to be able to edit them.

mod datasets;
mod edits;
mod elements;
mod generator;
mod model;

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;
use serde_json::Value as Json;

use crate::hdf5::compare::same;
use crate::hdf5::{FORMATS, Libhdf5, listing};
use crate::workspace;

pub fn run(seeds: Range<u64>) -> Result<()> {
    // Named by the first seed, so that several ranges of seeds can run at once.
    let folder = workspace::empty_folder(&format!("target/xtask/hdf5-write-{}", seeds.start))?;
    let mut libraries = [Libhdf5::system()?, Libhdf5::h5py()?];
    for seed in seeds.clone() {
        compare(&mut libraries, &folder, seed).with_context(|| format!("seed {seed}: see {}", folder.display()))?;
    }
    println!("hdf5-write: no difference in {} files, before and after each libhdf5 edited them", seeds.count());
    Ok(())
}

fn compare(libraries: &mut [Libhdf5], folder: &Path, seed: u64) -> Result<()> {
    let written = folder.join("written.h5");
    let edited = folder.join("edited.h5");
    let mut rng = Rng::with_seed(seed);
    let format = FORMATS[seed as usize % FORMATS.len()];
    let mut model = generator::write(&written, format, rng.fork()).context("h5-write")?;
    expect(libraries, &written, &model.listing())?;

    let steps = edits::choose(&mut rng, &mut model);
    fs::write(folder.join("edits.json"), steps.to_string())?;
    let listing = model.listing();
    libraries.chunks_mut(1).try_for_each(|editor| {
        fs::copy(&written, &edited)?;
        editor[0].ask("edit", &edited, steps.clone())?;
        expect(editor, &edited, &listing).with_context(|| format!("after the edits of {}", editor[0].name))
    })
}

fn expect(libraries: &mut [Libhdf5], path: &Path, expected: &Json) -> Result<()> {
    for library in libraries {
        same(expected, &library.ask("describe", path, Json::Null)?).context(library.name)?;
    }
    listing::describe(path).and_then(|found| same(expected, &found)).context("h5-read")
}
