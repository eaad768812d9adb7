//! The files of a join, of which only the latest few are open.

use std::collections::VecDeque;
use std::sync::Mutex;

use array_core::internal::{ensure, parallel};
use array_core::{ReadArray, Result};

use super::coding::Coding;
use super::storage::Storage;
use super::survey::Survey;
use crate::{File, Variable};

/// Far fewer than any system allows a process, so that several joins can be open at once.
pub const MOST_OPEN: usize = 16;

pub struct Files {
    open_source: Box<dyn Fn(usize) -> Result<h5_read::File> + Send + Sync>,
    /// The open files by their position as they were given. The one that was used last comes last.
    open: Mutex<VecDeque<(usize, File)>>,
    /// For each file in the joined order, its position as it was given.
    pub sources: Vec<usize>,
    /// In the joined order.
    pub surveys: Vec<Survey>,
}

impl Files {
    pub fn new(open_source: impl Fn(usize) -> Result<h5_read::File> + Send + Sync + 'static) -> Self {
        Self { open_source: Box::new(open_source), open: Mutex::default(), sources: Vec::new(), surveys: Vec::new() }
    }

    pub fn in_order(self, files: impl Iterator<Item = (usize, Survey)>) -> Self {
        let (sources, surveys) = files.unzip();
        Self { sources, surveys, ..self }
    }

    /// The file at a position among those that were given.
    pub fn open(&self, source: usize) -> Result<File> {
        let known = parallel::lock(&self.open).iter().find(|(own, _)| *own == source).map(|(_, file)| file.clone());
        // Others go on while a file is being opened.
        let file = known.map_or_else(|| File::new(&(self.open_source)(source)?), Ok)?;
        let mut open = parallel::lock(&self.open);
        open.retain(|(own, _)| *own != source);
        if open.len() == MOST_OPEN {
            open.pop_front();
        }
        open.push_back((source, file.clone()));
        Ok(file)
    }

    /// A variable of the file at a position in the joined order, which is still as it was surveyed.
    pub fn variable(&self, position: usize, path: &str) -> Result<Variable> {
        let variable = self.open(self.sources[position])?.variable(path)?;
        let survey = &self.surveys[position];
        let share = survey.share(path)?;
        let coding = Coding::of(variable.dtype(), Some(variable.dataset()))?;
        let is_unchanged = variable.shape() == share.shape
            && coding.has_attributes_of(&share.coding)
            && Storage::of(variable.dataset(), variable.shape())? == share.storage;
        ensure!(is_unchanged, InvalidInput, "{}: {path} has changed since the files were joined", survey.file);
        Ok(variable)
    }
}
