//! Damaged and hostile files, and sources that fail, in all formats.

mod blow_ups;
mod damage;
mod failing_sources;
mod flipped_bits;
mod survey;
mod sweep;

use std::fs;
use std::path::Path;

use arrayio::{self as common, MemorySource, Source, h5, npy, npz};

use self::survey::{Answer, Survey};

/// A file whose name ends as its format's do.
struct Sample {
    name: String,
    bytes: Vec<u8>,
}

impl Sample {
    fn fixture(name: &str) -> Self {
        Self { name: name.into(), bytes: fs::read(Path::new(FIXTURES).join(name)).unwrap() }
    }

    fn survey(&self, source: impl Source + 'static) -> Survey {
        match self.name.rsplit('.').next() {
            Some("npy") => Survey::of_npy(source),
            Some("npz") => Survey::of_npz(source),
            _ => Survey::of_hdf5(source),
        }
    }

    fn survey_of(&self, bytes: &[u8]) -> Survey {
        self.survey(MemorySource::new(bytes.to_vec()))
    }
}

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

impl Survey {
    fn failures(&self) -> usize {
        self.answers.iter().filter(|answer| answer.digest.is_err()).count()
    }

    /// The answers that are no errors, and yet not those of `sound`.
    fn wrong_answers<'a>(&'a self, sound: &'a Self) -> impl Iterator<Item = &'a Answer> {
        let key = |answer: &'a Answer| Some((&answer.object, answer.question, answer.digest.as_ref().ok()?));
        let right: std::collections::HashSet<_> = sound.answers.iter().filter_map(key).collect();
        self.answers.iter().filter(move |answer| key(answer).is_some_and(|key| !right.contains(&key)))
    }
}
