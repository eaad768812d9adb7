//! Random options for the writer.

use fastrand::Rng;
use h5_write::{Locking, WriteOptions, Writer};

use crate::hdf5::{FORMATS, listing};

/// Options that must not change what the file holds. The references read the file while it is open.
pub fn random_options(rng: &mut Rng) -> WriteOptions {
    let options = Writer::options().reading(listing::reading()).locking(Locking::Off);
    let options = options.sync(false).track_times(rng.u8(..4) == 0);
    let options = if rng.bool() { options.chunk_cache(rng.usize(..400)) } else { options };
    let options = if rng.u8(..3) == 0 { options.staging_budget(rng.usize(..5000)) } else { options };
    if rng.u8(..4) == 0 { options.format(FORMATS[rng.usize(..FORMATS.len())]) } else { options }
}

/// Adds the options that lay out a new file. They depend on `seed` alone, so that the file can be made again.
pub fn for_new_file(options: WriteOptions, seed: u64) -> WriteOptions {
    let mut rng = Rng::with_seed(seed);
    let options = options.format(FORMATS[rng.usize(..FORMATS.len())]).track_order(rng.u8(..4) == 0);
    match rng.u8(..8) {
        0 | 1 => options.user_block(vec![b'#'; [20, 600][rng.usize(..2)]]),
        2 => options.keep_free_space(true),
        3 => options.keep_free_space(rng.bool()).pages(4096),
        _ => options,
    }
}
