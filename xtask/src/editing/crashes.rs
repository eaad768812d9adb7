//! Simulated power cuts: each leaves the old or the new state, from which every editor can go on.

use std::collections::BTreeSet;
use std::{fs, mem};

use anyhow::{Context, Result};
use clap::Args;
use fastrand::Rng;

use super::case::{self, Case, Inputs, Plan};
use super::options::random_options;
use super::recorder::{Operation, Recorder, after_crash};
use super::steps;

const PLAN: Plan = Plan { rounds: 2, steps_per_round: 8, is_atomic: true };
/// For the few files that take long to describe, this leaves only a sample of the crashes.
const MOST_LISTED_BYTES: usize = 2 << 20;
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
        Ok(counts.old + counts.new < options.points)
    })?;
    println!("crashes: {} crashes left the old state, and {} the new one", counts.old, counts.new);
    Ok(())
}

#[derive(Default)]
struct Counts {
    old: usize,
    new: usize,
}

fn crash_everywhere(case: &mut Case, counts: &mut Counts) -> Result<()> {
    let recorder = Recorder::holding(fs::read(case.original)?);
    let mut out = random_options(&mut case.rng).sync(true).edit_on(recorder.clone())?;
    // `finish` saves the free space and shortens the file, which is tried in a full file and in an emptied one.
    let last = case.rounds.len() - case.rng.usize(1..=2);
    for round in 1..=last {
        steps::apply_all(&mut out, &case.rounds[round].steps)?;
        out.flush()?;
        examine(case, &recorder, &[round, round - 1], counts).with_context(|| format!("round {round}"))?;
    }
    out.finish()?;
    examine(case, &recorder, &[last], counts).context("while finishing")
}

/// `candidates` are the rounds whose state a crash may leave, the newest first.
fn examine(case: &mut Case, recorder: &Recorder, candidates: &[usize], counts: &mut Counts) -> Result<()> {
    fs::write(&case.path, after_crash(&recorder.record().operations, |unsynced| unsynced.clear()).context("no file")?)?;
    case.expect(candidates[0]).context("what was synced")?;
    let mut images = Vec::from_iter(take_outcomes(recorder, &mut case.rng));
    case.rng.shuffle(&mut images);
    images.truncate(2.max(MOST_LISTED_BYTES / case.rounds[candidates[0]].state.to_string().len()));
    for image in images {
        fs::write(case.path.with_file_name("as the crash left it"), &image)?;
        fs::write(&case.path, image)?;
        let round = case.identify(candidates)?;
        *(if round == candidates[0] { &mut counts.new } else { &mut counts.old }) += 1;
        case.go_on(round)?;
    }
    Ok(())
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
