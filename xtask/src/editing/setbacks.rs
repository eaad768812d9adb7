//! Rollbacks and failed calls, which have to leave no trace.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use h5_write::{ErrorKind, Writer};
use serde_json::Value as Json;

use super::recorder::Recorder;
use super::steps;
use crate::hdf5::listing::Listing;

/// Makes some of the first `steps`, and rolls them back. It stops before a flush, and before a change to an external raw
/// file, which no rollback undoes.
pub fn roll_back_some(out: &mut Writer, steps: &[Json], rng: &mut Rng) -> Result<()> {
    let is_lasting =
        |step: &Json| step["action"] == "flush" || step["action"] == "reopen" || step["is_external"] == true;
    let most = steps.iter().position(is_lasting).unwrap_or(steps.len());
    let count = if rng.bool() { most } else { rng.usize(..=most) };
    steps::apply_all(out, &steps[..count])?;
    out.rollback().context("the rollback")
}

/// Makes a step, at times on storage that fails. If the step then fails, it must have had no effect, and is made again.
/// Gives whether it failed.
pub fn apply_despite_failure(out: &mut Writer, storage: &Recorder, step: &Json, rng: &mut Rng) -> Result<bool> {
    // The first of these is several calls, and the others change nothing.
    let is_exempt = matches!(step["action"].as_str(), Some("remove_and_relink" | "refused" | "view"));
    if is_exempt || rng.bool() {
        return steps::apply(out, step).map(|()| false);
    }
    // A view stores what waits in memory, so most steps go without one.
    let before = (rng.u8(..3) == 0).then(|| describe_target(out, step));
    let has_failed = fails(out, storage, rng, |out| steps::apply(out, step))?;
    if has_failed {
        let is_unchanged = before.is_none_or(|before| before == describe_target(out, step));
        ensure!(is_unchanged, "a failed call had an effect: {:.400}", step.to_string());
        steps::apply(out, step).context("after it had failed")?;
    }
    Ok(has_failed)
}

/// Runs `call` while the disk is nearly full, or one of the storage's next calls fails. Gives whether `call` failed.
pub fn fails(
    out: &mut Writer,
    storage: &Recorder,
    rng: &mut Rng,
    call: impl FnOnce(&mut Writer) -> Result<()>,
) -> Result<bool> {
    {
        let mut record = storage.record();
        let reach = [1, 4, 20][rng.usize(..3)];
        match rng.u8(..3) {
            0 => record.capacity = Some(record.image.len() as u64 + rng.u64(..200 * reach)),
            _ => record.failing_call = Some(record.calls + rng.usize(..reach as usize)),
        }
    }
    let outcome = call(out);
    storage.record().failing_call = None;
    storage.record().capacity = None;
    // This call takes an error that was deferred.
    _ = out.handle("/");
    match outcome {
        Ok(()) => Ok(false),
        Err(error) if error.downcast_ref().map(h5_write::Error::kind) == Some(ErrorKind::Io) => Ok(true),
        Err(error) => Err(error.context("on storage that fails")),
    }
}

/// The elements and attributes at the step's path, if there is something to read.
fn describe_target(out: &mut Writer, step: &Json) -> Option<Json> {
    let object = out.view(step["path"].as_str()?).ok()?;
    Listing::new(object.file()).object("", &object).ok()
}
