//! The promise of `flush`, on storage that loses, reorders and refuses writes.

use std::collections::HashSet;

use h5_format::message::{Continuation, MessageType, ReferenceCount};
use h5_format::object_header::Prefix;
use h5_format::superblock::Superblock;
use h5_format::{Decoder, Sizes};
use h5_read::{File, Link, Object};
use h5_write::{Array, DType, Format, ReadArray, Reference, Result, Writer, sel};

use crate::recorder::{Operation, Recorder, after_crash};
use crate::{FORMATS, counting, open, values};

const ROUNDS: u32 = 5;

fn words(count: u32) -> Vec<String> {
    (0..count).map(|index| format!("word {index}")).collect()
}

fn create(out: &mut Writer) -> Result<()> {
    out.dataset("plain").shape([0]).unlimited(0).chunks([4]).create::<u32>()?;
    out.dataset("packed").shape([0]).unlimited(0).chunks([16]).shuffle().deflate(1).fletcher32().create::<u32>()?;
    out.dataset("words").shape([0]).unlimited(0).chunks([5]).create::<String>()?;
    out.dataset("slots").shape([ROUNDS]).create::<String>()?;
    out.dataset("rows").shape([ROUNDS, 3]).chunks([2, 2]).create::<u32>()?;
    out.dataset("square").shape([0, 0]).unlimited(0).unlimited(1).chunks([2, 2]).create::<u32>()?;
    out.datatype("kind").create(DType::of::<u32>()).map(drop)
}

/// Changes every kind of structure, and takes several across the size at which they change their form.
fn write_round(out: &mut Writer, round: u32) -> Result<()> {
    out.append("plain", &counting(7 * round + 7)[7 * round as usize..])?;
    out.append("packed", &counting(7 * round + 7)[7 * round as usize..])?;
    out.append("words", &words(2 * round + 2)[2 * round as usize..])?;
    out.write_slice("slots", sel![round], format!("word {round}"))?;
    out.write_slice("rows", sel![round], [round; 3])?;
    out.resize("square", [round + 1; 2])?;
    out.write_slice("square", sel![round, round], round)?;
    for index in 3 * round..3 * round + 3 {
        out.dataset(format!("members/{index}")).write(index)?;
        out.set_attr("plain", index.to_string(), format!("word {index}"))?;
    }
    let newest = out.reference(format!("members/{}", 3 * round))?;
    out.set_attr("/", "newest", newest)?;
    out.set_attr("plain", "round", round)?;
    out.hard_link(format!("members/root {round}"), "/")?;
    out.hard_link(format!("again {round}"), "members")?;
    out.dataset("draft").write(words(round + 1))?;
    out.rename("draft", format!("latest {round}"))?;
    round.checked_sub(1).map_or(Ok(()), |before| out.remove(format!("latest {before}")))?;
    match round {
        2 => out.set_attr("rows", "large", counting(1200)),
        3 => out.external_link("elsewhere", "other.h5", "/"),
        _ => Ok(()),
    }
}

/// Calls `flushed` after each flush that has returned.
fn run(format: Format, storage: Recorder, mut flushed: impl FnMut()) -> Result<()> {
    let mut out = Writer::options().format(format).create_on(storage)?;
    create(&mut out)?;
    for round in 0..ROUNDS - 1 {
        write_round(&mut out, round)?;
        out.flush()?;
        flushed();
    }
    write_round(&mut out, ROUNDS - 1)?;
    out.finish().map(|()| flushed())
}

/// The file has to hold exactly the `flushed` rounds or one more, also after it has been opened for editing.
fn check(image: Vec<u8>, flushed: u32) -> Result<()> {
    let rounds = open(image.clone())?.dataset("plain")?.attr("round")?.read_scalar::<u32>()? + 1;
    assert!(rounds == flushed || rounds == flushed + 1);
    check_rounds(image.clone(), rounds)?;
    let mut out = Writer::options().edit_bytes(image)?;
    out.audit()?;
    let mended = out.into_bytes()?;
    assert_eq!(Superblock::decode(&mended)?.extension, None);
    check_rounds(mended, rounds)
}

fn check_rounds(image: Vec<u8>, rounds: u32) -> Result<()> {
    assert!(Superblock::decode(&image)?.end_of_file <= image.len() as u64);
    let file = open(image)?;
    for (path, per_round) in [("plain", 7), ("packed", 7)] {
        assert_eq!(values::<u32>(&file, path)?, counting(per_round * rounds));
    }
    assert_eq!(values::<String>(&file, "words")?, words(2 * rounds));
    let slots = values::<String>(&file, "slots")?;
    let rows = values::<u32>(&file, "rows")?;
    assert_eq!(slots[..rounds as usize], words(rounds));
    assert!(slots[rounds as usize..].iter().all(String::is_empty));
    let square: Array<u32> = file.dataset("square")?.read()?;
    for round in 0..rounds {
        assert_eq!((&rows[3 * round as usize..][..3], square[[round as usize; 2]]), (&[round; 3][..], round));
        assert_eq!(file.group(format!("again {round}/root {round}"))?.id(), file.id());
    }
    let plain = file.dataset("plain")?;
    for index in 0..3 * rounds {
        assert_eq!(values::<u32>(&file, &format!("members/{index}"))?, [index]);
        assert_eq!(plain.attr(index.to_string())?.read_scalar::<String>()?, format!("word {index}"));
    }
    assert_eq!(file.group("members")?.entries()?.count() as u32, 4 * rounds);
    assert_eq!(values::<String>(&file, &format!("latest {}", rounds - 1))?, words(rounds));
    assert_eq!(file.entries()?.filter(|entry| entry.name().starts_with("latest")).count(), 1);
    let newest = file.dereference(&file.attr("newest")?.read_scalar::<Reference>()?)?.into_dataset()?;
    assert_eq!(newest.read_scalar::<u32>()? + 3, 3 * rounds);
    check_every_object(&file)
}

