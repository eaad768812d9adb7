//! Opens and creates files, and keeps the list of those that are open.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};
use std::{fs, thread};

use arrayio::h5::{Locking, Storage, Writer};
use arrayio::{Result, fork_generation};

use super::file::{File, Home, Mode};
use super::options;
use crate::c::{Image, ImageUse, runtime};
use crate::failure::{ensure, error, lock};
use crate::properties::{Class, Properties};

// The flags `H5F_ACC_*`.
pub const READ_WRITE: u32 = 0x01;
pub const TRUNCATE: u32 = 0x02;
pub const EXCLUSIVE: u32 = 0x04;
pub const SWMR_WRITE: u32 = 0x20;
pub const SWMR_READ: u32 = 0x40;

/// A file's device and inode, with the generation of the process that has it open.
type Identity = (u64, u64, usize);

static OPEN: Mutex<BTreeMap<Identity, Weak<File>>> = Mutex::new(BTreeMap::new());
/// It is held while a file is looked for and opened, so that two threads do not both open it.
static TURN: Mutex<()> = Mutex::new(());
pub static FINISHES_AT_EXIT: AtomicBool = AtomicBool::new(true);

/// One call of `H5Fopen` or `H5Fcreate`.
pub struct Opening {
    pub file: Arc<File>,
    pub name: PathBuf,
    pub flags: u32,
    pub access: Arc<Properties>,
    /// What `H5Fget_vfd_handle` points to.
    pub descriptor: OnceLock<(fs::File, i32)>,
}

impl Opening {
    fn new(file: Arc<File>, name: &Path, flags: u32, mut access: Arc<Properties>) -> Result<Arc<Self>> {
        if flags & SWMR_WRITE != 0 {
            file.edit(Writer::start_swmr)?;
        }
        if access.access.image.is_some() {
            // The program's callbacks free an image rightly only if the list lets go of it before the file does.
            Arc::make_mut(&mut access).access.image = None;
        }
        let flags = flags & (READ_WRITE | SWMR_WRITE | SWMR_READ);
        Ok(Arc::new(Self { file, name: name.into(), flags, access, descriptor: OnceLock::new() }))
    }

    pub fn again(&self) -> Arc<Self> {
        let Self { file, name, flags, access, .. } = self;
        let descriptor = OnceLock::new();
        Arc::new(Self { file: file.clone(), name: name.clone(), flags: *flags, access: access.clone(), descriptor })
    }

    pub fn open(name: &Path, flags: u32, access: Arc<Properties>) -> Result<Arc<Self>> {
        let is_writable = flags & READ_WRITE != 0;
        let file = if let Some(image) = image_to_open(name, is_writable, &access)? {
            let label = name.to_string_lossy();
            let mode = if is_writable {
                options::for_editing(&access).name(label).edit_on(image.clone())?.into()
            } else {
                Mode::Read(options::for_reading(&access).locking(Locking::Off).open_source(image.clone(), label)?)
            };
            Arc::new(File::new(mode, Home::Memory(image)))
        } else {
            match find(name) {
                (Some(file), _) => file,
                (None, _turn) if is_writable => enlist(edit(name, &access)?.into(), name)?,
                (None, _turn) => {
                    enlist(Mode::Read(options::for_reading(&access).swmr(flags & SWMR_READ != 0).open(name)?), name)?
                }
            }
        };
        ensure!(file.is_writable() || !is_writable, Io, "{name:?} is already open for reading only");
        Self::new(file, name, flags, access)
    }

    pub fn create(name: &Path, flags: u32, creation: &Properties, access: Arc<Properties>) -> Result<Arc<Self>> {
        let options = options::for_creating(creation, &access, flags & SWMR_WRITE != 0);
        let file = if access.access.is_only_in_memory() {
            let image = Image::empty(&access.access.memory, ImageUse::File);
            let writer = options.name(name.to_string_lossy()).create_on(image.clone())?;
            Arc::new(File::new(writer.into(), Home::Memory(image)))
        } else {
            let (open, _turn) = find(name);
            ensure!(open.is_none(), Io, "{name:?} cannot be truncated, since it is already open");
            let writer = if flags & TRUNCATE != 0 { options.create(name) } else { options.create_new(name) }?;
            enlist(writer.into(), name)?
        };
        file.made_with.get_or_init(|| creation.clone());
        Self::new(file, name, flags | READ_WRITE, access)
    }
}

/// As in libhdf5, an empty file becomes a new one.
fn edit(name: &Path, access: &Properties) -> Result<Writer> {
    if fs::metadata(name).is_ok_and(|metadata| metadata.len() == 0) {
        return options::for_creating(&Properties::new(Class::FileCreate), access, false).edit_or_create(name);
    }
    options::for_editing(access).edit(name)
}

/// The bytes of a file that is to be kept in memory. A file that the core driver only reads stays on the disk.
fn image_to_open(name: &Path, is_writable: bool, properties: &Properties) -> Result<Option<Image>> {
    let access = &properties.access;
    if let Some(image) = &access.image {
        ensure!(access.is_only_in_memory(), Unsupported, "an image needs the core driver without a backing store");
        return image.copy_for_file().map(Some);
    }
    if !is_writable || !access.is_only_in_memory() {
        return Ok(None);
    }
    let mut image = Image::empty(&access.memory, ImageUse::File);
    image.write_at(&fs::read(name).map_err(|cause| error!(Io, "{name:?}: {cause}"))?, 0)?;
    Ok(Some(image))
}

fn identity(path: &Path) -> std::io::Result<Identity> {
    fs::metadata(path).map(|metadata| (metadata.dev(), metadata.ino(), fork_generation()))
}

/// The file at `path` if it is open, and the turn to open it.
fn find(path: &Path) -> (Option<Arc<File>>, MutexGuard<'static, ()>) {
    let turn = lock(&TURN);
    let Ok(identity) = identity(path) else { return (None, turn) };
    loop {
        let listed = lock(&OPEN).get(&identity).map(Weak::upgrade);
        match listed {
            // Another thread is just finishing it.
            Some(None) => thread::yield_now(),
            file => return (file.flatten(), turn),
        }
    }
}

pub fn is_open(path: &Path) -> bool {
    find(path).0.is_some()
}

/// Takes a file off the list when it is dropped.
struct Listing(Identity);

impl Drop for Listing {
    fn drop(&mut self) {
        lock(&OPEN).remove(&self.0);
    }
}

fn enlist(mode: Mode, path: &Path) -> Result<Arc<File>> {
    static HANDLER: OnceLock<Result<()>> = OnceLock::new();
    HANDLER.get_or_init(|| runtime::at_exit(finish_at_exit)).clone()?;
    let identity = identity(path)?;
    let mut file = File::new(mode, Home::Disk(path::absolute(path)?));
    file.guard = Some(Box::new(Listing(identity)));
    let file = Arc::new(file);
    lock(&OPEN).insert(identity, Arc::downgrade(&file));
    Ok(file)
}

/// The files on disk that this process is writing.
pub fn being_written() -> Vec<Arc<File>> {
    let mut files: Vec<_> = lock(&OPEN).values().filter_map(Weak::upgrade).collect();
    files.retain(|file| file.is_writable() && !file.is_inherited());
    files
}

/// Like libhdf5, this saves the files that a program has not closed.
extern "C" fn finish_at_exit() {
    if FINISHES_AT_EXIT.load(Ordering::Relaxed) {
        for file in being_written() {
            if let Ok(Err(error)) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| file.finish())) {
                eprintln!("arrayio: {error}");
            }
        }
    }
}
