//! `arrayio refs`: where the chunks of files lie, as a reference set that Zarr, xarray and Dask read.

mod array;
mod attributes;
mod chunks;
mod concat;
mod dimensions;
mod fill;
mod hdf5;
mod indexing;
mod inline;
mod numpy;
mod set;
mod types;

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use arrayio::File;
use rayon::prelude::*;

use self::indexing::Indexing;
use self::set::{ReferenceSet, check_path};
use crate::context::Context;
use crate::input::{self, Opener};
use crate::output::Replacing;
use crate::signals;

/// Indexing a URL is mostly waiting, so it takes more threads than there are cores.
const THREADS_FOR_URLS: usize = 16;

#[derive(clap::Args)]
#[command(after_help = "If an array is left out, the set is written without it and the status is 1.

Examples:
  arrayio refs run.h5 -o refs.json
  arrayio refs a.h5 b.npz -o refs.json                the groups a and b
  arrayio refs month*.nc --concat time -o refs.json   one dataset")]
pub struct Refs {
    /// HDF5, netCDF-4, .npy or .npz files, as paths or URLs
    #[arg(required = true)]
    files: Vec<OsString>,
    /// The JSON file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Join the files, in the order given, along this dimension
    #[arg(long, value_name = "DIM")]
    concat: Option<String>,
    #[command(flatten)]
    replacing: Replacing,
}

impl Refs {
    pub fn run(self, context: &Context) -> Result<()> {
        let output = self.replacing.output_beside(&self.output, &self.files)?;
        let names: Vec<_> = self.files.iter().map(|file| input::shown_name(file)).collect();
        let mut sets = self.index_all(&context.opener, context.threads_given())?;
        sets.iter_mut().try_for_each(|set| report_faults(context, set))?;
        let mut set = match &self.concat {
            Some(dimension) => concat::concat(sets, &names, dimension)?,
            None if sets.len() == 1 => sets.remove(0),
            None => side_by_side(sets, &names)?,
        };
        set.finish();
        report_faults(context, &mut set)?;
        output.write(|out| Ok(set.write_json(out)?))?;
        set.notes.iter().for_each(|note| context.note(note));
        if self.files.iter().zip(&names).any(|(file, name)| input::as_url(file).is_some_and(|url| url != name)) {
            context.note("the queries of URLs are left out, since they may be secret");
        }
        Ok(())
    }

    fn index_all(&self, opener: &Opener, threads_given: bool) -> Result<Vec<ReferenceSet>> {
        let index = |file: &OsString| index_file(file, opener, self.concat.as_deref());
        let index_all = || self.files.par_iter().with_max_len(1).map(index).collect();
        if threads_given || self.files.iter().all(|file| input::as_url(file).is_none()) {
            return index_all();
        }
        let threads = rayon::current_num_threads().max(THREADS_FOR_URLS);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(index_all)
    }
}

fn report_faults(context: &Context, set: &mut ReferenceSet) -> Result<()> {
    set.faults.drain(..).try_for_each(|fault| context.go_on_after(Err(anyhow!(fault))))
}

fn index_file(argument: &OsStr, opener: &Opener, joined_along: Option<&str>) -> Result<ReferenceSet> {
    signals::check()?;
    let input = opener.open(argument)?.whole()?;
    let location = match input::as_url(argument) {
        Some(_) => input.name.as_str().into(),
        None => path::absolute(argument)?.to_str().with_context(|| format!("{} is not UTF-8", input.name))?.into(),
    };
    let indexing = Indexing { location, joined_along: joined_along.map(Into::into) };
    match &input.file {
        File::Hdf5(file) if !file.parts().is_empty() => {
            bail!("{}: it is in several parts; `arrayio convert` joins them", input.name)
        }
        File::Hdf5(_) => hdf5::index(&input, &indexing),
        File::Npy(file) => numpy::index_npy(file, &indexing),
        File::Npz(file) => numpy::index_npz(file, &indexing),
        _ => bail!("{}: its format has no references", input.name),
    }
}

/// Each file becomes a group, named like the file without its suffix.
fn side_by_side(sets: Vec<ReferenceSet>, files: &[String]) -> Result<ReferenceSet> {
    let mut all = ReferenceSet::default();
    for (set, file) in sets.into_iter().zip(files) {
        let name = Path::new(file).file_stem().unwrap_or_default().as_encoded_bytes();
        let name = check_path(name).map_err(|error| error.context(file.clone()))?;
        ensure!(!all.groups.contains_key(name), "two files would be the group {name}; --concat joins files");
        all.mount(name, set);
    }
    Ok(all)
}
