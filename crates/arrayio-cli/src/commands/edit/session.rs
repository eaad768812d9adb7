//! A file that is open for changes.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use arrayio::{AnyArray, File, h5};

use crate::context::Context;
use crate::escape::escaped;
use crate::input::{self, Input, Node};
use crate::part::View;
use crate::signals;

pub struct Session {
    pub writer: h5::Writer,
    /// The file as it was opened. Look up all names before the first change.
    pub input: Input,
    /// A new file appears only if all has gone well.
    is_new: bool,
}

impl Session {
    pub fn open(context: &Context, path: &Path) -> Result<Self> {
        Self::start(context, path, |options| options.edit(path))
    }

    pub fn start(
        context: &Context,
        path: &Path,
        open: impl FnOnce(h5::WriteOptions) -> arrayio::Result<h5::Writer>,
    ) -> Result<Self> {
        let name = input::shown_name(path.as_os_str());
        ensure!(input::as_url(path.as_os_str()).is_none(), "{name}: only local files can be changed");
        signals::watch()?;
        let is_new = !path.exists();
        let mut writer = open(h5::Writer::options().reading(context.hdf5_options()))?;
        let input = Input::new(name, File::Hdf5(writer.view("/")?.file()));
        Ok(Self { writer, input, is_new })
    }

    pub fn dataset_of(&self, node: &Node) -> Result<h5::Dataset> {
        node.check()?;
        match node.view().map(View::array) {
            Some(AnyArray::Dataset(dataset)) => Ok(dataset.clone()),
            _ => bail!("{}: {} is no dataset", self.input.name, escaped(&node.path)),
        }
    }

    /// Stores the changes. After an error the file has none of them.
    pub fn finish(mut self, context: &Context) -> Result<()> {
        signals::check()?;
        ensure!(context.failures() == 0, "{}: nothing has been changed", self.input.name);
        if self.is_new {
            return Ok(self.writer.finish()?);
        }
        // Finishing goes on after its commit, so its error would not tell whether the changes are stored.
        self.writer.flush()?;
        if let Err(error) = self.writer.finish() {
            context.note(&format!("the change is stored, but tidying the file failed: {error}"));
        }
        Ok(())
    }
}
