//! The extensible array of chunks (appendix C.4).

use array_core::Result;
use array_core::internal::ensure;
use h5_format::Address;
use h5_format::cache_image::BlockKind;
use h5_format::chunk_entry::{ChunkEntry, Entries, EntryFormat, PageBitmap};
use h5_format::extensible_array::{
    DataBlock, Header, IndexBlock, Level, Parameters, Parent, Place, Statistics, SuperBlock,
};

use super::chunks::Update;
use super::fixed_array::{SlotChange, Slots, load_page};
use crate::store::{BlockList, Disk, Extent};

/// libhdf5 offers no others.
const PARAMETERS: Parameters = Parameters::STANDARD;

struct Array {
    header: Header,
    /// The index block's pointers: to the data blocks of the low levels, then to the super blocks.
    pointers: Vec<Option<Address>>,
    displaced: Vec<ChunkEntry>,
}

/// The level of a slot, and its data block there. `None` for the index block's own slots.
fn locate(&(slot, _): &SlotChange) -> Option<(Level, u64)> {
    match PARAMETERS.locate(slot)? {
        Place::DataBlock { level, block, .. } => Some((level, block)),
        Place::IndexBlock(_) => None,
    }
}

/// Cuts changes that lie in data blocks into runs with the same `key`, and tells where each run starts.
fn runs<K: PartialEq>(
    changes: &[SlotChange],
    key: impl Fn((Level, u64)) -> K,
) -> impl Iterator<Item = (Level, u64, &[SlotChange])> {
    let runs = changes.chunk_by(move |a, b| locate(a).map(&key) == locate(b).map(&key));
    runs.filter_map(|run| locate(&run[0]).map(|(level, block)| (level, block, run)))
}

pub fn update(stored: Option<Address>, format: EntryFormat, changes: &[SlotChange], disk: &mut Disk) -> Result<Update> {
    let mut header = match stored {
        Some(address) => load_header(address, disk)?,
        None => {
            let address = disk.allocate(Header::size(disk.sizes()) as u64)?.address;
            Header { address, format, parameters: PARAMETERS, statistics: Statistics::default(), index_block: None }
        }
    };
    ensure!(header.format == format, Corrupt, "the extensible array does not suit its dataset");
    let (entries, pointers) = match load_index(&header, disk)? {
        Some(index) => (Some(index.entries), [index.data_blocks, index.super_blocks].concat()),
        None => (None, vec![None; super_pointer((PARAMETERS.levels() - PARAMETERS.direct_levels()) as usize)]),
    };
    let own_slots = PARAMETERS.index_block_slots.into();
    let index = match header.index_block {
        Some(address) => Extent::new(address, IndexBlock::size(&header)),
        None => {
            header.statistics.slots_allocated = own_slots;
            disk.allocate(IndexBlock::size(&header))?
        }
    };
    header.index_block = Some(index.address);
    let end = changes.iter().filter(|(_, entry)| entry.is_some()).map(|(slot, _)| slot + 1).next_back();
    header.statistics.slots_used = header.statistics.slots_used.max(end.unwrap_or(0));

    let mut array = Array { header, pointers, displaced: Vec::new() };
    let (own_changes, changes) = changes.split_at(changes.partition_point(|(slot, _)| *slot < own_slots));
    let mut own = Slots::new(0, own_slots, entries)?;
    own.apply(own_changes, &mut array.displaced);
    // The super blocks come first, so that a new array has them together.
    let levels = runs(changes, |(level, _)| level.number);
    let parents = levels.map(|(level, _, changes)| Ok((level, changes, array.open_parent(&level, disk)?)));
    for (level, changes, parent) in parents.collect::<Result<Vec<_>>>()? {
        array.update_level(&level, parent, changes, disk)?;
    }

    let Array { header, pointers, displaced } = array;
    let Statistics { data_block_bytes, slots_allocated, .. } = header.statistics;
    let fits = data_block_bytes.max(slots_allocated) <= disk.sizes().max_length();
    ensure!(fits, Limit, "the file's lengths cannot count so many chunks");
    disk.put(BlockKind::ExtensibleArrayHeader, header_block(header.address, disk), |e| header.encode(e))?;
    disk.put(BlockKind::ExtensibleArrayIndex, index, |e| {
        IndexBlock::encode(own.iter(), pointers.into_iter(), &header, e)
    })?;
    Ok(Update { address: Some(header.address), displaced })
}

/// The position of a super block's pointer in [`Array::pointers`].
fn super_pointer(number: usize) -> usize {
    2 * (usize::from(PARAMETERS.min_super_block_pointers) - 1) + number
}

impl Array {
    /// What points to the data blocks of a level. For a low level, that is a part of the index block.
    fn open_parent(&mut self, level: &Level, disk: &mut Disk) -> Result<SuperBlock> {
        let count = level.data_blocks as usize;
        let data_blocks = match level.parent {
            Parent::IndexBlock { first } => self.pointers[first..][..count].to_vec(),
            Parent::SuperBlock(number) => {
                if let Some(address) = self.pointers[super_pointer(number)] {
                    return load_super(address, &self.header, level, disk);
                }
                let block = disk.allocate(SuperBlock::size(&self.header, level))?;
                let statistics = &mut self.header.statistics;
                statistics.super_blocks = statistics.super_blocks.saturating_add(1);
                statistics.super_block_bytes = statistics.super_block_bytes.saturating_add(block.size);
                self.pointers[super_pointer(number)] = Some(block.address);
                vec![None; count]
            }
        };
        Ok(SuperBlock { written_pages: PageBitmap::default(), data_blocks })
    }

