//! A file that is open for changes.

use std::path::Path;

use anyhow::{Result, ensure};
use arrayio::{Editor, File, h5};

use crate::context::Context;
use crate::escape::escaped;
use crate::input::{self, Input, Node, Reach, Rules};
use crate::signals;

pub struct Session {
    pub writer: h5::Writer,
    /// The file as it was opened. Look up all names before the first change.
    pub input: Input,
    /// A new file appears only if all has gone well.
    is_new: bool,
    is_raw: bool,
}

impl Session {
    /// Its input has the names that the file's convention gives, unless the rules are raw.
    pub fn open(context: &Context, path: &Path, rules: Rules) -> Result<Self> {
        let session = Self::start(context, path, |options| options.edit(path))?;
        Ok(Self { input: session.input.decoded(rules.into(), Reach::Names)?, is_raw: rules.raw, ..session })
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
        Ok(Self { writer, input, is_new, is_raw: true })
    }

    /// Floats from a file are rounded, once [`Rows`](super::rows::Rows) has checked and noted that.
    pub fn editor(&mut self) -> Editor<'_> {
        if self.is_raw { Editor::raw(&mut self.writer) } else { Editor::new(&mut self.writer) }.round_floats(true)
    }

    pub fn check_is_array(&self, node: &Node) -> Result<()> {
        node.check()?;
        ensure!(node.view().is_some(), "{}: {} is no dataset", self.input.name, escaped(&node.path));
        Ok(())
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
