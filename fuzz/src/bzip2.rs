//! Our bzip2 decoder against the port of libbz2. An input that starts as a stream does is decoded by both. Any other
//! is compressed first, since hardly any change to a stream leaves it valid.

use std::io::Read;

use bzip2::Compression;
use bzip2::bufread::{BzDecoder, BzEncoder};
use h5_filters::{ChunkInfo, DType, ErrorKind, Pipeline, Registry, Result, Scratch, StoredFilter};

use crate::deflate::samples;
use crate::{Target, fixtures};

const FILTER: u16 = 307;
const MAGIC: &[u8] = b"BZh";
/// Enough for more pieces of a block than the decoder follows at once.
const ROOM: usize = 24_000;

pub struct Bzip2;

impl Target for Bzip2 {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let samples = (0..60).map(|seed| samples::sample(&mut fastrand::Rng::with_seed(seed)));
        let samples = samples.filter(|bytes| bytes.len() <= ROOM).flat_map(|bytes| [compressed(&bytes), bytes]);
        samples.chain(fixtures::chunks().map(|case| case.stored).filter(|stored| stored.starts_with(MAGIC))).collect()
    }

    fn run(&self, input: &[u8]) {
        if input.starts_with(MAGIC) {
            compare(input);
        } else {
            assert!(decoded(&compressed(input), input.len().max(1)).unwrap() == input, "other bytes come back");
        }
    }
}

/// Only libbz2 verifies checksums in this build, so what it refuses tells nothing.
fn compare(stream: &[u8]) {
    let ours = decoded(stream, ROOM);
    let mut theirs = Vec::new();
    if BzDecoder::new(stream).take(ROOM as u64).read_to_end(&mut theirs).is_ok_and(|len| len < ROOM) {
        match ours {
            Ok(ours) => assert!(ours == theirs, "libbz2 gives other bytes"),
            // libbz2 reads randomised blocks, and does not check that its codes are Huffman codes.
            Err(error) => {
                assert!(error.kind() == ErrorKind::Unsupported || error.to_string().contains("Huffman"), "{error}");
            }
        }
    }
}

fn compressed(bytes: &[u8]) -> Vec<u8> {
    let mut stream = Vec::new();
    BzEncoder::new(bytes, Compression::fast()).read_to_end(&mut stream).unwrap();
    stream
}

fn decoded(stream: &[u8], room: usize) -> Result<Vec<u8>> {
    let chunk = ChunkInfo::new([room], DType::of::<u8>())?;
    let pipeline = Pipeline::new([StoredFilter::new(FILTER, [])], chunk, &Registry::default())?;
    pipeline.decode_any_length(stream, 0, &mut Scratch::default()).map(Vec::from)
}
