//! Inputs and shorthands.

use arrayio_remote::{OpenOptions, RemoteSource, Source};

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;

/// Naming a proxy turns off those of the environment, and this one is then excluded.
pub fn options() -> OpenOptions {
    RemoteSource::options().set("proxy_url", "http://127.0.0.1").set("proxy_excludes", "127.0.0.1")
}

/// Bytes with a period that no block size divides, so that a misplaced block shows.
pub fn content(len: u64) -> Vec<u8> {
    let period: Vec<u8> = (0..65_521u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let mut bytes = period.repeat(len as usize / period.len() + 1);
    bytes.truncate(len as usize);
    bytes
}

pub fn read(source: &RemoteSource, offset: u64, len: u64) -> arrayio_remote::Result<Vec<u8>> {
    let mut bytes = vec![0; len as usize];
    let count = source.read_at(&mut bytes, offset)?;
    bytes.truncate(count);
    Ok(bytes)
}

#[track_caller]
pub fn assert_reads(source: &RemoteSource, content: &[u8], offset: u64, len: u64) {
    let expected = &content[content.len().min(offset as usize)..content.len().min((offset + len) as usize)];
    assert!(read(source, offset, len).unwrap() == expected, "{len} bytes at {offset} differ");
}
