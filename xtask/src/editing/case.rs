//! One file with a script for it, and the readers that judge the outcome.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use fastrand::Rng;
use h5_write::Writer;
use serde_json::{Value as Json, json};

use super::options::{for_new_file, random_options};
use super::steps;
use crate::hdf5::{Libhdf5, listing};
use crate::json::same;
use crate::workspace;

/// The fixtures that scripts copy from. They have no references, and libhdf5 1.10 reads them.
const DONORS: [&str; 4] = ["keras_weights.h5", "strings.h5", "index_btree1.h5", "attributes_dense.h5"];

#[derive(Args)]
pub struct Inputs {
    /// The seed of the first case, which also chooses its file
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Edit copies of the HDF5 files in this folder, instead of the fixtures
    #[arg(long, value_name = "FOLDER")]
    files: Option<PathBuf>,
    /// Go on after a case that fails
    #[arg(long)]
    keep_going: bool,
}

/// The size of a script.
#[derive(Clone, Copy)]
pub struct Plan {
    pub rounds: u32,
    pub steps_per_round: u32,
    /// Each round is one flush, and leaves external raw files alone.
    pub is_atomic: bool,
}

pub struct Round {
    pub steps: Vec<Json>,
    /// What h5py sees after the steps.
    pub state: Json,
    /// Whether libhdf5 1.10 can repeat the steps.
    pub is_old: bool,
    /// Steps for libhdf5 1.10 that leave this state as it is.
    churn: Json,
}

impl Round {
    /// How the file manages its space.
    pub fn strategy(&self) -> &str {
        self.state["strategy"].as_str().unwrap_or_default()
    }
}

pub struct Case<'a> {
    pub rng: Rng,
    pub original: &'a Path,
    /// Where the original is an empty file of our own, the seed from which [`for_new_file`] lays it out.
    pub new_file: Option<u64>,
    /// Whether the original is an empty file, from us or from libhdf5.
    pub starts_empty: bool,
    /// The copy to edit.
    pub path: PathBuf,
    /// The first round has no steps.
    pub rounds: &'a [Round],
    new_library: &'a mut Libhdf5,
    /// `None` if libhdf5 1.10 cannot read the original.
    old_library: Option<&'a mut Libhdf5>,
}

/// Gives `check` one case after another, until it returns `false`.
pub fn for_each(name: &str, inputs: &Inputs, plan: Plan, mut check: impl FnMut(Case) -> Result<bool>) -> Result<()> {
    let folder = workspace::empty_folder(&format!("target/xtask/{name}-{}", inputs.seed))?;
    let originals = originals(inputs)?;
    let empty = folder.join("empty.h5");
    let mut old_library = Libhdf5::system()?;
    let mut new_library = Libhdf5::h5py()?;
    let mut cases = 0;
    let mut with_old_library = 0;
    let mut cut_short = 0;
    let mut failures = 0;
    for seed in inputs.seed.. {
        let mut rng = Rng::with_seed(seed);
        let is_from_libhdf5 = inputs.files.is_none() && rng.u8(..3) == 0;
        let is_new = inputs.files.is_none() && !is_from_libhdf5 && seed % 4 == 1;
        let starts_empty = is_new || is_from_libhdf5;
        if is_from_libhdf5 {
            new_library.ask("create_empty", &empty, seed.into())?;
        }
        if is_new {
            for_new_file(Writer::options(), seed).create(&empty)?.finish()?;
        }
        let original = if starts_empty { &empty } else { choose(&originals, seed as usize) };
        let place = format!("seed {seed}, {}", original.display());
        let has_companions = inputs.files.is_none() && !starts_empty;
        let mirror = copy_into(&folder.join("mirror"), original, has_companions)?;
        let path = copy_into(&folder.join("ours"), original, has_companions)?;
        let (rounds, failure) = record(&mut new_library, &mirror, plan, rng.u64(..), starts_empty);
        cases += 1;
        if let Some(failure) = failure {
            println!("{place}: libhdf5 fails in the mirror after {} rounds: {failure:.300}", rounds.len());
            cut_short += 1;
            // It may have damaged its own memory, and would then crash on a sound file.
            new_library.restart()?;
        }
        ensure!(cut_short < 10 + cases / 5, "libhdf5 cuts too many cases short");
        if rounds.len() < 2 {
            continue;
        }
        fs::write(folder.join("steps.json"), Json::from_iter(rounds.iter().map(|round| &round.steps[..])).to_string())?;
        let old_listing = old_library.ask("describe_quietly", &path, Json::Null);
        let is_readable = old_listing.is_ok_and(|found| same(&rounds[0].state["listing"], &found).is_ok());
        with_old_library += u32::from(is_readable);
        let old_library = is_readable.then_some(&mut old_library);
        let new_library = &mut new_library;
        match check(Case {
            rng,
            original,
            starts_empty,
            new_file: is_new.then_some(seed),
            path: path.clone(),
            rounds: &rounds,
            new_library,
            old_library,
        }) {
            Ok(true) => {}
            Ok(false) => break,
            // Two bytes of offset allow a file of only 64 KiB.
            Err(error)
                if format!("{error:#}").contains("lengths leave no room") || has_outgrown_its_addresses(&path)? => {}
            // libhdf5 can loop for ever when it closes a paged file, also in its own mirrors.
            Err(error) if rounds[0].strategy().starts_with("page") && format!("{error:#}").contains("SIGALRM") => {
                println!("{place}: {error:#}");
                cut_short += 1;
            }
            Err(error) if inputs.keep_going && failures < 50 => {
                println!("FAILED {place}: {error:#}");
                failures += 1;
            }
            Err(error) => return Err(error.context(format!("{place}: see {}", folder.display()))),
        }
    }
    println!(
        "{name}: {cases} cases, {with_old_library} also with libhdf5 1.10, {cut_short} cut short by libhdf5 itself"
    );
    ensure!(failures == 0, "{failures} cases failed");
    Ok(())
}

