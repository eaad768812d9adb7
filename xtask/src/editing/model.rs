//! The model test: after the same edits, our file holds what the mirror holds.
//!
//! Views of unflushed changes have to agree with the mirror. After a round, so do both libhdf5s and our reader, and an
//! audit finds that no blocks or holes overlap. Both libhdf5s also edit the file between rounds. After each of our
//! openings, libhdf5 2.0 makes a single change in a copy, since it then first needs our lists of free space while it closes.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use clap::Args;
use h5_write::{Handle, Writer};
use serde_json::Value as Json;

use super::case::{self, Case, Inputs, Plan};
use super::options::{for_new_file, random_options};
use super::recorder::Recorder;
use super::{beyond_mirror, setbacks, steps};
use crate::hdf5::listing::Listing;
use crate::json::same;

const PLAN: Plan = Plan { rounds: 5, steps_per_round: 100, is_atomic: false };

#[derive(Args)]
pub struct Options {
    /// The number of edits that h5-write makes
    #[arg(long, default_value_t = 200_000)]
    edits: u64,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Default)]
struct Counts {
    edits: u64,
    views: u64,
    files: u64,
    edits_by_libhdf5: usize,
    rollbacks: u64,
    failed_calls: u64,
    strategies: BTreeMap<String, Turns>,
}

/// The cases with one file-space strategy, and how often each libhdf5 edited their files between our openings.
#[derive(Default)]
struct Turns {
    cases: u64,
    old_library: u64,
    new_library: u64,
}

pub fn run(options: &Options) -> Result<()> {
    beyond_mirror::run(options.inputs.seed)?;
    let mut counts = Counts::default();
    case::for_each("edits", &options.inputs, PLAN, |case| {
        Session { case, out: None, storage: None, held: Vec::new(), counts: &mut counts }.run()?;
        Ok(counts.edits < options.edits)
    })?;
    let Counts { edits, views, files, edits_by_libhdf5, rollbacks, failed_calls, strategies } = counts;
    for (strategy, Turns { cases, old_library, new_library }) in strategies {
        println!(
            "edits: {strategy}: {cases} cases; libhdf5 1.10 edited {old_library} times, and 2.0 {new_library} times"
        );
    }
    println!("edits: {rollbacks} rollbacks and {failed_calls} failed calls left no trace");
    println!(
        "edits: {edits} edits, with {edits_by_libhdf5} by libhdf5 in between; {views} views and {files} files agree"
    );
    Ok(())
}

struct Session<'a> {
    case: Case<'a>,
    out: Option<Writer>,
    /// What `out` writes to, if that is storage that can fail instead of the file.
    storage: Option<Recorder>,
    /// Handles keep objects alive that have lost their last name.
    held: Vec<Handle>,
    counts: &'a mut Counts,
}

