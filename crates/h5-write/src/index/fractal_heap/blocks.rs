//! The direct and indirect blocks of a fractal heap, each known by the heap offset at which its span starts.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use array_core::internal::{ensure, error};
use array_core::{DType, Result};
use h5_filters::{ChunkInfo, Pipeline, Scratch};
use h5_format::cache_image::BlockKind;
use h5_format::fractal_heap::{Child, DirectBlock, Filtered, Header, IndirectBlock, Slot};
use h5_format::message::FilterPipeline;
use h5_format::{Address, Decoder, Encoder};
use h5_read::editing::stored_filters;

use crate::store::{Content, Disk, Extent, encoded};

/// Stands in a parent for a child that has no room in the file yet.
const UNPLACED: Child = Child { address: Address(0), filtered: None };

/// The blocks that were loaded or added.
pub struct Blocks {
    indirect: BTreeMap<u64, Indirect>,
    direct: BTreeMap<u64, Direct>,
    /// Where the search for a vacant slot goes on.
    cursor: u64,
}

struct Indirect {
    stored: Option<Extent>,
    rows: u16,
    children: Vec<Option<Child>>,
}

struct Direct {
    stored: Option<Extent>,
    size: u64,
    /// All that follows the block's prefix.
    objects: Vec<u8>,
}

/// The indirect blocks from the root to a direct block, each with the position of the next among its children.
struct Route {
    steps: Vec<Step>,
    start: u64,
    size: u64,
}

#[derive(Clone, Copy)]
struct Step {
    block: u64,
    rows: u16,
    child: usize,
}

/// Blocks and their lists of children are held in memory whole.
pub fn check_geometry(header: &Header) -> Result<()> {
    let table = &header.table;
    let is_usual = table.width <= 256 && table.max_direct_size <= 1 << 24 && table.offset_bits < 64;
    let has_room = table.start_block_size > DirectBlock::overhead(header) as u64
        && u32::from(table.direct_rows()) > table.width.ilog2();
    ensure!(
        is_usual && has_room && header.has_room_in_ids(),
        Unsupported,
        "a fractal heap with this {table:?} cannot be changed"
    );
    Ok(())
}

fn route(offset: u64, header: &Header) -> Route {
    let mut rows = header.root_rows;
    let mut route = Route { steps: Vec::new(), start: 0, size: header.table.start_block_size };
    while rows > 0 {
        let slot = header.table.slot(offset - route.start);
        route.steps.push(Step { block: route.start, rows, child: slot.index });
        route.start += slot.offset;
        route.size = slot.size;
        rows = slot.rows;
    }
    route
}

/// Where the last direct block ends, or the next is to start.
fn end(header: &Header) -> u64 {
    match header.root {
        None => 0,
        Some(_) if header.root_rows == 0 => header.table.start_block_size,
        Some(_) => header.statistics.next_block_offset,
    }
}

impl Blocks {
    pub fn new(header: &Header) -> Self {
        // A heap that has lost most of its blocks fills the gaps, or it would run out of offsets in the end.
        let is_sparse = header.statistics.allocated_bytes < end(header) / 2;
        Self { indirect: BTreeMap::new(), direct: BTreeMap::new(), cursor: if is_sparse { 0 } else { end(header) } }
    }

    /// Loads the indirect blocks of a route as far as they exist, and returns what it ends in.
    fn follow(&mut self, steps: &[Step], header: &Header, disk: &Disk) -> Result<Option<Child>> {
        let mut next = header.root;
        for &Step { block, rows, child } in steps {
            let Some(own) = next else { break };
            let indirect = match self.indirect.entry(block) {
                Entry::Occupied(loaded) => loaded.into_mut(),
                Entry::Vacant(place) => {
                    let (stored, children) = load_indirect(own.address, block, rows, header, disk)?;
                    place.insert(Indirect { stored: Some(stored), rows, children })
                }
            };
            next = indirect.children.get(child).copied().flatten();
        }
        Ok(next)
    }

    /// The route to the direct block that holds `offset`, and where that is.
    fn find(&mut self, offset: u64, header: &Header, disk: &Disk) -> Result<(Route, Child)> {
        let missing =
            || error!(Corrupt, "no block of the fractal heap at address {} holds offset {offset}", header.address);
        let route =
            (offset < header.table.span(header.root_rows)).then(|| route(offset, header)).ok_or_else(missing)?;
        let child = self.follow(&route.steps, header, disk)?.ok_or_else(missing)?;
        Ok((route, child))
    }

