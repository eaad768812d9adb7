//! The references to an .npy file, or to the stored members of an .npz archive.

use anyhow::{Context, Result, ensure};
use arrayio::npy::Header;
use arrayio::{npy, npz};

use super::array::Array;
use super::chunks::{Chunks, Encoding};
use super::dimensions::Dimensions;
use super::indexing::Indexing;
use super::set::{ReferenceSet, check_path};
use super::types;

/// The array of an .npy file has no name, and one taken from the file's would keep files from being joined.
const NAME: &str = "data";

pub fn index_npy(file: &npy::File, indexing: &Indexing) -> Result<ReferenceSet> {
    let mut set = ReferenceSet::default();
    let header = file.header();
    let dimensions = Dimensions::default().of_shape(NAME, header.shape());
    let array = indexing.array(file, dimensions, chunks_of(header, Some(header.data_offset()), indexing));
    let array = set.array_or_fault(NAME, array)?;
    set.arrays.extend(array.map(|array| (NAME.into(), array)));
    Ok(set)
}

pub fn index_npz(file: &npz::File, indexing: &Indexing) -> Result<ReferenceSet> {
    let mut set = ReferenceSet::default();
    let mut dimensions = Dimensions::default();
    for member in file.members() {
        let array = set.array_or_fault(member.name(), array_of(&member, &mut dimensions, indexing))?;
        set.arrays.extend(array.map(|array| (member.name().into(), array)));
    }
    Ok(set)
}

fn array_of(member: &npz::Member, dimensions: &mut Dimensions, indexing: &Indexing) -> Result<Array> {
    let path = check_path(member.name().as_bytes())?;
    ensure!(member.is_array()?, "it is not an array");
    let array = member.array()?;
    let chunks = chunks_of(array.header(), array.offset_in_archive(), indexing);
    indexing.array(&array, dimensions.of_shape(path, array.header().shape()), chunks)
}

fn chunks_of(header: &Header, offset: Option<u64>, indexing: &Indexing) -> Result<Chunks> {
    let encoding =
        Encoding { dtype: types::dtype(header.dtype())?, filters: Vec::new(), is_fortran: header.fortran_order() };
    let offset = offset.context("it is compressed together with its header")?;
    Ok(Chunks::contiguous(encoding, header.shape(), &indexing.location, Some(offset..offset + header.data_len())))
}
