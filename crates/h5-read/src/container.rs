//! What all handles of one open file share: its superblock, and the way to its shared messages and to other files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use array_core::Result;
use array_core::internal::{Context, Input, bail, ensure, error};
use h5_format::message::{CacheImage, MessageType, Part, Shared, SharedMessageTable};
use h5_format::superblock::{self, SIGNATURE, Superblock};
use h5_format::{Address, Decoder, shared_messages};

use crate::File;
use crate::group::FirstPaths;
use crate::live::{Origin, State};
use crate::options::Session;
use crate::other_files::IfMoved;
use crate::parts;
use crate::salvage::ADVICE;
use crate::store::{Place, Store};
use crate::structure::fractal_heap::FractalHeap;
use crate::structure::header::Header;
use crate::virtual_dataset::SourceFiles;

pub(crate) struct Container {
    pub store: Store,
    pub name: String,
    /// Absolute. A file that is opened from a `Source` has none.
    pub path: Option<PathBuf>,
    pub superblock: Superblock,
    pub extension: Option<Header>,
    pub root: Header,
    first_paths: OnceLock<FirstPaths>,
    pub source_files: SourceFiles,
}

impl Container {
    /// Opens one view of a file; see [`Origin::open`].
    pub fn open(state: Arc<State>) -> Result<Arc<Self>> {
        let name = state.origin.name.clone();
        let path = state.origin.path.as_deref();
        let mut store = Store::of(&state);
        let superblock = read_superblock(&mut store).context(|| &name)?;
        if is_marked_open(&superblock) {
            state.note_open_mark();
        }
        let mut store = parts::join(store, &superblock, path).context(|| &name)?;
        store.state = Some(state.clone());
        store.home = state.origin.home.clone();
        if store.session.options.salvage {
            let salvage = store.salvage.insert(Box::default());
            superblock.root_table.into_iter().for_each(|table| salvage.remember_table(superblock.root, table));
        }
        Self::with_superblock(store, superblock, name, path)
    }

    /// Opens a file for a writer, which can change neither one in several parts nor a damaged one.
    pub fn open_whole(
        input: Input<'static>,
        name: String,
        path: Option<&Path>,
        session: Arc<Session>,
    ) -> Result<Arc<Self>> {
        let mut store = Store::new(input, session);
        let superblock = read_superblock(&mut store).context(|| &name)?;
        ensure!(!store.session.options.salvage, InvalidInput, "{name}: a file cannot be salvaged in place; copy it");
        parts::refuse(&store, &superblock).context(|| &name)?;
        Self::with_superblock(store, superblock, name, path)
    }

    pub fn with_superblock(
        mut store: Store,
        superblock: Superblock,
        name: String,
        path: Option<&Path>,
    ) -> Result<Arc<Self>> {
        let (extension, root) = read_start(&mut store, &superblock).context(|| &name)?;
        let path = path.map(Path::to_path_buf);
        let first_paths = OnceLock::new();
        let source_files = Default::default();
        Ok(Arc::new(Self { store, name, path, superblock, extension, root, first_paths, source_files }))
    }

    /// The real path of a file that this one names, or `None` if it is allowed but missing.
    pub fn locate(&self, name: &[u8], if_moved: IfMoved) -> Result<Option<PathBuf>> {
        self.store.session.options.other_files.resolve(self.path.as_deref(), name, if_moved)
    }

    /// Opens an HDF5 file that this one names. `None` if it is allowed but missing.
    pub fn try_open_other(&self, name: &[u8]) -> Result<Option<Arc<Self>>> {
        let session = &self.store.session;
        let open = |path: PathBuf| {
            Origin::open(
                session.options.open_other_file(&path)?,
                path.display().to_string(),
                Some(&path),
                session.clone(),
            )
        };
        self.locate(name, IfMoved::LookBeside)?.map(open).transpose()
    }

    pub fn open_other(&self, name: &[u8]) -> Result<Arc<Self>> {
        self.try_open_other(name)?.ok_or_else(|| missing_file(name))
    }

    /// The first path of each object, which takes a walk of the whole file.
    pub fn first_paths(self: &Arc<Self>) -> &FirstPaths {
        self.first_paths.get_or_init(|| FirstPaths::new(&File::of(self.clone())))
    }

    /// Decodes the first message of a type that may be shared.
    pub fn decode_message<T>(
        &self,
        header: &Header,
        kind: MessageType,
        decode: impl FnOnce(&mut Decoder) -> Result<T>,
    ) -> Result<Option<T>> {
        let decoded = header.first(kind).map(|frame| self.decode_part(header.part(frame), kind, decode));
        decoded.transpose().context(|| header.place_of(kind))
    }

    /// Decodes a message, wherever it is kept.
    #[inline]
    pub fn decode_part<T>(
        &self,
        part: Part,
        kind: MessageType,
        decode: impl FnOnce(&mut Decoder) -> Result<T>,
    ) -> Result<T> {
        let d = &mut Decoder::new(part.bytes, self.store.sizes);
        if part.is_shared { self.decode_shared(Shared::decode(d)?, kind, decode) } else { decode(d) }
    }

