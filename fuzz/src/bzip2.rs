//! Our bzip2 decoder against the port of libbz2. The input is a stream.

use std::io::Read;

use bzip2::bufread::BzEncoder;
use bzip2::{Compression, Decompress, Status};
use h5_filters::{ChunkInfo, DType, ErrorKind, Pipeline, Registry, Scratch, StoredFilter};

use crate::deflate::samples;
use crate::{Target, fixtures};

const FILTER: u16 = 307;
/// Enough for more pieces of a block than the decoder follows at once.
const ROOM: usize = 24_000;

pub struct Bzip2;

impl Target for Bzip2 {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let compressed = |seed| {
            let bytes = samples::sample(&mut fastrand::Rng::with_seed(seed));
            let mut stream = Vec::new();
            BzEncoder::new(&bytes[..bytes.len().min(ROOM)], Compression::fast()).read_to_end(&mut stream).unwrap();
            stream
        };
        let fixtures = fixtures::chunks().map(|case| case.stored).filter(|stored| stored.starts_with(b"BZh"));
        (0..60).map(compressed).filter(|stream| stream.len() < 4000).chain(fixtures).collect()
    }

    fn run(&self, input: &[u8]) {
        let chunk = ChunkInfo::new([ROOM], DType::of::<u8>()).unwrap();
        let pipeline = Pipeline::new([StoredFilter::new(FILTER, [])], chunk, &Registry::default()).unwrap();
        match (pipeline.decode_any_length(input, 0, &mut Scratch::default()), reference(input)) {
            (Ok(ours), theirs) => assert!(theirs.is_some_and(|theirs| theirs == ours), "libbz2 gives other bytes"),
            (Err(error), theirs) => {
                // libbz2 reads randomised blocks, and does not check that its codes are Huffman codes.
                let is_stricter = error.kind() == ErrorKind::Unsupported || error.to_string().contains("Huffman");
                assert!(theirs.is_none() || is_stricter, "libbz2 reads it: {error}");
            }
        }
    }
}

fn reference(stream: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(ROOM);
    let status = Decompress::new(false).decompress_vec(stream, &mut bytes);
    (status == Ok(Status::StreamEnd)).then_some(bytes)
}
