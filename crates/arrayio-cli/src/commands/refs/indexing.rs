//! The references to one file, and what its formats share in making them.

use std::ffi::OsStr;
use std::path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrayio::{File, ReadArray};

use super::array::{Array, Chunks, Data, Fill};
use super::inline::Inline;
use super::set::ReferenceSet;
use super::{hdf5, numpy};
use crate::input::{self, Opener};

pub struct Indexing {
    /// How references name the file.
    pub location: Arc<str>,
    will_join: bool,
}

pub fn index(argument: &OsStr, opener: &Opener, will_join: bool) -> Result<ReferenceSet> {
    crate::progress::check_signals()?;
    let input = opener.open(argument)?;
    let location = match input::as_url(argument) {
        Some(_) => input.name.as_str().into(),
        None => path::absolute(argument)?.to_str().with_context(|| format!("{} is not UTF-8", input.name))?.into(),
    };
    let indexing = Indexing { location, will_join };
    match &input.file {
        File::Hdf5(file) => hdf5::index(file, &indexing),
        File::Npy(file) => numpy::index_npy(file, &indexing),
        File::Npz(file) => numpy::index_npz(file, &indexing),
        _ => bail!("{}: its format has no references", input.name),
    }
}

impl Indexing {
    /// Where there are no `chunks` that Zarr can read, a small array's values are copied.
    pub fn array(&self, array: &impl ReadArray, dimensions: Vec<String>, chunks: Result<Chunks>) -> Result<Array> {
        let (data, sample) = match chunks {
            Ok(chunks) => (Data::InPlace(chunks), if self.will_join { Inline::sample(array)? } else { None }),
            Err(reason) if reason.is::<arrayio::Error>() => return Err(reason),
            Err(reason) => {
                let inline = Inline::read(array)?.ok_or(reason)?;
                let sample = self.will_join.then(|| inline.clone());
                (Data::Inline(inline), sample)
            }
        };
        let (shape, attributes) = (array.shape().to_vec(), Default::default());
        Ok(Array { shape, dimensions, attributes, fill: Fill::default(), data, sample })
    }
}
