//! The subcommands, each with its flags in a module of its own.

mod cat;
mod concat;
mod convert;
mod diff;
mod dump;
mod edit;
mod info;
mod ls;
mod plot;
mod refs;
mod repair;
mod stats;
mod verify;

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use crate::context::Context;

/// The text that `--help` starts with, and `-h` leaves out. It has the exact rules, which the manual does not repeat.
macro_rules! long_help {
    ($name:literal) => {
        include_str!(concat!("../help/", $name, ".txt")).trim_end()
    };
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the objects of a file, with shapes, types, chunks and compression
    #[command(long_about = long_help!("ls"))]
    Ls(ls::Ls),
    /// Describe a file or one object: format, storage and attributes
    Info(info::Info),
    /// Print an array or a slice of it, or save it as .npy or CSV
    #[command(long_about = long_help!("cat"))]
    Cat(cat::Cat),
    /// Print all objects with their attributes and values, as text or JSON
    #[command(long_about = long_help!("dump"))]
    Dump(dump::Dump),
    /// Print the count, minimum, maximum, mean and NaNs of arrays
    #[command(long_about = long_help!("stats"))]
    Stats(stats::Stats),
    /// Compare two files of any format
    #[command(long_about = long_help!("diff"))]
    Diff(diff::Diff),
    /// Draw a line or a heat map, in the terminal or as a picture
    #[command(long_about = long_help!("plot"))]
    Plot(plot::Plot),
    /// Read everything that is stored, and check every checksum
    #[command(long_about = long_help!("verify"))]
    Verify(verify::Verify),
    /// Copy a file into another format, or with other chunks and compression
    #[command(long_about = long_help!("convert"))]
    Convert(Box<convert::Convert>),
    /// Join netCDF-4 files along a dimension
    #[command(long_about = long_help!("concat"))]
    Concat(concat::Concat),
    /// Set an attribute, or elements of a dataset, in place
    #[command(long_about = long_help!("set"))]
    Set(edit::Set),
    /// Add rows to a dataset, in place
    #[command(long_about = long_help!("append"))]
    Append(edit::Append),
    /// Move or rename an object or an attribute, in place
    #[command(long_about = long_help!("mv"))]
    Mv(edit::Mv),
    /// Remove objects and attributes, in place
    #[command(long_about = long_help!("rm"))]
    Rm(edit::Rm),
    /// Copy an array or a group from a file of any format into an HDF5 file
    #[command(long_about = long_help!("cp"))]
    Cp(Box<edit::Cp>),
    /// Make an HDF5 file whose writer was killed readable for every library again
    #[command(long_about = long_help!("repair"))]
    Repair(repair::Repair),
    /// Write where the chunks lie, so that Zarr, xarray and Dask read the files in place
    Refs(refs::Refs),
    /// Print the script with which a shell completes this command
    #[command(after_help = "Examples:
  arrayio completions bash > ~/.local/share/bash-completion/completions/arrayio
  arrayio completions fish > ~/.config/fish/completions/arrayio.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self, context: &Context, out: &mut impl Write) -> Result<()> {
        match self {
            Self::Ls(command) => command.run(context, out),
            Self::Info(command) => command.run(context, out),
            Self::Cat(command) => command.run(context, out),
            Self::Dump(command) => command.run(context, out),
            Self::Stats(command) => command.run(context, out),
            Self::Diff(command) => command.run(context, out),
            Self::Plot(command) => command.run(context, out),
            Self::Verify(command) => command.run(context, out),
            Self::Convert(command) => command.run(context),
            Self::Concat(command) => command.run(context),
            Self::Set(command) => command.run(context),
            Self::Append(command) => command.run(context),
            Self::Mv(command) => command.run(context),
            Self::Rm(command) => command.run(context),
            Self::Cp(command) => command.run(context),
            Self::Repair(command) => command.run(context, out),
            Self::Refs(command) => command.run(context),
            Self::Completions { shell } => {
                // The generator panics if a write fails.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Arguments::command(), "arrayio", &mut script);
                Ok(out.write_all(&script)?)
            }
        }
    }

    /// `diff` keeps 1 for files that differ.
    pub fn status_of_trouble(&self) -> u8 {
        if matches!(self, Self::Diff(_)) { 2 } else { 1 }
    }
}
