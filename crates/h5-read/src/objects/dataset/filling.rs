//! When a dataset's storage is reserved and filled, as its fill value message states (section IV.A.2.f).

use array_core::internal::Context;
use array_core::{DynArray, ReadArray, Result};
use h5_format::Decoder;
use h5_format::message::{self, FillValue, MessageType};

use super::{Dataset, storage};
use crate::objects::elements;

/// When new storage gets the fill value: h5py's `fill_time`. The numbers are libhdf5's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FillTime {
    /// Always, with zeros if the dataset has no fill value.
    OnAllocation = 0,
    /// Never. What was not written then reads as zeros, whatever the fill value is.
    Never = 1,
    /// If the dataset has a fill value of its own.
    #[default]
    IfSet = 2,
}

/// When libhdf5 reserves a dataset's storage. The numbers are its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllocationTime {
    /// When the dataset is made or grows.
    Early = 1,
    /// All of it at the first write.
    Late = 2,
    /// Each chunk at its first write.
    Incremental = 3,
}

impl Dataset {
    /// When new storage gets the fill value.
    ///
    /// # Errors
    /// If its fill value message is damaged.
    pub fn fill_time(&self) -> Result<FillTime> {
        Ok(match self.fill_times()?.map(|(time, _)| time) {
            Some(message::FillTime::OnAllocation) => FillTime::OnAllocation,
            Some(message::FillTime::Never) => FillTime::Never,
            Some(message::FillTime::IfSet) | None => FillTime::IfSet,
        })
    }

    /// When libhdf5 reserves its storage.
    ///
    /// # Errors
    /// If its fill value message is damaged.
    pub fn allocation_time(&self) -> Result<AllocationTime> {
        Ok(match self.fill_times()?.map(|(_, time)| time) {
            Some(message::AllocationTime::Early) => AllocationTime::Early,
            Some(message::AllocationTime::Incremental) => AllocationTime::Incremental,
            None if self.chunk_shape().is_some() => AllocationTime::Incremental,
            Some(message::AllocationTime::Late) | None => AllocationTime::Late,
        })
    }

    /// Like [`fill_value`](Self::fill_value), but also a value that is [never](FillTime::Never) written.
    ///
    /// # Errors
    /// If the value is damaged, or its type cannot be read.
    pub fn stated_fill_value(&self) -> Result<Option<DynArray>> {
        self.while_current(|| self.fill_scalar(&storage::stated_fill(self)?.0)).context(|| self.place())
    }

    /// `bytes` are one element as stored, or nothing.
    pub(super) fn fill_scalar(&self, bytes: &[u8]) -> Result<Option<DynArray>> {
        let read =
            || self.element().check_readable().and_then(|()| elements::scalar(self.container(), bytes, self.dtype()));
        (!bytes.is_empty()).then(read).transpose()
    }

    fn fill_times(&self) -> Result<Option<(message::FillTime, message::AllocationTime)>> {
        let times = |d: &mut Decoder| FillValue::decode(d).map(|fill| (fill.fill_time, fill.allocation_time));
        self.container().decode_message(self.header(), MessageType::FILL_VALUE, times).context(|| self.place())
    }
}
