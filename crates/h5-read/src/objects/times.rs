//! The times that an object's header records.

use std::time::{Duration, SystemTime};

use array_core::Result;
use array_core::internal::Context;
use h5_format::message::{MessageType, ModificationTime};
use h5_format::object_header::Timestamps;

use crate::objects::Node;

/// When an object was made and changed, to the second, as `H5Oget_info` tells it; see [`Node::times`].
///
/// Writers need not record times, and h5py does not unless `track_times` is set. Objects in the classic format have
/// only [`changed`](Self::changed).
///
/// ```
/// # let mut out = h5_write::Writer::in_memory();
/// # out.dataset("log").track_times(true).write([1])?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// if let Some(changed) = file.dataset("log")?.times()?.changed() {
///     println!("changed {:?} ago", changed.elapsed());
/// }
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times(Timestamps);

impl Times {
    #[doc(hidden)]
    pub fn as_stored(&self) -> Timestamps {
        self.0
    }

    /// When it was made.
    pub fn created(&self) -> Option<SystemTime> {
        recorded(self.0.birth)
    }

    /// When its header, which has its shape and attributes, last changed. This is the time that `h5ls -v` prints.
    pub fn changed(&self) -> Option<SystemTime> {
        recorded(self.0.change)
    }

    /// When its elements last changed. libhdf5 sets this when it makes the object, and does not keep it up.
    pub fn modified(&self) -> Option<SystemTime> {
        recorded(self.0.modification)
    }

    /// When it was last used. libhdf5 sets this along with [`changed`](Self::changed), and never for a read.
    pub fn accessed(&self) -> Option<SystemTime> {
        recorded(self.0.access)
    }
}

fn recorded(seconds: u32) -> Option<SystemTime> {
    (seconds != 0).then(|| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into()))
}

impl Node {
    /// The times that its writer recorded.
    ///
    /// # Errors
    /// If the message that holds one is damaged.
    pub fn times(&self) -> Result<Times> {
        if let Some(times) = self.header().prefix.times {
            return Ok(Times(times));
        }
        let change = self.modification_time().context(|| self.place())?.map_or(0, |time| time.0);
        Ok(Times(Timestamps { change, ..Timestamps::default() }))
    }

    /// Where a header has both messages, libhdf5 reports the old one.
    fn modification_time(&self) -> Result<Option<ModificationTime>> {
        let header = self.header();
        let store = self.store();
        match header.decode(store, MessageType::OLD_MODIFICATION_TIME, ModificationTime::decode_old)? {
            Some(time) => Ok(Some(time)),
            None => header.decode(store, MessageType::MODIFICATION_TIME, ModificationTime::decode),
        }
    }
}
