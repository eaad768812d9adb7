//! The file that a writer works on, with its lock and its way to its name.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::bulk::BulkWriter;
use super::close::check_close;
use super::descriptors::holders_of;
use super::identity::identity;
use super::lock::{LockedFile, Locking, busy, refuse_swmr_writer};
use super::open::open_regular;
use super::replace::OldFile;
use super::temporary::{Temporary, already_exists};
use crate::model::{Context, Result, bail};

/// What becomes of a file that already has the name of a new one. It is looked for twice: at the start, so that no work
/// is wasted, and when the new file gets its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// It is replaced, unless it is protected or a writer has it.
    Replace,
    /// It is an error.
    Refuse,
}

/// Whether a new file's contents are synced before it gets its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Syncing {
    Never,
    IfReplacing,
    Done,
}

/// A file that has its name, or a new one that has a temporary name until it is [published](Self::publish). Dropped
/// before that, it leaves nothing.
#[derive(Debug)]
pub struct WriterFile {
    file: LockedFile,
    temporary: Option<(Temporary, Existing)>,
    /// The absolute path that the file has or will get.
    path: PathBuf,
    locking: Locking,
    admits_readers: bool,
    is_name_synced: bool,
    spares_open_file: bool,
    bulk_writer: OnceLock<BulkWriter>,
}

impl WriterFile {
    /// Starts a file that replaces any other at `path`.
    pub fn create(path: &Path) -> Result<Self> {
        Self::start(path, Existing::Replace, Locking::default())
    }

    /// Starts a file that replaces nothing.
    pub fn create_new(path: &Path) -> Result<Self> {
        Self::start(path, Existing::Refuse, Locking::default())
    }

    /// Starts a file under a temporary name. `locking` applies both to it and to the file that it replaces.
    pub fn start(path: &Path, existing: Existing, locking: Locking) -> Result<Self> {
        let start = || -> Result<Self> {
            let mut path = std::path::absolute(path)?;
            let mut old = None;
            if path.symlink_metadata().is_ok() {
                if existing == Existing::Refuse {
                    return Err(already_exists().into());
                }
                old = OldFile::claim(&path, locking)?;
                path = follow_links(path)?;
            }
            let (file, temporary) = match old {
                Some(old) => old.start_successor(folder_of(&path), &path)?,
                None => Temporary::create_in(folder_of(&path), &path, File::options())?,
            };
            Ok(Self { temporary: Some((temporary, existing)), ..Self::named(file, path, locking) })
        };
        start().context(|| path.display())
    }

    /// Opens an existing file, with an editor's lock.
    pub fn edit(path: &Path, locking: Locking) -> Result<Self> {
        let file = Self::open(path, &mut File::options(), locking).context(|| path.display())?;
        Ok(Self { is_name_synced: true, ..file })
    }

    /// Like [`edit`](Self::edit), or [`start_in_place`](Self::start_in_place) if the file is missing or empty.
    pub fn edit_or_create(path: &Path, locking: Locking) -> Result<Self> {
        let this = Self::open(path, File::options().create(true), locking).context(|| path.display())?;
        if this.file.metadata().context(|| path.display())?.len() == 0 {
            this.file.keep_our_readers_out();
        }
        Ok(this)
    }

    /// Makes an empty file at `path` itself, with an editor's lock. What a file there held is lost at once.
    pub fn start_in_place(path: &Path, existing: Existing, locking: Locking) -> Result<Self> {
        let start = || -> Result<Self> {
            refuse_swmr_writer(path, locking)?;
            let this =
                Self::open(path, File::options().create(true).create_new(existing == Existing::Refuse), locking)?;
            match existing {
                _ if this.file.metadata()?.len() == 0 => {}
                // Another writer was quicker to lock it.
                Existing::Refuse => return Err(already_exists().into()),
                Existing::Replace if holders_of(&this.file)?.our_readers => {
                    return Err(busy("the file is open for reading in this process"));
                }
                Existing::Replace => {
                    this.file.set_len(0)?;
                    // ext4 writes out an emptied file at its next close, which costs nothing while it is still empty.
                    drop(open_regular(path, File::options().read(true), 0));
                }
            }
            this.file.keep_our_readers_out();
            Ok(this)
        };
        start().context(|| path.display())
    }

    fn open(path: &Path, options: &mut OpenOptions, locking: Locking) -> Result<Self> {
        let (file, _) = open_regular(path, options.read(true).write(true), 0)?;
        let mut this = Self::named(file, std::path::absolute(path)?, locking);
        this.file.lock_as_editor(locking)?;
        // If the file was replaced before we had the lock, our changes would go to one that has no name.
        if this.file.is_locked() && identity(&this.file.metadata()?) != identity(&path.metadata()?) {
            return Err(busy("the file was replaced while it was being opened"));
        }
        Ok(this)
    }

