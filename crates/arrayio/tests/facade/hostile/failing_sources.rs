//! Sources that stutter, fail or shrink.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrayio::{ErrorKind, MemorySource, Source};

use super::{Sample, Survey};

const FIXTURES: [&str; 7] = [
    "hdf5/climate.h5",
    "hdf5/global_heaps.h5",
    "hdf5/attributes_huge.h5",
    "numpy/c_order.npy",
    "numpy/fortran_order.npy",
    "numpy/stored.npz",
    "numpy/deflated.npz",
];

/// `allow` is given the number of each read, and says how many bytes it may have.
struct Faulty<F> {
    bytes: MemorySource<Vec<u8>>,
    reads: AtomicUsize,
    allow: F,
}

impl<F: Fn(usize) -> io::Result<usize> + Send + Sync> Source for Faulty<F> {
    fn len(&self) -> io::Result<u64> {
        self.bytes.len()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = (self.allow)(self.reads.fetch_add(1, Ordering::Relaxed))?.min(buffer.len());
        self.bytes.read_at(&mut buffer[..count], offset)
    }
}

/// Also gives the number of reads.
fn survey(sample: &Sample, allow: impl Fn(usize) -> io::Result<usize> + Send + Sync + 'static) -> (Survey, usize) {
    let source = Arc::new(Faulty { bytes: MemorySource::new(sample.bytes.clone()), reads: 0.into(), allow });
    (sample.survey(source.clone()), source.reads.load(Ordering::Relaxed))
}

#[test]
fn short_and_interrupted_reads_change_nothing() {
    for sample in FIXTURES.map(Sample::fixture) {
        let sound = sample.survey_of(&sample.bytes);
        let stutter = |read| if read % 3 == 0 { Err(io::ErrorKind::Interrupted.into()) } else { Ok(1 + read % 97) };
        let (found, _) = survey(&sample, stutter);
        assert_eq!(found.wrong_answers(&sound).count(), 0, "{}", sample.name);
        assert_eq!((found.answers.len(), found.failures()), (sound.answers.len(), sound.failures()), "{}", sample.name);
    }
}

#[test]
fn a_source_that_fails_or_shrinks_gives_errors_and_no_other_values() {
    for sample in FIXTURES.map(Sample::fixture) {
        let (sound, reads) = survey(&sample, |_| Ok(usize::MAX));
        for (turn, failing) in (0..reads).step_by(reads.div_ceil(12)).enumerate() {
            let (found, _) = survey(&sample, move |read| match turn % 2 {
                0 if read == failing => Err(io::Error::other("unplugged")),
                1 if read >= failing => Ok(0),
                _ => Ok(usize::MAX),
            });
            let wrong: Vec<_> = found.wrong_answers(&sound).collect();
            assert!(wrong.is_empty(), "{}, read {failing}: {wrong:?}", sample.name);
            // A sound file must not be called damaged.
            let mut errors = found.answers.iter().filter_map(|answer| answer.digest.as_ref().err());
            let blame = errors.clone().find(|error| error.kind() == ErrorKind::Corrupt);
            assert!(blame.is_none(), "{}, read {failing}: {blame:?}", sample.name);
            assert!(failing > 0 || errors.any(|error| error.kind() == ErrorKind::Io));
        }
    }
}
