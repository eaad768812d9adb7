//! What the elements that were never written hold.

use array_core::Result;
use array_core::internal::{RawArray, repeat};
use h5_format::message;
use h5_read::FillTime;

use crate::engine::File;

#[derive(Default)]
pub struct Fill {
    /// One element as stored; empty for the default of zeros.
    element: Vec<u8>,
    /// A value with pointers. Each element needs its own copy of what they point to, since libhdf5 frees that when it
    /// overwrites the element.
    with_pointers: Option<Box<RawArray<'static>>>,
    /// What the header of a new dataset is to say.
    time: FillTime,
    /// The value that the header states, if that is never to be written.
    unused_element: Vec<u8>,
}

impl Fill {
    /// `value` is one element of the dataset's type.
    pub fn new(value: RawArray<'static>, file: &mut File) -> Result<Self> {
        let element = value.clone().into_stored(file)?.into_owned();
        Ok(Self { element, with_pointers: value.dtype().has_pointers().then(|| Box::new(value)), ..Self::default() })
    }

    /// For a stored dataset, whose header has `element` unless that is in the old message alone.
    pub fn stored(value: RawArray<'static>, element: Option<Vec<u8>>) -> Self {
        match value.dtype().has_pointers() {
            true => {
                Self { element: element.unwrap_or_default(), with_pointers: Some(Box::new(value)), ..Self::default() }
            }
            false => Self { element: value.bytes().to_vec(), ..Self::default() },
        }
    }

    /// A value that is never written leaves zeros in its place.
    pub fn written(self, time: FillTime) -> Self {
        match time {
            FillTime::Never => Self { time, unused_element: self.element, ..Self::default() },
            _ => Self { time, ..self },
        }
    }

    /// The time and the element for the header of a new dataset.
    pub fn stated(&self) -> (message::FillTime, &[u8]) {
        match self.time {
            FillTime::OnAllocation => (message::FillTime::OnAllocation, &self.element),
            FillTime::Never => (message::FillTime::Never, &self.unused_element),
            FillTime::IfSet => (message::FillTime::IfSet, &self.element),
        }
    }

    pub fn element(&self) -> &[u8] {
        &self.element
    }

    pub fn is_zero(&self) -> bool {
        match &self.with_pointers {
            Some(value) if self.element.is_empty() => value.bytes(),
            _ => &self.element,
        }
        .iter()
        .all(|&byte| byte == 0)
    }

    pub fn apply(&self, elements: &mut [u8], file: &mut File) -> Result<()> {
        let Some(value) = &self.with_pointers else {
            self.pad(elements);
            return Ok(());
        };
        repeat(value.bytes(), elements);
        value.heap().store(value.dtype(), elements, file)
    }

    /// Fills elements that can never become part of the dataset, or that have no pointers.
    pub fn pad(&self, elements: &mut [u8]) {
        if self.with_pointers.is_some() || self.is_zero() { elements.fill(0) } else { repeat(&self.element, elements) }
    }
}
