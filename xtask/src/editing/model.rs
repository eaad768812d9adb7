//! The model test: after the same edits, our file holds what the mirror holds.

use anyhow::{Context, Result};
use clap::Args;
use h5_write::{Handle, Writer};

use super::case::{self, Case, Inputs, Plan};
use super::options::{for_new_file, random_options};
use super::{beyond_mirror, steps};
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
}

pub fn run(options: &Options) -> Result<()> {
    beyond_mirror::run(options.inputs.seed)?;
    let mut counts = Counts::default();
    case::for_each("edits", &options.inputs, PLAN, |case| {
        Session { case, out: None, held: Vec::new(), counts: &mut counts }.run()?;
        Ok(counts.edits < options.edits)
    })?;
    let Counts { edits, views, files, edits_by_libhdf5 } = counts;
    println!(
        "edits: {edits} edits, with {edits_by_libhdf5} by libhdf5 in between; {views} views and {files} files agree"
    );
    Ok(())
}

struct Session<'a> {
    case: Case<'a>,
    out: Option<Writer>,
    /// Handles keep objects alive that have lost their last name.
    held: Vec<Handle>,
    counts: &'a mut Counts,
}

impl Session<'_> {
    fn run(&mut self) -> Result<()> {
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
        }
        if self.case.rounds[round].is_old || (!is_starting && self.case.rng.u8(..5) == 0) {
            self.close()?;
            self.case.repeat_in_libhdf5(round)?;
            self.counts.edits_by_libhdf5 += self.case.rounds[round].steps.iter().filter(|s| steps::is_edit(s)).count();
            return self.case.expect(round).context("after libhdf5's edits");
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
        // An object that only a handle keeps alive still counts as a user of its type and its members.
        self.held.clear();
        self.writer()?.flush()?;
        self.writer()?.audit().context("the audit")?;
        self.counts.files += 1;
        self.case.expect(round)
    }

    fn repeat(&mut self, round: usize) -> Result<()> {
        for step in &self.case.rounds[round].steps {
            if step["action"] == "reopen" {
                self.close()?;
                continue;
            }
            steps::apply(self.writer()?, step)?;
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

    fn writer(&mut self) -> Result<&mut Writer> {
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
        self.case.try_short_session().context("a short session of libhdf5")
    }
}
