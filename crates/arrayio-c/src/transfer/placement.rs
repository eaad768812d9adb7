//! Which elements of a dataset a call moves, and where they lie in the program's buffer.

use std::borrow::Cow;
use std::ops::Range;

use arrayio::{Result, Selection};

use crate::c::{Id, In, Out};
use crate::failure::{ensure, error};
use crate::files::Dataset;
use crate::ids;
use crate::space::Space;

/// `H5S_BLOCK`: the buffer has just the selected elements.
const BLOCK: Id = Id(1);

pub struct Transfer {
    pub selection: Selection,
    pub placement: Placement,
}

impl Transfer {
    pub fn whole(len: u64) -> Self {
        Self { selection: Selection::default(), placement: Placement::dense(len) }
    }

    pub fn new(dataset: &Dataset, memory_space: Id, file_space: Id) -> Result<Self> {
        let shape = dataset.shape()?;
        let whole_len = shape.iter().product();
        let in_file = (file_space != Id::DEFAULT).then(|| ids::space(file_space)).transpose()?;
        let len = in_file.as_ref().map_or(Ok(whole_len), |space| space.selected_len())?;
        let placement = match (memory_space, &in_file) {
            (BLOCK, _) | (Id::DEFAULT, None) => Placement::dense(len),
            (Id::DEFAULT, Some(space)) => Placement::of(space)?,
            _ => Placement::of(&*ids::space(memory_space)?)?,
        };
        ensure!(
            placement.len() == len,
            InvalidInput,
            "{} elements in memory do not match {len} in the file",
            placement.len()
        );
        let selection = match in_file {
            Some(space) if len > 0 => {
                let is_whole = space.elements.is_all() && len == whole_len;
                if is_whole { Selection::default() } else { space.elements.selection_in(&shape)? }
            }
            _ => Selection::default(),
        };
        Ok(Self { selection, placement })
    }
}

/// The elements of a buffer that are selected, as ranges of their numbers.
pub struct Placement {
    runs: Vec<Range<u64>>,
    len: u64,
}

impl Placement {
    pub fn dense(len: u64) -> Self {
        Self { runs: Vec::from_iter(Some(0..len)), len }
    }

    pub fn of(space: &Space) -> Result<Self> {
        let len = space.selected_len()?;
        if len == 0 || space.elements.is_all() {
            return Ok(Self::dense(len));
        }
        Ok(Self { runs: space.elements.runs()?, len })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// The start and the length in bytes of each run. Lengths that overflow are refused when they are used.
    pub fn stretches(&self, size: usize) -> impl Iterator<Item = (usize, usize)> {
        let bytes = move |count: u64| (count as usize).saturating_mul(size);
        self.runs.iter().map(move |run| (bytes(run.start), bytes(run.end - run.start)))
    }

    fn only_stretch(&self, size: usize) -> Option<(usize, usize)> {
        if self.runs.len() == 1 { self.stretches(size).next() } else { None }
    }

    fn room(&self, size: usize) -> Result<Vec<u8>> {
        let mut packed = Vec::new();
        let len = (self.len as usize).saturating_mul(size);
        packed.try_reserve_exact(len).map_err(|_| error!(Limit, "there is no memory for {len} bytes"))?;
        Ok(packed)
    }

    /// The selected elements side by side.
    pub fn read<'a>(&self, buffer: &'a In<u8>, size: usize) -> Result<Cow<'a, [u8]>> {
        if let Some((start, len)) = self.only_stretch(size) {
            return buffer.part(start, len).map(Cow::Borrowed);
        }
        let mut packed = self.room(size)?;
        for (start, len) in self.stretches(size) {
            packed.extend_from_slice(buffer.part(start, len)?);
        }
        Ok(packed.into())
    }

    /// Lets `change` work on the selected elements side by side. What it leaves alone keeps its value.
    pub fn write(&self, mut buffer: Out<u8>, size: usize, change: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
        if let Some((start, len)) = self.only_stretch(size) {
            return change(buffer.part(start, len)?);
        }
        let mut packed = self.room(size)?;
        for (start, len) in self.stretches(size) {
            packed.extend_from_slice(buffer.part(start, len)?);
        }
        change(&mut packed)?;
        let mut rest = &packed[..];
        for (start, len) in self.stretches(size) {
            buffer.part(start, len)?.copy_from_slice(&rest[..len]);
            rest = &rest[len..];
        }
        Ok(())
    }
}
