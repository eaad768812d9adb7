//! Finds the sources that a virtual dataset names and that do not exist.

use std::fmt;

use array_core::internal::{Context, error, write_escaped};
use array_core::{Error, Result};
use foldhash::HashSet;
use h5_format::virtual_mapping::OWN_FILE;

use super::Descent;
use super::sources::SourceName;
use crate::objects::{Dataset, FILL_ADVICE, Layout, Name, ObjectId};

/// A source of a virtual dataset that does not exist; see [`Dataset::missing_sources`].
///
/// It prints as a clause, such as `the source file "part_3.h5" of scan.h5: /frames is missing`.
///
/// ```
/// # let mut out = h5_write::Writer::in_memory();
/// # let odd = h5_write::VirtualSource::new(".", "odd", [3]);
/// # out.dataset("frames").shape([6]).map(h5_read::sel![1..6;2], odd).create::<u8>()?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// let missing = file.dataset("frames")?.missing_sources()?;
/// assert_eq!(missing[0].dataset_name(), "odd");
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MissingSource {
    file: Name,
    dataset: Name,
    is_file_missing: bool,
    /// The file and the path of the virtual dataset that names it.
    named_by: String,
}

impl MissingSource {
    fn new(name: &SourceName, named_by: &Dataset, descent: &Descent) -> Result<Self> {
        Ok(Self {
            file: Name::new(name.file.clone()),
            dataset: Name::new(name.dataset.clone()),
            is_file_missing: name.container(named_by.container(), descent)?.is_none(),
            named_by: named_by.place(),
        })
    }

    fn write_subject(&self, out: &mut impl fmt::Write) -> fmt::Result {
        let file = self.file_name();
        let dataset = self.dataset_name();
        if self.is_file_missing {
            write!(out, "the source file {file:?}")
        } else if self.file.bytes() == OWN_FILE {
            write!(out, "the source dataset {dataset:?}")
        } else {
            write!(out, "the source dataset {dataset:?} in {file:?}")
        }
    }

    /// Its file as the mapping names it, with any number filled in. `.` is the file of that mapping.
    pub fn file_name(&self) -> &str {
        self.file.text()
    }

    /// Its path in that file.
    pub fn dataset_name(&self) -> &str {
        self.dataset.text()
    }
}

impl fmt::Display for MissingSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_subject(f)?;
        f.write_str(" of ")?;
        write_escaped(f, &self.named_by)?;
        f.write_str(" is missing")
    }
}

/// The error of a read that needs a missing source of `dataset`. `descent` is that to the source.
pub(super) fn error(name: &SourceName, dataset: &Dataset, descent: &Descent) -> Result<Error> {
    Ok(error!(NotFound, "{} is missing; {FILL_ADVICE}", subject(name, dataset, descent)?))
}

/// The error of a write to a missing source of `dataset`. `descent` is that to the source.
pub(super) fn error_for_writing(name: &SourceName, dataset: &Dataset, descent: &Descent) -> Result<Error> {
    Ok(error!(NotFound, "{} is missing", subject(name, dataset, descent)?))
}

fn subject(name: &SourceName, dataset: &Dataset, descent: &Descent) -> Result<String> {
    let mut subject = String::new();
    _ = MissingSource::new(name, dataset, descent)?.write_subject(&mut subject);
    Ok(subject)
}

impl Dataset {
    /// The sources of a virtual dataset that do not exist, and those of its sources that are virtual themselves. Reading
    /// their elements needs [`fill_missing`](crate::OpenOptions::fill_missing). There are none for other layouts.
    ///
    /// Numbered sources end at the first that is missing. That one is listed if it is number 0, or if another mapping
    /// extends the dataset over its place.
    ///
    /// # Errors
    /// If mappings are damaged, or a source exists but cannot or may not be opened.
    pub fn missing_sources(&self) -> Result<Vec<MissingSource>> {
        let mut search = MissingSources::default();
        search.visit(self, &Descent::default()).map(|()| search.missing)
    }
}

#[derive(Default)]
struct MissingSources {
    missing: Vec<MissingSource>,
    /// The virtual datasets that have been searched, by file.
    visited: HashSet<(String, ObjectId)>,
}

impl MissingSources {
    fn visit(&mut self, dataset: &Dataset, descent: &Descent) -> Result<()> {
        if dataset.layout()? != Layout::Virtual
            || !self.visited.insert((dataset.container().opening().name.clone(), dataset.id()))
        {
            return Ok(());
        }
        let mut seen = HashSet::default();
        let names = dataset.mappings().context(|| dataset.place())?.source_names();
        names
            .filter(|&name| seen.insert(name))
            .try_for_each(|name| dataset.container().damage().pass(self.visit_source(dataset, name, descent)))
            .context(|| dataset.place())
    }

    fn visit_source(&mut self, dataset: &Dataset, name: &SourceName, descent: &Descent) -> Result<()> {
        let inner = descent.deeper(dataset)?;
        if let Some(source) = name.open(dataset, &inner)? {
            return self.visit(&source, &inner);
        }
        self.missing.push(MissingSource::new(name, dataset, &inner)?);
        Ok(())
    }
}
