//! Changes to the bytes of a fixture, for files that libhdf5 would not write.

use h5_format::checksum::{lookup3, strip};

pub fn find_all(bytes: &[u8], pattern: &[u8]) -> Vec<usize> {
    let found: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(pattern)).collect();
    assert!(!found.is_empty(), "there is no {}", pattern.escape_ascii());
    found
}

pub fn word(bytes: &[u8], at: usize) -> usize {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize
}

pub fn set_word(bytes: &mut [u8], at: usize, value: u64) {
    bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
}

/// Replaces text by text of the same length, and mends the checksums of virtual mappings.
pub fn rename(bytes: &mut [u8], old: &str, new: &str) {
    let mut mappings = Vec::new();
    for collection in find_all(bytes, b"GCOL") {
        let mut at = collection + 16;
        while at + 16 <= collection + word(bytes, collection + 8) && bytes[at..at + 2] != [0, 0] {
            let object = at + 16..at + 16 + word(bytes, at + 8);
            at = object.start + object.len().next_multiple_of(8);
            mappings.extend(strip(&bytes[object.clone()]).is_ok().then_some(object));
        }
    }
    for at in find_all(bytes, old.as_bytes()) {
        bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    mappings.into_iter().for_each(|object| mend_checksum(&mut bytes[object]));
}

/// Changes the structure that starts at `start` and ends in its checksum.
pub fn edit_checksummed(bytes: &mut [u8], start: usize, edit: impl FnOnce(&mut [u8])) {
    let end = (start..bytes.len()).find(|&end| strip(&bytes[start..end]).is_ok()).unwrap();
    edit(&mut bytes[start..end]);
    mend_checksum(&mut bytes[start..end]);
}

fn mend_checksum(block: &mut [u8]) {
    let (covered, sum) = block.split_last_chunk_mut().unwrap();
    *sum = lookup3(covered).to_le_bytes();
}
