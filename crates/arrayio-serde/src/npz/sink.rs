//! Writes the parts of a value into an archive. A group is only the common start of its members' names.

use ::npz::{ArrayBuilder, Writer};
use array_core::{DynArray, ToArray};

use super::MARK_COLUMNS;
use crate::failure::Result;
use crate::form::{MARK_NAME, Mark};
use crate::name::join;
use crate::ser::Sink;

pub type Configure<'s, 'a> = &'s mut dyn for<'w> FnMut(ArrayBuilder<'w, 'a>) -> ArrayBuilder<'w, 'a>;

pub struct ArchiveSink<'s, 'a> {
    archive: &'s mut Writer<'a>,
    configure: Configure<'s, 'a>,
    marked_paths: Vec<String>,
    marks: Vec<String>,
}

impl<'s, 'a> ArchiveSink<'s, 'a> {
    pub fn new(archive: &'s mut Writer<'a>, configure: Configure<'s, 'a>) -> Self {
        Self { archive, configure, marked_paths: Vec::new(), marks: Vec::new() }
    }

    /// Adds the table of marks, if there are any, below the path where the value starts.
    pub fn write_marks(self, start: &str) -> array_core::Result<()> {
        if self.marks.is_empty() {
            return Ok(());
        }
        let table =
            DynArray::from_fields([self.marks.len()], MARK_COLUMNS.into_iter().zip([self.marked_paths, self.marks]))?;
        self.archive.array(&join(start, MARK_NAME)).write(table)
    }

    /// Writes an empty array in place of something that NumPy has no array for.
    fn placeholder(&mut self, path: &str, mark: Mark) -> Result<()> {
        self.archive.array(path).write([0f64; 0])?;
        self.mark(path, mark)
    }
}

impl Sink for ArchiveSink<'_, '_> {
    fn group(&mut self, path: &str, is_empty: bool) -> Result<()> {
        if is_empty { self.placeholder(path, Mark::EmptyGroup) } else { Ok(()) }
    }

    fn scalar(&mut self, path: &str, value: Option<&dyn ToArray>, _: bool) -> Result<()> {
        match value {
            Some(value) => Ok(self.archive.array(path).write(value)?),
            None => self.placeholder(path, Mark::None),
        }
    }

    fn array(&mut self, path: &str, shape: &[u64], values: &dyn ToArray) -> Result<()> {
        let array = self.archive.array(path);
        Ok(if shape.is_empty() { array } else { (self.configure)(array) }.write(values)?)
    }

    fn mark(&mut self, path: &str, mark: Mark) -> Result<()> {
        self.marked_paths.push(path.into());
        self.marks.push(mark.to_string());
        Ok(())
    }
}
