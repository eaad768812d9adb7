//! Every fixture, truncated and damaged. `SWEEP_ROUNDS` asks for a longer search.

use std::path::Path;
use std::{env, fs, panic};

use super::damage::damaged;
use super::{FIXTURES, Sample};

fn fixtures() -> Vec<Sample> {
    let in_folder = |folder: &'static str| {
        let files = fs::read_dir(Path::new(FIXTURES).join(folder)).unwrap();
        files.map(move |file| format!("{folder}/{}", file.unwrap().file_name().display()))
    };
    let has_format = |name: &String| [".h5", ".hdf5", ".nc", ".npy", ".npz"].iter().any(|end| name.ends_with(end));
    let mut names: Vec<_> = in_folder("hdf5").chain(in_folder("numpy")).filter(has_format).collect();
    names.sort();
    assert!(names.len() > 140);
    names.iter().map(|name| Sample::fixture(name)).collect()
}

/// With a seed of its own for each round, as many as `usual` unless more are asked for.
fn for_each_fixture(usual: u64, mut test: impl FnMut(&Sample, u64)) {
    let rounds = env::var("SWEEP_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap());
    for (number, sample) in (0..).zip(fixtures()) {
        for seed in (0..rounds).map(|round| round << 16 | number) {
            let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| test(&sample, seed)));
            assert!(outcome.is_ok(), "{} with seed {seed}", sample.name);
        }
    }
}

#[test]
fn damage_gives_errors_and_no_panic() {
    let mut tried = 0;
    let mut noticed = 0;
    for_each_fixture(3, |sample, seed| {
        tried += 1;
        noticed += usize::from(sample.survey_of(&damaged(&sample.bytes, seed)).failures() > 0);
    });
    assert!(noticed > tried / 2, "only {noticed} of {tried} were noticed");
}

#[test]
fn a_truncated_file_is_an_error() {
    for_each_fixture(8, |sample, seed| {
        let kept = &sample.bytes[..fastrand::Rng::with_seed(seed).usize(..sample.bytes.len())];
        let survey = sample.survey_of(kept);
        // What is cut off can be unused, as in a file that was left open.
        if survey.failures() == 0 {
            assert_eq!(survey.wrong_answers(&sample.survey_of(&sample.bytes)).count(), 0);
            assert!(kept.len() > 32);
        }
    });
}
