//! The parts of a file as one source.

use std::io;
use std::num::NonZero;
use std::sync::{Arc, Mutex};

use array_core::internal::Input;
use array_core::internal::parallel::lock;
use array_core::{FileSource, Source};
use lru::LruCache;

use crate::store::Part;

/// A family can have more members than a process may keep open.
const OPEN_FILES: NonZero<usize> = NonZero::new(16).unwrap();

/// The gaps between parts read as zeros, so that a page or a merged request may reach into one.
pub(super) struct Joined {
    first: Input<'static>,
    parts: Vec<Part>,
    open: Mutex<LruCache<usize, Arc<FileSource>>>,
}

impl Joined {
    pub fn new(first: Input<'static>, parts: Vec<Part>) -> Self {
        Self { first, parts, open: Mutex::new(LruCache::new(OPEN_FILES)) }
    }
}

impl Source for Joined {
    fn len(&self) -> io::Result<u64> {
        Ok(self.parts.last().map_or(0, |part| part.range.end))
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let index = self.parts.partition_point(|part| part.range.end <= offset);
        let Some(Part { range, path }) = self.parts.get(index) else { return Ok(0) };
        let end = if offset < range.start { range.start } else { range.end };
        let count = (end - offset).min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..count];
        if offset < range.start {
            buffer.fill(0);
        } else if index == 0 {
            self.first.read_exact(offset, buffer)?;
        } else {
            let file = lock(&self.open).try_get_or_insert(index, || FileSource::open(path).map(Arc::new))?.clone();
            return file.read_at(buffer, offset - range.start);
        }
        Ok(count)
    }
}
