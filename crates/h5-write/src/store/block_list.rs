//! A list of the blocks that belong to a structure, for freeing or for checking it.

use array_core::Result;
use array_core::internal::{ensure, error};

use super::{Content, Disk, Extent};

pub struct BlockList {
    blocks: Vec<(Extent, Content)>,
    /// What is wrong, but does not stand in the way of freeing.
    faults: Vec<String>,
    /// Distinct blocks cannot add up to more than the file, so this ends cycles and shared subtrees.
    bytes_left: u64,
}

impl BlockList {
    pub fn new(disk: &Disk) -> Self {
        Self { blocks: Vec::new(), faults: Vec::new(), bytes_left: disk.space.end() }
    }

    pub fn add(&mut self, block: Extent) -> Result<()> {
        self.add_as(block, Content::Metadata)
    }

    pub fn add_as(&mut self, block: Extent, content: Content) -> Result<()> {
        let left = self.bytes_left.checked_sub(block.size);
        self.bytes_left = left.ok_or_else(|| error!(Corrupt, "its parts add up to more than the file"))?;
        self.blocks.push((block, content));
        Ok(())
    }

    pub fn expect(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        if !holds {
            self.faults.push(fault());
        }
    }

    /// The blocks, unless anything is wrong.
    pub fn into_sound(self) -> Result<impl Iterator<Item = Extent>> {
        ensure!(self.faults.is_empty(), Corrupt, "{}", self.faults.join("; "));
        Ok(self.blocks.into_iter().map(|(block, _)| block))
    }

    pub fn release(self, disk: &mut Disk) -> Result<()> {
        self.blocks.into_iter().try_for_each(|(block, content)| disk.release_as(block, content))
    }
}
