//! `arrayio convert`: a copy in any format. What the target cannot hold is named: an array by an error, anything else by
//! a note.

mod arrays;
mod blame;
mod conventions;
mod hdf5;
mod matlab;
mod netcdf;
mod numpy;
mod picks;
mod salvage;
mod storage_flags;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use arrayio::{File, h5};

use self::arrays::name_of;
pub use self::conventions::Convention;
use self::hdf5::Replacement;
pub use self::hdf5::{Request, ToHdf5, cancellation};
pub use self::numpy::ToNumpy;
pub use self::picks::Picks;
pub use self::storage_flags::StorageFlags;
use crate::context::Context;
use crate::failure::WrongCall;
use crate::input::{Decoding, Input, Node};
use crate::limits;
use crate::output::{Output, OutputFormat, Replacing, is_same_file};
use crate::part::{Cut, parse_cut};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  arrayio convert field.npy field.h5 --chunks 16,128,128 --shuffle --deflate 4
  arrayio convert run.h5 small.h5 --zfp accuracy=0.01
  arrayio convert run.h5 old.h5 --format classic --no-filters
  arrayio convert run.h5 climate.npz climate --exclude climate/raw
  arrayio convert run.h5 field.npy 'climate/field[0, 10:20]'
  arrayio convert year.nc spring.nc --sel time=2:5 --zfp accuracy=0.01 --storage-for temperature")]
pub struct Convert {
    /// An .npy, .npz or HDF5 file
    #[arg(value_name = "IN")]
    input: OsString,
    /// The copy. Its suffix gives the format: .npy, .npz, .nc, .mat or .h5. Others, such as .nwb, keep that of IN
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Copy only these groups, arrays and slices, and what they refer to [default: everything]
    #[arg(value_name = "PATH[SLICE]")]
    paths: Vec<OsString>,
    /// Leave out this group, array or link
    #[arg(short = 'x', long, value_name = "PATH")]
    exclude: Vec<OsString>,
    /// Cut every variable along a dimension, by positions (time=0:4) or by values (lat=10.0:30.0); can be repeated
    #[arg(long, value_name = "DIMENSION=SLICE", value_parser = parse_cut)]
    sel: Vec<(String, Cut)>,
    /// Copy all that is intact in a truncated or damaged HDF5 file, and name what is lost
    ///
    /// Lost elements become the fill value. Each loss is named on standard error, and makes the status 1.
    #[arg(long)]
    salvage: bool,
    /// Hold about this many bytes of elements at once [default: 64M]
    ///
    /// A change of chunks that would need more goes through a temporary file.
    #[arg(long, value_name = "N", value_parser = limits::size)]
    memory: Option<u64>,
    #[command(flatten)]
    decoding: Decoding,
    #[command(flatten)]
    replacing: Replacing,
    /// The version of HDF5's structures [default: 1.8, or that of IN if OUT replaces it]
    #[arg(long, value_enum)]
    format: Option<Version>,
    #[command(flatten)]
    storage: StorageFlags,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Version {
    /// For every reader, as h5py writes by default
    Classic,
    /// For libhdf5 1.8 and later: smaller, with checksums
    #[value(name = "1.8")]
    V1_8,
    /// For libhdf5 1.10 and later: checksums on chunk indexes too
    #[value(name = "1.10")]
    V1_10,
}

impl Convert {
    pub fn run(mut self, context: &Context) -> Result<()> {
        let output = self.replacing.output(&self.output)?;
        let input = if self.salvage {
            salvage::open(context, &self.input, &self.output)?
        } else {
            context.open_whole(&self.input, self.paths.first().map(|path| &**path))?
        };
        let format = OutputFormat::of_copy(&self.output, &input.file)?;
        let replaces_input = is_same_file(&self.input, &self.output);
        if replaces_input {
            check_replaceable(&input, format)?;
        }
        let is_to_hdf5 = format == OutputFormat::Hdf5;
        let convention = Convention::of_suffix(&self.output);
        let translation = if is_to_hdf5 { self.translation(&input, convention, replaces_input)? } else { None };
        let is_refused = replaces_input && translation.is_some();
        ensure!(
            !is_refused,
            "{}: the copy would replace it in another format or with other classes; give OUT another name",
            input.name
        );
        ensure!(
            !(is_to_hdf5 && self.decoding.rules.decode && translation.is_none()),
            WrongCall(
                "this copy stays as it is stored; --decode is for those to NumPy's formats or another convention"
                    .into()
            )
        );
        let has_numpy = !(is_to_hdf5 && input.is_hdf5());
        ensure!(has_numpy || !self.decoding.bfloat16, WrongCall("--bfloat16 is for NumPy's files".into()));
        let input = match translation {
            Some(convention) => convention.decode(context, input, self.decoding)?,
            None if has_numpy => context.decode(input, self.decoding)?,
            None => input,
        };
        let mut picks = Picks::new(&input, &self.paths, &self.exclude)?;
        self.sel.iter().try_for_each(|(dimension, cut)| picks.cut_along(dimension, cut))?;
        self.storage.find_targets(&input)?;
        if !is_to_hdf5 {
            self.note_idle_flags(context, format);
        }
        let to_numpy = ToNumpy { context, memory: self.memory, writes_bfloat16: self.decoding.bfloat16 };
        match format {
            OutputFormat::Npy => to_numpy.copy_to_npy(&picks, &output),
            OutputFormat::Npz => to_numpy.copy_to_npz(&picks, &output, &self.storage, replaces_input),
            OutputFormat::Hdf5 => self.copy_to_hdf5(context, &picks, &output, translation, replaces_input),
        }
    }

