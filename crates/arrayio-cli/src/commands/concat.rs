//! `arrayio concat`: netCDF-4 files joined along a dimension. The library joins and writes them.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use arrayio::netcdf::{self, Joined, JoinedVariable};
use arrayio::{File, ReadArray, h5};

use super::convert::cancellation;
use crate::context::Context;
use crate::escape::escaped;
use crate::failure::WrongCall;
use crate::output::{OutputFormat, Replacing};
use crate::signals;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio concat month*.nc --along time -o year.nc
  arrayio concat run*.nc --along member --keep-order --exclude seed -o ensemble.nc")]
pub struct Concat {
    /// netCDF-4 files, as paths or URLs
    #[arg(required = true)]
    files: Vec<OsString>,
    /// The dimension along which they are joined
    #[arg(long, value_name = "DIMENSION")]
    along: String,
    /// The netCDF-4 file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Join the files in the order given, even if they overlap, as ncrcat does
    #[arg(long)]
    keep_order: bool,
    /// Leave out this variable, or the variables of this group
    #[arg(short = 'x', long, value_name = "PATH")]
    exclude: Vec<String>,
    #[command(flatten)]
    replacing: Replacing,
    /// Keep all values as they are stored, and fail where times would have to be rebased or numbers unpacked
    #[arg(long)]
    raw: bool,
}

impl Concat {
    pub fn run(self, context: &Context) -> Result<()> {
        let is_matlab = self.output.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("mat"));
        let is_numpy = matches!(OutputFormat::of(&self.output), Ok(OutputFormat::Npy | OutputFormat::Npz));
        let mistake = format!("{}: concat writes netCDF-4, which the suffix contradicts", self.output.display());
        ensure!(!is_matlab && !is_numpy, WrongCall(mistake));
        let output = self.replacing.output_beside(&self.output, &self.files)?;
        let opener = context.opener.clone();
        let open = move |file: &OsString| {
            signals::check()?;
            let input = opener.open(file)?;
            let File::Hdf5(file) = input.file else { bail!("{}: NumPy's files name no dimensions", input.name) };
            Ok(file)
        };
        let options = Joined::options().keep_order(self.keep_order).exclude(&self.exclude);
        let join = || options.open_with(self.files.clone(), &self.along, move |file| open(file).map_err(cancellation));
        let joined = context.with_threads_for(&self.files, join)??;
        let is_changed = |variable: &&JoinedVariable| !variable.stretches().iter().all(netcdf::Stretch::is_as_stored);
        if self.raw
            && let Some(variable) = joined.variables().iter().find(is_changed)
        {
            bail!(
                "{}: its stored values mean different things in the files, so --raw cannot join them",
                variable.path()
            );
        }
        note_changes(context, &joined)?;
        let mut writer = netcdf::Writer::new(output.hdf5(netcdf::Writer::options())?)?;
        let progress = &context.progress;
        progress.start(
            self.output.as_os_str().as_encoded_bytes(),
            joined.variables().iter().map(bytes_of).fold(0, u64::saturating_add),
        )?;
        context.with_threads_for(&self.files, || {
            joined.write(&mut writer, |bytes| progress.advance(bytes).map_err(cancellation))
        })??;
        signals::check()?;
        Ok(writer.finish()?)
    }
}

fn bytes_of(variable: &JoinedVariable) -> u64 {
    variable.shape().iter().copied().fold(variable.dtype().size() as u64, u64::saturating_mul)
}

/// Tells of what the output has in another form than the first file, or not at all.
fn note_changes(context: &Context, joined: &Joined) -> Result<()> {
    for variable in joined.variables() {
        let path = variable.path();
        let first = joined.first_file().variable(path)?;
        if first.shape().len() < variable.shape().len() {
            context.note(&format!("{path} differs between the files, so it gets their dimension"));
        }
        if first.dtype() != variable.dtype() {
            context.note(&format!("{path} becomes {}, to hold the values of all files exactly", variable.dtype()));
        }
    }
    for entry in joined.first_file().hdf5().walk() {
        let entry = entry?;
        let is_lost = match entry.link() {
            h5::Link::Hard(_) => matches!(entry.open()?, h5::Object::Dataset(dataset) if dataset.is_null()),
            link => !matches!(link, h5::Link::Soft(_)),
        };
        if is_lost {
            context.note(&format!("{} is left out, since it is nothing to netCDF", escaped(entry.path_bytes())));
        }
    }
    Ok(())
}
