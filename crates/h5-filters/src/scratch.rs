//! What one thread keeps from chunk to chunk.

use std::fmt;

use crate::buffer::Buffer;
use crate::states::States;

/// The buffers and codec state of one thread. It allocates nothing until it is used, and serves any [`Pipeline`](crate::Pipeline).
///
/// ```
/// use h5_filters::{ChunkInfo, Codec, DType, Pipeline, Registry, Scratch};
///
/// let chunk = ChunkInfo::new([2], DType::of::<u16>())?;
/// let pipeline = Pipeline::for_writing(&[Codec::shuffle()], chunk, &Registry::default())?;
/// let mut scratch = Scratch::default();
/// assert_eq!(pipeline.encode(&[1, 2, 3, 4], &mut scratch)?.0, [1, 3, 2, 4]);
/// assert_eq!(pipeline.encode(&[5, 6, 7, 8], &mut scratch)?.0, [5, 7, 6, 8]);
/// # Ok::<(), h5_filters::Error>(())
/// ```
#[derive(Default)]
pub struct Scratch {
    pub(crate) buffers: Buffers,
    pub(crate) states: States,
}

impl Scratch {
    /// Says whether the pool's other threads are idle, so that they can help with the blocks of a large chunk.
    #[doc(hidden)]
    pub fn set_pool_idle(&mut self, is_idle: bool) {
        self.states.workers.are_idle = is_idle;
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scratch").finish_non_exhaustive()
    }
}

/// Each filter reads `latest` and writes `spare`, and then the two change places.
#[derive(Default)]
pub(crate) struct Buffers {
    pub(crate) latest: Buffer,
    pub(crate) spare: Buffer,
}
