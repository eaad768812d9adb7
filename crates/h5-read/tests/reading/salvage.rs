//! What is intact in a truncated or damaged file, and the names of what is not.

use std::fs;
use std::ops::Range;

use h5_read::{Block, Dataset, ErrorKind, File, MemorySource, Object, ReadArray, Result, sel};
use h5_write::Writer;

use crate::fixtures::{self, Random, assert_fails, integers};
use crate::patch::find_all;

fn salvage(bytes: &[u8]) -> Result<File> {
    File::options().salvage(true).open_source(MemorySource::new(bytes.to_vec()), "cut")
}

fn lost_blocks(dataset: &Dataset) -> Result<Vec<Block>> {
    Ok(Object::Dataset(dataset.clone()).losses()?.iter().filter_map(|loss| loss.elements().cloned()).collect())
}

fn range_of(range: Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn is_within(block: &Block, shape: &[u64], mut position: u64) -> bool {
    (0..shape.len()).rev().all(|axis| {
        let at = position % shape[axis];
        position /= shape[axis];
        (block.origin()[axis]..block.origin()[axis] + block.shape()[axis]).contains(&at)
    })
}

/// Returns how many elements are intact. `whole` is read as any fixture is, which is checked against libhdf5.
fn compare(whole: &Dataset, salvaged: &Dataset) -> usize {
    let Ok(lost) = lost_blocks(salvaged) else { return 0 };
    let Ok(right) = whole.read_dyn() else { return 0 };
    let found = salvaged.read_dyn().unwrap();
    assert_eq!(found.shape(), right.shape());
    let pairs = (0..).zip(right.values().zip(found.values()));
    let intact = pairs.filter(|(position, _)| !lost.iter().any(|block| is_within(block, whole.shape(), *position)));
    intact.map(|(_, (right, found))| assert_eq!(format!("{found:?}"), format!("{right:?}"), "{salvaged:?}")).count()
}

#[test]
fn no_cut_of_a_fixture_gives_a_wrong_value_as_intact() {
    let mut random = Random(1);
    let mut intact = 0;
    for name in fixtures::names() {
        let bytes = fixtures::bytes(&name);
        let whole = fixtures::from_memory(bytes.clone()).unwrap();
        for _ in 0..3 {
            let Ok(file) = salvage(&bytes[..random.below(bytes.len() as u64) as usize]) else { continue };
            let is_small =
                |dataset: &Dataset| dataset.shape().iter().try_fold(1, |a: u64, &b| a.checked_mul(b)) < Some(5000);
            for dataset in fixtures::datasets(&whole)
                .filter(|dataset| dataset.shape().iter().all(|&extent| extent < 5000))
                .filter(is_small)
            {
                intact += file.dataset(dataset.path_bytes()).map_or(0, |salvaged| compare(&dataset, &salvaged));
            }
        }
    }
    assert!(intact > 20_000, "{intact}");
}

#[test]
fn a_sound_file_has_no_losses() {
    for name in ["climate.h5", "index_btree1.h5", "dense_links_deep.h5", "global_heaps.h5", "cache_image.h5"] {
        let file = salvage(&fixtures::bytes(name)).unwrap();
        assert_eq!(file.walk().count(), fixtures::listing(name).len() - 1);
        let mut objects = file.walk().flatten().filter_map(|entry| entry.open().ok());
        assert!(objects.all(|object| object.losses().unwrap().is_empty()), "{name}");
    }
}

#[test]
fn without_the_option_a_cut_file_is_refused_with_its_name() {
    let bytes = fixtures::bytes("climate.h5");
    assert_fails(fixtures::from_memory(bytes[..9000].into()), ErrorKind::Corrupt, &["OpenOptions::salvage"]);
    assert_fails(fixtures::open("climate.h5").get("/").unwrap().losses(), ErrorKind::InvalidInput, &["salvage"]);
}

#[test]
fn a_damaged_chunk_reads_as_the_fill_value_and_is_named() -> Result<()> {
    let mut out = Writer::in_memory();
    out.dataset("x").shape([10, 2]).chunks([4, 2]).deflate(1).fill_value(-1).write(Vec::from_iter(0..20))?;
    let mut bytes = out.into_bytes()?;
    let chunk = fixtures::from_memory(bytes.clone())?.dataset("x")?.chunks()?.remove(1);
    bytes[range_of(chunk.byte_range())][5] ^= 0x55;

    let dataset = salvage(&bytes)?.dataset("x")?;
    assert_eq!(integers(&dataset), Vec::from_iter((0..8).chain([-1; 8]).chain(16..20)));
    assert_eq!(dataset.chunks()?.len(), 2);
    assert_fails(dataset.verify(), ErrorKind::Corrupt, &["chunk [4, 0]"]);
    let losses = Object::Dataset(dataset).losses()?;
    assert!(
        losses.len() == 1 && losses[0].to_string().starts_with("/x: the elements [4:8, 0:2] are lost"),
        "{losses:?}"
    );
    Ok(())
}

#[test]
fn contiguous_elements_are_kept_up_to_the_cut() -> Result<()> {
    let bytes = fixtures::bytes("superblock_0.h5");
    let start = fixtures::from_memory(bytes.clone())?.dataset("group/contiguous")?.byte_range()?.unwrap().start;
    // The raw data of a split file can be cut while all headers stay.
    let folder = crate::parts::folder();
    let meta = folder.path().join("split_earliest.meta");
    let raw = folder.path().join("split_earliest.raw");
    let elements = find_all(&fs::read(&raw)?, &bytes[start as usize..][..24])[0];
    fs::File::options().write(true).open(raw)?.set_len(elements as u64 + 10)?;

    let dataset = File::options().salvage(true).open(meta)?.dataset("group/contiguous")?;
    assert_eq!(integers(&dataset), [1, 2, 0, 0, 0, 0]);
    assert_eq!(dataset.read_slice::<i32>(sel![.., 1])?[..], [2, 0]);
    assert_eq!(lost_blocks(&dataset)?, [Block::new(&[0, 2], &[1, 1]), Block::new(&[1, 0], &[1, 3])]);
    Ok(())
}

#[test]
fn elements_after_a_missing_member_of_a_family_are_kept() -> Result<()> {
    let folder = crate::parts::folder();
    let first = folder.path().join("long_0.part");
    let start = File::open(&first)?.dataset("ramp")?.byte_range()?.unwrap().start;
    fs::remove_file(folder.path().join("long_1.part"))?;
    let ramp = File::options().salvage(true).open(first)?.dataset("ramp")?;
    // Members have 2500 bytes, and elements 4.
    let lost = (2500 - start) / 4..(5000 - start) / 4;
    assert_eq!(
        integers(&ramp),
        Vec::from_iter((0..1500).map(|at| if lost.contains(&at) { -1 } else { at as i64 + 1 }))
    );
    assert_eq!(lost_blocks(&ramp)?, [Block::new(&[lost.start], &[625])]);
    Ok(())
}

#[test]
fn strings_whose_heap_is_gone_are_empty_and_named() -> Result<()> {
    let mut bytes = fixtures::bytes("superblock_0.h5");
    let heap = find_all(&bytes, b"GCOL")[0];
    bytes[heap] = 0;
    let file = salvage(&bytes)?;
    let strings = file.dataset("strings")?;
    assert_eq!(strings.read::<String>()?[..], ["", "", ""]);
    assert_eq!(lost_blocks(&strings)?, [Block::new(&[0], &[1]), Block::new(&[2], &[1])]);
    assert!(file.get("/")?.losses()?[0].to_string().starts_with("/: the attribute \"title\" is lost"));
    Ok(())
}

#[test]
fn members_whose_names_are_gone_are_called_by_their_address() -> Result<()> {
    let mut bytes = fixtures::bytes("superblock_0.h5");
    let address = fixtures::from_memory(bytes.clone())?.dataset("chunked")?.id().address();
    for name in find_all(&bytes, b"chunked\0") {
        bytes[name] = 0;
    }
    let file = salvage(&bytes)?;
    assert_eq!(integers(&file.dataset(format!("unnamed_at_{address}"))?), Vec::from_iter(1..=20));
    assert_fails(file.get("chunked"), ErrorKind::Corrupt, &["no name"]);
    assert!(file.get("/")?.losses()?[0].to_string().contains("names are lost"));
    Ok(())
}
