//! Chunks that are encoded and placed by others. Every message goes through its bytes, as between processes.

use std::fs;
use std::path::{Path, PathBuf};

use h5_read::File;
use h5_write::{
    ArrayView, ChunkEncoder, EncodedChunks, ErrorKind, Locality, Registry, Reservation, Result, Writer, sel,
};

use super::{FORMATS, counting, open, values};

const LOCALITIES: [Locality; 2] = [Locality::SameMachine, Locality::AnyMachine];
const COUNT: u32 = 4000;

fn encoder_of(out: &mut Writer, dataset: &str) -> Result<ChunkEncoder> {
    ChunkEncoder::from_bytes(&out.chunk_encoder(dataset)?.unwrap().to_bytes(), &Registry::default())
}

fn reserve(out: &mut Writer, chunks: &EncodedChunks, locality: Locality) -> Result<Reservation> {
    Reservation::from_bytes(&out.reserve(chunks.stored_len(), locality)?.unwrap().to_bytes())
}

fn sent(chunks: &EncodedChunks) -> Result<EncodedChunks> {
    EncodedChunks::from_bytes(&chunks.to_bytes())
}

fn place_and_adopt(out: &mut Writer, dataset: &str, chunks: &EncodedChunks, locality: Locality) -> Result<()> {
    let placed = chunks.place(&reserve(out, chunks, locality)?)?.unwrap();
    out.adopt(dataset, &sent(&placed)?)
}

/// Makes an unfiltered dataset, and encodes all of it.
fn encoded_counting(out: &mut Writer, name: &str) -> Result<EncodedChunks> {
    out.dataset(name).shape([u64::from(COUNT)]).chunks([1000]).create::<u32>()?;
    encoder_of(out, name)?.encode([0], counting(COUNT))
}

fn old_file(folder: &Path) -> Result<PathBuf> {
    let path = folder.join("old.h5");
    let mut out = Writer::create(&path)?;
    out.dataset("old").write([1u32, 2, 3])?;
    out.finish().map(|()| path)
}

#[test]
fn blocks_with_ragged_edges_arrive_by_every_route_in_any_order() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("new.h5");
    for format in FORMATS {
        let mut out = Writer::options().format(format).user_block([7; 512]).create(&path)?;
        out.dataset("x")
            .shape([10, 7])
            .chunks([2, 3])
            .unlimited(0)
            .shuffle()
            .deflate(1)
            .fill_value(9u32)
            .create::<u32>()?;
        let encoder = encoder_of(&mut out, "x")?;
        let all = counting(70);
        let rows = |start: usize, count| {
            encoder.encode([start, 0], ArrayView::from_shape([count, 7], &all[start * 7..][..count * 7])?)
        };
        place_and_adopt(&mut out, "x", &rows(8, 2)?, Locality::AnyMachine)?;
        out.adopt("x", &sent(&rows(0, 4)?)?)?;
        out.dataset("between").write([5u32])?;
        for _ in 0..2 {
            place_and_adopt(&mut out, "x", &rows(4, 4)?, Locality::SameMachine)?;
        }
        out.audit()?;
        out.finish()?;
        assert_eq!(values::<u32>(&File::open(&path)?, "x")?, all);
    }
    Ok(())
}

#[test]
fn a_dataset_that_grows_later_shows_its_fill_value_beyond_the_block() -> Result<()> {
    let mut out = Writer::in_memory();
    out.dataset("x").shape([3]).chunks([4]).unlimited(0).fill_value(9u32).create::<u32>()?;
    let chunks = encoder_of(&mut out, "x")?.encode([0], [1u8, 2, 3])?;
    assert!(out.reserve(chunks.stored_len(), Locality::SameMachine)?.is_none());
    out.write_slice("x", sel![0], 7u32)?;
    out.adopt("x", &chunks)?;
    out.resize("x", [5])?;
    assert_eq!(values::<u32>(&open(out.into_bytes()?)?, "x")?, [1, 2, 3, 9, 9]);
    Ok(())
}

#[test]
fn chunks_from_the_writers_machine_waste_no_space() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = old_file(folder.path())?;
    let mut out = Writer::edit(&path)?;
    let chunks = encoded_counting(&mut out, "x")?;
    let given_up = reserve(&mut out, &chunks, Locality::SameMachine)?;
    place_and_adopt(&mut out, "x", &chunks, Locality::SameMachine)?;
    out.cancel(&given_up)?;
    assert_eq!(out.audit()?, 0);
    out.finish()?;
    assert_eq!(values::<u32>(&File::open(&path)?, "x")?, counting(COUNT));
    assert!(fs::metadata(&path)?.len() < 2 * chunks.stored_len() + 4096);
    Ok(())
}

#[test]
fn a_job_that_fails_without_open_ranges_leaves_the_same_bytes() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = old_file(folder.path())?;
    let before = fs::read(&path)?;
    for locality in LOCALITIES {
        let mut out = Writer::edit(&path)?;
        let chunks = encoded_counting(&mut out, "x")?;
        place_and_adopt(&mut out, "x", &chunks, locality)?;
        drop(out);
        assert_eq!(fs::read(&path)?, before);

        let mut out = Writer::edit(&path)?;
        let unused = reserve(&mut out, &chunks, locality)?;
        out.cancel(&unused)?;
        out.finish()?;
        assert_eq!(fs::read(&path)?, before);
    }
    Ok(())
}

/// The end that a superblock of version 2 states, from which libhdf5 would allocate.
fn stated_end(file: &[u8]) -> u64 {
    u64::from_le_bytes(file[28..36].try_into().unwrap())
}