impl Session<'_> {
    fn run(&mut self) -> Result<()> {
        self.turns().cases += 1;
        if let Some(seed) = self.case.new_file {
            self.out = Some(for_new_file(random_options(&mut self.case.rng), seed).create(&self.case.path)?);
        }
        for round in 1..self.case.rounds.len() {
            self.play(round).with_context(|| format!("round {round}"))?;
        }
        self.close()?;
        self.writer()?.audit().context("the last audit")?;
        self.close()?;
        self.case.expect(self.case.rounds.len() - 1).context("at the end")
    }

    fn play(&mut self, round: usize) -> Result<()> {
        // A new file gets its first random steps before anything is flushed.
        let is_starting = self.case.new_file.is_some() && round <= 2;
        if !is_starting && self.case.rng.u8(..4) == 0 {
            self.close()?;
            self.case.churn_in_old_library(round - 1)?;
            self.turns().old_library += u64::from(self.case.has_old_library());
        }
        if self.case.rounds[round].is_old || (!is_starting && self.case.rng.u8(..5) == 0) {
            self.close()?;
            self.case.repeat_in_libhdf5(round)?;
            match self.case.rounds[round].is_old && self.case.has_old_library() {
                true => self.turns().old_library += 1,
                false => self.turns().new_library += 1,
            }
            self.counts.edits_by_libhdf5 += self.case.rounds[round].steps.iter().filter(|s| steps::is_edit(s)).count();
            return self.case.expect(round).context("after libhdf5's edits");
        }
        if !is_starting && self.case.rng.u8(..3) == 0 {
            self.roll_back(round).context("after a rollback")?;
        }
        self.repeat(round)?;
        if is_starting && round == 1 {
            return Ok(());
        }
        if is_starting && self.case.rng.bool() {
            self.close()?;
            return self.case.expect(round).context("a file that was written in one go");
        }
        if self.case.rng.bool() {
            let found = Listing::new(self.writer()?.view("/")?.file()).entries()?;
            same(&self.case.rounds[round].state["listing"], &found).context("the view of the whole file")?;
        }
        self.flush_and_expect(round)
    }

    /// Begins `round`, and returns to the state before it.
    fn roll_back(&mut self, round: usize) -> Result<()> {
        let steps = &self.case.rounds[round].steps;
        let mut rng = self.case.rng.fork();
        setbacks::roll_back_some(self.writer()?, steps, &mut rng)?;
        self.counts.rollbacks += 1;
        if rng.bool() { self.flush_and_expect(round - 1) } else { Ok(()) }
    }

    fn flush_and_expect(&mut self, round: usize) -> Result<()> {
        // An object that only a handle keeps alive still counts as a user of its type and its members.
        self.held.clear();
        self.writer()?.flush()?;
        self.writer()?.audit().context("the audit")?;
        self.save_storage()?;
        self.counts.files += 1;
        self.case.expect(round)
    }

    fn repeat(&mut self, round: usize) -> Result<()> {
        for step in &self.case.rounds[round].steps {
            if step["action"] == "reopen" {
                self.close()?;
                continue;
            }
            self.apply(step)?;
            self.counts.edits += u64::from(steps::is_edit(step));
            self.counts.views += u64::from(step["action"] == "view");
            if self.case.rng.u8(..20) == 0
                && let Some(path) = step["path"].as_str()
            {
                let handle = self.writer()?.handle(path).ok();
                self.held.extend(handle);
                self.held.retain(|_| self.case.rng.u8(..8) > 0);
            }
        }
        Ok(())
    }

    fn apply(&mut self, step: &Json) -> Result<()> {
        self.writer()?;
        let out = self.out.as_mut().context("no writer")?;
        let Some(storage) = &self.storage else { return steps::apply(out, step) };
        self.counts.failed_calls += u64::from(setbacks::apply_despite_failure(out, storage, step, &mut self.case.rng)?);
        Ok(())
    }

    fn turns(&mut self) -> &mut Turns {
        self.counts.strategies.entry(self.case.rounds[0].strategy().into()).or_default()
    }

    /// Storage has no folder in which to find other files.
    fn needs_no_other_file(&self) -> bool {
        let mut steps = self.case.rounds.iter().flat_map(|round| &round.steps);
        self.case.starts_empty && steps.all(|step| step["is_external"] != true)
    }

    /// Lets the other readers see what the storage holds.
    fn save_storage(&self) -> Result<()> {
        let Some(storage) = &self.storage else { return Ok(()) };
        Ok(fs::write(&self.case.path, &storage.record().image)?)
    }

    fn writer(&mut self) -> Result<&mut Writer> {
        if self.out.is_none() && self.needs_no_other_file() && self.case.rng.bool() {
            let storage = self.storage.insert(Recorder::holding(fs::read(&self.case.path)?));
            self.out = Some(random_options(&mut self.case.rng).edit_on(storage.clone())?);
        }
        Ok(match &mut self.out {
            Some(out) => out,
            closed => closed.insert(random_options(&mut self.case.rng).edit(&self.case.path)?),
        })
    }

    /// A writer that is dropped after a flush has to leave the same contents as one that finishes.
    fn close(&mut self) -> Result<()> {
        self.held.clear();
        match self.out.take() {
            Some(mut out) if self.case.rng.u8(..4) == 0 => out.flush()?,
            Some(out) => out.finish()?,
            None => return Ok(()),
        }
        self.save_storage()?;
        self.storage = None;
        self.case.try_short_session().context("a short session of libhdf5")
    }
}
