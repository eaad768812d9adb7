//! Copies across the grain of the chunks. Expected values are arithmetic.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrayio::{Array, MemorySource, ReadArray, Result, Source, h5};

struct Counting {
    bytes: MemorySource<Vec<u8>>,
    read: Arc<AtomicU64>,
}

impl Source for Counting {
    fn len(&self) -> io::Result<u64> {
        self.bytes.len()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.read.fetch_add(buffer.len() as u64, Ordering::Relaxed);
        self.bytes.read_at(buffer, offset)
    }
}

#[test]
fn frames_become_series_in_one_pass_within_little_memory() -> Result<()> {
    let frames = Array::from_shape_vec([61, 250, 190], (0..61 * 250 * 190).collect::<Vec<u32>>())?;
    let mut out = h5::Writer::in_memory();
    out.dataset("x").chunks([1, 250, 190]).fletcher32().write(&frames)?;
    let bytes = out.into_bytes()?;
    let read = Arc::new(AtomicU64::new(0));
    let size = bytes.len() as u64;
    let source = Counting { bytes: MemorySource::new(bytes), read: read.clone() };
    let original = h5::File::options().chunk_cache(0).open_source(source, "frames.h5")?.dataset("x")?;

    let mut out = h5::Writer::in_memory();
    let copy = out.copy("x", &original).chunks([61, 16, 16]).memory(size / 10).create()?;
    assert!(read.load(Ordering::Relaxed) < size * 3 / 2, "{read:?} bytes were read, of {size}");
    assert!(out.view(copy)?.into_dataset()?.read::<u32>()? == frames);
    Ok(())
}

#[test]
fn strings_of_any_length_are_copied_in_stretches() -> Result<()> {
    let texts = Array::from_shape_vec([30, 70], (0..2100).map(|at| "x".repeat(at % 900)).collect())?;
    let mut out = h5::Writer::in_memory();
    let original = out.dataset("x").chunks([7, 9]).write(&texts).and_then(|x| out.view(x))?;
    let mut other = h5::Writer::in_memory();
    let copy = other.copy("x", &original).memory(100_000).create()?;
    assert!(other.view(copy)?.into_dataset()?.read::<String>()? == texts);
    Ok(())
}
