//! `arrayio repair`: what a killed writer has left in an HDF5 file.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use arrayio::h5;

use crate::context::Context;
use crate::escape::escaped;
use crate::input;

#[derive(clap::Args)]
#[command(after_help = "Example:
  arrayio repair run.h5")]
pub struct Repair {
    /// HDF5 files
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Go on although the writer may be alive; if it is, this can ruin the file
    #[arg(short, long)]
    force: bool,
    #[command(flatten)]
    _raw: input::AlwaysRaw,
}

impl Repair {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let options = h5::RepairOptions::default().force(self.force).reading(context.hdf5_options());
        let mut written = Ok(());
        for file in &self.files {
            // The other files are repaired even if nobody reads on.
            match repair(&options, file) {
                Ok(line) => written = written.and_then(|()| writeln!(out, "{line}").and_then(|()| out.flush())),
                Err(error) => context.go_on_after(Err(error))?,
            }
        }
        Ok(written?)
    }
}

/// Returns what was done.
fn repair(options: &h5::RepairOptions, path: &Path) -> Result<String> {
    let name = input::shown_name(path.as_os_str());
    ensure!(input::as_url(path.as_os_str()).is_none(), "{name}: only local files can be changed");
    let repairs = options.repair(path)?;
    let mut steps = Vec::new();
    if repairs.cleared_mark {
        steps.push("cleared the open mark".to_owned());
    }
    if let Some(end) = repairs.moved_end {
        steps.push(format!("moved the stated end from {} to {}", end.start, end.end));
    }
    if repairs.finished_journal {
        steps.push("finished the journal".to_owned());
    }
    let done = if steps.is_empty() { "nothing to repair".to_owned() } else { steps.join(", ") };
    Ok(format!("{}: {done}", escaped(&name)))
}
