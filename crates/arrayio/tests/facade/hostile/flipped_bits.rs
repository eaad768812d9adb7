//! A flipped bit in checksummed data is reported with its object, or changes no value.

use std::ops::Range;

use arrayio::{MemorySource, Result, h5};

use super::Sample;

/// Tries bits outside `unguarded`. `FLIPS` asks for more.
fn assert_flips_are_harmless(sample: &Sample, unguarded: &[Range<u64>]) {
    let flips = std::env::var("FLIPS").map_or(40, |flips| flips.parse().unwrap());
    let sound = sample.survey_of(&sample.bytes);
    let mut random = fastrand::Rng::with_seed(1);
    let is_guarded = |&at: &usize| !unguarded.iter().any(|range| range.contains(&(at as u64)));
    let is_used = |&at: &usize| sample.bytes[at.saturating_sub(7)..=at].iter().any(|&byte| byte != 0 && byte != 0xff);
    let places: Vec<_> = (0..sample.bytes.len()).filter(is_guarded).filter(is_used).collect();
    let mut reported = 0;
    for _ in 0..flips {
        let mut bytes = sample.bytes.clone();
        let at = places[random.usize(..places.len())];
        let bit = random.u8(..8);
        bytes[at] ^= 1 << bit;
        let survey = sample.survey_of(&bytes);
        let flip = format!("{}, bit {bit} of byte {at}", sample.name);
        let wrong: Vec<_> =
            survey.wrong_answers(&sound).filter(|answer| !answer.question.starts_with("part")).collect();
        assert!(wrong.is_empty(), "{flip}: {wrong:?}");
        let is_reported = survey.failures() > sound.failures() || survey.answers.last().unwrap().digest.is_err();
        assert!(is_reported || survey.answers.len() == sound.answers.len(), "{flip} hides an object");
        for answer in survey.answers.iter().filter(|answer| matches!(answer.question, "values" | "verify")) {
            let name = answer.object.split('@').next().unwrap();
            assert!(answer.digest.as_ref().err().is_none_or(|error| error.to_string().contains(name)), "{answer:?}");
        }
        reported += usize::from(is_reported);
    }
    assert!(reported > flips / 4, "{}: only {reported} of {flips} were reported", sample.name);
}

#[test]
fn in_version_2_metadata() -> Result<()> {
    for name in ["index_fixed_array_1_10", "index_extensible_array_1_10", "index_btree2_1_10", "heap_filtered"] {
        let sample = Sample::fixture(&format!("hdf5/{name}.h5"));
        let file = h5::File::options().open_source(MemorySource::new(sample.bytes.clone()), name)?;
        let mut elements = Vec::new();
        for dataset in file.walk().filter_map(|entry| entry.ok()?.open().ok()?.into_dataset().ok()) {
            elements.extend(dataset.chunks()?.iter().map(h5::Chunk::byte_range).chain(dataset.byte_range()?));
        }
        assert_flips_are_harmless(&sample, &elements);
    }
    Ok(())
}

#[test]
#[cfg(any(feature = "deflate", feature = "all-filters"))]
fn in_chunks_with_fletcher32_or_zlib() -> Result<()> {
    let values: Vec<u32> = (1..600).map(|at| at * at).collect();
    let mut writer = h5::Writer::options().format(h5::Format::V1_10).in_memory()?;
    writer.dataset("summed").chunks([200]).fletcher32().write(&values)?;
    writer.dataset("deflated").chunks([200]).shuffle().deflate(4).write(&values)?;
    (0..10).try_for_each(|number| writer.set_attr("summed", format!("number {number}"), number))?;
    assert_flips_are_harmless(&Sample { name: "written.h5".into(), bytes: writer.into_bytes()? }, &[]);
    Ok(())
}

#[test]
fn in_archives() {
    for name in ["numpy/stored.npz", "numpy/deflated.npz"] {
        assert_flips_are_harmless(&Sample::fixture(name), &[]);
    }
}