    fn named(file: File, path: PathBuf, locking: Locking) -> Self {
        let file = LockedFile::unlocked(file);
        Self {
            file,
            temporary: None,
            path,
            locking,
            admits_readers: false,
            is_name_synced: false,
            spares_open_file: false,
            bulk_writer: OnceLock::new(),
        }
    }

    /// Whether a file that the program has open is renamed over, instead of being given the new contents.
    pub fn spare_open_file(&mut self, spare: bool) {
        self.spares_open_file = spare;
    }

    /// The absolute path at which other processes find it now.
    pub fn present_path(&self) -> &Path {
        self.temporary.as_ref().map_or(&self.path, |(temporary, _)| temporary.path())
    }

    /// Keeps out all who lock, until this is dropped. A new file needs that if it is written after it has its name.
    pub fn lock(&mut self) -> Result<()> {
        self.file.lock_as_editor(self.locking).context(|| self.path.display())
    }

    /// From now on, the lock keeps out only other writers.
    pub fn admit_readers(&mut self) -> Result<()> {
        self.admits_readers = true;
        self.file.admit_readers().context(|| self.path.display())
    }

    /// From now on, readers rely on [`set_changing`](Self::set_changing) to learn of changes.
    pub fn count_changes(&mut self) {
        self.file.count_changes();
    }

    /// Tells readers that bytes which they may be reading are about to be replaced, or that they have been.
    pub fn set_changing(&mut self, is_changing: bool) {
        self.file.set_changing(is_changing);
    }

    /// Waits for a few milliseconds at most, if a reader has asked for that.
    pub fn wait_for_readers(&self) {
        self.file.wait_for_readers();
    }

    /// The open file. Publishing can make it another one, with the same contents.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// The way to write large parts of the [`file`](Self::file).
    pub fn bulk_writer(&self) -> &BulkWriter {
        self.bulk_writer.get_or_init(|| BulkWriter::new(self.file.shared()))
    }

    /// Publishes the file, after which nothing more is written to it.
    pub fn finish(&mut self) -> Result<()> {
        match self.temporary {
            Some(_) => self.publish(),
            None => check_close(&self.file).context(|| self.path.display()),
        }
    }

    /// Gives the file its final name. If that replaces another file, the new contents are synced first, so that a
    /// power cut leaves one of the two.
    pub fn publish(&mut self) -> Result<()> {
        self.take_name(Syncing::IfReplacing).context(|| self.path.display())
    }

    /// Syncs, publishes, and syncs the folder: the file survives a power cut as it is now.
    pub fn publish_durably(&mut self) -> Result<()> {
        self.file.sync_data().context(|| self.path.display())?;
        self.take_name(Syncing::Done).context(|| self.path.display())?;
        self.sync_name().context(|| self.path.display())
    }

    /// Gives the file its final name. That is safe against a kill, but a power cut can lose both it and what it replaces.
    pub fn publish_unsynced(&mut self) -> Result<()> {
        self.take_name(Syncing::Never).context(|| self.path.display())
    }

    fn take_name(&mut self, syncing: Syncing) -> Result<()> {
        let Some((temporary, existing)) = &self.temporary else { return Ok(()) };
        check_close(&self.file)?;
        if *existing == Existing::Refuse {
            temporary.rename_to_new(&self.path)?;
        } else if let Some(old) = OldFile::claim(&self.path, self.locking)? {
            if syncing == Syncing::IfReplacing {
                self.file.sync_data()?;
            }
            let old = old.spared_if_open(self.spares_open_file);
            if let Some(overwritten) = old.replace(&self.path, &self.file, temporary, syncing != Syncing::Never)? {
                if std::mem::replace(&mut self.file, overwritten).counts_changes() {
                    self.file.count_changes();
                }
                self.bulk_writer.take();
                self.is_name_synced = true;
                if self.admits_readers {
                    self.file.admit_readers()?;
                }
            }
        } else {
            temporary.rename_over(&self.path)?;
        }
        self.temporary = None;
        Ok(())
    }

    fn sync_name(&mut self) -> io::Result<()> {
        // Windows cannot open a folder as a file.
        if cfg!(unix) && !self.is_name_synced {
            File::open(folder_of(&self.path))?.sync_all()?;
            self.is_name_synced = true;
        }
        Ok(())
    }
}

/// Unlike `fs::canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(mut path: PathBuf) -> Result<PathBuf> {
    /// Linux gives up after as many.
    const MOST_LINKS: usize = 40;

    for _ in 0..=MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path = folder_of(&path).join(target);
    }
    bail!(InvalidInput, "its symbolic links form a loop")
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

impl Write for WriterFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if BulkWriter::suits(bytes.len()) {
            self.bulk_writer().announce(self.file().stream_position()?, bytes.len());
        }
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}

impl Seek for WriterFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file().seek(to)
    }
}
