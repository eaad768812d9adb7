//! Opens the sources of virtual datasets, and bounds how they nest.

use std::cell::{Cell, OnceCell, RefCell};
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use array_core::internal::parallel::lock;
use array_core::internal::{bail, ensure};
use array_core::{ErrorKind, Limit, Result};
use h5_format::virtual_mapping::OWN_FILE;
use lru::LruCache;

use crate::objects::{Container, Dataset, Node, Role};

/// The source files that stay open between reads.
const OPEN_FILES: NonZero<usize> = NonZero::new(16).unwrap();

/// The visits to sources of sources that one call may make, for each level that `VirtualDepth` allows. Without a bound,
/// a few levels that each use the next one several times would never end.
const NESTED_VISITS_PER_LEVEL: u64 = 4096;

/// How deep within virtual datasets one call is, and how many nested sources it has visited.
#[derive(Default)]
pub(crate) struct Descent {
    depth: u64,
    /// Allocated on the first step down, since most datasets are not virtual.
    nested_visits: OnceCell<Rc<Cell<u64>>>,
}

impl Descent {
    /// The step from `from` to one of its sources.
    pub fn deeper(&self, from: &Node) -> Result<Self> {
        from.store().limits().check(Limit::VirtualDepth, self.depth + 1)?;
        self.charge(from, 1)?;
        Ok(Self { depth: self.depth + 1, nested_visits: self.nested_visits.get_or_init(Rc::default).clone().into() })
    }

    /// Counts work that costs as much as that many visits. At the top it is free: the file holds a mapping for each.
    pub(super) fn charge(&self, from: &Node, visits: u64) -> Result<()> {
        if self.depth == 0 {
            return Ok(());
        }
        let count = self.nested_visits.get_or_init(Rc::default);
        count.set(count.get().saturating_add(visits));
        let allowed = from.store().limits().get(Limit::VirtualDepth).saturating_mul(NESTED_VISITS_PER_LEVEL);
        ensure!(
            count.get() <= allowed,
            Limit,
            "nested virtual datasets have over {allowed} sources; allow more with Limits::with(Limit::VirtualDepth, ..)"
        );
        Ok(())
    }
}

/// The files that a file's virtual datasets have used last.
#[derive(Default)]
pub(crate) struct SourceFiles(Mutex<Option<LruCache<Vec<u8>, Arc<Container>>>>);

impl SourceFiles {
    fn with<T>(&self, act: impl FnOnce(&mut LruCache<Vec<u8>, Arc<Container>>) -> T) -> T {
        act(lock(&self.0).get_or_insert_with(|| LruCache::new(OPEN_FILES)))
    }
}

thread_local! {
    /// The files that this thread uses as sources in place of those at their real paths.
    static GIVEN: RefCell<Vec<(PathBuf, Arc<Container>)>> = const { RefCell::new(Vec::new()) };
}

/// Has `reads` use `files` as sources. Those without a path are left out, since no mapping can name them.
pub(crate) fn with_given_sources<'a, T>(
    files: impl Iterator<Item = &'a Arc<Container>>,
    reads: impl FnOnce() -> T,
) -> T {
    struct Restore(Vec<(PathBuf, Arc<Container>)>);

    impl Drop for Restore {
        fn drop(&mut self) {
            GIVEN.set(std::mem::take(&mut self.0));
        }
    }

    let given = files.filter_map(|file| Some((file.opening().path.as_ref()?.canonicalize().ok()?, file.clone())));
    let _restore = Restore(GIVEN.replace(given.collect()));
    reads()
}

fn given_source(from: &Container, name: &[u8]) -> Result<Option<Arc<Container>>> {
    if GIVEN.with_borrow(Vec::is_empty) {
        return Ok(None);
    }
    let Some(path) = from.opening().locate(name, Role::VirtualSource)? else { return Ok(None) };
    Ok(GIVEN.with_borrow(|given| given.iter().find(|(own, _)| *own == path).map(|(_, file)| file.clone())))
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct SourceName {
    pub file: Vec<u8>,
    pub dataset: Vec<u8>,
}

impl SourceName {
    /// Puts `number` in place of each `%b`.
    pub fn new(file: &[u8], dataset: &[u8], number: Option<u64>) -> Result<Self> {
        Ok(Self { file: substitute(file, number)?, dataset: substitute(dataset, number)? })
    }

    pub fn weight(&self) -> u64 {
        (self.file.len() + self.dataset.len()) as u64
    }

    /// `None` if the file or the dataset is missing. A file that may not be opened is an error.
    pub fn open(&self, from: &Node, descent: &Descent) -> Result<Option<Dataset>> {
        let Some(container) = self.container(from.container(), descent)? else { return Ok(None) };
        match Node::root(container).find(&self.dataset) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            node => node?.into_object_within(descent)?.into_dataset().map(Some),
        }
    }

    /// `None` if the file is missing.
    pub fn container(&self, from: &Arc<Container>, descent: &Descent) -> Result<Option<Arc<Container>>> {
        if self.file == OWN_FILE {
            return Ok(Some(from.clone()));
        }
        if let Some(given) = given_source(from, &self.file)? {
            return Ok(Some(given));
        }
        if let Some(open) = from.source_files().with(|files| files.get(&self.file).cloned()) {
            return Ok(Some(open));
        }
        let opened = from.try_open_other(&self.file, Role::VirtualSource)?;
        // Were the sources of sources kept too, the open files would multiply with each level.
        if descent.depth == 1
            && let Some(opened) = &opened
        {
            from.source_files().with(|files| files.put(self.file.clone(), opened.clone()));
        }
        Ok(opened)
    }
}

/// Whether a name has a place for a number.
pub(super) fn is_numbered(name: &[u8]) -> Result<bool> {
    Ok(substitute(name, Some(0))? != substitute(name, Some(1))?)
}

fn substitute(name: &[u8], number: Option<u64>) -> Result<Vec<u8>> {
    let mut result = Vec::with_capacity(name.len());
    let mut bytes = name.iter();
    while let Some(&byte) = bytes.next() {
        match (byte == b'%').then(|| (bytes.next(), number)) {
            None | Some((Some(b'%'), _)) => result.push(byte),
            Some((Some(b'b'), Some(number))) => result.extend(number.to_string().bytes()),
            Some(_) => bail!(Corrupt, "the source name \"{}\" has a misplaced %", name.escape_ascii()),
        }
    }
    Ok(result)
}
