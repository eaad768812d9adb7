//! `arrayio._native`, the extension module of the Python package. `python/arrayio/_native.pyi` describes it.
//!
//! It translates indices, types, values and errors. h5py's classes and options are in Python, on top of it.

mod buffers;
mod bytes_io;
mod calls;
mod descriptions;
mod dtypes;
mod exit;
mod file_like;
mod files;
mod fork;
mod given;
mod index;
mod masks;
mod netcdf;
mod netcdf_join;
mod node;
mod numpy_api;
mod numpy_files;
mod opening;
mod origin;
mod raised;
mod recycling;
mod references;
mod rows;
mod shared_writer;
mod signals;
mod spaces;
mod text;
mod turns;
mod values;
mod workers;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
mod native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        descriptions::{decode, describe, dtype_of, encode},
        file_like::length_of,
        files::{Writer, is_hdf5, locate, open_reader},
        fork::{after_fork_in_child, after_fork_in_parent, before_fork},
        index::Part,
        netcdf::{NetcdfGroup, NetcdfVariable},
        netcdf_join::join_netcdf,
        node::{Node, Rows, SourceWriter},
        numpy_files::{Archive, Array, load_next, load_plain, open_any, open_archive_at, save, save_archive},
        references::{Reference, RegionReference},
        spaces::Space,
        values::cast,
        workers::{EncodedChunks, encode_chunks},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::exit::watch(module.py());
        crate::file_like::prepare(module.py())?;
        crate::numpy_api::prepare(module.py())?;
        crate::recycling::prepare(module.py())?;
        crate::signals::prepare(module.py())
    }

    #[pyfunction]
    fn has_filter(id: u16) -> bool {
        arrayio::h5::Registry::default().contains(id)
    }

    #[pyfunction]
    fn redact(url: &str) -> String {
        arrayio::remote::redact(url)
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        crate::fork::without_gil(py, || arrayio_cli::main(arguments))
    }
}
