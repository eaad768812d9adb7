//! Byte planes: the first bytes of all elements, then all second bytes, and so on.

use std::array;

use multiversion::multiversion;
use multiversion::target::match_target;

/// Elements of an unusual size that are moved together, so that they stay in the cache while each plane is visited.
const TILE: usize = 128;

/// Splits `input` into planes. Bytes past the last whole element are copied.
pub(crate) fn shuffle(input: &[u8], size: usize, output: &mut [u8]) {
    let whole = copy_tail(input, size, output);
    split_planes(&input[..whole], size, &mut output[..whole]);
}

/// The inverse of [`shuffle`].
pub(crate) fn unshuffle(input: &[u8], size: usize, output: &mut [u8]) {
    let whole = copy_tail(input, size, output);
    join_planes(&input[..whole], size, 0, &mut output[..whole]);
}

fn copy_tail(input: &[u8], size: usize, output: &mut [u8]) -> usize {
    let whole = input.len() - input.len() % size;
    output[whole..].copy_from_slice(&input[whole..]);
    whole
}

fn split_planes(elements: &[u8], size: usize, planes: &mut [u8]) {
    match size {
        _ if elements.is_empty() => {}
        1 => planes.copy_from_slice(elements),
        2 => split::<2>(elements, planes),
        4 => split::<4>(elements, planes),
        8 => split::<8>(elements, planes),
        16 => split::<16>(elements, planes),
        _ => split_any(elements, size, planes),
    }
}

/// Fills `elements` with those of `planes`, from the one at `first` on.
#[inline]
pub(crate) fn join_planes(planes: &[u8], size: usize, first: usize, elements: &mut [u8]) {
    match size {
        _ if elements.is_empty() => {}
        1 => elements.copy_from_slice(&planes[first..][..elements.len()]),
        2 => join::<2>(planes, first, elements),
        4 => join::<4>(planes, first, elements),
        8 => join::<8>(planes, first, elements),
        16 => join::<16>(planes, first, elements),
        _ => join_any(planes, size, first, elements),
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn split<const SIZE: usize>(elements: &[u8], planes: &mut [u8]) {
    match_target! {
        "x86_64+avx2" => if elements.len() >= SIZE * super::avx2::LANES {
            return super::avx2::split::<SIZE, false>(elements, planes);
        },
        _ => (),
    };
    let elements = elements.as_chunks::<SIZE>().0;
    let mut planes = planes.chunks_exact_mut(elements.len());
    let planes: [&mut [u8]; SIZE] = array::from_fn(|_| &mut planes.next().unwrap_or_default()[..elements.len()]);
    for (index, element) in elements.iter().enumerate() {
        for byte in 0..SIZE {
            planes[byte][index] = element[byte];
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn join<const SIZE: usize>(planes: &[u8], first: usize, elements: &mut [u8]) {
    match_target! {
        "x86_64+avx2" => if elements.len() >= SIZE * super::avx2::LANES {
            return super::avx2::join::<SIZE, false>(planes, first, elements);
        },
        _ => (),
    };
    let elements = elements.as_chunks_mut::<SIZE>().0;
    let plane_len = planes.len() / SIZE;
    let planes: [&[u8]; SIZE] = array::from_fn(|byte| &planes[byte * plane_len + first..][..elements.len()]);
    for (index, element) in elements.iter_mut().enumerate() {
        for byte in 0..SIZE {
            element[byte] = planes[byte][index];
        }
    }
}

fn split_any(elements: &[u8], size: usize, planes: &mut [u8]) {
    let plane_len = planes.len() / size;
    for (index, tile) in elements.chunks(size.saturating_mul(TILE)).enumerate() {
        for (byte, plane) in planes.chunks_exact_mut(plane_len).enumerate() {
            plane[index * TILE..].iter_mut().zip(tile.chunks_exact(size)).for_each(|(to, from)| *to = from[byte]);
        }
    }
}

fn join_any(planes: &[u8], size: usize, first: usize, elements: &mut [u8]) {
    let plane_len = planes.len() / size;
    for (index, tile) in elements.chunks_mut(size.saturating_mul(TILE)).enumerate() {
        let first = first + index * TILE;
        let mut byte = 0;
        while byte < size {
            let join_field = match size - byte {
                8.. => join_field::<8>,
                4.. => join_field::<4>,
                2.. => join_field::<2>,
                _ => join_field::<1>,
            };
            byte += join_field(&planes[byte * plane_len..], plane_len, first, &mut tile[byte..], size);
        }
    }
}

/// Joins the first `SIZE` of the `planes` as if they were numbers, which is quick, and moves each to the start of an
/// element of the `tile`. Returns `SIZE`.
fn join_field<const SIZE: usize>(planes: &[u8], plane_len: usize, first: usize, tile: &mut [u8], size: usize) -> usize {
    let fields = &mut [[0; SIZE]; TILE][..tile.len().div_ceil(size)];
    join_planes(&planes[..SIZE * plane_len], SIZE, first, fields.as_flattened_mut());
    tile.chunks_mut(size).zip(fields).for_each(|(element, field)| element[..SIZE].copy_from_slice(field));
    SIZE
}
