//! Targets whose input is a whole file.

use npy_core::{DynArray, File, MemorySource, ReadArray, Reader, View, WriteOptions};

use crate::survey::{Survey, limits};
use crate::{Target, fixtures, loops};

/// Opens an input that is an HDF5 file.
pub fn open_hdf5(input: &[u8]) -> h5_read::Result<h5_read::File> {
    h5_read::File::options().limits(limits()).open_source(MemorySource::new(input.to_vec()), "")
}

pub struct Hdf5;

impl Target for Hdf5 {
    fn seeds(&self) -> Vec<Vec<u8>> {
        ["h5", "hdf5", "nc", "mat"].map(fixtures::with_extension).concat()
    }

    fn run(&self, input: &[u8]) {
        Survey::of_hdf5(MemorySource::new(input.to_vec()));
        loops::check_rows(input);
    }
}

pub struct Npy;

impl Target for Npy {
    fn seeds(&self) -> Vec<Vec<u8>> {
        fixtures::with_extension("npy")
    }

    fn run(&self, input: &[u8]) {
        Survey::of_npy(MemorySource::new(input.to_vec()));
        _ = View::new(input).map(|view| view.as_slice::<u16>().is_ok());
        let mut stream = Reader::new(input).limits(limits());
        while let Ok(Some(array)) = stream.next_array() {
            array.read_dyn().iter().for_each(check_written_header);
        }
    }
}

/// Whatever an array's field names hold, a header that is written for it must give the same names back.
pub fn check_written_header(array: &DynArray) {
    let names = |dtype: &npy_core::DType| dtype.fields().iter().map(|field| field.name().to_owned()).collect();
    let mut bytes = Vec::new();
    let given: Vec<_> = names(array.dtype());
    if !given.is_empty() && WriteOptions::new().write(&mut bytes, array).is_ok() {
        assert_eq!(names(File::options().open_source(MemorySource::new(bytes), "").unwrap().dtype()), given);
    }
}

pub struct Npz;

impl Target for Npz {
    fn seeds(&self) -> Vec<Vec<u8>> {
        fixtures::with_extension("npz")
    }

    fn run(&self, input: &[u8]) {
        Survey::of_npz(MemorySource::new(input.to_vec()));
    }
}
