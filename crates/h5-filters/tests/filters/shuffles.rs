//! The vector shuffles against their definitions, for every element size and remainder.

use h5_filters::{Codec, Pipeline, Registry, Scratch, StoredFilter};

use crate::samples::{chunk, decode, encode, noise, pipeline};

fn plain_shuffle(bytes: &[u8], size: usize) -> Vec<u8> {
    let count = bytes.len() / size;
    let planes = (0..count * size).map(|index| bytes[index % count * size + index / count]);
    planes.chain(bytes[count * size..].iter().copied()).collect()
}

/// Every remainder of the widest vector loop for the sizes that have one, and a few for the others.
fn sizes_and_counts() -> impl Iterator<Item = (usize, usize)> {
    let vectorised = [1, 2, 4, 8, 16].into_iter().flat_map(|size| (1..=100).map(move |count| (size, count)));
    vectorised.chain((1..=33).flat_map(|size| [1, 7, 8, 33, 127, 128, 137].map(|count| (size, count))))
}

#[test]
fn shuffle_gives_byte_planes() {
    for (size, count) in sizes_and_counts() {
        let len = size * count + count % size;
        let pipeline =
            Pipeline::new([StoredFilter::new(2, [size as u32])], chunk(len, 1), &Registry::default()).unwrap();
        let bytes = noise(len, 1);
        let planes = plain_shuffle(&bytes, size);
        assert_eq!(encode(&pipeline, &bytes).0, planes, "{count} of {size}");
        assert_eq!(decode(&pipeline, &planes, 0).unwrap(), bytes, "{count} of {size}");
    }
}

#[test]
fn any_range_of_elements_is_unshuffled_alone() {
    let mut scratch = Scratch::default();
    for (size, count) in sizes_and_counts() {
        let pipeline = pipeline(&[Codec::shuffle()], count + 5, size);
        let bytes = noise((count + 5) * size, 2);
        let stored = plain_shuffle(&bytes, size);
        let planes = pipeline.decode_planes(&stored, 0, &mut scratch).unwrap();
        assert_eq!(planes.as_bytes().is_some(), size == 1);
        let first = count % 6;
        let mut row = vec![0; count * size];
        planes.copy_to(first, &mut row);
        assert_eq!(row, bytes[first * size..][..row.len()], "{count} of {size}");
    }
}

#[cfg(feature = "bitshuffle")]
#[test]
fn bitshuffle_gives_bit_planes() {
    for (size, count) in sizes_and_counts().chain((256..=520).step_by(7).map(|count| (2, count))) {
        let bytes = noise(size * count, 3);
        let whole = count / 8 * 8;
        let mut planes = bytes.clone();
        planes[..whole * size].fill(0);
        for index in 0..whole * size * 8 {
            let plane = index / whole;
            let element = index % whole;
            planes[index / 8] |= (bytes[element * size + plane / 8] >> (plane % 8) & 1) << (index % 8);
        }
        let pipeline = pipeline(&[Codec::new(32008, [4096, 0])], count, size);
        assert_eq!(encode(&pipeline, &bytes).0, planes, "{count} of {size}");
        assert_eq!(decode(&pipeline, &planes, 0).unwrap(), bytes, "{count} of {size}");
    }
}