/// Every fourth case has a file that manages its free space, since libhdf5 trusts our lists of that.
fn choose(originals: &[PathBuf], seed: usize) -> &Path {
    let is_managed =
        |path: &&PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"free_space"));
    let managed: Vec<_> = originals.iter().filter(is_managed).collect();
    // A stride that is prime spreads a short run over all kinds of fixtures.
    match seed % 4 {
        0 if !managed.is_empty() => managed[seed / 4 * 1009 % managed.len()],
        _ if managed.is_empty() => &originals[seed * 1009 % originals.len()],
        _ => &originals[(seed / 4 * 2 + seed % 2) * 1009 % originals.len()],
    }
}

fn originals(inputs: &Inputs) -> Result<Vec<PathBuf>> {
    let fixtures = vec![workspace::path("fixtures/hdf5"), workspace::path("fixtures/released")];
    let folders = inputs.files.clone().map_or(fixtures, |folder| vec![folder]);
    let mut files = folders.iter().map(|folder| files_in(folder)).collect::<Result<Vec<_>>>()?.concat();
    // The fixtures with this extension are those that libhdf5 misreads.
    files.retain(|path| inputs.files.is_some() || path.extension().is_none_or(|extension| extension != "hdf5"));
    files.retain(|path| h5_read::File::open(path).is_ok());
    ensure!(!files.is_empty(), "there is no HDF5 file to edit");
    Ok(files)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.is_file() && path.extension().is_none_or(|extension| extension != "jsonl"));
    files.sort();
    Ok(files)
}

/// Gives the path of the copy. The companions are the files beside the original, which it may name as sources.
fn copy_into(folder: &Path, original: &Path, with_companions: bool) -> Result<PathBuf> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder)?;
    let files =
        if with_companions { files_in(original.parent().context("no folder")?)? } else { vec![original.into()] };
    for file in files {
        fs::write(folder.join(file.file_name().context("no name")?), fs::read(&file)?)?;
    }
    Ok(folder.join(original.file_name().context("no name")?))
}

/// The rounds that h5py made, and why it stopped if it did.
fn record(
    h5py: &mut Libhdf5,
    mirror: &Path,
    plan: Plan,
    seed: u64,
    starts_empty: bool,
) -> (Vec<Round>, Option<String>) {
    let donors = DONORS.map(|name| workspace::path("fixtures/hdf5").join(name));
    let Plan { rounds, steps_per_round: steps, is_atomic } = plan;
    // libhdf5 1.10 makes lasting edits only in files that start empty, where a failure cannot be blamed on a fixture.
    let options = json!({
        "seed": seed, "rounds": rounds, "steps": steps, "donors": donors,
        "is_atomic": is_atomic, "has_old_rounds": starts_empty && !is_atomic,
    });
    let mut script = match h5py.ask("record_script", mirror, options) {
        Ok(script) => script,
        Err(error) => return (Vec::new(), Some(error.to_string())),
    };
    let mut rounds = Vec::new();
    for round in script.as_array_mut().into_iter().flatten() {
        let Json::Array(steps) = round["steps"].take() else { return (rounds, Some(round["failure"].to_string())) };
        rounds.push(Round {
            steps,
            is_old: round["is_old"] == true,
            state: round["state"].take(),
            churn: round["churn"].take(),
        });
    }
    (rounds, None)
}

