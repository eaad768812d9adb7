//! The second back end.

use npz::{Backend, File, MemorySource, ReadArray, Result, Writer, sel};

use crate::{archive, fixture, open, wave};

fn open_on_flate2(bytes: Vec<u8>) -> Result<File> {
    File::options().prefer(Backend::Flate2).open_source(MemorySource::new(bytes), "test.npz")
}

#[test]
fn numpys_members_are_read_and_damage_changes_no_value() -> Result<()> {
    let bytes = std::fs::read(fixture("deflated.npz"))?;
    let array = open_on_flate2(bytes.clone())?.array("wave")?;
    assert_eq!(array.read_slice::<f32>(sel![59])?[..], wave()[2950..]);
    assert_eq!(array.read::<f32>()?[..], wave());
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        let read = open_on_flate2(damaged).and_then(|file| file.array("wave")?.read::<f32>());
        assert!(read.map_or(true, |found| found[..] == wave()), "at {at}");
    }
    Ok(())
}

#[test]
fn each_back_end_reads_a_member_of_several_pieces_from_the_other() -> Result<()> {
    let values: Vec<u32> = (0..300_000).map(|index| index / 7).collect();
    for level in [0, 1, 6] {
        let own = archive(|writer| writer.array("a").deflate(level).write(&values))?;
        let mut other = Vec::new();
        let mut writer = Writer::new(&mut other).prefer(Backend::Flate2);
        writer.array("a").deflate(level).write(&values)?;
        writer.finish()?;
        assert!(own != other);
        assert!(open_on_flate2(own)?.array("a")?.read::<u32>()?[..] == values);
        assert!(open(other)?.array("a")?.read::<u32>()?[..] == values);
    }
    Ok(())
}
