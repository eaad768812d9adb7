//! The structures outside object headers' messages: superblocks, headers, indexes, heaps and selections.

use h5_format::cache_image::{self, BlockKind};
use h5_format::chunk_entry::{ChunkEntry, Entries, EntryFormat};
use h5_format::free_space::{self, Class, Client};
use h5_format::message::{BTreeK, MessageFlags, MessageType, SymbolTable, UNLIMITED};
use h5_format::object_header::{AttributeThresholds, HeaderFormat, MessageFrame, Prefix, Timestamps};
use h5_format::selection::{Pattern, Selection};
use h5_format::superblock::Superblock;
use h5_format::symbol_table::{self, Entry, ScratchPad};
use h5_format::virtual_mapping::{self, Mapping};
use h5_format::{Address, btree1, btree2, fixed_array, global_heap, local_heap};

use crate::random::{Random, assert_round_trip, cases};

#[test]
fn superblocks() {
    for mut r in cases() {
        let version = r.u8(..4);
        let mut btree_k = BTreeK::DEFAULT;
        let is_classic = version < 2;
        if is_classic {
            btree_k.group_leaf = r.u16(1..);
            btree_k.group_internal = r.u16(1..);
        }
        if version == 1 {
            btree_k.chunk_internal = r.u16(1..);
        }
        let superblock = Superblock {
            version,
            sizes: r.sizes,
            status: r.u8(..8),
            btree_k,
            base: r.address().0,
            end_of_file: r.address().0,
            extension: r.maybe(Random::address),
            driver_info: if is_classic { r.maybe(Random::address) } else { None },
            root: r.address(),
            root_table: if is_classic {
                r.maybe(|r| SymbolTable { btree: r.address(), heap: r.address() })
            } else {
                None
            },
        };
        assert_eq!(Superblock::decode(&r.encoded(|e| superblock.encode(e))).unwrap(), superblock);
    }
}

#[test]
fn object_headers() {
    for mut r in cases() {
        let mut prefix = Prefix { link_count: r.u32(..), ..Prefix::new(HeaderFormat::V1) };
        if r.bool() {
            prefix =
                Prefix::new(HeaderFormat::V2 { attribute_order_tracked: r.bool(), attribute_order_indexed: r.bool() });
            let [access, modification, change, birth] = [(); 4].map(|()| r.u32(..));
            prefix.times = r.maybe(|_| Timestamps { access, modification, change, birth });
            prefix.attribute_thresholds =
                r.maybe(|r| AttributeThresholds { max_compact: r.u16(..), min_dense: r.u16(..) });
        }
        let format = prefix.format;
        // Version 1 pads each message to eight bytes.
        let messages = r.many(0..=6, |r| {
            let order = if format.tracks_attribute_order() { r.u16(..) } else { 0 };
            (MessageType(r.u16(..256)), MessageFlags(r.u8(..)), order, r.name().repeat(8))
        });
        let body = r.encoded(|e| {
            for (kind, flags, order, content) in &messages {
                format.encode_message(e, *kind, *flags, *order, |e| _ = e.bytes(content)).unwrap();
            }
        });
        let first = r.encoded(|e| prefix.encode_block(e, &body, messages.len() as u16));
        let continuation = r.encoded(|e| format.encode_continuation(e, &body));

        let decoded = Prefix::decode(&first).unwrap();
        assert_eq!(decoded, Prefix { size: decoded.size, block_size: first.len() as u64, ..prefix });
        let mut found = Vec::new();
        let mut keep = |block: &[u8], frame: MessageFrame| {
            found.push((frame.kind, frame.flags, frame.creation_order, block[frame.content].to_vec()));
            Ok(())
        };
        decoded.decode_messages(&first, |frame| keep(&first, frame)).unwrap();
        format.decode_continuation(&continuation, |frame| keep(&continuation, frame)).unwrap();
        assert_eq!(found, [&messages[..], &messages].concat());
    }
}

#[test]
fn symbol_tables() {
    for mut r in cases() {
        let entries = r.many(1..=8, |r| {
            let scratch_pad = match r.u8(..3) {
                0 => ScratchPad::Empty,
                1 => ScratchPad::Group { btree: r.maybe(Random::address), heap: r.maybe(Random::address) },
                _ => ScratchPad::SoftLink { path_offset: r.u32(..) },
            };
            Entry { name_offset: r.length(), header: r.maybe(Random::address), scratch_pad }
        });
        assert_round_trip!(r, symbol_table::Node, symbol_table::Node { entries });
    }
}

#[test]
fn tree_headers() {
    for mut r in cases() {
        let left = r.maybe(Random::address);
        let right = r.maybe(Random::address);
        let prefix = btree1::Prefix { level: r.u8(..), children: r.u16(..), left, right };
        for kind in [btree1::Kind::Group, btree1::Kind::Chunks { rank: 2 }] {
            assert_round_trip!(r, btree1::Prefix, prefix, encode(kind), decode(kind));
        }
        let address = r.address();
        let total_records = r.length();
        let root =
            r.maybe(|r| btree2::Pointer { address, depth: r.u16(..), records: r.u16(1..).into(), total_records });
        let header =
            btree2::Header { kind: btree2::Kind(r.u8(..12)), node_size: r.u32(..), record_size: r.u16(..), root };
        assert_round_trip!(r, btree2::Header, header);
    }
}

