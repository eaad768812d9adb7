//! What an HDF5 file promises beyond HDF5, by its suffix or its content.

use std::path::Path;

use anyhow::Result;
use arrayio::{File, h5, matlab, netcdf};

use super::hdf5::ToHdf5;
use super::matlab::to_matlab;
use super::netcdf::to_netcdf;
use super::picks::Picks;
use crate::context::Context;
use crate::failure::pointing_to_raw;
use crate::input::{Decoding, Input, Node, Reach};

#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    None,
    Netcdf,
    Matlab,
    /// A convention that the command does not write, with its name.
    Other(&'static str),
}

impl Convention {
    pub fn of_suffix(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().as_encoded_bytes() {
            b"nc" | b"nc4" => Self::Netcdf,
            b"mat" => Self::Matlab,
            b"h5ad" => Self::Other("AnnData"),
            b"nxs" => Self::Other("NeXus"),
            b"he5" => Self::Other("HDF-EOS"),
            _ => Self::None,
        }
    }

    pub fn of_file(file: &File) -> Result<Self> {
        Ok(match file {
            File::Hdf5(file) if matlab::File::new(file).is_marked()? => Self::Matlab,
            File::Hdf5(file) if netcdf::Lookup::new(file).file().is_some() => Self::Netcdf,
            _ => Self::None,
        })
    }

    /// Whether a copy of `input` has to be translated to follow this convention. Otherwise it stays as it is stored.
    pub fn translates(self, input: &Input) -> Result<bool> {
        Ok(match (self, &input.file) {
            (Self::Netcdf, File::Hdf5(file)) => {
                matlab::File::new(file).is_marked()? || !netcdf::Lookup::new(file).is_written_by_netcdf()
            }
            (Self::Netcdf | Self::Matlab, file) => Self::of_file(file)? != self,
            _ => false,
        })
    }

    /// The input as a translation takes it. netCDF keeps plain HDF5's numbers as they are, since it has their attributes.
    /// MATLAB's values among them get MATLAB's axes, as in every other output.
    pub fn decode(self, context: &Context, input: Input, flags: Decoding) -> Result<Input> {
        let stays_stored = self == Self::Netcdf && input.is_hdf5() && Self::of_file(&input.file)? != Self::Matlab;
        if stays_stored { input.decoded(flags, Reach::Matlab) } else { context.decode(input, flags) }
    }

    pub fn options(self) -> h5::WriteOptions {
        match self {
            Self::Netcdf => netcdf::Writer::options(),
            Self::Matlab => matlab::Writer::options(),
            _ => h5::Writer::options(),
        }
    }

    /// Tells a copy which program is to read it.
    pub fn apply_to(self, copy: h5::CopyBuilder<'_>) -> h5::CopyBuilder<'_> {
        match self {
            Self::Netcdf => copy.for_netcdf(),
            Self::Matlab => copy.for_matlab(),
            _ => copy,
        }
    }

    /// For a copy that is not translated, notes if the output's suffix promises a convention that the input lacks.
    pub fn note_if_lacking(self, context: &Context, input: &Input, output: &Path) -> Result<()> {
        let lacking = match self {
            Self::Netcdf if self.translates(input)? => "netCDF",
            Self::Matlab if self.translates(input)? => "MATLAB",
            Self::Other(name) if !input.is_hdf5() || Path::new(&input.name).extension() != output.extension() => name,
            _ => return Ok(()),
        };
        context.note(&format!(
            "{} is HDF5 with the input's names and attributes; nothing makes it a file of {lacking}",
            output.display()
        ));
        Ok(())
    }

    /// Copies the picked arrays one by one, each to the path that `name` gives, and returns the writer.
    pub fn copy_arrays(
        self,
        copier: &mut ToHdf5<'_>,
        picks: &Picks<'_>,
        mut writer: h5::Writer,
        name: impl Fn(&Node) -> Vec<u8>,
    ) -> Result<h5::Writer> {
        match self {
            Self::Netcdf => to_netcdf(copier, picks, netcdf::Writer::new(writer).map_err(pointing_to_raw)?, name),
            Self::Matlab => to_matlab(copier, picks, matlab::Writer::new(writer), name),
            _ => copier.copy_arrays(picks, &mut writer, name).map(|()| writer),
        }
    }
}
