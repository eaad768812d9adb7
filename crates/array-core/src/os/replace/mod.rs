//! A file that a new one is to replace. [`OutputFile::create`](crate::OutputFile::create) has the rules.

mod overwrite;
mod rights;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::descriptors::holders_of;
use super::lock::{LockedFile, Locking, refuse_swmr_writer};
use super::open::open_regular;
use super::temporary::Temporary;
use crate::model::{Result, ensure};

/// The file that is to be replaced. It may be written, and no writer has it or can get it.
pub(super) struct OldFile {
    file: LockedFile,
    locking: Locking,
    is_spared_if_open: bool,
}

impl OldFile {
    /// `None` if nothing is at `path`.
    pub fn claim(path: &Path, locking: Locking) -> Result<Option<Self>> {
        let Ok(found) = fs::metadata(path) else { return Ok(None) };
        ensure!(found.is_file(), InvalidInput, "exists and is no regular file");
        refuse_swmr_writer(path, locking)?;
        // Opening asks the system whether the file may be written. The right to read it is not needed.
        let open = |reads| open_regular(path, File::options().read(reads).write(true), 0);
        let mut file = match open(true).or_else(|_| open(false)) {
            Err(error) if error.io_kind() == Some(ErrorKind::NotFound) => return Ok(None),
            opened => LockedFile::unlocked(opened?.0),
        };
        file.keep_writers_out(locking)?;
        Ok(Some(Self { file, locking, is_spared_if_open: false }))
    }

    /// Whether the program's descriptors of it keep the old contents.
    pub fn spared_if_open(self, is_spared_if_open: bool) -> Self {
        Self { is_spared_if_open, ..self }
    }

    /// Starts the new file in `folder`, or else in the system's folder for temporary files.
    pub fn start_successor(&self, folder: &Path, destination: &Path) -> Result<(File, Temporary)> {
        let options = rights::private_like(&self.file)?;
        match Temporary::create_in(folder, destination, options.clone()) {
            Err(error) if forbids_changing_names(&error) => {
                Ok(Temporary::create_in(&std::path::absolute(std::env::temp_dir())?, destination, options)?)
            }
            created => {
                let (file, temporary) = created?;
                // These count if the old file has gone by the end. Otherwise they are copied again.
                _ = rights::copy(&self.file, &file);
                Ok((file, temporary))
            }
        }
    }

    /// Puts `new` at `path`. If that takes a copy, the result is the old file with the new contents, locked as by an
    /// editor. `syncs` is for that copy.
    pub fn replace(mut self, path: &Path, new: &File, name: &Temporary, syncs: bool) -> Result<Option<LockedFile>> {
        let is_shared =
            rights::has_other_names(&self.file)? || (!self.is_spared_if_open && holders_of(&self.file)?.program);
        if !is_shared && name.path().parent() == path.parent() && rights::copy(&self.file, new).is_ok() {
            match name.rename_over(path) {
                Err(error) if forbids_changing_names(&error) => {}
                renamed => return Ok(renamed.map(|()| None)?),
            }
        }
        // Windows cannot turn a shared lock into an exclusive one.
        self.file.release();
        self.file.lock_as_editor(self.locking)?;
        overwrite::overwrite(&self.file, new, name, syncs)?;
        Ok(Some(self.file))
    }
}

/// A file that is mounted by itself, as into a container, is busy.
fn forbids_changing_names(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy)
}
