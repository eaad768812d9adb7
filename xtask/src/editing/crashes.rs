//! Simulated power cuts: each leaves the old or the new state, from which every editor can go on.
//!
//! The writes of a flush are cut after each call, and unsynced sectors are dropped and reordered. A cut before the flush
//! has to leave the old state.

use std::collections::BTreeSet;
use std::{fs, mem};

use anyhow::{Context, Result};
use clap::Args;
use fastrand::Rng;
use h5_write::Writer;

use super::case::{self, Case, Inputs, Plan};
use super::options::random_options;
use super::recorder::{Operation, Recorder, after_crash};
use super::{setbacks, steps};

const PLAN: Plan = Plan { rounds: 2, steps_per_round: 8, is_atomic: true };
/// For the few files that take long to describe, this leaves only a sample of the crashes.
const MOST_LISTED_BYTES: usize = 4 << 20;
const MOST_OUTSIDE_FLUSH: usize = 12;
/// The random outcomes that are tried for the writes between two syncs.
const SHUFFLES: usize = 4;

#[derive(Args)]
pub struct Options {
    /// The least number of crashed files to examine
    #[arg(long, default_value_t = 20_000)]
    points: usize,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(options: &Options) -> Result<()> {
    let mut counts = Counts::default();
    case::for_each("crashes", &options.inputs, PLAN, |mut case| {
        crash_everywhere(&mut case, &mut counts)?;
        Ok(counts.old + counts.new + counts.between_flushes < options.points)
    })?;
    let Counts { old, new, between_flushes, stand_ins, rollbacks, failed_calls } = counts;
    println!(
        "crashes: {} points. Within a flush, {old} left the old state and {new} the new one; {between_flushes} outside \
         one changed nothing; {stand_ins} left a chunked stand-in; {rollbacks} rollbacks, {failed_calls} failed calls",
        old + new + between_flushes
    );
    Ok(())
}

#[derive(Default)]
struct Counts {
    old: usize,
    new: usize,
    between_flushes: usize,
    stand_ins: usize,
    rollbacks: usize,
    failed_calls: usize,
}

fn crash_everywhere(case: &mut Case, counts: &mut Counts) -> Result<()> {
    let recorder = Recorder::holding(fs::read(case.original)?);
    let mut out = random_options(&mut case.rng).sync(true).edit_on(recorder.clone())?;
    // `finish` saves the free space and shortens the file, which is tried in a full file and in an emptied one.
    let last = case.rounds.len() - case.rng.usize(1..=2);
    for round in 1..=last {
        change(case, &mut out, &recorder, round, counts).with_context(|| format!("the steps of round {round}"))?;
        examine(case, &recorder, &[round - 1], counts).with_context(|| format!("before the flush of round {round}"))?;
        flush(case, &mut out, &recorder, round, counts).with_context(|| format!("the flush of round {round}"))?;
        examine(case, &recorder, &[round, round - 1], counts).with_context(|| format!("round {round}"))?;
    }
    if let Some(next) = case.rounds.get(last + 1)
        && case.rng.bool()
    {
        setbacks::roll_back_some(&mut out, &next.steps, &mut case.rng)?;
        counts.rollbacks += 1;
    }
    out.finish()?;
    examine(case, &recorder, &[last], counts).context("while finishing")
}

fn change(case: &mut Case, out: &mut Writer, recorder: &Recorder, round: usize, counts: &mut Counts) -> Result<()> {
    let steps = &case.rounds[round].steps;
    if case.rng.u8(..3) == 0 {
        setbacks::roll_back_some(out, steps, &mut case.rng)?;
        counts.rollbacks += 1;
        // This flush would publish whatever the rollback has missed.
        if case.rng.bool() {
            out.flush()?;
        }
    }
    for step in steps {
        counts.failed_calls += usize::from(setbacks::apply_despite_failure(out, recorder, step, &mut case.rng)?);
    }
    Ok(())
}

/// A flush that fails is repeated, at times after a rollback, which completes it if it had replaced the old state.
fn flush(case: &mut Case, out: &mut Writer, recorder: &Recorder, round: usize, counts: &mut Counts) -> Result<()> {
    if case.rng.bool() && setbacks::fails(out, recorder, &mut case.rng, |out| Ok(out.flush()?))? {
        counts.failed_calls += 1;
        if case.rng.bool() {
            out.rollback()?;
            counts.rollbacks += 1;
            fs::write(&case.path, &recorder.record().image)?;
            if case.identify(&[round, round - 1]).context("a rollback after a failed flush")? < round {
                steps::apply_all(out, &case.rounds[round].steps)?;
            }
        }
    }
    Ok(out.flush()?)
}

/// `candidates` are the rounds whose state a crash may leave, the newest first.
fn examine(case: &mut Case, recorder: &Recorder, candidates: &[usize], counts: &mut Counts) -> Result<()> {
    fs::write(&case.path, after_crash(&recorder.record().operations, |unsynced| unsynced.clear()).context("no file")?)?;
    case.expect(candidates[0]).context("what was synced")?;
    let mut images = Vec::from_iter(take_outcomes(recorder, &mut case.rng));
    case.rng.shuffle(&mut images);
    images.truncate(2.max(MOST_LISTED_BYTES / case.rounds[candidates[0]].state.to_string().len()));
    // Most writes outside a flush are alike.
    if candidates.len() == 1 {
        images.truncate(MOST_OUTSIDE_FLUSH);
    }
    for image in images {
        fs::write(case.path.with_file_name("as the crash left it"), &image)?;
        fs::write(&case.path, image)?;
        let round = case.identify(candidates)?;
        match candidates {
            [_] => counts.between_flushes += 1,
            [newest, ..] if round == *newest => counts.new += 1,
            _ => counts.old += 1,
        }
        counts.stand_ins += usize::from(has_stand_in(case)?);
        case.go_on(round)?;
    }
    Ok(())
}

/// Whether the large dataset of `xtask/python/editing/large.py`, which was made contiguous, is chunked.
fn has_stand_in(case: &Case) -> Result<bool> {
    Ok(h5_read::File::open(&case.path)?.dataset("large0").is_ok_and(|dataset| dataset.chunk_shape().is_some()))
}

/// The files that a crash since the last call might have left: a cut after each call of the storage, and before each
/// sync and at the end, random shares of the unsynced sectors in any order.
fn take_outcomes(recorder: &Recorder, rng: &mut Rng) -> BTreeSet<Vec<u8>> {
    let record = &mut *recorder.record();
    let mut images = BTreeSet::new();
    for end in mem::take(&mut record.call_ends) {
        let (done, rest) = record.operations.split_at(end);
        images.extend(after_crash(done, |_| ()));
        if matches!(rest, [] | [Operation::Sync, ..]) {
            for _ in 0..SHUFFLES {
                let share = rng.f64();
                images.extend(after_crash(done, |unsynced| {
                    unsynced.retain(|_| rng.f64() < share);
                    rng.shuffle(unsynced);
                }));
            }
        }
    }
    images
}
