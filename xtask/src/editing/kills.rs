//! Kills a process that makes or edits a file. It leaves the old or the new state, from which every editor can go on.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Instant;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Args;
use fastrand::Rng;
use h5_write::Locking;
use serde_json::Value as Json;

use super::case::{self, Case, Inputs, Plan};
use super::options::{for_new_file, random_options};
use super::{setbacks, steps};

const PLAN: Plan = Plan { rounds: 8, steps_per_round: 10, is_atomic: true };
const KILLS_PER_CASE: u32 = 3;

#[derive(Args)]
pub struct Options {
    /// The number of processes to kill
    #[arg(long, default_value_t = 500)]
    runs: u32,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Args)]
pub struct Editor {
    path: PathBuf,
    script: PathBuf,
    seed: u64,
    /// Replace the file with a new one, laid out from this seed
    new_file: Option<u64>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut kills = 0;
    let mut within_flushes = 0;
    case::for_each("kills", &options.inputs, PLAN, |mut case| {
        let script = case.path.with_file_name("script.json");
        fs::write(&script, Json::from_iter(case.rounds[1..].iter().map(|round| &round.steps[..])).to_string())?;
        for _ in 0..KILLS_PER_CASE {
            fs::write(&case.path, fs::read(case.original)?)?;
            let reports = kill_editor(&mut case, &script)?;
            fs::copy(&case.path, case.path.with_file_name("as the kill left it"))?;
            let finished = reports / 2;
            let begun = reports.div_ceil(2);
            let round = case.identify(&[begun, finished])?;
            case.go_on(round)?;
            kills += 1;
            within_flushes += u32::from(begun > finished);
        }
        Ok(kills < options.runs)
    })?;
    println!("kills: {kills} kills, {within_flushes} of them within a flush, left the old or the new state");
    Ok(())
}

/// The child process. It prints a line before and after each flush, and in the end waits for its input to close.
pub fn edit_until_killed(Editor { path, script, seed, new_file }: &Editor) -> Result<()> {
    let mut rng = Rng::with_seed(*seed);
    let options = random_options(&mut rng).locking(Locking::default()).sync(rng.u8(..4) > 0);
    let mut out = match new_file {
        Some(seed) => for_new_file(options, *seed).create(path)?,
        None => options.edit(path)?,
    };
    for round in serde_json::from_slice::<Vec<Vec<Json>>>(&fs::read(script)?)? {
        if rng.u8(..3) == 0 {
            setbacks::roll_back_some(&mut out, &round, &mut rng)?;
        }
        steps::apply_all(&mut out, &round)?;
        println!();
        out.flush()?;
        println!();
    }
    out.finish()?;
    Ok(io::stdin().read_to_end(&mut Vec::new()).map(drop)?)
}

/// Gives the number of lines that the editor printed. The kill comes after the start of a random flush, within the time
/// that the flush before it took.
fn kill_editor(case: &mut Case, script: &Path) -> Result<usize> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["check", "edit-until-killed"]).arg(&case.path).arg(script).arg(case.rng.u64(..).to_string());
    command.args(case.new_file.map(|seed| seed.to_string()));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut reports = BufReader::new(child.stdout.take().context("no pipe")?).lines();
    let flush = case.rng.usize(..case.rounds.len() - 1);
    let times: Vec<_> = reports.by_ref().take(2 * flush + 1).map(|_| Instant::now()).collect();
    if let [.., begun, finished, _] = times[..] {
        thread::sleep((finished - begun).mul_f64(case.rng.f64()));
    }
    child.kill()?;
    let Output { status, stderr, .. } = child.wait_with_output()?;
    ensure!(status.code().is_none(), "the editor ended by itself, with {status}: {}", String::from_utf8_lossy(&stderr));
    Ok(times.len() + reports.count())
}