/// Two bytes of offset allow 64 KiB. libhdf5 does not notice that, and goes on with addresses that have wrapped around.
fn has_outgrown_its_addresses(path: &Path) -> Result<bool> {
    // A superblock has its version after the signature, and then the size of offsets, in old versions a little later.
    let bytes = fs::read(path)?;
    Ok(bytes.len() > usize::from(u16::MAX) && bytes[if bytes[8] < 2 { 13 } else { 9 }] == 2)
}

impl Case<'_> {
    /// Whether libhdf5 1.10 takes part.
    pub fn has_old_library(&self) -> bool {
        self.old_library.is_some()
    }

    /// Every reader has to find the state after `round`.
    pub fn expect(&mut self, round: usize) -> Result<()> {
        self.identify(&[round]).map(drop)
    }

    /// The first of `candidates` whose state libhdf5 2.0 finds. The other readers have to agree.
    pub fn identify(&mut self, candidates: &[usize]) -> Result<usize> {
        let found = self.new_library.ask("state", &self.path, Json::Null)?;
        let Some(&round) = candidates.iter().find(|&&round| same(&self.rounds[round].state, &found).is_ok()) else {
            let difference = |&round: &usize| Some(format!("{:#}", same(&self.rounds[round].state, &found).err()?));
            let differences: Vec<_> = candidates.iter().filter_map(difference).collect();
            bail!("libhdf5 2.0 finds no state of rounds {candidates:?}: {differences:#?}");
        };
        let expected = &self.rounds[round].state["listing"];
        if let Some(library) = &mut self.old_library {
            same(expected, &library.ask("describe", &self.path, Json::Null)?).context(library.name)?;
        }
        listing::describe(&self.path).and_then(|found| same(expected, &found)).context("h5-read")?;
        Ok(round)
    }

    /// Has libhdf5 1.10 make the steps of `round` if it can, and else libhdf5 2.0.
    pub fn repeat_in_libhdf5(&mut self, round: usize) -> Result<()> {
        let library = match &mut self.old_library {
            Some(library) if self.rounds[round].is_old => library,
            _ => &mut self.new_library,
        };
        library.ask("repeat_steps", &self.path, self.rounds[round].steps[..].into()).map(drop)
    }

    /// Has libhdf5 make one small change in a copy of the file. It then first needs the lists of free space while it
    /// closes, which takes other paths through it than a long session does.
    pub fn try_short_session(&mut self) -> Result<()> {
        let copy = self.path.with_extension("short");
        fs::copy(&self.path, &copy)?;
        let outcome = self.new_library.ask("edit_briefly", &copy, self.rng.u32(..).into());
        if has_outgrown_its_addresses(&copy)? { Ok(()) } else { outcome.map(drop) }
    }

    /// The file must be in the state after `round`, and stays in it.
    pub fn churn_in_old_library(&mut self, round: usize) -> Result<()> {
        let Some(library) = &mut self.old_library else { return Ok(()) };
        library.ask("repeat_steps", &self.path, self.rounds[round].churn.clone()).map(drop)
    }

    /// Has one of the three editors go on with a file that a crash has left in the state after `round`.
    pub fn go_on(&mut self, round: usize) -> Result<()> {
        let next = round + 1;
        match self.rng.u8(..3) {
            0 => {
                self.churn_in_old_library(round)?;
                self.expect(round).context("after libhdf5 1.10 went on")
            }
            1 if next < self.rounds.len() => {
                self.repeat_in_libhdf5(next)?;
                self.expect(next).context("after libhdf5 2.0 went on")
            }
            _ => {
                let mut out = random_options(&mut self.rng).edit(&self.path)?;
                out.audit().context("the audit of what the crash left")?;
                steps::apply_all(&mut out, self.rounds.get(next).map_or(&[], |round| &round.steps))?;
                out.audit()?;
                out.finish()?;
                self.expect(next.min(self.rounds.len() - 1)).context("after h5-write went on")
            }
        }
    }
}
