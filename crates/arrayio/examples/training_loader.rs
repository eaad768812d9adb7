//! Feeds shuffled batches from `.npy` files that need not fit in memory: `training_loader IMAGES.npy LABELS.npy`.

use arrayio::npy;
use arrayio::prelude::*;

const BATCH: usize = 32;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, images, labels] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: training_loader IMAGES.npy LABELS.npy".into());
    };
    let images = npy::File::open(images)?;
    let labels: Array<i64> = npy::load(labels)?;

    let mut order: Vec<usize> = (0..labels.len()).collect();
    fastrand::shuffle(&mut order);
    for rows in order.chunks(BATCH) {
        // Whatever numbers the file holds become f32 as they are read.
        let batch: Array<f32> = images.cast().read_slice(sel![rows])?;
        let targets: Vec<i64> = rows.iter().map(|&row| labels[row]).collect();
        println!("{:?} with labels {targets:?}", batch.shape());
    }
    Ok(())
}
