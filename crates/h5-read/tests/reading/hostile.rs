//! Damaged and hostile files end in a quick error that names the place.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use h5_read::{Error, ErrorKind, File, Limit, Limits, MemorySource, Object, ReadArray, Result, Source, sel};

use crate::fixtures::{self, Random, assert_fails, from_memory};
use crate::patch::{find_all, rename, set_word, word};

/// Uses everything in a file, and returns what failed.
fn faults(file: Result<File>) -> Vec<Error> {
    let file = match file {
        Ok(file) => file,
        Err(error) => return vec![error],
    };
    let is_own = |entry: &h5_read::Entry| matches!(entry.link(), h5_read::Link::Hard(_)) && !entry.is_repeat();
    let objects = file.walk().filter(|entry| entry.as_ref().map_or(true, is_own)).map(|entry| entry?.open());
    let results = objects.chain([file.get("/")]).map(|object| use_object(&object?));
    results.chain([file.free_space().map(drop)]).filter_map(Result::err).collect()
}

fn use_object(object: &Object) -> Result<()> {
    object.attrs()?.iter().try_for_each(|attribute| attribute.read_dyn().and(attribute.verify()))?;
    let Object::Dataset(dataset) = object else { return Ok(()) };
    let first = dataset.blocks(1 << 10).next().map(|block| dataset.read_slice_dyn(block.selection()));
    dataset.verify().and(first.transpose().map(drop))
}

fn with_limit(bytes: Vec<u8>, limit: Limit, value: u64) -> Result<File> {
    let options = File::options().fill_missing(true).limits(Limits::default().with(limit, value));
    options.open_source(MemorySource::new(bytes), "memory")
}

#[track_caller]
fn assert_has_fault(file: Result<File>, words: &[&str]) {
    let faults = faults(file);
    assert!(faults.iter().any(|fault| words.iter().all(|word| fault.to_string().contains(word))), "{faults:#?}");
}

#[test]
fn each_limit_is_named_when_it_is_passed() {
    for (name, limit, value) in [
        ("header_continuations_earliest.h5", Limit::HeaderBytes, 400),
        ("compounds_1_8.h5", Limit::TypeDepth, 2),
        ("index_btree1.h5", Limit::TreeDepth, 2),
        ("dense_links_deep.h5", Limit::TreeDepth, 1),
        ("heap_nested_indirect.h5", Limit::TreeDepth, 1),
        ("virtual_same_file_1_10.h5", Limit::VirtualDepth, 1),
        ("climate.h5", Limit::ChunkBytes, 1000),
        ("global_heaps.h5", Limit::ReadBytes, 2000),
    ] {
        assert_has_fault(with_limit(fixtures::bytes(name), limit, value), &[&format!("Limit::{limit:?}")]);
    }
}

#[test]
fn a_flipped_bit_in_each_checksummed_structure_is_reported() {
    for (name, signatures) in [
        ("header_continuations_1_8.h5", "\u{1a}\n\u{2}\u{8} OHDR OCHK"),
        ("dense_links_deep.h5", "BTHD BTIN BTLF FRHP FHIB FHDB"),
        ("index_fixed_array_1_10.h5", "FAHD FADB"),
        ("index_extensible_array_paged.h5", "EAHD EAIB EASB EADB"),
        ("free_space_persistent.h5", "FSSE"),
        ("shared_messages_list.h5", "SMTB"),
        ("cache_image.h5", "MDCI"),
    ] {
        for signature in signatures.split(' ') {
            let mut bytes = fixtures::bytes(name);
            find_all(&bytes, signature.as_bytes()).into_iter().for_each(|at| bytes[at + 19] ^= 4);
            assert_has_fault(from_memory(bytes), &["checksum mismatch"]);
        }
    }
}

#[test]
fn a_message_that_must_be_understood_is_refused() {
    let mut bytes = fixtures::bytes("unknown_messages.h5");
    let at = find_all(&bytes, b"from the future")[0];
    bytes[at - 4] |= 0x80;
    let faults = faults(from_memory(bytes));
    assert!(faults[0].kind() == ErrorKind::Unsupported && faults[0].to_string().contains("forbid"), "{faults:?}");
}

#[test]
fn a_cycle_of_continuations_ends() {
    let mut bytes = fixtures::bytes("header_continuations_earliest.h5");
    let message = find_all(&bytes, b"\x10\0\x10\0\0\0\0\0")[0];
    set_word(&mut bytes, message + 8, message as u64);
    set_word(&mut bytes, message + 16, 24);
    assert_has_fault(from_memory(bytes), &["object header at address", "cycle"]);
}

/// The first child pointer of each internal node in the B-trees of groups, with the node's address.
fn group_tree_pointers(bytes: &[u8]) -> Vec<(usize, usize)> {
    find_all(bytes, b"TREE\0").into_iter().filter(|node| bytes[node + 5] > 0).map(|node| (node, node + 32)).collect()
}

