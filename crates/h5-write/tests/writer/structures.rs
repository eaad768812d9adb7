//! Details that libhdf5 insists on, although a tolerant reader does not. The expected bytes are libhdf5's.

use h5_format::btree1::{Kind, Node};
use h5_format::message::MessageType;
use h5_format::object_header::Prefix;
use h5_format::{Address, Sizes};
use h5_write::{DatasetBuilder, Format, Result, Writer, sel};

use crate::{counting, open, written};

/// The content of a message in the first block of the header at `path`.
fn message(image: &[u8], path: &str, kind: MessageType) -> Result<Option<Vec<u8>>> {
    let header = &image[open(image.to_vec())?.get(path)?.id().address() as usize..];
    let prefix = Prefix::decode(header)?;
    let mut found = None;
    prefix.decode_messages(&header[..prefix.block_size as usize], |message| {
        found = found.take().or((message.kind == kind).then(|| header[message.content].to_vec()));
        Ok(())
    })?;
    Ok(found)
}

fn from_signature<'a>(image: &'a [u8], signature: &[u8; 4]) -> &'a [u8] {
    &image[image.windows(4).position(|window| window == signature).unwrap()..]
}

/// A file of format 1.10 with one dataset of bytes, whose first element is written.
fn with_dataset(describe: impl FnOnce(DatasetBuilder<'_>) -> DatasetBuilder<'_>) -> Result<Vec<u8>> {
    written(Writer::options().format(Format::V1_10), |out| {
        let data = describe(out.dataset("data")).create::<u8>()?;
        out.write_slice(&data, sel![0, 0], 1)
    })
}

#[test]
fn chunk_dimensions_have_the_least_width() -> Result<()> {
    for (extent, expected) in
        [(255, &[1, 1, 255, 1][..]), (256, &[2, 1, 0, 0, 1, 1, 0]), (65_536, &[3, 1, 0, 0, 0, 0, 1])]
    {
        let image = with_dataset(|builder| builder.shape([2, extent]).chunks([1, extent]))?;
        assert!(message(&image, "data", MessageType::LAYOUT)?.unwrap()[4..].starts_with(expected));
    }
    Ok(())
}

#[test]
fn link_info_comes_with_group_info() -> Result<()> {
    for format in crate::FORMATS {
        let image = written(Writer::options().format(format), |out| out.external_link("group/link", "a.h5", "/"))?;
        assert!(message(&image, "group", MessageType::LINK_INFO)?.is_some());
        assert!(message(&image, "group", MessageType::GROUP_INFO)?.unwrap().starts_with(&[0, 0]));
    }
    Ok(())
}

#[test]
fn the_size_of_a_filtered_entry_follows_the_chunk() -> Result<()> {
    for (extent, entry_size) in [(255, 14), (256, 15), (65_535, 15), (65_536, 16)] {
        let image = with_dataset(|builder| builder.shape([2, extent]).chunks([1, extent]).deflate(1))?;
        assert_eq!(from_signature(&image, b"FAHD")[6], entry_size);
    }
    Ok(())
}

#[test]
fn array_slots_follow_the_maximum_shape() -> Result<()> {
    // The slots start after the block's prefix. Chunk (1, 0) is in slot 3 of [2, 3], and in slot 1 of [3, unlimited].
    for (max_shape, signature, start, slot) in [([2, 3], b"FADB", 14, 3), ([3, u64::MAX], b"EAIB", 14, 1)] {
        let image = written(Writer::options().format(Format::V1_10), |out| {
            let data = out.dataset("data").shape([2, 1]).max_shape(max_shape).chunks([1, 1]).create::<u8>()?;
            out.write_slice(&data, sel![1, 0], 77)
        })?;
        let address =
            u64::from_le_bytes(from_signature(&image, signature)[start + 8 * slot..][..8].try_into().unwrap());
        assert_eq!(image[address as usize], 77);
    }
    Ok(())
}

#[test]
fn the_chunk_index_is_the_one_that_libhdf5_picks() -> Result<()> {
    const UNLIMITED: u64 = u64::MAX;
    for (max_shape, index_type) in [([2, 2], 1), ([2, 3], 3), ([2, UNLIMITED], 4), ([UNLIMITED; 2], 5)] {
        let image = with_dataset(|builder| builder.shape([2, 2]).chunks([2, 2]).max_shape(max_shape))?;
        assert_eq!(message(&image, "data", MessageType::LAYOUT)?.unwrap()[8], index_type);
    }
    Ok(())
}

#[test]
fn classic_objects_use_new_headers_only_where_they_must() -> Result<()> {
    let image = written(Writer::options().format(Format::Classic), |out| {
        for (name, count) in [("small", 16_000), ("large", 17_000)] {
            let group = out.group(name).create()?;
            out.set_attr(&group, "table", counting(count))?;
        }
        Ok(())
    })?;
    let first_byte = |path| open(image.clone())?.get(path).map(|object| image[object.id().address() as usize]);
    assert_eq!([first_byte("/")?, first_byte("small")?, first_byte("large")?], [1, 1, b'O']);
    assert!(message(&image, "large", MessageType::SYMBOL_TABLE)?.is_some());
    Ok(())
}

#[test]
fn siblings_in_a_version_1_tree_are_of_the_same_copy() -> Result<()> {
    let image = written(Writer::options(), |out| {
        let data = out.dataset("data").shape([1000]).chunks([1]).create::<u8>()?;
        (0..5).try_for_each(|start| out.write_slice(&data, sel![start..;5], [1; 200]).and_then(|()| out.flush()))
    })?;
    let layout = message(&image, "data", MessageType::LAYOUT)?.unwrap();
    let node = |at: Address| Node::decode(image[at.0 as usize..].to_vec(), Kind::Chunks { rank: 1 }, Sizes::STANDARD);
    let root = node(Address(u64::from_le_bytes(layout[3..11].try_into().unwrap())))?;
    let children = (0..root.children()).map(|index| root.child(index).map(Some)).collect::<Result<Vec<_>>>()?;
    assert!(root.prefix.level == 1 && children.len() >= 16);
    for neighbours in [&[None], &children[..], &[None]].concat().windows(3) {
        let prefix = node(neighbours[1].unwrap())?.prefix;
        assert_eq!((prefix.left, prefix.right), (neighbours[0], neighbours[2]));
    }
    Ok(())
}