#[test]
fn a_late_worker_harms_nothing_however_the_job_has_ended() -> Result<()> {
    type End = fn(Writer, &Path) -> Result<()>;
    let finished: End = |out, _| out.finish();
    let dropped: End = |out, _| {
        drop(out);
        Ok(())
    };
    let killed: End = |out, path| {
        let as_it_is = fs::read(path)?;
        drop(out);
        Ok(fs::write(path, as_it_is)?)
    };
    let rolled_back_and_used: End = |mut out, _| {
        out.rollback()?;
        out.dataset("other").write(counting(COUNT))?;
        out.finish()
    };
    let compacted: End = |mut out, _| {
        out.remove("large")?;
        out.dataset("other").write(counting(COUNT))?;
        out.finish()
    };
    for (end, locality) in [finished, dropped, killed, rolled_back_and_used, compacted]
        .into_iter()
        .flat_map(|end: End| LOCALITIES.map(|locality| (end, locality)))
    {
        let folder = tempfile::tempdir()?;
        let path = old_file(folder.path())?;
        let mut out = Writer::edit(&path)?;
        out.dataset("large").write(counting(20 * COUNT))?;
        out.flush()?;
        out.dataset("x").shape([u64::from(COUNT)]).chunks([1000]).create::<u32>()?;
        let late = encoder_of(&mut out, "x")?.encode([0], vec![u32::MAX; COUNT as usize])?;
        let reservation = reserve(&mut out, &late, locality)?;
        end(out, &path)?;
        let end_for_libhdf5 = stated_end(&fs::read(&path)?) as usize;

        let mut next = Writer::edit(&path)?;
        for number in 0..30 {
            next.dataset(format!("next/{number}")).write(counting(COUNT))?;
        }
        next.finish()?;
        assert!(late.place(&reservation)?.is_some());

        let bytes = fs::read(&path)?;
        let first_written = bytes.windows(4000).position(|window| window.iter().all(|&byte| byte == u8::MAX)).unwrap();
        assert!(first_written + 4 * COUNT as usize <= end_for_libhdf5);
        let file = File::open(&path)?;
        assert_eq!(values::<u32>(&file, "old")?, [1, 2, 3]);
        let names =
            (0..30).map(|number| format!("next/{number}")).chain(file.contains("other")?.then(|| "other".into()));
        for name in names {
            assert_eq!(values::<u32>(&file, &name)?, counting(COUNT));
        }
    }
    Ok(())
}

#[test]
fn a_worker_writes_only_to_the_writers_own_file_and_only_once() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = old_file(folder.path())?;
    let mut out = Writer::edit(&path)?;
    let chunks = encoded_counting(&mut out, "x")?;
    let reservation = reserve(&mut out, &chunks, Locality::SameMachine)?;
    let moved = folder.path().join("moved.h5");
    fs::rename(&path, &moved)?;
    assert!(chunks.place(&reservation)?.is_none());
    fs::write(&path, vec![1; 1 << 20])?;
    assert!(chunks.place(&reservation)?.is_none());
    assert_eq!(fs::read(&path)?, vec![1; 1 << 20]);

    fs::rename(&moved, &path)?;
    let placed = chunks.place(&reservation)?.unwrap();
    assert!(chunks.place(&reservation)?.is_none());
    out.adopt("x", &placed)?;
    assert!(out.adopt("x", &placed).is_err() && out.cancel(&reservation).is_err());
    out.finish()?;
    assert_eq!(values::<u32>(&File::open(&path)?, "x")?, counting(COUNT));
    Ok(())
}

#[test]
fn mistakes_are_refused() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut out = Writer::create(folder.path().join("new.h5"))?;
    out.dataset("contiguous").write([1])?;
    out.dataset("text").chunks([1]).write(["a"])?;
    assert!(out.chunk_encoder("contiguous")?.is_none() && out.chunk_encoder("text")?.is_none());

    let chunks = encoded_counting(&mut out, "x")?;
    let encoder = encoder_of(&mut out, "x")?;
    for (origin, count, kind) in
        [(1, 1000, ErrorKind::InvalidInput), (0, 999, ErrorKind::InvalidInput), (4000, 1000, ErrorKind::OutOfBounds)]
    {
        assert_eq!(encoder.encode([origin], counting(count)).unwrap_err().kind(), kind);
    }
    assert!(encoder.encode([0], vec![-1; 1000]).is_err());
    out.dataset("floats").shape([u64::from(COUNT)]).chunks([1000]).create::<f32>()?;
    assert_eq!(out.adopt("floats", &chunks).unwrap_err().kind(), ErrorKind::InvalidInput);

    let bytes = chunks.to_bytes();
    assert!(EncodedChunks::from_bytes(&bytes[..bytes.len() - 1]).is_err());
    assert!(Reservation::from_bytes(&bytes).is_err());
    let mut damaged = encoder.to_bytes();
    damaged[13] ^= 1;
    assert!(ChunkEncoder::from_bytes(&damaged, &Registry::default()).is_err());

    assert!(chunks.place(&out.reserve(100, Locality::SameMachine)?.unwrap()).is_err());
    let placed = chunks.place(&reserve(&mut out, &chunks, Locality::SameMachine)?)?.unwrap();
    out.flush()?;
    assert_eq!(out.adopt("x", &placed).unwrap_err().kind(), ErrorKind::InvalidInput);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_file_that_the_program_has_open_can_be_spared() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = old_file(folder.path())?;
    let before = fs::read(&path)?;
    let mut held = fs::File::open(&path)?;
    Writer::options().spare_open_file(true).create(&path)?.finish()?;
    let mut still = Vec::new();
    std::io::Read::read_to_end(&mut held, &mut still)?;
    assert!(still == before && !File::open(&path)?.contains("old")?);
    Ok(())
}
