//! The [`Source`] that joins an object to its schedule.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::{fmt, io, iter};

use array_core::internal::PerProcess;
use array_core::internal::parallel::lock;
use array_core::{Result, Source};
use object_store::ObjectStore;
use object_store::path::Path;

use crate::block::{BLOCK_SIZE, blocks_of};
use crate::object::Object;
use crate::runtime;
use crate::schedule::Schedule;

/// An object on an HTTP server or in an object store.
///
/// Calls block. The requests run on threads of their own, so calls work inside an async runtime too. A child process
/// can go on reading after `fork`, with connections and a cache of its own.
///
/// # Requests
///
/// The object is [cached](crate::OpenOptions::block_cache) in blocks of 256 KiB. The ranges of one read are merged into
/// requests of up to 8 MiB. Up to 32 requests run ahead of the decoders, and sequential reads fetch ahead too.
///
/// Redirects are followed, and `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` are obeyed. TLS is rustls with ring, which
/// has no post-quantum key exchange. ring is installed as the process's provider, unless the program has installed
/// another one before.
///
/// # Failures
///
/// - After a status of 5xx or 429, a dropped connection or 30 seconds of silence, a request is retried up to 10 times
///   within 3 minutes. A broken download is resumed if the server gave an ETag. A slow but steady link is no error.
/// - If the server ignores ranges, an object of up to 256 KiB is read all the same. A larger one is an error, and is
///   not downloaded.
/// - All reads see the version that was opened. Once the object has changed, those that need the server fail. A change
///   is detected by the ETag, or else by the date and the length.
///
/// # Example
///
/// ```no_run
/// let url = "s3://climate/2024/temperature.nc";
/// let file = h5_read::File::options().open_source(arrayio_remote::RemoteSource::open(url)?, url)?;
/// let temperature = file.dataset("temperature")?;
/// # Ok::<(), arrayio_remote::Error>(())
/// ```
pub struct RemoteSource {
    object: Arc<Object>,
    schedule: PerProcess<Mutex<Schedule>>,
    cache_size: u64,
}

impl RemoteSource {
    pub(crate) fn new(store: Arc<dyn ObjectStore>, path: Path, cache_size: u64) -> Result<Self> {
        let mut schedule = Schedule::new(cache_size);
        schedule.announce(iter::once(0..BLOCK_SIZE));
        let first = schedule.take_requests().remove(0);
        let object = Arc::new(runtime::wait_for(Object::open(store, path, first))?);
        let source = Self { object, schedule: PerProcess::new(), cache_size };
        source.schedule.get_or_make(|| Mutex::new(schedule));
        Ok(source)
    }

    /// Consults the schedule, and sends the requests that it decides on.
    fn with_schedule<T>(&self, consult: impl FnOnce(&mut Schedule) -> T) -> T {
        let mut schedule = lock(self.schedule.get_or_make(|| Mutex::new(Schedule::new(self.cache_size))));
        let answer = consult(&mut schedule);
        for request in schedule.take_requests() {
            match runtime::shared() {
                Ok(runtime) => drop(runtime.spawn(self.object.clone().fulfil(request))),
                Err(error) => request.fail(|| error.clone()),
            }
        }
        answer
    }
}

impl Source for RemoteSource {
    fn len(&self) -> io::Result<u64> {
        Ok(self.object.len())
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let len = self.object.len();
        let count = len.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let mut filled = 0;
        while filled < count {
            let rest = offset + filled as u64..offset + count as u64;
            let block = self.with_schedule(|schedule| schedule.read(blocks_of(&rest), len.div_ceil(BLOCK_SIZE)));
            let mut bytes = &block.wait()?[(rest.start % BLOCK_SIZE) as usize..];
            filled += io::Read::read(&mut bytes, &mut buffer[filled..count])?;
        }
        Ok(count)
    }

    fn merge_gap(&self) -> u64 {
        BLOCK_SIZE
    }

    fn prefetch(&self, ranges: &[Range<u64>]) {
        let within = ranges.iter().map(|range| range.start..range.end.min(self.object.len()));
        self.with_schedule(|schedule| schedule.announce(within));
    }
}

impl fmt::Debug for RemoteSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RemoteSource({} bytes)", self.object.len())
    }
}
