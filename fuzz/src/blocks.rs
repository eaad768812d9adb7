//! Decodes single blocks of a Blosc, Blosc2 or bitshuffle chunk, and compares them with the whole.

use h5_filters::{ChunkInfo, Codec, DType, Pipeline, Registry, Result, Scratch};
use h5_read::MemorySource;
use h5_read::internal::Input;

use crate::fixtures::Case;

/// Chunks of several small blocks, with and without tiles and a checksum. Most fixtures have only one block.
pub fn small_cases() -> Vec<Case> {
    let codecs = [
        Codec::new(32026, [0, 128, 0, 0, 0, 1, 1]),
        Codec::new(32026, [0, 128, 0, 0, 5, 2, 0]),
        Codec::new(32026, [0, 256, 0, 0, 5, 1, 1]),
        Codec::new(32008, [64, 0]),
        Codec::new(32008, [64, 2]),
        Codec::new(32008, [64, 3]),
    ];
    let mut cases = Vec::new();
    for codec in codecs {
        let checked = [codec, Codec::fletcher32()];
        let alone = &checked[..1];
        cases.extend([written(alone, &[315]), written(alone, &[5, 7, 9]), written(&checked, &[15, 21])]);
    }
    cases
}

fn written(codecs: &[Codec], shape: &[u16]) -> Case {
    let chunk = ChunkInfo::new(shape.to_vec(), DType::of::<u16>()).unwrap();
    let bytes = Vec::from_iter((0..chunk.byte_len()).map(|at| (at / 14) as u8));
    let pipeline = Pipeline::for_writing(codecs, chunk, &Registry::default()).unwrap();
    Case {
        dtype: "<u2".into(),
        shape: shape.into(),
        filters: pipeline.filters().map(|filter| (filter.id(), filter.client_values().into())).collect(),
        stored: pipeline.encode(&bytes, &mut Scratch::default()).unwrap().0.into(),
    }
}

/// A part can be sound although the chunk is not, so `whole` may be missing.
pub fn check_parts(pipeline: &Pipeline, stored: &[u8], whole: Option<&[u8]>, scratch: &mut Scratch) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(stored.len() as u64);
    let stored = &Input::new(MemorySource::new(stored))?;
    let Some(chunk) = pipeline.open_blocks(stored, 0)? else { return Ok(()) };
    let len = pipeline.chunk().byte_len();
    let start = rng.usize(..len);
    let part = start..rng.usize(start + 1..=len);
    let assert_right = |bytes: &[u8], start: usize| {
        assert!(whole.is_none_or(|whole| whole[start..].starts_with(bytes)), "blocks differ from the whole chunk");
    };

    assert_right(&chunk.read_once(stored, std::slice::from_ref(&part), scratch)?, start);
    let mut flags = vec![false; chunk.block_count()];
    chunk.mark(part.clone(), &mut flags);
    chunk.decode(stored, &flags, scratch)?;
    let mut bytes = vec![0xa5; part.len()];
    assert!(chunk.copy_to(start, &mut bytes), "a block that was asked for is not decoded");
    assert_right(&bytes, start);
    assert_right(&chunk.to_whole(stored, scratch)?, 0);
    Ok(())
}
