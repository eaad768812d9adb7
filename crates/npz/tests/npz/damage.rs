use std::fs;

use npz::ErrorKind::{Corrupt, Unsupported};
use npz::{File, ReadArray, Result, sel};

use crate::{ARCHIVES, assert_error, fixture, grid, open, wave};

// Offsets in an entry of the central directory.
const FLAGS: usize = 8;
const METHOD: usize = 10;
const CRC: usize = 16;
const STORED_SIZE: usize = 20;
const SIZE: usize = 24;
const START: usize = 42;
const NAME: usize = 46;

/// A fixture with one field of a member's directory entry replaced.
fn patched(archive: &str, member: &str, field: usize, value: &[u8]) -> Result<File> {
    let mut bytes = fs::read(fixture(archive))?;
    let name = format!("{member}.npy");
    let entry = bytes.windows(name.len()).rposition(|window| window == name.as_bytes()).unwrap() - NAME;
    bytes[entry + field..][..value.len()].copy_from_slice(value);
    open(bytes)
}

#[test]
fn every_read_of_a_small_member_compares_its_checksum() -> Result<()> {
    for (archive, member) in ARCHIVES.into_iter().flat_map(|archive| [(archive, "grid"), (archive, "fortran")]) {
        let member = patched(archive, member, CRC, b"oops")?.member(member)?;
        let array = member.array()?;
        let in_blocks = || array.blocks(16).try_for_each(|block| array.read_slice_dyn(block.selection()).map(drop));
        let copied = std::io::copy(&mut member.reader()?, &mut std::io::sink()).map_err(Into::into);
        for error in [
            copied.err(),
            array.read::<i32>().err(),
            array.read::<f64>().err(),
            in_blocks().err(),
            member.verify().err(),
            array.read_slice::<i32>(sel![0, 1]).err(),
        ] {
            assert_error(error, Corrupt, &format!("{:?}: wrong checksum", member.file_name()));
        }
    }
    Ok(())
}

#[test]
fn sizes_that_lie_are_errors() -> Result<()> {
    let read = |archive, field, value: u32| {
        patched(archive, "wave", field, &value.to_le_bytes())?.array("wave")?.read::<f32>()
    };
    assert_error(read("deflated.npz", SIZE, 4_000_000_000).err(), Corrupt, "cannot hold the 4000000000");
    assert_error(read("deflated.npz", SIZE, 20_000).err(), Corrupt, "inflates to 12128 bytes");
    assert_error(read("deflated.npz", SIZE, 1000).err(), Corrupt, "needs 12000 bytes");
    assert_error(read("deflated.npz", STORED_SIZE, 300).err(), Corrupt, "cut short");
    assert_error(read("deflated.npz", STORED_SIZE, 1 << 30).err(), Corrupt, "its data ends at offset");
    assert_error(read("stored.npz", SIZE, 20_000).err(), Corrupt, "cannot hold");
    Ok(())
}

#[test]
fn members_cannot_share_their_bytes() -> Result<()> {
    let file = patched("deflated.npz", "fortran", START, &[0; 4])?;
    assert_error(file.array("grid").err(), Corrupt, "within what starts at 0");
    assert_error(file.array("fortran").err(), Corrupt, "names it \"grid.npy\"");
    Ok(())
}

#[test]
fn encryption_and_other_methods_are_refused_by_name() -> Result<()> {
    assert_error(patched("stored.npz", "grid", FLAGS, &[1])?.array("grid").err(), Unsupported, "encrypted");
    assert_error(patched("stored.npz", "grid", METHOD, &[12])?.array("grid").err(), Unsupported, "method 12");
    Ok(())
}

#[test]
fn a_flipped_bit_is_an_error_or_changes_no_value() -> Result<()> {
    for archive in ["deflated.npz", "zip64.npz"] {
        let bytes = fs::read(fixture(archive))?;
        for at in 0..bytes.len() {
            assert!(open(bytes[..at].to_vec()).is_err());
            let mut damaged = bytes.clone();
            damaged[at] ^= 1 << (at % 8);
            let Ok(file) = open(damaged) else { continue };
            let is_right =
                |name| file.array(name).and_then(|array| array.read::<i32>()).map_or(true, |found| found[..] == grid());
            assert!(is_right("grid") && is_right("fortran"), "{archive} at {at}");
            assert!(file.array("wave").and_then(|array| array.read::<f32>()).map_or(true, |found| found[..] == wave()));
        }
    }
    Ok(())
}

#[test]
fn reads_that_cover_most_of_a_large_member_compare_its_checksum() -> Result<()> {
    const ROWS: u64 = 3000;
    let table = npz::Array::from_shape_vec([ROWS, 1000], (0..3_000_000).collect::<Vec<u32>>())?;
    let mut bytes = crate::archive(|writer| writer.array("table").write(&table))?;
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    let array = || open(bytes.clone())?.array("table");

    for most in [sel![1..], sel![..ROWS - 1], sel![.., 1..], sel![..;2]] {
        assert_error(array()?.read_slice::<u32>(most).err(), Corrupt, "wrong checksum");
    }
    assert_error(array()?.read::<f64>().err(), Corrupt, "wrong checksum");
    let by_columns = array()?;
    let outcome =
        (0..10u64).try_for_each(|at| by_columns.read_slice::<u32>(sel![.., at * 100..at * 100 + 100]).map(drop));
    assert_error(outcome.err(), Corrupt, "wrong checksum");
    assert_eq!(array()?.read_slice::<u32>(sel![2, ..2])?[..], [2000, 2001]);
    Ok(())
}
