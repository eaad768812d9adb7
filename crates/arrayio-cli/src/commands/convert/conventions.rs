//! What the suffix of an HDF5 file promises beyond HDF5.

use std::path::Path;

use anyhow::Result;
use arrayio::{File, ReadArray, h5, matlab, netcdf};

use super::arrays::{for_each_array, name_of};
use super::hdf5::{copy_array, copy_arrays, from_numpy};
use super::picks::Picks;
use super::report::{Report, cancellation};
use super::storage_flags::StorageFlags;
use crate::context::Context;
use crate::escape::escaped;
use crate::input::{Input, is_matlab};
use crate::part::View;

/// The filters that are a part of libhdf5, and so of MATLAB, have ids below this.
const FIRST_PLUGIN: u16 = 256;

#[derive(Clone, Copy)]
pub enum Convention {
    None,
    Netcdf,
    Matlab,
    /// With the name of one that is not written.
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

    /// A copy from HDF5 has the convention of its original.
    pub fn note_if_lacking(self, context: &Context, input: &Input, output: &Path) -> Result<()> {
        let lacking = match (self, &input.file) {
            (Self::Matlab, File::Hdf5(file)) if !is_matlab(file)? => "MATLAB",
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

    pub fn copy_from_numpy(
        self,
        context: &Context,
        picks: &Picks<'_>,
        writer: h5::Writer,
        flags: &StorageFlags,
    ) -> Result<()> {
        match self {
            Self::Netcdf => to_netcdf(context, picks, writer, flags),
            Self::Matlab => to_matlab(context, picks, matlab::Writer::new(writer), flags),
            _ => from_numpy(context, picks, writer, flags),
        }
    }
}

fn to_netcdf(context: &Context, picks: &Picks<'_>, writer: h5::Writer, flags: &StorageFlags) -> Result<()> {
    let mut writer = netcdf::Writer::new(writer)?;
    let mut report = Report::new(context);
    copy_arrays(context, picks, writer.hdf5(), flags, &mut report, |node| name_of(node).into())?;
    report.judge(flags)?;
    let arrays = picks.nodes().filter(|node| node.view().is_some());
    for refusal in writer.declare(arrays.map(|node| String::from_utf8_lossy(name_of(&node)).into_owned()))? {
        context.note(&format!("{refusal}, so it is stored as plain HDF5"));
    }
    Ok(writer.finish()?)
}

fn to_matlab(context: &Context, picks: &Picks<'_>, mut writer: matlab::Writer, flags: &StorageFlags) -> Result<()> {
    let mut report = Report::new(context);
    for_each_array(context, picks, |node, view| {
        let name = String::from_utf8_lossy(name_of(node));
        if let Err(refusal) = check_for_matlab(&name, view) {
            context.note(&format!("{}: {refusal}, so it is stored as plain HDF5", escaped(&node.path)));
            return copy_array(context, node, view, writer.hdf5(), name_of(node), flags, &mut report);
        }
        let rank = view.shape().len();
        report.count_rank(rank);
        writer.copy_array(&name, view.to_slice()?, |mut copy| {
            copy = flags.apply_to_array(copy, &node.path);
            if flags.concern(&node.path) && flags.chunks.len() == rank && rank > 0 {
                // The axes are stored in reverse, and a vector is a row.
                copy = copy.chunks(Vec::from_iter(flags.chunks.iter().rev().copied().chain((rank == 1).then_some(1))));
            }
            report.create(copy).map_err(cancellation)
        })?;
        Ok(())
    })?;
    report.judge(flags)?;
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
