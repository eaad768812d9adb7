//! The filters that come with the crate, one module each.

#[cfg(feature = "deflate")]
pub(crate) mod deflate;
pub(crate) mod fletcher32;
mod shuffle;

use std::sync::Arc;

use crate::{Filter, id};

pub(crate) fn built_in(id: u16) -> Option<Arc<dyn Filter>> {
    Some(match id {
        #[cfg(feature = "deflate")]
        id::DEFLATE => Arc::new(deflate::Deflate),
        id::SHUFFLE => Arc::new(shuffle::Shuffle),
        id::FLETCHER32 => Arc::new(fletcher32::Fletcher32),
        _ => return None,
    })
}
