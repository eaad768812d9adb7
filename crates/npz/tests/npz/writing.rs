use std::io::Read;

use npz::ErrorKind::{InvalidInput, Io, Unsupported};
use npz::{Array, DType, File, Mapping, MemorySource, ReadArray, Result, Writer};

use crate::{archive, assert_error, fixture, grid, open};

#[test]
fn members_hold_the_bytes_of_np_save() -> Result<()> {
    let data = Array::from_shape_vec([2, 3, 4], grid())?;
    let file = open(archive(|writer| {
        writer.array("fortran_order").deflate(9).fortran_order(true).write(&data)?;
        writer.array("scalar").dtype(DType::of::<f32>()).write(2.5f64)?;
        let mut blocks = writer.array("c_order").deflate(1).stream(&DType::of::<i32>(), data.shape())?;
        data.chunks(5).try_for_each(|block| blocks.write(block))?;
        blocks.finish()
    })?)?;
    assert_eq!(file.members().len(), 3);
    for member in file.members() {
        let mut bytes = Vec::new();
        member.reader()?.read_to_end(&mut bytes)?;
        assert_eq!(bytes, std::fs::read(fixture(member.file_name()))?);
    }
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn stored_members_are_aligned_for_mapping() -> Result<()> {
    let path = tempfile::NamedTempFile::new()?.into_temp_path();
    let mut writer = Writer::create(&path)?;
    (1..=70).try_for_each(|length| writer.array(&"n".repeat(length)).write([length as f64; 3]))?;
    writer.finish()?;
    // SAFETY: the file is this test's own.
    let file = File::options().open_source(MemorySource::new(unsafe { Mapping::open(&path)? }), "mapped")?;
    for length in 1..=70 {
        let array = file.array(&"n".repeat(length))?;
        assert_eq!(array.offset_in_archive().map(|offset| offset % 64), Some(0));
        assert_eq!(array.view()?.as_slice::<f64>()?, [length as f64; 3]);
    }
    Ok(())
}

#[test]
fn deflating_gives_the_same_bytes_for_any_threads_and_blocks() -> Result<()> {
    let period: Vec<u32> = (0..5000u32).map(|index| index.wrapping_mul(2_654_435_761)).collect();
    let values = period.repeat(60);
    let deflated = |threads, block_len| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            archive(|writer| {
                let mut blocks = writer.array("a").deflate(6).stream(&DType::of::<u32>(), [values.len()])?;
                values.chunks(block_len).try_for_each(|block| blocks.write(block))?;
                blocks.finish()
            })
        })
    };
    let bytes = deflated(1, values.len())?;
    assert!(bytes == deflated(3, 7001)?);
    // Without the dictionary, each of the three pieces would have to spell out the period's 20,000 bytes.
    assert!(bytes.len() < 40_000, "{}", bytes.len());
    assert!(open(bytes)?.array("a")?.read::<u32>()?[..] == values);
    Ok(())
}

#[test]
fn names_are_kept_as_they_are() -> Result<()> {
    let names = ["dense/kernel:0", "größe/温度", "/a//b", "a", "a.npy", ""];
    let file = open(archive(|writer| names.iter().try_for_each(|name| writer.array(name).write(name)))?)?;
    assert!(file.members().map(|member| member.name().to_owned()).eq(names));
    for name in names {
        assert_eq!(file.array(name)?.read_scalar::<String>()?, name);
    }
    Ok(())
}

#[test]
fn a_refused_array_leaves_the_archive_as_it_was() -> Result<()> {
    let bytes = archive(|writer| {
        writer.array("a").write(1)?;
        assert_error(writer.array("a").write(2).err(), InvalidInput, "\"a.npy\": the archive already has this name");
        assert_error(writer.array("b").write([vec![1]]).err(), Unsupported, "sequence");
        assert_error(writer.array("b").deflate(10).write(2).err(), InvalidInput, "level");
        assert_error(writer.array("b\0").write(2).err(), InvalidInput, "NUL");
        assert_error(writer.array("ø/../b").write(2).err(), Unsupported, "plain relative path");
        Ok(())
    })?;
    assert_eq!(bytes, archive(|writer| writer.array("a").write(1))?);
    Ok(())
}

#[test]
fn an_unfinished_array_leaves_the_old_file() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("old.npz");
    std::fs::write(&path, "old")?;
    let mut writer = Writer::create(&path)?;
    writer.array("a").stream(&DType::of::<u8>(), [2])?.write(1u8)?;
    assert_error(writer.array("b").write(1).err(), InvalidInput, "not finished");
    assert_error(writer.finish().err(), InvalidInput, "not finished");
    assert_eq!((std::fs::read_to_string(&path)?, folder.path().read_dir()?.count()), ("old".into(), 1));
    Ok(())
}

#[test]
fn create_new_keeps_a_file_that_is_there_or_appears() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.npz");
    let late = Writer::create_new(&path)?;
    std::fs::write(&path, "other")?;
    for error in [late.finish().unwrap_err(), Writer::create_new(&path).unwrap_err()] {
        assert_eq!(error.io_kind(), Some(std::io::ErrorKind::AlreadyExists));
    }
    assert_eq!((std::fs::read_to_string(&path)?, folder.path().read_dir()?.count()), ("other".into(), 1));
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_file_is_replaced_under_a_reader_but_not_under_a_writer() -> Result<()> {
    let path = tempfile::NamedTempFile::new()?.into_temp_path();
    let late = Writer::create(&path)?;
    let other = std::fs::File::options().write(true).open(&path)?;
    other.lock()?;
    for error in [late.finish().unwrap_err(), Writer::create(&path).unwrap_err()] {
        assert_eq!(error.io_kind(), Some(std::io::ErrorKind::WouldBlock));
    }
    drop(other);
    let _reader = npz::FileSource::open_locked(&path, array_core::Locking::Required)?;
    Writer::create(&path)?.finish()
}

#[test]
fn a_sink_that_fills_up_at_any_point_is_an_error() -> Result<()> {
    let data = vec![0u8; 70_000];
    let fill = |writer: &mut Writer<'_>| writer.array("a").write(&data).and(writer.array("b").deflate(6).write(1));
    let needed = archive(fill)?.len();
    for room in (0..300).chain(needed - 400..needed).step_by(7) {
        let mut sink = vec![0; room];
        let mut writer = Writer::new(&mut sink[..]);
        let written = fill(&mut writer);
        let finished = writer.finish();
        assert!(finished.is_err());
        assert_error(written.and(finished).err(), Io, "write");
    }
    Ok(())
}

#[test]
fn counters_deflate_about_as_well_as_in_numpy() -> Result<()> {
    const NUMPYS_SIZE: usize = 415_151;
    let counter: Vec<i32> = (0..300_000).collect();
    let bytes = archive(|writer| writer.array("data").deflate(6).write(&counter))?;
    assert!(bytes.len() < NUMPYS_SIZE * 102 / 100, "{}", bytes.len());
    assert_eq!(open(bytes)?.array("data")?.read::<i32>()?[..], counter);
    Ok(())
}

#[test]
fn long_runs_deflate_about_as_well_as_in_numpy() -> Result<()> {
    const NUMPYS_SIZE: usize = 1002;
    let bytes = archive(|writer| writer.array("data").deflate(6).write([1234u64].repeat(1 << 16)))?;
    assert!(bytes.len() < NUMPYS_SIZE * 11 / 10, "{}", bytes.len());
    Ok(())
}