    /// The convention whose writer gets the input's values, unless the copy stays as it is stored.
    fn translation(&self, input: &Input, output: Convention, replaces_input: bool) -> Result<Option<Convention>> {
        if self.decoding.rules.raw {
            return Ok(None);
        }
        // A file that is only called netCDF can be repacked as what it is.
        let is_repacked = replaces_input && Convention::of_file(&input.file)? == output;
        if !is_repacked && output.translates(input)? {
            return Ok(Some(output));
        }
        let (File::Hdf5(file), Convention::Matlab) = (&input.file, Convention::of_file(&input.file)?) else {
            return Ok(None);
        };
        // HDF5 has no path to a slice along MATLAB's axes or to an item of a cell, and MATLAB none into a sparse matrix.
        let is_whole_value = |path: &OsString| {
            let Ok(path) = input.exact_path(path.as_encoded_bytes()) else { return false };
            let is_nested = h5::path::names(&path).count() > 1;
            let is_value = || arrayio::matlab::File::new(file).variable(&String::from_utf8_lossy(&path)).is_ok();
            file.get(&path).is_ok() && (!is_nested || is_value())
        };
        Ok((!self.paths.iter().all(is_whole_value)).then_some(Convention::Matlab))
    }

    fn copy_to_hdf5(
        &self,
        context: &Context,
        picks: &Picks<'_>,
        output: &Output,
        translation: Option<Convention>,
        replaces_input: bool,
    ) -> Result<()> {
        if translation.is_none() {
            Convention::of_suffix(&self.output).note_if_lacking(context, picks.input, &self.output)?;
        }
        let replaces_other = !replaces_input && self.output.exists();
        let replacement = replaces_other.then(|| Replacement { input: Path::new(&self.input), output: &self.output });
        let request =
            Request { flags: &self.storage, memory: self.memory, can_exclude: true, keeps_paths: true, replacement };
        let mut copier = ToHdf5::new(context, request);
        let (File::Hdf5(file), None) = (&picks.input.file, translation) else {
            replacement.map_or(Ok(()), |replacement| replacement.check_links(picks))?;
            let convention = translation.unwrap_or(Convention::None);
            let name = |node: &Node| if node.has_members() { node.path.clone() } else { name_of(node).into() };
            let writer = output.hdf5(self.in_version(convention.options(), None))?;
            let writer = convention.copy_arrays(&mut copier, picks, writer, name)?;
            copier.finish()?;
            return Ok(writer.finish()?);
        };
        let own_format = replaces_input.then(|| h5::Format::of_superblock(file.superblock_version()));
        let mut writer = output.hdf5(self.in_version(h5::Writer::options(), own_format).like(file)?)?;
        let copy = writer.copy("/", file).only(picks.starts.iter().map(|start| &start.path)).exclude(&picks.excluded);
        let copy = copy.expand_refs(true).subset(picks.subset_of(context, file)?).lose_nothing(replaces_input);
        let copy = if self.decoding.rules.raw { copy } else { Convention::of_suffix(&self.output).apply_to(copy) };
        copier.run(self.storage.apply_below(copy, b"/"))?;
        copier.finish()?;
        Ok(writer.finish()?)
    }

    fn in_version(&self, options: h5::WriteOptions, default: Option<h5::Format>) -> h5::WriteOptions {
        let format = self.format.map(|version| match version {
            Version::Classic => h5::Format::Classic,
            Version::V1_8 => h5::Format::V1_8,
            Version::V1_10 => h5::Format::V1_10,
        });
        format.or(default).into_iter().fold(options, h5::WriteOptions::format)
    }

    fn note_idle_flags(&self, context: &Context, format: OutputFormat) {
        if self.format.is_some() || self.storage.needs_hdf5() {
            context.note("NumPy's formats have no versions, chunks or filters to choose, except --deflate for .npz");
        } else if format == OutputFormat::Npy && self.storage.deflate_level().is_some() {
            context.note("an .npy file cannot be compressed, but an .npz can");
        }
    }
}

/// Refuses a copy over its own input where the output's format has no place for all that the input holds.
pub fn check_replaceable(input: &Input, format: OutputFormat) -> Result<()> {
    match (&input.file, format) {
        (File::Npy(file), OutputFormat::Npy) if file.trailing_bytes() > 0 => {
            bail!("{}: the copy would replace it, and lose the bytes after its array", input.name)
        }
        (File::Npy(_), OutputFormat::Npy) | (File::Npz(_), OutputFormat::Npz) | (File::Hdf5(_), OutputFormat::Hdf5) => {
            Ok(())
        }
        _ => bail!("{}: the copy would replace it in another format; give OUT another name", input.name),
    }
}
