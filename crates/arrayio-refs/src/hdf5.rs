//! The references to an HDF5 or netCDF-4 file.

use array_core::internal::{bail, ensure, error};
use array_core::{Decoded, ErrorKind, ReadArray, Result};
use h5_conventions::netcdf::{self, NOT_A_COORDINATE};
use h5_conventions::scales::{self, is_scale};
use h5_filters::{ChunkInfo, Pipeline, Registry, Scratch};
use h5_read::{Dataset, Entry, File, Layout, Link, Node, Object};

use crate::array::Array;
use crate::attributes::{self, Attributes};
use crate::chunks::{Chunk, Chunks, Encoding, Source};
use crate::contents::{Contents, check_path};
use crate::dimensions::Dimensions;
use crate::indexing::Indexing;
use crate::notes::{NoteKind, Notes};
use crate::{fill, types};

pub fn index(file: &File, indexing: &Indexing) -> Result<Contents> {
    let name = file.filename();
    ensure!(file.parts().is_empty(), Unsupported, "{name}: it is in several parts; `Writer::copy` joins them");
    let mut indexer = Indexer { indexing, dimensions: Dimensions::of_file(file), contents: Contents::default() };
    let mut entries = file.walk().peekable();
    // A walk gives the error of an object right after its entry, and that of the root first.
    let damage = entries.next_if(Result::is_err).transpose();
    if indexer.contents.notes.or_leave_out("", NoteKind::Lost, damage)?.is_some() {
        indexer.add_group("", file)?;
    }
    while let Some(entry) = entries.next() {
        let damage = entries.next_if(Result::is_err).transpose();
        indexer.add_entry(&entry?, damage.map(drop))?;
    }
    Ok(indexer.contents)
}

struct Indexer<'a> {
    indexing: &'a Indexing<'a>,
    dimensions: Dimensions,
    contents: Contents,
}

impl Indexer<'_> {
    fn add_entry(&mut self, entry: &Entry, damage: Result<()>) -> Result<()> {
        let exact_path = &entry.path_bytes()[1..];
        let path = String::from_utf8_lossy(exact_path);
        let object = damage.and_then(|()| open(entry));
        // The data behind a second name or a soft link is in the set under its first name.
        let is_first_name_of_data = matches!(object, Ok(Object::Dataset(_))) && !entry.is_repeat();
        let is_external = matches!(entry.link(), Link::External { .. });
        let kind = if is_first_name_of_data || is_external { NoteKind::Lost } else { NoteKind::LeftOut };
        let object = object.and_then(|object| check_path(exact_path).map(|_| object));
        match self.contents.notes.or_leave_out(&path, kind, object)? {
            Some(Object::Dataset(dataset)) if netcdf::is_bare_scale(&dataset) => Ok(()),
            Some(Object::Dataset(dataset)) => self.add_dataset(&path.replace(NOT_A_COORDINATE, ""), &dataset),
            Some(group) => self.add_group(&path, &group),
            None => Ok(()),
        }
    }

    fn add_group(&mut self, path: &str, group: &Node) -> Result<()> {
        let attributes = attributes_of(group, false, path, &mut self.contents.notes)?;
        self.contents.groups.insert(path.into(), attributes);
        Ok(())
    }

    fn add_dataset(&mut self, path: &str, dataset: &Dataset) -> Result<()> {
        let notes = &mut self.contents.notes;
        let attributes = attributes_of(dataset, is_scale(dataset), path, notes)?;
        let shape = self.dimensions.shape_of(dataset);
        let names = self.dimensions.of_dataset(path, dataset, &shape);
        let array = self.indexing.array(dataset, names, chunks_of(dataset, self.indexing));
        let array = array.and_then(|array| fill::complete(Array { attributes, ..array }, dataset, shape));
        let array = array.and_then(|array| {
            let mut values = Decoded::of(dataset.clone());
            if array.shape != dataset.shape() {
                values = values.padded(&array.shape, netcdf::padding_of(dataset)?)?;
            }
            self.indexing.surveyed(array, &values, Some(dataset))
        });
        if let Ok(array) = &array {
            let mut note = |reason: String| notes.add(path, NoteKind::Changed, reason);
            if array.shape != dataset.shape() {
                note(format!("it is padded from {:?} to {:?}, as netCDF does", dataset.shape(), array.shape));
            }
            dataset.missing_sources().unwrap_or_default().iter().for_each(|source| note(source.to_string()));
            types::caveats(dataset.dtype()).for_each(|caveat| note(caveat.into()));
        }
        self.contents.add_array(path, array)
    }
}