#[test]
fn a_tree_that_contains_itself_is_refused() {
    let mut bytes = fixtures::bytes("symbol_table_deep.h5");
    group_tree_pointers(&bytes).into_iter().for_each(|(node, child)| set_word(&mut bytes, child, node as u64));
    assert_fails(from_memory(bytes.clone()).unwrap().get("many/0"), ErrorKind::Corrupt, &["/many", "level"]);
    assert_has_fault(from_memory(bytes), &["/many", "level"]);
}

#[test]
fn a_tree_whose_nodes_share_their_children_ends() {
    let mut bytes = fixtures::bytes("symbol_table_deep.h5");
    let (root, first) = group_tree_pointers(&bytes).into_iter().max_by_key(|(node, _)| bytes[node + 5]).unwrap();
    // Fifty more levels, each of which has the one below twice.
    let mut below = word(&bytes, first);
    let level = bytes[root + 5];
    for level in level..level + 50 {
        let node = bytes.len();
        bytes.extend(b"TREE\0".iter().chain(&[level, 2, 0]).chain(&[0xff; 16]));
        bytes.extend([0, below as u64, 0, below as u64, 0].map(u64::to_le_bytes).concat());
        below = node;
    }
    bytes.copy_within(below.., root);
    assert_has_fault(from_memory(bytes), &["/many", "repeat"]);
}

#[test]
fn virtual_datasets_that_contain_themselves_or_multiply_end() {
    let mut cycle = fixtures::bytes("virtual_chain.h5");
    rename(&mut cycle, "miss_01", "link_00");
    let mut chain = fixtures::bytes("virtual_chain.h5");
    rename(&mut chain, "miss_", "link_");
    for (bytes, depth) in [(cycle, 16), (chain, 4)] {
        let dataset = with_limit(bytes, Limit::VirtualDepth, depth).unwrap().dataset("link_00").unwrap();
        assert_fails(dataset.read::<i32>(), ErrorKind::Limit, &["/link_00", "VirtualDepth"]);
    }
}

#[test]
fn a_huge_shape_costs_only_what_is_stored() {
    let mut bytes = fixtures::bytes("index_btree1.h5");
    let shape = find_all(&bytes, &[90_u64; 2].map(u64::to_le_bytes).concat())[0];
    [shape, shape + 8].into_iter().for_each(|at| set_word(&mut bytes, at, 1 << 60));
    let dataset = from_memory(bytes).unwrap().dataset("sparse").unwrap();
    dataset.verify().unwrap();
    assert_eq!(dataset.read_slice::<u8>(sel![[17, -1]]).unwrap()[..], [2, 255]);
    assert_fails(dataset.read::<u8>(), ErrorKind::Limit, &["/sparse", "ReadBytes"]);
}

struct Flaky(MemorySource<Vec<u8>>, Arc<AtomicBool>);

impl Source for Flaky {
    fn len(&self) -> io::Result<u64> {
        self.0.len()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if self.1.load(Ordering::Relaxed) { Err(io::Error::other("unplugged")) } else { self.0.read_at(buffer, offset) }
    }
}

#[test]
fn a_failure_of_the_source_is_reported_and_not_remembered() {
    let is_broken = Arc::new(AtomicBool::new(false));
    let source = Flaky(MemorySource::new(fixtures::bytes("index_fixed_array_1_10.h5")), is_broken.clone());
    let dataset = File::options().metadata_cache(0).open_source(source, "flaky").unwrap().dataset("edges").unwrap();
    is_broken.store(true, Ordering::Relaxed);
    assert_fails(dataset.read::<i16>(), ErrorKind::Io, &["flaky: /edges", "unplugged"]);
    is_broken.store(false, Ordering::Relaxed);
    assert_eq!(fixtures::integers(&dataset), (1..=56).collect::<Vec<_>>());
}

/// `DAMAGE_ROUNDS` asks for more.
#[test]
fn random_damage_gives_errors_and_no_panic() {
    let rounds = std::env::var("DAMAGE_ROUNDS").map_or(4, |rounds| rounds.parse().unwrap());
    let mut noticed = 0;
    for name in fixtures::names() {
        let original = fixtures::bytes(&name);
        let mut random = Random(7);
        let in_use: Vec<_> = (1..original.len()).filter(|&at| original[at - 1..=at] != [0, 0]).collect();
        for _ in 0..rounds {
            let mut bytes = original.clone();
            for _ in 0..=random.below(8) {
                let at = in_use[random.below(in_use.len() as u64) as usize];
                let any = random.below(256) as u8;
                bytes[at] = [0, 0xff, bytes[at] ^ 1 << (any % 8), any][random.below(4) as usize];
            }
            noticed += usize::from(!faults(with_limit(bytes, Limit::ReadBytes, 1 << 20)).is_empty());
        }
        let cut = random.below(original.len() as u64 / 2) as usize;
        assert!(!faults(from_memory(original[..cut].into())).is_empty(), "{name} was cut to {cut} bytes");
    }
    assert!(noticed > 50 * rounds);
}
