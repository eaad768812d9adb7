//! Random selections of every layout, against the same elements of the whole dataset, whose checksum libhdf5 gave.

use std::io;

use h5_read::{Dataset, File, MemorySource, ReadArray, Selection, Selector, Source};

use crate::fixtures::{self, Random, open};

fn random_axis(random: &mut Random, extent: u64) -> (Selector, Vec<u64>) {
    let start = random.below(extent);
    let step = 1 + random.below(3);
    let end = extent.min(start + 1 + random.below(300));
    match random.below(4) {
        0 => (start.into(), vec![start]),
        1 if extent < 300 => ((..).into(), (0..extent).collect()),
        2 => {
            let list: Vec<_> = (0..step + 1).map(|_| random.below(extent)).collect();
            (list.clone().into(), list)
        }
        _ => (Selector::from(start..end).step_by(step), (start..end).step_by(step as usize).collect()),
    }
}

/// A selection, and the indices in C order of what it takes.
fn random_selection(random: &mut Random, shape: &[u64]) -> (Selection, Vec<u64>) {
    if random.below(5) == 0 {
        let points: Vec<Vec<_>> = (0..6).map(|_| shape.iter().map(|&extent| random.below(extent)).collect()).collect();
        let index = |point: &Vec<u64>| point.iter().zip(shape).fold(0, |index, (at, extent)| index * extent + at);
        return (Selection::points(&points), points.iter().map(index).collect());
    }
    let mut selectors = Vec::new();
    let mut indices = vec![0];
    for &extent in shape {
        let (selector, positions) = random_axis(random, extent);
        indices = indices.iter().flat_map(|index| positions.iter().map(move |at| index * extent + at)).collect();
        selectors.push(selector);
    }
    (selectors.into_iter().collect(), indices)
}

fn check(dataset: &Dataset, random: &mut Random) {
    if !dataset.dtype().is_plain_number() || dataset.shape().contains(&0) || dataset.shape().len() > 5 {
        return;
    }
    let whole = dataset.cast().read::<f64>().unwrap();
    for _ in 0..8 {
        let (selection, indices) = random_selection(random, dataset.shape());
        let part: Vec<_> = dataset.cast().read_slice(&selection).unwrap().iter().copied().map(f64::to_bits).collect();
        let expected: Vec<_> = indices.iter().map(|&index| whole[index as usize].to_bits()).collect();
        assert_eq!(part, expected, "{dataset:?} {selection:?}");
    }
}

#[test]
fn selections_take_the_right_elements_of_every_layout() {
    let prefixes =
        ["index_", "virtual_", "compact", "external_storage", "fill_values", "filter", "unfiltered", "climate"];
    for name in fixtures::names().iter().filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix))) {
        let mut random = Random(1);
        fixtures::datasets(&open(name)).for_each(|dataset| check(&dataset, &mut random));
    }
}

/// Takes the paths for servers, and gives a few bytes at a time.
struct Distant(MemorySource<Vec<u8>>);

impl Source for Distant {
    fn len(&self) -> io::Result<u64> {
        self.0.len()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = buffer.len().min(1000);
        self.0.read_at(&mut buffer[..count], offset)
    }

    fn merge_gap(&self) -> u64 {
        1 << 16
    }
}

#[test]
fn a_distant_source_with_short_reads_gives_the_same() {
    for name in ["climate.h5", "index_btree1.h5", "index_btree2_2_0.h5", "unfiltered_edge_chunks.h5"] {
        let distant = File::options().open_source(Distant(MemorySource::new(fixtures::bytes(name))), name).unwrap();
        for (far, near) in fixtures::datasets(&distant).zip(fixtures::datasets(&open(name))) {
            check(&far, &mut Random(2));
            assert_eq!(far.read_dyn().unwrap().as_bytes(), near.read_dyn().unwrap().as_bytes());
        }
    }
}

#[test]
fn blocks_follow_the_chunks_and_cover_the_dataset() {
    let dataset = open("index_btree1.h5").dataset("deep_filtered").unwrap();
    let mut sum = 0;
    for block in dataset.blocks(50) {
        assert!(block.origin()[0] % 2 == 0 && block.origin()[1] % 3 == 0);
        sum += dataset.read_slice::<i32>(block.selection()).unwrap().iter().sum::<i32>();
    }
    assert_eq!(sum, 380 * 381 / 2);
}
