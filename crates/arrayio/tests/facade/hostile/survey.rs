//! Asks a file everything that the readers can be asked, and keeps a digest of each answer. The tests of damaged files
//! and the fuzz targets share it.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::common::{DynArray, Limit, Limits, ReadArray, Reference, Result, Selection, Selector, Source};
use super::{h5, npy, npz};

/// Low, since a few bytes can rightly ask for as much work as the limits allow.
pub fn limits() -> Limits {
    Limits::default()
        .with(Limit::HeaderBytes, 1 << 20)
        .with(Limit::ChunkBytes, 256 << 10)
        .with(Limit::ReadBytes, 128 << 10)
        .with(Limit::RepeatedBytes, 128 << 10)
        .with(Limit::VirtualDepth, 3)
}

/// The answer to one question about one object.
#[derive(Debug)]
pub struct Answer {
    pub object: String,
    pub question: &'static str,
    pub digest: Result<u64>,
}

#[derive(Debug, Default)]
pub struct Survey {
    pub answers: Vec<Answer>,
    object: String,
}

impl Survey {
    pub fn of_npy(source: impl Source + 'static) -> Self {
        let mut survey = Self::default();
        if let Some(file) = survey.opened(npy::File::options().limits(limits()).open_source(source, "")) {
            survey.array(&file);
        }
        survey
    }

    pub fn of_npz(source: impl Source + 'static) -> Self {
        let mut survey = Self::default();
        let file = survey.opened(npz::File::options().limits(limits()).open_source(source, ""));
        for member in file.iter().flat_map(npz::File::members) {
            survey.object = member.file_name().into();
            survey.note("verify", member.verify());
            survey.note("part: is_array", member.is_array());
            survey.opened(member.array()).inspect(|array| survey.array(array));
        }
        survey
    }

    pub fn of_hdf5(source: impl Source + 'static) -> Self {
        let mut survey = Self::default();
        let Some(file) = survey.opened(h5::File::options().limits(limits()).open_source(source, "")) else {
            return survey;
        };
        survey.note("user_block", file.user_block());
        survey.note("free_space", file.free_space());
        survey.attributes(&file);
        for entry in file.walk() {
            let Some(entry) = survey.opened(entry) else { continue };
            survey.object = entry.path().into();
            survey.note("link", file.link(entry.path_bytes()).map(|link| format!("{link:?}")));
            if let Some(object) = survey.opened(entry.open())
                && !entry.is_repeat()
            {
                survey.hdf5_object(&object);
            }
        }
        survey
    }

    fn hdf5_object(&mut self, object: &h5::Object) {
        match object {
            h5::Object::Group(group) => self.note("entries", group.entries_by_creation().map(|entries| entries.len())),
            h5::Object::Dataset(dataset) => self.dataset(dataset),
            h5::Object::Datatype(datatype) => self.note("dtype", datatype.dtype().map(ToString::to_string)),
            _ => {}
        }
        self.attributes(object);
    }

    fn attributes(&mut self, owner: &h5::Node) {
        for attribute in self.opened(owner.attrs_by_creation()).into_iter().flatten() {
            self.object = format!("{}@{}", owner.path(), attribute.name());
            self.note("has_attr", owner.has_attr(attribute.name_bytes()));
            self.note("verify", attribute.verify());
            self.array(&attribute);
            self.references(&attribute, owner);
        }
    }

    fn dataset(&mut self, dataset: &h5::Dataset) {
        self.note("verify", dataset.verify());
        self.note("layout", dataset.layout().map(|layout| (layout, dataset.max_shape())));
        self.note("storage_size", dataset.storage_size());
        self.note("committed_type", dataset.committed_type().map(|named| named.map(|named| named.id())));
        self.note("fill_value", dataset.fill_value().map(|value| value.as_ref().map(digest_of_values)));
        let first_chunk = |chunks: Vec<_>| chunks.first().map(|chunk| dataset.read_chunk(chunk)).transpose();
        self.note("part: chunk", dataset.chunks().and_then(first_chunk));
        self.note("scales", dataset.scales(0).map(|scales| scales.len()));
        self.array(dataset);
        self.references(dataset, dataset);
    }

    fn references(&mut self, array: &impl ReadArray, owner: &h5::Node) {
        let Ok(references) = array.read::<Reference>() else { return };
        for (question, reference) in ["part: first reference", "part: second reference"].into_iter().zip(&references) {
            let file = owner.file();
            self.note(question, file.dereference(reference).map(|object| (object.id(), object.path().to_owned())));
            _ = file.region(reference).and_then(|region| region.dataset().read_slice_dyn(region.selection()?));
        }
    }

    /// Questions that start with "part" need not cover a whole checksummed unit.
    pub fn array(&mut self, array: &impl ReadArray) {
        let shape = array.shape();
        let dtype = array.dtype();
        self.note("part: description", Ok((shape, dtype.to_string())));
        let each_axis = |selector: fn(u64) -> Selector| shape.iter().map(|&extent| selector(extent)).collect();
        let last: Vec<u64> = shape.iter().map(|extent| extent.saturating_sub(1)).collect();
        for (question, selection) in [
            ("values", Selection::default()),
            ("part: end", each_axis(|extent| Selector::from(extent.saturating_sub(5)..).step_by(2))),
            ("part: lists", each_axis(|extent| if extent > 2 { [extent / 2, 0].into() } else { (..).into() })),
            ("part: points", Selection::points([last, vec![0; shape.len()]])),
        ] {
            self.note(question, array.read_slice_dyn(selection).map(|values| digest_of_values(&values)));
        }
        let Some(block) = array.blocks(512).next().map(|block| block.selection()) else { return };
        _ = array.cast().read_slice::<f32>(&block);
        _ = array.read_slice::<i64>(&block);
        _ = array.read_slice::<String>(&block);
        _ = array.cast().read_slice::<Vec<u8>>(&block);
        _ = dtype.fields().last().map(|field| array.field(field.name())?.read_slice_dyn(&block));
    }

    fn note(&mut self, question: &'static str, answer: Result<impl Hash>) {
        self.answers.push(Answer { object: self.object.clone(), question, digest: answer.map(digest) });
    }

    fn opened<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.note("open", Err::<(), _>(error))).ok()
    }
}

/// Printing is slow, so it takes only the first values where the bytes tell all.
fn digest_of_values(array: &DynArray) -> u64 {
    let printed = array.values().take(if array.as_bytes().is_some() { 2 } else { usize::MAX });
    digest((array.shape(), array.as_bytes(), format!("{:?}", printed.collect::<Vec<_>>())))
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
