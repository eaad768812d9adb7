//! Writes the parts of a value into an HDF5 file, and takes them back after an error.

use array_core::{DType, DynArray, ErrorKind, ToArray};
use h5_write::{DatasetBuilder, Handle, Writer};

use crate::failure::{Failure, Result};
use crate::form::{MARK_NAME, Mark};
use crate::ser::Sink;

type Configure<'a> = &'a mut dyn FnMut(DatasetBuilder<'_>) -> DatasetBuilder<'_>;

pub struct FileSink<'a> {
    out: &'a mut Writer,
    configure: Configure<'a>,
    /// Where the value starts. It is empty for the root.
    start: &'a str,
    /// The links and attributes that were added to the root, if the value starts there.
    root_links: Vec<String>,
    root_attributes: Vec<String>,
    /// The object that was made last, which spares its attributes a look-up by path.
    latest: Option<(String, Handle)>,
}

impl<'a> FileSink<'a> {
    pub fn new(out: &'a mut Writer, start: &'a str, configure: Configure<'a>) -> array_core::Result<Self> {
        if !start.is_empty() {
            out.check_name(start)?;
        }
        Ok(Self { out, configure, start, root_links: Vec::new(), root_attributes: Vec::new(), latest: None })
    }

    /// Removes what was written. A removal that fails too is passed over, since the first error says more.
    pub fn undo(&mut self) {
        self.latest = None;
        if !self.start.is_empty() {
            _ = self.out.remove(self.start);
        }
        self.root_links.iter().for_each(|name| _ = self.out.remove(name));
        self.root_attributes.iter().for_each(|name| _ = self.out.remove_attr("/", name));
    }

    fn note_object(&mut self, path: &str, handle: Handle) {
        if self.start.is_empty() && !path.contains('/') {
            self.root_links.push(path.into());
        }
        self.latest = Some((path.into(), handle));
    }

    fn attribute(&mut self, object: &str, name: &str, value: &dyn ToArray) -> Result<()> {
        match &self.latest {
            Some((path, handle)) if path == object => self.out.set_attr(handle, name, value)?,
            _ if !object.is_empty() => self.out.set_attr(object, name, value)?,
            // Only the root can have attributes from before, which `set_attr` would replace.
            _ if self.out.has_attr("/", name)? => {
                return Err(Failure::new(
                    ErrorKind::InvalidInput,
                    format_args!("the root has an attribute {name:?} already"),
                ));
            }
            _ => {
                self.out.set_attr("/", name, value)?;
                self.root_attributes.push(name.into());
            }
        }
        Ok(())
    }
}

impl Sink for FileSink<'_> {
    fn group(&mut self, path: &str, _: bool) -> Result<()> {
        // HDF5 can keep the order of 65,535 attributes only.
        let handle = self.out.group(path).track_order(true).track_attr_order(false).create()?;
        self.note_object(path, handle);
        Ok(())
    }

    fn scalar(&mut self, path: &str, value: Option<&dyn ToArray>, is_field: bool) -> Result<()> {
        let null = DynArray::null(DType::of::<f64>());
        let value = value.unwrap_or(&null);
        if is_field {
            let (group, name) = path.rsplit_once('/').unwrap_or(("", path));
            return self.attribute(group, name, value);
        }
        let handle = self.out.dataset(path).write(value)?;
        self.note_object(path, handle);
        Ok(())
    }

    fn array(&mut self, path: &str, shape: &[u64], values: &dyn ToArray) -> Result<()> {
        let dataset = self.out.dataset(path);
        let can_have_chunks = !shape.is_empty() && !shape.contains(&0);
        let handle = if can_have_chunks { (self.configure)(dataset) } else { dataset }.write(values)?;
        self.note_object(path, handle);
        Ok(())
    }

    fn mark(&mut self, path: &str, mark: Mark) -> Result<()> {
        self.attribute(path, MARK_NAME, &mark.to_string())
    }
}
