use std::io;
use std::sync::{Arc, Mutex};

use npy_core::{Array, ErrorKind, File, FileSource, MemorySource, ReadArray, Result, Source, WriteOptions, sel};

use crate::{assert_fails, fixture, fixture_bytes, grid};

/// The offset and length of each read.
type Reads = Vec<(u64, usize)>;

struct Counting(MemorySource<Vec<u8>>, Mutex<Reads>);

impl Source for Counting {
    fn len(&self) -> io::Result<u64> {
        self.0.len()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.1.lock().unwrap().push((offset, buffer.len()));
        self.0.read_at(buffer, offset)
    }
}

fn open_counting(bytes: Vec<u8>) -> Result<(File, impl Fn() -> Reads)> {
    let source = Arc::new(Counting(MemorySource::new(bytes), Mutex::default()));
    Ok((File::options().open_source(source.clone(), "counted")?, move || {
        std::mem::take(&mut *source.1.lock().unwrap())
    }))
}

fn table() -> Array<u32> {
    Array::from_shape_vec([50, 3001], (0..150_050).collect()).unwrap()
}

#[test]
fn the_header_takes_one_read_and_a_slice_only_its_bytes() -> Result<()> {
    let mut bytes = Vec::new();
    WriteOptions::new().write(&mut bytes, table())?;
    let (file, reads) = open_counting(bytes)?;
    assert_eq!(reads(), [(0, 4096)]);
    assert_eq!(file.read_slice::<u32>(sel![10..12])?[..], table()[30_010..36_012]);
    assert_eq!(reads(), [(128 + 10 * 12_004, 2 * 12_004)]);
    assert_eq!(file.read_slice::<u32>(sel![[1, 40], 5..7])?[..], [3006, 3007, 120_045, 120_046]);
    assert_eq!(reads(), [(128 + 12_004 + 20, 8), (128 + 40 * 12_004 + 20, 8)]);
    Ok(())
}

#[test]
fn a_long_header_takes_a_second_read() -> Result<()> {
    let (file, reads) = open_counting(fixture_bytes("version_2.npy"))?;
    assert_eq!(reads(), [(0, 4096), (4096, file.header().data_offset() as usize - 4096)]);
    Ok(())
}

#[test]
fn a_small_file_takes_one_read_in_all() -> Result<()> {
    let (file, reads) = open_counting(fixture_bytes("c_order.npy"))?;
    assert_eq!((file.read()?, reads()), (grid(), vec![(0, 224)]));
    Ok(())
}

#[test]
fn direct_reads_work_off_block_boundaries() -> Result<()> {
    // The system's temporary folder is often a tmpfs, which may have no direct I/O.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let path = folder.path().join("table.npy");
    npy_core::save(&path, table())?;
    let source = match FileSource::open_direct(&path) {
        Ok(source) => source,
        refused => {
            eprintln!("this file system has no direct I/O");
            assert_fails(refused, ErrorKind::Unsupported, "direct I/O");
            return Ok(());
        }
    };
    let file = File::options().open_source(source, "table")?;
    assert_eq!(file.read()?, table());
    assert_eq!(file.read_slice::<u32>(sel![-1, -2..])?[..], [150_048, 150_049]);
    let shorter_than_a_block = FileSource::open_direct(fixture("fortran_order.npy"))?;
    assert_eq!(File::options().open_source(shorter_than_a_block, "grid")?.read()?, grid());
    Ok(())
}

#[test]
fn a_file_that_shrinks_while_open_is_an_error() -> Result<()> {
    let path = tempfile::NamedTempFile::new()?.into_temp_path();
    npy_core::save(&path, table())?;
    let file = File::open(&path)?;
    std::fs::File::options().write(true).open(&path)?.set_len(5000)?;
    assert_fails(file.read::<u32>(), ErrorKind::Io, "shrank");
    Ok(())
}