    fn update_level(
        &mut self,
        level: &Level,
        mut parent: SuperBlock,
        changes: &[SlotChange],
        disk: &mut Disk,
    ) -> Result<()> {
        for (_, number, changes) in runs(changes, |(_, block)| block) {
            self.update_data_block(level, number, &mut parent, changes, disk)?;
        }
        match level.parent {
            Parent::IndexBlock { first } => {
                self.pointers[first..][..parent.data_blocks.len()].copy_from_slice(&parent.data_blocks);
                Ok(())
            }
            Parent::SuperBlock(number) => self.pointers[super_pointer(number)].map_or(Ok(()), |address| {
                let block = Extent::new(address, SuperBlock::size(&self.header, level));
                disk.put(BlockKind::ExtensibleArraySuper, block, |e| parent.encode(&self.header, level, e))
            }),
        }
    }

    fn update_data_block(
        &mut self,
        level: &Level,
        number: u64,
        parent: &mut SuperBlock,
        changes: &[SlotChange],
        disk: &mut Disk,
    ) -> Result<()> {
        let stored = parent.data_blocks[number as usize];
        let address = stored.map_or_else(|| self.add_data_block(level, disk), Ok)?;
        parent.data_blocks[number as usize] = Some(address);
        let header = &self.header;
        let first = PARAMETERS.first_slot(level, number);
        let block = Extent::new(address, DataBlock::size(header, level));
        if level.pages_per_block == 0 {
            let old = stored.map(|_| disk.decode("data block", block, |d| DataBlock::decode(d, header, level)));
            let mut own = Slots::new(first, level.slots_per_block, old.transpose()?.map(|old| old.entries))?;
            own.apply(changes, &mut self.displaced);
            return disk.put(BlockKind::ExtensibleArrayData, block, |e| {
                DataBlock::encode(own.iter(), header, level, number, e)
            });
        }
        if stored.is_none() {
            disk.put(BlockKind::ExtensibleArrayData, block, |e| {
                DataBlock::encode([].into_iter(), header, level, number, e)
            })?;
        }
        let per_page = PARAMETERS.slots_per_page();
        let page_of = |(slot, _): &SlotChange| (slot - first) / per_page;
        for changes in changes.chunk_by(|a, b| page_of(a) == page_of(b)) {
            let within = page_of(&changes[0]);
            let bit = number * level.pages_per_block + page_of(&changes[0]);
            let page =
                Extent::new(address.plus(DataBlock::page_offset(header, level, within)), DataBlock::page_size(header));
            let old = parent.written_pages.contains(bit).then(|| load_page(page, header.format, disk)).transpose()?;
            let mut own = Slots::new(first + within * per_page, per_page, old)?;
            own.apply(changes, &mut self.displaced);
            disk.put(BlockKind::ExtensibleArrayPage, page, |e| Entries::encode_page(own.iter(), header.format, e))?;
            parent.written_pages.insert(bit);
        }
        Ok(())
    }

    fn add_data_block(&mut self, level: &Level, disk: &mut Disk) -> Result<Address> {
        let block = disk.allocate(size_with_pages(&self.header, level))?;
        let statistics = &mut self.header.statistics;
        statistics.data_blocks = statistics.data_blocks.saturating_add(1);
        statistics.data_block_bytes = statistics.data_block_bytes.saturating_add(block.size);
        statistics.slots_allocated = statistics.slots_allocated.saturating_add(level.slots_per_block);
        Ok(block.address)
    }
}

pub fn list_blocks(address: Address, disk: &Disk, listed: &mut BlockList) -> Result<()> {
    let header = load_header(address, disk)?;
    listed.add(header_block(address, disk))?;
    let (Some(index_address), Some(index)) = (header.index_block, load_index(&header, disk)?) else { return Ok(()) };
    listed.add(Extent::new(index_address, IndexBlock::size(&header)))?;
    let mut count = 0;
    for level in (0..PARAMETERS.levels()).map(|number| PARAMETERS.level(number)) {
        let data_blocks = match level.parent {
            Parent::IndexBlock { first } => index.data_blocks[first..][..level.data_blocks as usize].to_vec(),
            Parent::SuperBlock(number) => {
                let Some(address) = index.super_blocks[number] else { continue };
                listed.add(Extent::new(address, SuperBlock::size(&header, &level)))?;
                load_super(address, &header, &level, disk)?.data_blocks
            }
        };
        for address in data_blocks.into_iter().flatten() {
            listed.add(Extent::new(address, size_with_pages(&header, &level)))?;
            count += 1;
        }
    }
    listed.expect(count == header.statistics.data_blocks, || {
        format!("the array at address {address} miscounts its blocks")
    });
    Ok(())
}

fn header_block(address: Address, disk: &Disk) -> Extent {
    Extent::new(address, Header::size(disk.sizes()) as u64)
}

fn load_header(address: Address, disk: &Disk) -> Result<Header> {
    let header = disk.decode("extensible array", header_block(address, disk), |d| Header::decode(d, address))?;
    ensure!(
        header.parameters == PARAMETERS,
        Unsupported,
        "an extensible array with {:?} cannot be changed",
        header.parameters
    );
    Ok(header)
}

fn load_index(header: &Header, disk: &Disk) -> Result<Option<IndexBlock>> {
    let block = header.index_block.map(|address| Extent::new(address, IndexBlock::size(header)));
    block.map(|block| disk.decode("index block", block, |d| IndexBlock::decode(d, header))).transpose()
}

fn load_super(address: Address, header: &Header, level: &Level, disk: &Disk) -> Result<SuperBlock> {
    disk.decode("super block", Extent::new(address, SuperBlock::size(header, level)), |d| {
        SuperBlock::decode(d, header, level)
    })
}

fn size_with_pages(header: &Header, level: &Level) -> u64 {
    DataBlock::page_offset(header, level, level.pages_per_block)
}
