//! Our reader beside our writer, which overwrites plain elements without a rest.
//!
//! Each element holds the step that wrote it and a hash of that step and its own position. So zeros, torn bytes and
//! values from another place all show.

use std::path::Path;

use anyhow::{Result, ensure};
use h5_read::{Dataset, File, ReadArray, sel};
use h5_write::WriteOptions;

use super::Writer;

/// The name, the length and any chunk length of each dataset. A commit takes another route for each.
const DATASETS: [(&str, u64, Option<u64>); 4] =
    [("tiny", 8, None), ("whole", 3000, None), ("large", 200_000, None), ("chunked", 3000, Some(500))];
/// A step overwrites this many elements of a dataset at most, and a read takes twice as many.
const SPAN: u64 = 3000;
/// Every so many steps, values are written and rolled back, or only the first dataset is changed.
const STEPS_PER_ROLLBACK: u64 = 7;
const STEPS_PER_TINY: u64 = 3;
/// Every so many reads, the file is opened anew, or a whole dataset is read.
const READS_PER_OPENING: u64 = 5;
const READS_PER_WHOLE: u64 = 99;

fn value(step: u64, position: u64) -> u64 {
    step << 32 | (step + (position << 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32
}

/// Prints a line when the file may be read, and goes on until it is killed.
pub fn write(writer: Writer, options: WriteOptions, path: &Path) -> Result<()> {
    let mut out = options.clone().create(path)?;
    for (name, len, chunk) in DATASETS {
        let builder = out.dataset(name);
        let builder = if let Some(chunk) = chunk { builder.chunks([chunk]) } else { builder };
        builder.write(Vec::from_iter((0..len).map(|position| value(1, position))))?;
    }
    if writer == Writer::Swmr { out.start_swmr() } else { out.flush() }?;
    println!();
    for step in 2.. {
        let is_rolled_back = step % STEPS_PER_ROLLBACK == 0;
        let count = if step % STEPS_PER_TINY == 0 { 1 } else { DATASETS.len() };
        for &(name, len, _) in &DATASETS[..count] {
            // Two places lie in the range that most reads take, and the third far from it.
            let start = [0, SPAN / 2, len / 2][(step / STEPS_PER_TINY % 3) as usize].min(len.saturating_sub(SPAN));
            let range = start..len.min(start + SPAN);
            let values = range.clone().map(|position| value(step, position) ^ u64::from(is_rolled_back));
            out.write_slice(name, sel![range], Vec::from_iter(values))?;
        }
        if is_rolled_back { out.rollback() } else { out.flush() }?;
        if writer == Writer::Reopening {
            out.finish()?;
            out = options.clone().edit(path)?;
        }
    }
    Ok(())
}

/// Returns how many reads found new values.
pub fn read(path: &Path, reads: u64) -> Result<u64> {
    let file = File::open(path)?;
    let mut followed = Vec::new();
    for (name, len, _) in DATASETS {
        followed.push((name, file.dataset(name)?, vec![1; len as usize]));
    }
    let mut changes = 0;
    for read in 0..reads {
        let (name, dataset, steps) = &mut followed[read as usize % DATASETS.len()];
        let len = if read % READS_PER_WHOLE == 0 { steps.len() } else { steps.len().min(2 * SPAN as usize) };
        let dataset = if read % READS_PER_OPENING == 0 { &File::open(path)?.dataset(*name)? } else { &*dataset };
        changes += u64::from(compare(dataset, &mut steps[..len])?);
    }
    Ok(changes)
}

/// `steps` has the last step that was seen in each element. Returns whether any has advanced.
fn compare(dataset: &Dataset, steps: &mut [u64]) -> Result<bool> {
    let values = dataset.read_slice::<u64>(sel![..steps.len()])?;
    let mut has_advanced = false;
    for ((position, &found), last) in (0..).zip(values.iter()).zip(steps) {
        let step = found >> 32;
        ensure!(
            found == value(step, position) && step >= *last,
            "{dataset:?} has {found:#x} at {position}, after step {last}"
        );
        has_advanced |= step > *last;
        *last = step;
    }
    Ok(has_advanced)
}