#[test]
fn chunk_arrays() {
    for mut r in cases() {
        let chunk_bytes = r.number(4) + 1;
        let is_filtered = r.bool();
        let address = r.address();
        let format = EntryFormat::for_chunks(chunk_bytes, is_filtered, r.sizes);
        let page_bits = r.u8(..64);
        let slots = r.length();
        let data_block = r.maybe(Random::address);
        let header = fixed_array::Header { address, format, page_bits, slots, data_block };
        assert_round_trip!(r, fixed_array::Header, header, decode(address));

        let entry = |r: &mut Random| {
            let (size, filter_mask) =
                if is_filtered { (r.u64(..=format.max_stored_size()), r.u32(..)) } else { (0, 0) };
            ChunkEntry { address: r.address(), size, filter_mask }
        };
        let entries = r.many(1..=20, |r| r.maybe(entry));
        let page = r.encoded(|e| Entries::encode_page(entries.iter().copied(), format, e));
        assert_eq!(page.len() as u64, format.page_size(entries.len() as u64));
        assert_eq!(Entries::decode_page(page, format).unwrap().to_vec().unwrap(), entries);
    }
}

#[test]
fn heaps() {
    for mut r in cases() {
        let header = local_heap::Header { data_size: r.length(), first_free_block: r.length(), data: r.address() };
        assert_round_trip!(r, local_heap::Header, header);
        assert_round_trip!(r, local_heap::FreeBlock, local_heap::FreeBlock { next: r.length(), size: r.length() });

        let objects = r.many(0..=9, Random::name);
        let collection = |size| {
            r.encoded(|e| {
                global_heap::Collection::encode_header(size, e);
                (1..).zip(&objects).for_each(|(index, data)| global_heap::Collection::encode_object(index, data, e));
            })
        };
        let decoded = global_heap::Collection::decode(collection(collection(0).len() as u64), r.sizes).unwrap();
        assert!(decoded.objects().eq((1..).zip(objects.iter().map(Vec::as_slice))));
    }
}

#[test]
fn free_space_managers() {
    for mut r in cases() {
        let mut sections = r.many(1..=30, |r| (r.u64(..30_000), r.u64(1..20)));
        sections.sort_by_key(|&(start, size)| (size, start));
        let sections = Vec::from_iter(sections.into_iter().map(|(start, size)| start..start + size));
        let mut header = free_space::Header::of_file(r.sizes);
        let address = r.address();
        header.sections = Some(r.address());
        let list = r.encoded(|e| header.encode_sections(&sections, Class::PLAIN, address, e));
        assert_round_trip!(r, free_space::Header, header, decode(Client::File));
        assert_eq!(header.decode_sections(&list, address, r.sizes).unwrap(), sections);
    }
}

#[test]
fn cache_images() {
    for mut r in cases() {
        let blocks = r.many(1..=9, |r| (r.address(), r.name()));
        let expected: Vec<(Address, &[u8])> = blocks.iter().map(|(address, bytes)| (*address, &bytes[..])).collect();
        let block_bytes = expected.iter().map(|(_, bytes)| bytes.len() as u64).sum();
        let mut encoder = cache_image::ImageEncoder::new(expected.len() as u32, block_bytes, r.sizes);
        let parts =
            expected.iter().filter_map(|&(address, bytes)| encoder.push(BlockKind::ObjectHeader, address, bytes));
        let mut image: Vec<u8> = parts.flatten().collect();
        image.extend(encoder.finish());
        assert_eq!(cache_image::decode(&image, r.sizes).unwrap(), expected);
    }
}

/// A regular pattern is unlimited here, since others may come back as a list of their blocks.
fn selection(r: &mut Random) -> Selection {
    let rank = r.usize(1..=4);
    let count = r.usize(1..=5);
    let width = if r.bool() { 4 } else { 7 };
    let point = |r: &mut Random| r.many(rank..=rank, |r| r.number(width));
    let block = |r: &mut Random| {
        let first = point(r);
        [first.clone(), first.iter().map(|start| start + r.u64(..9)).collect()].concat()
    };
    let pattern =
        |r: &mut Random| Pattern { start: r.number(8), stride: r.u64(5..), count: UNLIMITED, block: r.u64(1..=5) };
    match r.u8(..5) {
        0 => Selection::None,
        1 => Selection::All,
        2 => Selection::Points { rank, coordinates: r.many(count..=count, point).concat() },
        3 => Selection::Blocks { rank, corners: r.many(count..=count, block).concat() },
        _ => Selection::Regular(r.many(rank..=rank, pattern)),
    }
}

#[test]
fn selections_and_virtual_mappings() {
    for mut r in cases() {
        assert_round_trip!(r, Selection, selection(&mut r));
        let file = r.name();
        let dataset = r.name();
        let mappings =
            r.many(1..=3, |r| Mapping { file: &file, dataset: &dataset, source: selection(r), target: selection(r) });
        let bytes = r.encoded(|e| virtual_mapping::encode(&mappings, e));
        assert_eq!(virtual_mapping::decode(&bytes, r.sizes).unwrap(), mappings);
    }
}
