//! BitGroom, Granular BitRound and BitRound, whose chunks are ordinary floats.

use h5_filters::{Codec, ErrorKind, Pipeline, Registry, Result, StoredFilter};

use crate::samples::{chunk, decode, encode, noise};

#[test]
fn floats_pass_unchanged_and_a_new_rounding_is_refused() -> Result<()> {
    let floats = noise(160, 1);
    let registry = Registry::default();
    for id in [32022, 32023, 32032] {
        let stored = StoredFilter::new(id, [3, 4, 0, 0, 0]);
        let repeated = Pipeline::for_writing(&[Codec::from(&stored)], chunk(40, 4), &registry)?;
        for pipeline in [Pipeline::new([stored], chunk(40, 4), &registry)?, repeated] {
            assert_eq!(decode(&pipeline, &floats, 0)?, floats);
            assert_eq!(encode(&pipeline, &floats), (floats.clone(), 0));
            assert_eq!(decode(&pipeline, &noise(164, 1), 0).unwrap_err().kind(), ErrorKind::Corrupt);
        }
        let error = Pipeline::for_writing(&[Codec::new(id, [3])], chunk(40, 4), &registry).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
    }
    Ok(())
}
