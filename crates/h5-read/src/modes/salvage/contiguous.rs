//! Contiguous storage of which stretches are gone.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use array_core::internal::{Context, Input, element_count};
use array_core::{ReadArray, Result, Source};
use h5_format::Address;

use super::dataset::{Findings, add_lost_pointers, damage_or_fail};
use super::runs::Runs;
use crate::objects::{Dataset, PartialStorage, Pointers, check_stated_size};
use crate::store::{Place, Store};

/// What one failed read loses.
const BLOCK_BYTES: u64 = 1 << 20;

pub(super) fn scan(dataset: &Dataset, address: Address, stated: Option<u64>) -> Result<Findings> {
    let store = dataset.store();
    let dtype = dataset.dtype();
    let needed = dataset.space().byte_size(dtype.size())?;
    let size = dtype.size() as u64;
    check_stated_size(needed, stated)?;
    let count = needed.checked_div(size).unwrap_or(0);
    let mut holes = Runs::default();
    let mut lost = Runs::default();
    let mut next = 0;
    let mut pointers = Pointers::new(dataset.container());
    let mut scratch = Vec::new();
    while next < count {
        let at = address.plus(next * size);
        let wanted = (count - next).min((BLOCK_BYTES / size).max(1));
        let present = store.available(at, wanted * size) / size;
        let read = store.offset_of(at, present.max(1) * size);
        let read = read.and_then(|offset| store.input().read_in(offset, present * size, &mut scratch));
        let end =
            if present > 0 { next + present } else { end_of_gap(store, at, size).saturating_add(next).min(count) };
        match read.context(|| Place("data", address)) {
            Ok(elements) => add_lost_pointers(&mut lost, next, elements, dtype, &mut pointers)?,
            Err(error) => {
                let cause = damage_or_fail(error)?;
                holes.add(next..end, &cause);
                lost.add(next..end, &cause);
            }
        }
        next = end;
    }
    let mut findings = Findings { holes: holes.0.into_iter().map(|(run, _)| run).collect(), ..Findings::default() };
    findings.add(&lost, dataset.shape());
    Ok(findings)
}

/// How many elements from the incomplete one `at` come before the next part of the file.
fn end_of_gap(store: &Store, at: Address, element_size: u64) -> u64 {
    let offset = store.base().saturating_add(at.0);
    let parts = store.parts();
    let next = parts.get(parts.partition_point(|part| part.range.start <= offset));
    next.map_or(u64::MAX, |part| (part.range.start - offset).div_ceil(element_size))
}

pub(super) struct WithHoles {
    offset: u64,
    element_size: u64,
    count: u64,
    findings: Arc<Findings>,
}

impl WithHoles {
    pub fn new(dataset: &Dataset, address: Address, findings: Arc<Findings>) -> Result<Self> {
        let offset = dataset.store().base().saturating_add(address.0);
        let element_size = dataset.dtype().size() as u64;
        Ok(Self { offset, element_size, count: element_count(dataset.shape())?, findings })
    }
}

impl PartialStorage for WithHoles {
    fn size(&self) -> u64 {
        (self.count - self.findings.holes.iter().map(|hole| hole.end - hole.start).sum::<u64>()) * self.element_size
    }

    fn input<'a>(&'a self, store: &'a Store, fill: &'a [u8]) -> Result<Input<'a>> {
        Input::new(Filled { storage: self, store, fill })
    }
}

struct Filled<'a> {
    storage: &'a WithHoles,
    store: &'a Store,
    /// One element, or nothing for zeros.
    fill: &'a [u8],
}

impl Source for Filled<'_> {
    fn len(&self) -> io::Result<u64> {
        Ok(self.storage.count * self.storage.element_size)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let WithHoles { element_size, findings, .. } = self.storage;
        let hole = findings.holes.get(findings.holes.partition_point(|hole| hole.end * element_size <= offset));
        let Range { start, end } =
            hole.map_or(u64::MAX..u64::MAX, |hole| hole.start * element_size..hole.end * element_size);
        let count = (if offset < start { start } else { end } - offset).min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..count];
        if offset < start {
            self.store.input().read_exact(self.storage.offset + offset, buffer)?;
        } else if self.fill.is_empty() {
            buffer.fill(0);
        } else {
            let pattern = self.fill.iter().cycle().skip((offset % element_size) as usize);
            buffer.iter_mut().zip(pattern).for_each(|(byte, &fill)| *byte = fill);
        }
        Ok(count)
    }
}