/// Opens a group or a dataset that Zarr has a place for.
fn open(entry: &Entry) -> Result<Object> {
    ensure!(matches!(entry.link(), Link::Hard(_)), Unsupported, "Zarr has no links");
    match entry.open()? {
        Object::Dataset(dataset) if dataset.is_null() => bail!(Unsupported, "Zarr has no null dataspace"),
        dataset @ Object::Dataset(_) => Ok(dataset),
        _ if entry.is_repeat() => bail!(Unsupported, "it is a second name of an object that is no array"),
        Object::Datatype(datatype) => datatype.dtype().and(Err(error!(Unsupported, "Zarr has no named types"))),
        group => Ok(group),
    }
}

/// Whether what an attribute says is in the names of the dimensions, or concerns only the netCDF library.
fn is_structural(name: &str, is_of_scale: bool) -> bool {
    match name {
        // Other conventions, such as PyTables', use these too.
        scales::CLASS | scales::NAME => is_of_scale,
        _ => name == attributes::DIMENSIONS || netcdf::is_hidden(name),
    }
}

fn attributes_of(object: &Node, is_scale: bool, path: &str, notes: &mut Notes) -> Result<Attributes> {
    let mut all = Attributes::new();
    let listed = notes.or_leave_out(&format!("{path}@*"), NoteKind::LeftOut, object.attrs())?.unwrap_or_default();
    for attribute in listed.iter().filter(|attribute| !is_structural(attribute.name(), is_scale)) {
        let name = attributes::decoded(attribute.name_bytes());
        let place = format!("{path}@{name}");
        let Some(values) = notes.or_leave_out(&place, NoteKind::LeftOut, attribute.read_dyn())? else { continue };
        let text = if all.contains_key(&name) {
            Err(error!(Unsupported, "another attribute has this name in another encoding"))
        } else {
            attributes::to_text(&values)
        };
        let Some(text) = notes.or_leave_out(&place, NoteKind::LeftOut, text)? else { continue };
        if name.as_bytes() != attribute.name_bytes() || values.values().any(attributes::has_other_encoding) {
            notes.add(&place, NoteKind::Changed, "it is not UTF-8, and is read as Latin-1");
        }
        all.insert(name, text);
    }
    Ok(all)
}

fn chunks_of(dataset: &Dataset, indexing: &Indexing) -> Result<Chunks> {
    let encoding = Encoding { dtype: types::dtype(dataset.dtype())?, filters: Vec::new(), is_fortran: false };
    let shape = match (dataset.layout()?, dataset.chunk_shape()) {
        (Layout::Contiguous, _) => {
            return Ok(Chunks::contiguous(encoding, dataset.shape(), &indexing.location, dataset.byte_range()?));
        }
        (Layout::Chunked, Some(shape)) => shape.to_vec(),
        _ => bail!(Unsupported, "its values lie in other datasets or files"),
    };
    let filters = types::codecs(&dataset.filters()?, dataset.dtype().size())?;
    let chunks = dataset.chunks()?;
    let mut stored = Vec::new();
    for chunk in &chunks {
        ensure!(
            chunk.filter_mask() == 0,
            Unsupported,
            "the chunk at {:?} skips a filter, which Zarr's cannot",
            chunk.origin()
        );
        let source = Source::File(indexing.location.clone());
        stored.push(Chunk { origin: chunk.origin().into(), source, bytes: chunk.byte_range() });
    }
    ensure!(
        has_whole_edge_chunks(dataset, &shape, &chunks)?,
        Unsupported,
        "its edge chunks do not decode to whole chunks"
    );
    Ok(Chunks { encoding: Encoding { filters, ..encoding }, shape, stored })
}

/// Some instruments store only that part of a chunk which lies inside the dataset. Decoding tells, so it is tried on
/// the edge chunk that is cheapest to fetch.
fn has_whole_edge_chunks(dataset: &Dataset, chunk_shape: &[u64], chunks: &[h5_read::Chunk]) -> Result<bool> {
    const MAX_DECODED_BYTES: usize = 64 << 20;

    let is_at_edge = |chunk: &&h5_read::Chunk| {
        let mut axes = chunk.origin().iter().zip(chunk_shape).zip(dataset.shape());
        axes.any(|((&start, &length), &extent)| start.saturating_add(length) > extent)
    };
    let stored_size = |chunk: &&h5_read::Chunk| chunk.byte_range().end - chunk.byte_range().start;
    let Some(smallest) = chunks.iter().filter(is_at_edge).min_by_key(stored_size) else { return Ok(true) };
    let info = ChunkInfo::new(chunk_shape, dataset.dtype().clone())?;
    let filters = dataset.filters()?;
    if filters.is_empty() {
        return Ok(stored_size(&smallest) >= info.byte_len() as u64);
    }
    if info.byte_len() > MAX_DECODED_BYTES {
        return Ok(true);
    }
    let pipeline = Pipeline::new(filters, info, &Registry::default())?;
    let failure = pipeline.decode(&dataset.read_chunk(smallest)?, 0, &mut Scratch::default()).err();
    Ok(failure.is_none_or(|error| error.kind() != ErrorKind::Corrupt))
}
