//! What the suffix of an HDF5 file promises beyond HDF5.

use std::path::Path;

use anyhow::Result;
use arrayio::{File, ReadArray, h5, matlab, netcdf};

use super::arrays::{for_each_array, name_of};
use super::hdf5::{ToHdf5, cancellation};
use super::picks::Picks;
use crate::context::Context;
use crate::escape::escaped;
use crate::input::Input;
use crate::part::View;

/// The filters that are a part of libhdf5, and so of MATLAB, have ids below this.
const FIRST_PLUGIN: u16 = 256;

#[derive(Clone, Copy)]
pub enum Convention {
    None,
    Netcdf,
    Matlab,
    /// A convention that the command does not write, with its name.
    Other(&'static str),
}

impl Convention {
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().as_encoded_bytes() {
            b"nc" | b"nc4" => Self::Netcdf,
            b"mat" => Self::Matlab,
            b"h5ad" => Self::Other("AnnData"),
            b"nxs" => Self::Other("NeXus"),
            b"he5" => Self::Other("HDF-EOS"),
            _ => Self::None,
        }
    }

    pub fn options(self) -> h5::WriteOptions {
        match self {
            Self::Netcdf => netcdf::Writer::options(),
            Self::Matlab => matlab::Writer::options(),
            _ => h5::Writer::options(),
        }
    }

    /// Notes if the output's suffix promises a convention that the copy will lack. One from HDF5 has that of its original.
    pub fn note_if_lacking(self, context: &Context, input: &Input, output: &Path) -> Result<()> {
        let lacking = match (self, &input.file) {
            (Self::Matlab, File::Hdf5(file)) if !matlab::File::new(file).is_marked()? => "MATLAB",
            (Self::Other(_), File::Hdf5(_)) if Path::new(&input.name).extension() == output.extension() => {
                return Ok(());
            }
            (Self::Other(name), _) => name,
            _ => return Ok(()),
        };
        context.note(&format!(
            "{} is HDF5 with the input's names and attributes; nothing makes it a file of {lacking}",
            output.display()
        ));
        Ok(())
    }

    pub fn copy_from_numpy(self, mut copier: ToHdf5<'_>, picks: &Picks<'_>, mut writer: h5::Writer) -> Result<()> {
        match self {
            Self::Netcdf => to_netcdf(copier, picks, netcdf::Writer::new(writer)?),
            Self::Matlab => to_matlab(copier, picks, matlab::Writer::new(writer)),
            _ => {
                copier.copy_arrays(picks, &mut writer, |node| name_of(node).into())?;
                copier.finish()?;
                Ok(writer.finish()?)
            }
        }
    }
}

fn to_netcdf(mut copier: ToHdf5<'_>, picks: &Picks<'_>, mut writer: netcdf::Writer) -> Result<()> {
    let context = copier.context;
    copier.copy_arrays(picks, writer.hdf5(), |node| name_of(node).into())?;
    copier.finish()?;
    let arrays = picks.nodes().filter(|node| node.view().is_some());
    for refusal in writer.declare(arrays.map(|node| String::from_utf8_lossy(name_of(&node)).into_owned()))? {
        context.note(&format!("{refusal}, so it is stored as plain HDF5"));
    }
    Ok(writer.finish()?)
}

fn to_matlab(mut copier: ToHdf5<'_>, picks: &Picks<'_>, mut writer: matlab::Writer) -> Result<()> {
    let context = copier.context;
    let flags = copier.request.flags;
    for_each_array(context, picks, |node, view| {
        let name = String::from_utf8_lossy(name_of(node));
        if let Err(refusal) = check_for_matlab(&name, view) {
            context.note(&format!("{}: {refusal}, so it is stored as plain HDF5", escaped(&node.path)));
            return copier.copy_array(node, view, writer.hdf5(), name_of(node));
        }
        let rank = view.shape().len();
        copier.count_rank(rank);
        writer.copy_array(&name, view.to_slice()?, |mut copy| {
            copy = flags.apply_to_array(copy, &node.path);
            if flags.concern(&node.path) && flags.chunks.len() == rank && rank > 0 {
                // The axes are stored in reverse, and a vector is a row.
                let mut chunks: Vec<_> = flags.chunks.iter().rev().copied().collect();
                chunks.resize(rank.max(2), 1);
                copy = copy.chunks(chunks);
            }
            copier.run(copy).map_err(cancellation)
        })?;
        Ok(())
    })?;
    copier.finish()?;
    for entry in writer.hdf5().view("/")?.into_group()?.entries()? {
        if let h5::Object::Dataset(dataset) = entry.open()?
            && let Some(filter) = dataset.filters()?.iter().find(|filter| filter.id() >= FIRST_PLUGIN)
        {
            context.note(&format!(
                "{}: MATLAB needs a plugin for filter {}",
                escaped(dataset.path_bytes()),
                filter.id()
            ));
        }
    }
    Ok(writer.finish()?)
}

fn check_for_matlab(name: &str, view: &View) -> Result<()> {
    matlab::Writer::check_array(name, view.array().dtype())?;
    if matches!(view.dtype().kind(), arrayio::Kind::String(_)) {
        view.to_slice()?.read::<String>()?;
    }
    anyhow::ensure!(view.member().is_none(), "it is a member of records");
    Ok(())
}
