//! Writing a frame of one chunk.

use array_core::Result;

use super::{ENTRY_LEN, MAGIC};
use crate::codecs::blosc::header::Header;
use crate::codecs::blosc::settings::Settings;
use crate::codecs::blosc::tiles::{Tiles, tile_shape};
use crate::codecs::blosc::{State, encode};

/// MessagePack's markers. Those of an array and of a string are added to a short length.
const ARRAY: u8 = 0x90;
const STRING: u8 = 0xa0;
const FALSE: u8 = 0xc2;
const BYTES_32: u8 = 0xc6;
const UNSIGNED_16: u8 = 0xcd;
const UNSIGNED_32: u8 = 0xce;
const UNSIGNED_64: u8 = 0xcf;
const SIGNED_16: u8 = 0xd1;
const SIGNED_32: u8 = 0xd2;
const SIGNED_64: u8 = 0xd3;
const EXTENSION_16: u8 = 0xd8;
const STRING_32: u8 = 0xdb;
const ARRAY_16: u8 = 0xdc;
const MAP_16: u8 = 0xde;

/// The header up to its metalayers.
const FIXED_LEN: usize = 0x57;
const TRAILER_LEN: usize = 35;
/// Version 2, with offsets of 64 bits.
const FORMAT: u8 = 0x12;
const CONTIGUOUS: u8 = 0;
const USUAL_SPLITTING: u8 = 3;

/// Returns nothing if the chunk is too long for the format.
pub(in crate::codecs::blosc) fn encode<'a>(
    mut input: &'a [u8],
    output: &mut [u8],
    settings: &Settings<'_>,
    state: &'a mut State,
) -> Result<Option<usize>> {
    let shape: Vec<_> = settings.shape.iter().map(|&len| len as usize).collect();
    let array_len = shape.iter().copied().fold(settings.item_size, usize::saturating_mul);
    let mut block_len = settings.block_len(input.len());
    let mut layer = None;
    // An earlier filter may have changed the length.
    if !shape.is_empty() && array_len == input.len() {
        let tile = tile_shape(&shape, settings.wanted_block_len() / settings.item_size);
        let tiles = Tiles::new([&shape, &shape, &tile], settings.item_size)?;
        if !tiles.are_in_order() {
            let padded = state.tiles.room(tiles.padded_chunk_len())?;
            padded.fill(0);
            tiles.for_each_piece(0, |in_array, in_chunk| padded[in_chunk].copy_from_slice(&input[in_array]));
            input = padded;
        }
        block_len = settings.item_size * tile.iter().product::<usize>();
        layer = Some(array_layer(&shape, &tile, settings.item_size));
    }
    let layers = layers(layer);
    let (header, body) = output.split_at_mut(FIXED_LEN + layers.len());
    let Some(chunk_len) = encode::chunk(input, body, (settings, block_len), &mut state.workspace)? else {
        return Ok(None);
    };
    let index = Header { type_size: ENTRY_LEN, ..Header::new(settings, ENTRY_LEN, ENTRY_LEN) };
    let index_len = encode::copy(&[0; ENTRY_LEN], &mut body[chunk_len..], index);
    body[chunk_len + index_len..][..TRAILER_LEN].copy_from_slice(&trailer());
    let len = header.len() + chunk_len + index_len + TRAILER_LEN;

    let codec = (settings.level << 4 | settings.compressor as u32) as u8;
    let threads = 1;
    let fields: [&[u8]; 16] = [
        &[ARRAY + 14],
        MAGIC,
        &number(SIGNED_32, header.len()),
        &number(UNSIGNED_64, len),
        &[STRING + 4, FORMAT, CONTIGUOUS, codec, USUAL_SPLITTING],
        &number(SIGNED_64, input.len()),
        &number(SIGNED_64, chunk_len),
        &number(SIGNED_32, settings.item_size),
        &number(SIGNED_32, block_len),
        &number(SIGNED_32, input.len()),
        &number(SIGNED_16, threads),
        &number(SIGNED_16, threads),
        // The trailer has no metalayers.
        &[FALSE],
        &[EXTENSION_16, 6],
        &Header::extension_of(settings),
        &layers,
    ];
    header.copy_from_slice(&fields.concat());
    Ok(Some(len))
}

/// A marker, and the number that it announces.
fn number(marker: u8, value: usize) -> Vec<u8> {
    let width = match marker {
        UNSIGNED_16 | SIGNED_16 | ARRAY_16 | MAP_16 => 2,
        UNSIGNED_64 | SIGNED_64 => 8,
        _ => 4,
    };
    [&[marker], &(value as u64).to_be_bytes()[8 - width..]].concat()
}

/// The length of a map, the map from each metalayer's name to its offset, and their contents.
fn layers(array_layer: Option<Vec<u8>>) -> Vec<u8> {
    const START_LEN: usize = 7;
    const ENTRY_LEN: usize = 10;
    let count = usize::from(array_layer.is_some());
    let map_end = START_LEN + count * ENTRY_LEN;
    let contents = number(ARRAY_16, count);
    let start = [vec![ARRAY + 3], number(UNSIGNED_16, map_end), number(MAP_16, count)].concat();
    let Some(layer) = array_layer else { return [start, contents].concat() };
    let offset = number(SIGNED_32, FIXED_LEN + map_end + contents.len());
    [&start, &[STRING + 4][..], b"b2nd", &offset, &contents, &number(BYTES_32, layer.len()), &layer].concat()
}

/// A version, the rank, the shapes of the array, of a chunk and of a tile, and the type in NumPy's notation.
fn array_layer(shape: &[usize], tile: &[usize], item_size: usize) -> Vec<u8> {
    let rank = shape.len() as u8;
    let dtype = format!("|V{item_size}");
    let mut layer = vec![ARRAY + 7, 0, rank];
    for (marker, lengths) in [(SIGNED_64, shape), (SIGNED_32, shape), (SIGNED_32, tile)] {
        layer.push(ARRAY + rank);
        layer.extend(lengths.iter().flat_map(|&len| number(marker, len)));
    }
    [layer, vec![0], number(STRING_32, dtype.len()), dtype.into()].concat()
}

/// Version 1, no metalayers, its own length, and no fingerprint.
fn trailer() -> Vec<u8> {
    let no_layers = [vec![ARRAY + 3], number(UNSIGNED_16, 6), number(MAP_16, 0), number(ARRAY_16, 0)].concat();
    [&[ARRAY + 4, 1][..], &no_layers, &number(UNSIGNED_32, TRAILER_LEN), &[EXTENSION_16, 0], &[0; 16]].concat()
}