    /// The place of a managed object, for writing it.
    pub fn object(&mut self, offset: u64, len: u64, header: &Header, disk: &Disk) -> Result<&mut [u8]> {
        let is_loaded =
            self.direct.range(..=offset).next_back().is_some_and(|(start, block)| offset < start + block.size);
        if !is_loaded {
            let (Route { start, size, .. }, child) = self.find(offset, header, disk)?;
            self.direct.insert(start, load_direct(child, start, size, header, disk)?);
        }
        let place = self.direct.range_mut(..=offset).next_back().and_then(|(start, block)| {
            let within = (offset - start).checked_sub(DirectBlock::overhead(header) as u64)?;
            block.objects.get_mut(within as usize..(within + len) as usize)
        });
        place.ok_or_else(|| {
            error!(Corrupt, "the fractal heap at address {} lists room outside its blocks", header.address)
        })
    }

    /// Makes the next direct block with room for `len` bytes, and passes over smaller ones. Returns its room.
    pub fn add(&mut self, len: u64, header: &mut Header, disk: &Disk) -> Result<Range<u64>> {
        let overhead = DirectBlock::overhead(header) as u64;
        let route = loop {
            self.cover(self.cursor, header, disk)?;
            let route = route(self.cursor, header);
            self.cursor = route.start + route.size;
            if route.size >= overhead + len && self.follow(&route.steps, header, disk)?.is_none() {
                break route;
            }
        };
        disk.check_block_size(route.size)?;
        let end = end(header).max(self.cursor);
        header.root.get_or_insert(UNPLACED);
        for Step { block, rows, child } in route.steps {
            let new = || Indirect {
                stored: None,
                rows,
                children: vec![None; usize::from(rows) * usize::from(header.table.width)],
            };
            self.indirect.entry(block).or_insert_with(new).children[child].get_or_insert(UNPLACED);
        }
        let statistics = &mut header.statistics;
        statistics.allocated_bytes = statistics.allocated_bytes.saturating_add(route.size);
        statistics.managed_bytes = header.table.span(header.root_rows);
        statistics.next_block_offset = if header.root_rows == 0 { 0 } else { end };
        let objects = vec![0; (route.size - overhead) as usize];
        self.direct.insert(route.start, Direct { stored: None, size: route.size, objects });
        Ok(route.start + overhead..self.cursor)
    }

    /// Doubles the rows of the root until it spans `offset`.
    fn cover(&mut self, offset: u64, header: &mut Header, disk: &Disk) -> Result<()> {
        let table = header.table;
        while offset >= table.span(header.root_rows) {
            let rows = (header.root_rows * 2).clamp(1, table.max_rows());
            let grows = rows > header.root_rows && table.span(rows) <= disk.sizes().max_length();
            ensure!(grows, Limit, "the names and values fill their heap");
            if header.root_rows > 0 {
                self.follow(&[Step { block: 0, rows: header.root_rows, child: 0 }], header, disk)?;
            } else if let Some(direct) = header.root {
                header.root = Some(UNPLACED);
                self.indirect.insert(0, Indirect { stored: None, rows, children: vec![Some(direct)] });
                header.statistics.next_block_offset = table.start_block_size;
            }
            if let Some(root) = self.indirect.get_mut(&0) {
                root.rows = rows;
                root.children.resize(usize::from(rows) * usize::from(table.width), None);
            }
            header.root_rows = rows;
        }
        Ok(())
    }

    /// If `room` is all of a direct block, frees that, with the indirect blocks that it leaves empty.
    pub fn release_if_all_of(&mut self, room: &Range<u64>, header: &mut Header, disk: &mut Disk) -> Result<bool> {
        let (Route { mut steps, start, size }, child) = self.find(room.start, header, disk)?;
        if *room != (start + DirectBlock::overhead(header) as u64..start + size) {
            return Ok(false);
        }
        self.direct.remove(&start);
        disk.release(direct_block(child, size))?;
        header.statistics.allocated_bytes = header.statistics.allocated_bytes.saturating_sub(size);
        while let Some(Step { block, child, .. }) = steps.pop()
            && let Entry::Occupied(mut parent) = self.indirect.entry(block)
        {
            parent.get_mut().children[child] = None;
            if parent.get().children.iter().any(Option::is_some) {
                // libhdf5 finds the place for its next block by descending to this offset, so the way has to exist.
                header.statistics.next_block_offset = self.last_end(header, disk)?;
                self.cursor = self.cursor.min(header.statistics.next_block_offset);
                return Ok(true);
            }
            parent.remove().stored.map_or(Ok(()), |block| disk.release(block))?;
        }
        header.root = None;
        header.root_rows = 0;
        self.cursor = 0;
        header.statistics.managed_bytes = 0;
        header.statistics.next_block_offset = 0;
        Ok(true)
    }

