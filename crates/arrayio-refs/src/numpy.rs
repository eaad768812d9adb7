//! The references to an .npy file, or to the stored members of an .npz archive.

use array_core::Result;
use array_core::internal::{bail, ensure};
use npy_core::Header;

use crate::array::Array;
use crate::chunks::{Chunks, Encoding};
use crate::contents::{Contents, check_path};
use crate::dimensions::Dimensions;
use crate::indexing::Indexing;
use crate::notes::NoteKind;
use crate::types;

/// The array of an .npy file has no name, and one taken from the file's would keep files from being joined.
const NAME: &str = "data";

pub fn index_npy(file: &npy_core::File, indexing: &Indexing) -> Result<Contents> {
    let mut contents = Contents::default();
    let header = file.header();
    let dimensions = Dimensions::default().of_shape(NAME, header.shape());
    let chunks = chunks_of(header, Some(header.data_offset()), indexing);
    let array = indexing.array(file, dimensions, chunks).and_then(|array| indexing.surveyed(array, file, None));
    contents.add_array(NAME, array)?;
    if file.has_more_arrays() {
        contents.notes.add("", NoteKind::Lost, "the arrays that follow the first");
    }
    Ok(contents)
}

pub fn index_npz(file: &npz::File, indexing: &Indexing) -> Result<Contents> {
    let mut contents = Contents::default();
    let mut dimensions = Dimensions::default();
    for member in file.members() {
        contents.add_array(member.name(), array_of(&member, &mut dimensions, indexing))?;
    }
    Ok(contents)
}

fn array_of(member: &npz::Member, dimensions: &mut Dimensions, indexing: &Indexing) -> Result<Array> {
    let path = check_path(member.name().as_bytes())?;
    ensure!(member.is_array()?, Unsupported, "it is not an array");
    let array = member.array()?;
    let chunks = chunks_of(array.header(), array.offset_in_archive(), indexing);
    let indexed = indexing.array(&array, dimensions.of_shape(path, array.header().shape()), chunks)?;
    indexing.surveyed(indexed, &array, None)
}

fn chunks_of(header: &Header, offset: Option<u64>, indexing: &Indexing) -> Result<Chunks> {
    let encoding =
        Encoding { dtype: types::dtype(header.dtype())?, filters: Vec::new(), is_fortran: header.fortran_order() };
    let Some(offset) = offset else { bail!(Unsupported, "it is compressed together with its header") };
    Ok(Chunks::contiguous(encoding, header.shape(), &indexing.location, Some(offset..offset + header.data_len())))
}
