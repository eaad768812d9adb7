//! `arrayio refs`: where the chunks of files lie, as a reference set that Zarr, xarray and Dask read.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use arrayio::refs::{NoteKind, Part, ReferenceSet};
use rayon::prelude::*;

use crate::context::Context;
use crate::input::{AlwaysRaw, Input, as_url, shown_name};
use crate::limits::with_flags;
use crate::output::Replacing;
use crate::signals;

#[derive(clap::Args)]
#[command(after_help = "The set names each file by its absolute path, or by its URL without the query.

An array that Zarr cannot read in place, such as one with a filter that Zarr lacks, is copied into the set
up to 1 MiB or 65,536 strings. Whatever is left out is named on standard error. If that is an array, an
external link or a damaged object, the set is written without it and the status is 1.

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
    ///
    /// The files must fit together as for `concat`, and must also pack and mask their numbers alike. Each file but the last
    /// must end on a chunk boundary. Times are converted to the first file's epoch. A scalar that differs is left out.
    #[arg(long, value_name = "DIM", conflicts_with = "raw")]
    concat: Option<String>,
    #[command(flatten)]
    replacing: Replacing,
    #[command(flatten)]
    _raw: AlwaysRaw,
}

impl Refs {
    pub fn run(self, context: &Context) -> Result<()> {
        let output = self.replacing.output_beside(&self.output, &self.files)?;
        let set = self.make_set(context)?;
        output.write(|out| Ok(set.write_json(out)?))?;
        for note in set.notes() {
            context.note(&with_flags(note.to_string()));
            if note.kind() == NoteKind::Lost {
                context.go_on_after(Err(anyhow!("the set lacks the data of {}", note.path())))?;
            }
        }
        if self.files.iter().any(|file| as_url(file).is_some_and(|url| url != shown_name(file))) {
            context.note("the queries of URLs are left out, since they may be secret");
        }
        Ok(())
    }

    fn make_set(&self, context: &Context) -> Result<ReferenceSet> {
        if let Some(dimension) = &self.concat {
            let part =
                |input: &Input, location: &str| Ok(Part::new(&input.file, location, dimension)?.named(&input.name));
            return Ok(ReferenceSet::concat(self.index_all(context, part)?)?);
        }
        let mut sets = self.index_all(context, |input, location| ReferenceSet::new(&input.file, location))?;
        if sets.len() == 1 {
            return Ok(sets.remove(0));
        }
        let stem = |file: &OsString| Path::new(&shown_name(file)).file_stem().unwrap_or_default().display().to_string();
        Ok(ReferenceSet::from_groups(self.files.iter().map(stem).zip(sets))?)
    }

    /// Calls `index` in parallel with each file and its location.
    fn index_all<T: Send>(
        &self,
        context: &Context,
        index: impl Fn(&Input, &str) -> arrayio::Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let opener = &context.opener;
        let index_file = |file: &OsString| {
            signals::check()?;
            Ok(index(&opener.open(file)?.whole()?, &location_of(file)?)?)
        };
        context.with_threads_for(&self.files, || self.files.par_iter().with_max_len(1).map(index_file).collect())?
    }
}

/// The absolute path, or the URL without what could be secret.
fn location_of(file: &OsStr) -> Result<String> {
    if as_url(file).is_some() {
        return Ok(shown_name(file));
    }
    Ok(path::absolute(file)?.to_str().with_context(|| format!("{} is not UTF-8", file.display()))?.into())
}