    /// Where the last direct block ends.
    fn last_end(&mut self, header: &Header, disk: &Disk) -> Result<u64> {
        let mut steps = vec![Step { block: 0, rows: header.root_rows, child: 0 }];
        loop {
            self.follow(&steps, header, disk)?;
            let depth = steps.len() - 1;
            let Step { block, rows, .. } = steps[depth];
            let children = self.indirect.get(&block).map_or(&[][..], |block| &block.children);
            let last = children.iter().rposition(Option::is_some).and_then(|last| header.table.slots(rows).nth(last));
            let Slot { index, offset, size, rows } =
                last.ok_or_else(|| error!(Corrupt, "an indirect block is empty"))?;
            if rows == 0 {
                return Ok(block + offset + size);
            }
            steps[depth].child = index;
            steps.push(Step { block: block + offset, rows, child: 0 });
        }
    }

    /// Also tells `header` where the root is.
    pub fn write(&mut self, header: &mut Header, disk: &mut Disk) -> Result<()> {
        let mut placed = Vec::new();
        for (&start, block) in &mut self.indirect {
            let size = IndirectBlock::size(header, block.rows) as u64;
            block.stored.take_if(|stored| stored.size != size).map_or(Ok(()), |outgrown| disk.release(outgrown))?;
            let stored = *block.stored.insert(block.stored.map_or_else(|| disk.allocate(size), Ok)?);
            placed.push((start, true, Child { address: stored.address, filtered: None }));
        }
        for (&start, block) in &self.direct {
            placed.push((start, false, write_direct(block, start, header, disk)?));
        }
        for (start, is_indirect, child) in placed {
            // An indirect block starts where its first child does, so the route passes through it.
            let steps = route(start, header).steps;
            let parent = steps.into_iter().rfind(|step| !is_indirect || step.block < start);
            match parent.and_then(|step| self.indirect.get_mut(&step.block)?.children.get_mut(step.child)) {
                Some(place) => *place = Some(child),
                None => header.root = Some(child),
            }
        }
        for (start, Indirect { stored, children, .. }) in std::mem::take(&mut self.indirect) {
            let encode = |e: &mut Encoder<'_>| IndirectBlock { children }.encode(header, start, e);
            stored.map_or(Ok(()), |block| disk.put(BlockKind::IndirectBlock, block, encode))?;
        }
        Ok(())
    }
}

pub fn load_indirect(
    address: Address,
    start: u64,
    rows: u16,
    header: &Header,
    disk: &Disk,
) -> Result<(Extent, Vec<Option<Child>>)> {
    let block = Extent::new(address, IndirectBlock::size(header, rows) as u64);
    Ok((block, disk.decode("indirect block", block, |d| IndirectBlock::decode(d, header, start, rows))?.children))
}

/// What a direct block of `size` bytes takes in the file.
pub fn direct_block(child: Child, size: u64) -> Extent {
    Extent::new(child.address, child.filtered.map_or(size, |filtered| filtered.size))
}

fn load_direct(child: Child, start: u64, size: u64, header: &Header, disk: &Disk) -> Result<Direct> {
    let stored = direct_block(child, size);
    let block = disk.decode("direct block", stored, |d| {
        let bytes = match child.filtered {
            Some(filtered) => {
                filters(header, size, disk)?.decode(d.rest(), filtered.filter_mask, &mut Scratch::default())?.to_vec()
            }
            None => d.rest().to_vec(),
        };
        DirectBlock::decode(bytes, header, start)
    })?;
    Ok(Direct { stored: Some(stored), size, objects: block.objects().to_vec() })
}

/// A filtered block changes its size, and so moves.
fn write_direct(block: &Direct, start: u64, header: &Header, disk: &mut Disk) -> Result<Child> {
    let bytes = encoded(disk.sizes(), |e| DirectBlock::encode(&block.objects, block.size as usize, header, start, e));
    if !header.is_filtered() {
        let place = block.stored.map_or_else(|| disk.allocate(block.size), Ok)?;
        return disk
            .put_bytes(BlockKind::DirectBlock, place, &bytes)
            .map(|()| Child { address: place.address, filtered: None });
    }
    block.stored.map_or(Ok(()), |old| disk.release(old))?;
    let (Extent { address, size }, filter_mask) = store_filtered(&bytes, Content::Metadata, header, disk)?;
    Ok(Child { address, filtered: Some(Filtered { size, filter_mask }) })
}

/// Returns the block and its filter mask.
pub fn store_filtered(bytes: &[u8], content: Content, header: &Header, disk: &mut Disk) -> Result<(Extent, u32)> {
    let scratch = &mut Scratch::default();
    let (stored, mask) = filters(header, bytes.len() as u64, disk)?.encode(bytes, scratch)?;
    disk.store(stored, content).map(|block| (block, mask))
}

fn filters(header: &Header, size: u64, disk: &Disk) -> Result<Pipeline> {
    disk.check_block_size(size)?;
    let filters = stored_filters(FilterPipeline::decode(&mut Decoder::new(&header.pipeline, header.sizes))?);
    Pipeline::new(filters, ChunkInfo::new([size], DType::of::<u8>())?, disk.readers().registry())
}
