//! Edge chunks that lack the elements beyond the extent. Each dataset counts from 1 in C order.

use h5_read::{ErrorKind, File, ReadArray, sel};

use crate::fixtures::{self, assert_fails, integers};

const NAME: &str = "short_edge_chunks.hdf5";

#[test]
fn short_edge_chunks_are_read_with_any_filters() {
    for file in [fixtures::open(NAME), File::options().chunk_cache(0).open(fixtures::path(NAME)).unwrap()] {
        for filters in ["plain", "deflate", "shuffle_deflate"] {
            for cut in ["truncated", "cropped"] {
                let dataset = file.dataset(format!("{cut}_{filters}")).unwrap();
                assert_eq!(dataset.read_slice::<i32>(sel![4, 1.., 6]).unwrap()[..], [126, 133, 140], "{dataset:?}");
                assert_eq!(integers(&dataset), Vec::from_iter(1..=140), "{dataset:?}");
                dataset.verify().unwrap();
            }
        }
    }
}

#[test]
fn a_chunk_that_lacks_elements_inside_the_extent_is_refused() {
    let file = fixtures::open(NAME);
    for name in ["too_short_plain", "too_short_deflate", "not_at_the_edge_plain", "not_at_the_edge_deflate"] {
        let dataset = file.dataset(name).unwrap();
        assert_fails(dataset.read::<i32>(), ErrorKind::Corrupt, &[name, "bytes, but"]);
        assert_fails(dataset.verify(), ErrorKind::Corrupt, &[name, "bytes, but"]);
    }
}
