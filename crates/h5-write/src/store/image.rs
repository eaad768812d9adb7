//! The journal of a commit: a metadata cache image, which libhdf5 and h5-read lay over the file when they open it.

use array_core::Result;
use array_core::internal::Context;
use h5_format::Address;
use h5_format::cache_image::{self, BlockKind, ImageEncoder};

use super::contents::Layers;
use super::overlay::{Block, Overlay};
use super::{Disk, Extent, Ranges};

/// Metadata that is true only while the image is in force. An image cannot hold elements, so it leads readers to the
/// copies of overwritten ones until those are home.
#[derive(Default)]
pub struct StandIns {
    /// In the image, these take the place of the real blocks.
    pub blocks: Overlay,
    /// The new blocks that they point to.
    pub allocated: Vec<Extent>,
    pub space: Ranges,
}

impl StandIns {
    pub fn note_block(&mut self, block: Extent) {
        self.allocated.push(block);
        self.space.insert(block.range());
    }
}

/// Writes the overlay and the stand-ins to new space, which it adds to `stand_ins`.
pub fn store(stand_ins: &mut StandIns, disk: &mut Disk) -> Result<Extent> {
    let contents = disk.contents.clone();
    let (count, bytes) = entries(&contents.layers().overlay, &stand_ins.blocks)
        .fold((0, 0), |(count, bytes), entry| (count + 1, bytes + entry.block.size));
    let mut encoder = ImageEncoder::new(count, bytes, disk.sizes());
    let image = disk.allocate(encoder.size)?;
    stand_ins.note_block(image);
    let mut offset = disk.superblock.base + image.address.0;
    let mut buffer = Vec::new();
    let Layers { output, overlay, .. } = &mut *contents.layers();
    for Entry { overlay, address, kind, block } in entries(overlay, &stand_ins.blocks) {
        if let Some(part) = encoder.push(kind, address, overlay.read(block, &mut buffer)?) {
            output.write(offset, &part)?;
            offset += part.len() as u64;
        }
    }
    output.write(offset, &encoder.finish())?;
    Ok(image)
}

struct Entry<'a> {
    overlay: &'a Overlay,
    address: Address,
    kind: BlockKind,
    block: &'a Block,
}

fn entries<'a>(real: &'a Overlay, stand_ins: &'a Overlay) -> impl Iterator<Item = Entry<'a>> {
    let of = |overlay: &'a Overlay| {
        overlay.blocks().filter_map(move |(address, block)| Some(Entry { overlay, address, kind: block.kind?, block }))
    };
    of(real).filter(|entry| stand_ins.within(Extent::new(entry.address, 1)).next().is_none()).chain(of(stand_ins))
}

/// Writes the blocks of an image that a crash or libhdf5 has left to their own addresses, and drops the image.
pub fn replay(image: Extent, disk: &mut Disk) -> Result<()> {
    let bytes = disk.read(image)?;
    let blocks = cache_image::decode(&bytes, disk.sizes()).context(|| "cache image")?;
    let extent_of = |&(address, block): &(Address, &[u8])| Extent::new(address, block.len() as u64);
    blocks.iter().try_for_each(|block| disk.space.check(extent_of(block))).context(|| "cache image")?;
    blocks.into_iter().try_for_each(|(address, block)| disk.write(address, block))?;
    disk.release(image)
}
