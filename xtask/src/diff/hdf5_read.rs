//! libhdf5 writes random files, and h5-read has to read the same values in random selections of them.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use h5_read::{Dataset, ReadArray};
use serde_json::{Value as Json, from_value, json};

use crate::hdf5::{Libhdf5, listing};
use crate::json::{same, selection};
use crate::workspace;

pub fn run(seeds: Range<u64>) -> Result<()> {
    let path = workspace::empty_folder("target/xtask/hdf5-read")?.join("case.h5");
    let mut h5py = Libhdf5::h5py()?;
    let mut selections = 0;
    for seed in seeds.clone() {
        selections += compare(&mut h5py, &path, seed).with_context(|| format!("seed {seed}: {}", path.display()))?;
    }
    println!("hdf5-read: no difference in {} files and {selections} selections", seeds.count());
    Ok(())
}

/// Returns the number of selections.
fn compare(h5py: &mut Libhdf5, path: &Path, seed: u64) -> Result<usize> {
    let entries: Vec<Json> = from_value(h5py.ask("generate", path, seed.into())?)?;
    let file = listing::reading().open(path)?;
    let mut count = 0;
    for entry in &entries {
        let dataset = file.dataset(entry["path"].as_str().context("no path")?)?;
        for selection in entry["selections"].as_array().context("no selections")? {
            let place = || format!("{dataset:?} at {}", selection.get("axes").unwrap_or(&selection["points"]));
            compare_selection(&dataset, selection, &entry["values"]).with_context(place)?;
            count += 1;
        }
    }
    Ok(count)
}

fn compare_selection(dataset: &Dataset, selection: &Json, all_values: &Json) -> Result<()> {
    let positions: Vec<usize> = from_value(selection["positions"].clone())?;
    let values: Vec<&Json> = positions.iter().map(|&position| &all_values[position]).collect();
    let found =
        listing::array(&dataset.read_slice_dyn(selection::parse(selection)?)?, &|_| bail!("there are no references"))?;
    same(&json!({ "shape": selection["shape"], "values": values }), &found)
}
