//! Ends the command on Ctrl-C, SIGTERM or SIGHUP without leaving an unfinished file behind.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{io, thread};

use anyhow::{Result, ensure};
use arrayio::OutputFile;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// The watching thread polls, since Windows has no way to wait for a signal.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long the work has to notice a signal and to clean up by itself. A stalled download never does.
const GRACE: Duration = Duration::from_millis(250);

/// The number of the signal that asked to stop, or zero.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Call it once, before any file is written. From then on a signal makes [`check`] fail, and ends the process soon
/// after in any case.
pub fn watch() -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        catch(signal)?;
    }
    #[cfg(unix)]
    if !is_hangup_ignored() {
        catch(signal_hook::consts::SIGHUP)?;
    }
    // Once this signal is caught, a write beyond `ulimit -f` is an ordinary error.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    thread::Builder::new().name("signals".into()).spawn(|| {
        while check().is_ok() {
            thread::sleep(POLL_INTERVAL);
        }
        thread::sleep(GRACE);
        obey();
    })?;
    Ok(())
}

fn catch(signal: c_int) -> io::Result<()> {
    flag::register_usize(signal, SIGNAL.clone(), signal as usize).map(drop)
}

/// Whether the command runs under `nohup`, which a handler would undo. Only Linux tells that to safe code. Elsewhere,
/// the sign is that `nohup` has taken standard error off the terminal.
#[cfg(unix)]
fn is_hangup_ignored() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask & (1 << (signal_hook::consts::SIGHUP - 1)) != 0,
        None => !console::user_attended_stderr(),
    }
}

/// An error once a signal has come.
pub fn check() -> Result<()> {
    ensure!(SIGNAL.load(Ordering::Relaxed) == 0, "interrupted");
    Ok(())
}

/// If a signal has come, ends the process as that would have, so that a shell's loop stops too.
pub fn obey() {
    if let signal @ 1.. = SIGNAL.load(Ordering::Relaxed) {
        OutputFile::discard_all();
        _ = low_level::emulate_default_handler(signal as c_int);
    }
}