fn check_every_object(file: &File) -> Result<()> {
    for entry in file.walk() {
        let entry = entry?;
        let Link::Hard(_) = entry.link() else { continue };
        let object = entry.open()?;
        object.attrs()?.iter().try_for_each(|attribute| attribute.verify())?;
        if let Object::Dataset(dataset) = object {
            dataset.verify()?;
        }
    }
    Ok(())
}

pub fn link_count(image: &[u8], address: u64) -> Result<u32> {
    let header = &image[address as usize..];
    let prefix = Prefix::decode(header)?;
    let mut count = prefix.link_count;
    prefix.decode_messages(&header[..prefix.block_size as usize], |message| {
        let d = &mut Decoder::new(&header[message.content], Sizes::STANDARD);
        match message.kind {
            MessageType::REFERENCE_COUNT => count = ReferenceCount::decode(d)?.0,
            MessageType::CONTINUATION => {
                let block = Continuation::decode(d)?;
                assert!(block.address.0 + block.size <= Superblock::decode(image)?.end_of_file);
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(count)
}

fn cut_at_every_step(format: Format) -> Result<()> {
    let storage = Recorder::default();
    let mut flush_ends = Vec::new();
    run(format, storage.clone(), || flush_ends.push(storage.record().operations.len()))?;
    let operations = &storage.record().operations;
    let mut random = fastrand::Rng::with_seed(1);
    let mut seen = HashSet::new();
    for step in flush_ends[0]..=operations.len() {
        // A step in the middle of many writes is much like its neighbours.
        let is_beside_sync =
            operations[step - 1..].iter().take(2).any(|operation| matches!(operation, Operation::Sync));
        if !is_beside_sync && random.u8(..16) > 0 {
            continue;
        }
        let rounds = flush_ends.partition_point(|&end| end <= step) as u32;
        let killed = after_crash(&operations[..step], |_| ());
        let only_last = after_crash(&operations[..step], |unsynced| drop(unsynced.drain(..unsynced.len() - 1)));
        let scrambled = after_crash(&operations[..step], |unsynced| {
            unsynced.retain(|_| random.bool());
            random.shuffle(unsynced);
        });
        for image in [killed, only_last, scrambled].map(Option::unwrap) {
            if seen.insert((rounds, image.clone())) {
                check(image, rounds).inspect_err(|_| println!("cut after step {step}"))?;
            }
        }
    }
    Ok(())
}

#[test]
fn a_cut_at_any_step_keeps_the_last_flush_in_classic() -> Result<()> {
    cut_at_every_step(Format::Classic)
}

#[test]
fn a_cut_at_any_step_keeps_the_last_flush_in_1_8() -> Result<()> {
    cut_at_every_step(Format::V1_8)
}

#[test]
fn a_cut_at_any_step_keeps_the_last_flush_in_1_10() -> Result<()> {
    cut_at_every_step(Format::V1_10)
}

#[test]
fn a_failure_at_any_step_is_reported_and_keeps_the_last_flush() -> Result<()> {
    let whole = Recorder::default();
    run(Format::V1_10, whole.clone(), || ())?;
    for call in (0..whole.record().calls).step_by(5) {
        let storage = Recorder::default();
        let mut rounds = 0;
        storage.record().failing_call = Some(call);
        // `finish` gets over an error that passes.
        match run(Format::V1_10, storage.clone(), || rounds += 1) {
            Ok(()) => assert_eq!(rounds, ROUNDS),
            Err(error) => assert_eq!(error.io_kind(), Some(std::io::ErrorKind::StorageFull)),
        }
        match after_crash(&storage.record().operations, |_| ()) {
            Some(image) => check(image, rounds)?,
            None => assert_eq!(rounds, 0),
        }
    }
    Ok(())
}

#[test]
fn shrinking_leaves_the_flushed_elements_until_the_next_flush() -> Result<()> {
    for format in FORMATS {
        let storage = Recorder::default();
        let mut out = Writer::options().format(format).chunk_cache(0).create_on(storage.clone())?;
        out.dataset("log").unlimited(0).chunks([4]).write(counting(20))?;
        out.flush()?;
        out.resize("log", [6])?;
        out.dataset("other").chunks([4]).unlimited(0).write(vec![9u32; 21])?;
        out.dataset("past the write buffer").write(vec![9u8; 1 << 18])?;
        assert_eq!(values::<u32>(&open(storage.record().image.clone())?, "log")?, counting(20));
        out.finish()?;
        assert_eq!(values::<u32>(&open(storage.record().image.clone())?, "log")?, counting(6));
    }
    Ok(())
}
