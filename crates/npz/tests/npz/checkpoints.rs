//! Large deflated members, which can be entered at each MiB. That NumPy reads them is for `cargo xtask check large-npz`.

use std::io::Read;
use std::sync::LazyLock;

use npz::ErrorKind::Corrupt;
use npz::{DType, ReadArray, Result, sel};

use crate::{archive, assert_error, open};

const MIB: usize = 1 << 20;
const HEADER_BYTES: usize = 128;
/// Beyond the writer's first batch, and ending exactly with a segment.
const LEN: usize = (26 * MIB - HEADER_BYTES) / 4;

fn value(index: usize) -> u32 {
    (index / 1000) as u32
}

static VALUES: LazyLock<Vec<u32>> = LazyLock::new(|| (0..LEN).map(value).collect());

fn written(len: usize, level: u32) -> Vec<u8> {
    archive(|writer| {
        let mut blocks = writer.array("a").deflate(level).stream(&DType::of::<u32>(), [len])?;
        VALUES[..len].chunks(700_001).try_for_each(|block| blocks.write(block))?;
        blocks.finish()
    })
    .unwrap()
}

fn on_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(work)
}

#[test]
fn any_stretch_is_read_in_any_order_and_the_stream_stays_one() -> Result<()> {
    for (len, level) in [(LEN, 0), (5 * MIB / 4 + 7, 1)] {
        let file = open(written(len, level))?;
        let array = file.array("a")?;
        let edge = (2 * MIB - HEADER_BYTES) / 4;
        for range in [0..len, len - 3..len, edge..edge + 1, edge - 1..edge + 1, 5..900_000, 900_000..len, 7..9] {
            assert!(on_threads(|| array.read_slice::<u32>(sel![range.clone()]))?[..] == VALUES[range]);
        }
        assert_eq!(array.read_slice::<u64>(sel![&[len - 1, 0]])?[..], [value(len - 1).into(), 0]);
        file.member("a")?.verify()?;
    }
    Ok(())
}

#[test]
fn a_slice_passes_over_earlier_damage_which_a_whole_read_finds() -> Result<()> {
    let len = 5 * MIB / 4;
    let mut bytes = written(len, 0);
    bytes[MIB + MIB / 2 + 1000] ^= 1;
    let file = open(bytes)?;
    assert_eq!(file.array("a")?.read_slice::<u32>(sel![len - 2..])?[..], VALUES[len - 2..len]);
    assert_error(on_threads(|| file.array("a")?.read::<u32>()).err(), Corrupt, "wrong checksum");
    assert_error(file.member("a")?.verify().err(), Corrupt, "wrong checksum");
    assert!(on_threads(|| file.member("a").unwrap().reader().unwrap().read_exact(&mut vec![0; 3 * MIB])).is_err());
    Ok(())
}

#[test]
fn damaged_checkpoints_are_not_used() -> Result<()> {
    let len = 5 * MIB / 4;
    let mut bytes = written(len, 0);
    let end = bytes.windows(5).rposition(|block| block == [1, 0, 0, 0xff, 0xff]).unwrap();
    // The lowest bit of the offset in each of the five records.
    (1..=5).for_each(|record| bytes[end - 120 * record] ^= 8);
    let array = open(bytes)?.array("a")?;
    assert_eq!(array.read_slice::<u32>(sel![len - 900..])?[..], VALUES[len - 900..len]);
    assert!(on_threads(|| array.read::<u32>())?[..] == VALUES[..len]);
    Ok(())
}