    pub fn decode_shared<T>(
        &self,
        mut shared: Shared,
        kind: MessageType,
        decode: impl FnOnce(&mut Decoder) -> Result<T>,
    ) -> Result<T> {
        let store = &self.store;
        if let Shared::Committed(address) = shared {
            let place = Place("object header", address);
            let header = store.cached(place, 0, || Header::read(store, address).map(Header::with_weight))?;
            let frame = header.first(kind).ok_or_else(|| error!(Corrupt, "the {place} has no {kind} to share"))?;
            let part = header.part(frame);
            let d = &mut Decoder::new(part.bytes, store.sizes);
            if !part.is_shared {
                return decode(d).context(|| header.place_of(kind));
            }
            shared = Shared::decode(d)?;
        }
        let Shared::InHeap(id) = shared else { bail!(Corrupt, "a shared {kind} leads from header to header") };
        self.shared_heap(kind)?.with_object(store, &id, |bytes| decode(&mut Decoder::new(bytes, store.sizes)))
    }

    fn shared_heap(&self, kind: MessageType) -> Result<Arc<FractalHeap>> {
        let missing = || error!(Corrupt, "a {kind} is shared, but the file has no heap for it");
        let extension = self.extension.as_ref().ok_or_else(missing)?;
        let table = extension.decode(&self.store, MessageType::SHARED_MESSAGE_TABLE, SharedMessageTable::decode)?;
        let SharedMessageTable { address, index_count } = table.ok_or_else(missing)?;
        let size = shared_messages::Table::size(index_count, self.store.sizes) as u64;
        let table = self.store.decode_cached(Place("shared message table", address), 0, size, |d| {
            shared_messages::Table::decode(d, index_count)
        })?;
        FractalHeap::open(&self.store, table.heap(kind).ok_or_else(missing)?)
    }
}

pub(crate) fn missing_file(name: &[u8]) -> array_core::Error {
    error!(NotFound, "there is no file {:?}", String::from_utf8_lossy(name))
}

/// Version 3 is the first whose writers keep the status up to date.
pub(crate) fn is_marked_open(superblock: &Superblock) -> bool {
    superblock.version >= 3 && superblock.status != 0
}

pub(crate) fn find_superblock(store: &Store) -> Result<Option<u64>> {
    let size = SIGNATURE.len() as u64;
    for offset in superblock::possible_offsets().take_while(|offset| offset + size <= store.reach.size()) {
        if store.with_bytes(Address(offset), size, |bytes| Ok(bytes == SIGNATURE))? {
            return Ok(Some(offset));
        }
    }
    Ok(None)
}

/// Also sets the store's base and sizes.
fn read_superblock(store: &mut Store) -> Result<Superblock> {
    let offset = find_superblock(store)?.ok_or_else(|| error!(Corrupt, "not an HDF5 file: it has no signature"))?;
    let superblock = store.with_up_to(Address(offset), Superblock::MAX_SIZE, Superblock::decode);
    let superblock = superblock.context(|| format!("superblock at offset {offset}"))?;
    // A user block can have been added or removed since, so the stored base only tells the size.
    (store.base, store.sizes) = (offset, superblock.sizes);
    Ok(superblock)
}

/// The size that the file should have, with its user block.
pub(crate) fn stated_size(store: &Store, superblock: &Superblock) -> u64 {
    superblock.end_of_file.saturating_sub(superblock.base).saturating_add(store.base)
}

/// The superblock's extension and the root's header.
fn read_start(store: &mut Store, superblock: &Superblock) -> Result<(Option<Header>, Header)> {
    let extension = superblock.extension.filter(|_| superblock.version >= 2);
    let extension = extension.map(|address| read_extension(store, address));
    let extension = extension.transpose().context(|| "superblock extension")?;
    let needed = stated_size(store, superblock);
    let size = store.input.len();
    // A writer raises the stored size before it has written that far.
    let is_complete = needed <= size || is_marked_open(superblock) || store.session.options.swmr;
    ensure!(
        is_complete || store.salvage.is_some(),
        Corrupt,
        "truncated: it has {size} of its {needed} bytes; {ADVICE}"
    );
    let root = Header::read(store, superblock.root).context(|| "root group")?;
    Ok((extension, root))
}

fn read_extension(store: &mut Store, address: Address) -> Result<Header> {
    let header = Header::read(store, address)?;
    if let Some(CacheImage { address: Some(image), size }) =
        header.decode(store, MessageType::CACHE_IMAGE, CacheImage::decode)?
    {
        store.load_image(image, size)?;
        if store.is_growing() {
            // The space of an image that is done with can already hold the next, which is not committed yet.
            let superblock = store.with_up_to(Address(0), Superblock::MAX_SIZE, Superblock::decode)?;
            ensure!(superblock.extension == Some(address), Corrupt, "it was replaced while it was read");
        }
    }
    Ok(header)
}
