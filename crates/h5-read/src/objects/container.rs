//! One snapshot of an open file: its superblock, and the way to its shared messages and to other files.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use array_core::Result;
use array_core::internal::{Context, Home, bail, ensure, error};
use h5_format::message::{MessageType, Part, Shared, SharedMessageTable};
use h5_format::superblock::Superblock;
use h5_format::{Address, Decoder, shared_messages};

use crate::objects::{FirstPaths, Group, Mode, Node, OtherFileAccess, Role, Salvage, SourceFiles};
use crate::store::{Place, Resources, Store};
use crate::structure::{
    Damage, FractalHeap, Header, SALVAGE_ADVICE, extension_address, is_marked_open, read_extension, stated_size,
};

/// Ends the error for elements that another file fails to supply.
pub(crate) const FILL_ADVICE: &str = "OpenOptions::fill_missing gives fill values instead";

/// What all snapshots of one open file share. None of it changes.
pub(crate) struct Opening {
    /// Stands for the file in errors.
    pub name: String,
    /// The absolute path. A file that is opened from a `Source` has none.
    pub path: Option<PathBuf>,
    pub home: Home,
    pub resources: Arc<Resources>,
    pub other_files: Arc<dyn OtherFileAccess>,
    pub fills_missing: bool,
    pub expects_writer: bool,
}

impl Opening {
    /// The real path of a file that this one names, or `None` if it is allowed but missing.
    pub fn locate(&self, name: &[u8], role: Role) -> Result<Option<PathBuf>> {
        self.other_files.locate(self.path.as_deref(), name, role)
    }
}

pub(crate) struct Container {
    store: Store,
    opening: Arc<Opening>,
    mode: Mode,
    salvage: Option<Box<dyn Salvage>>,
    superblock: Superblock,
    extension: Option<Header>,
    root: Header,
    first_paths: OnceLock<FirstPaths>,
    source_files: SourceFiles,
}

impl Container {
    /// Reads the superblock's extension and the root's header.
    pub fn open(
        mut store: Store,
        superblock: Superblock,
        opening: Arc<Opening>,
        mode: Mode,
        salvage: Option<Box<dyn Salvage>>,
    ) -> Result<Arc<Self>> {
        let extension = extension_address(&superblock)
            .map(|address| read_extension(&mut store, address, Damage::tolerated_if(salvage.is_some())));
        let extension = extension.transpose().context(|| "superblock extension")?;
        let needed = stated_size(&store, &superblock);
        let size = store.input().len();
        // A writer raises the stored size before it has written that far.
        let may_be_short = is_marked_open(&superblock) || opening.expects_writer || salvage.is_some();
        ensure!(
            needed <= size || may_be_short,
            Corrupt,
            "truncated: it has {size} of its {needed} bytes; {SALVAGE_ADVICE}"
        );
        let root = read_header(&store, salvage.as_deref(), superblock.root).context(|| "root group")?;
        let first_paths = OnceLock::new();
        let source_files = SourceFiles::default();
        Ok(Arc::new(Self { store, opening, mode, salvage, superblock, extension, root, first_paths, source_files }))
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn opening(&self) -> &Opening {
        &self.opening
    }

    pub fn mode(&self) -> &Mode {
        &self.mode
    }

    pub fn salvage(&self) -> Option<&dyn Salvage> {
        self.salvage.as_deref()
    }

    pub fn superblock(&self) -> &Superblock {
        &self.superblock
    }

    pub fn extension(&self) -> Option<&Header> {
        self.extension.as_ref()
    }

    pub fn root(&self) -> &Header {
        &self.root
    }

    pub fn source_files(&self) -> &SourceFiles {
        &self.source_files
    }

    /// A record of damage for one traversal. It tolerates damage if the file is being salvaged.
    pub fn damage(&self) -> Damage {
        Damage::tolerated_if(self.salvage.is_some())
    }

    /// Whether what other files fail to supply is filled in. A salvage counts it among the losses.
    pub fn fills_missing(&self) -> bool {
        self.opening.fills_missing || self.salvage.is_some()
    }

    /// Whether both are snapshots of one opening of a file.
    pub fn is_same_file(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.opening, &other.opening)
    }

    /// Names the file, and an object in it, in an error.
    pub fn place_of(&self, object: impl std::fmt::Display) -> String {
        let name = &self.opening.name;
        if name.is_empty() { object.to_string() } else { format!("{name}: {object}") }
    }

    pub fn header(&self, address: Address) -> Result<Header> {
        read_header(&self.store, self.salvage(), address)
    }

    /// Opens an HDF5 file that this one names. `None` if it is allowed but missing.
    pub fn try_open_other(&self, name: &[u8], role: Role) -> Result<Option<Arc<Self>>> {
        let path = self.opening.locate(name, role)?;
        path.map(|path| self.opening.other_files.clone().open(path)).transpose()
    }

    pub fn open_other(&self, name: &[u8]) -> Result<Arc<Self>> {
        self.try_open_other(name, Role::Linked)?.ok_or_else(|| missing_file(name))
    }

    /// The first path of each object, which takes a walk of the whole file.
    pub fn first_paths(self: &Arc<Self>) -> &FirstPaths {
        self.first_paths.get_or_init(|| FirstPaths::new(&Group(Node::root(self.clone()))))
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
        let d = &mut Decoder::new(part.bytes, self.store.sizes());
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
            let header = store.cached(place, 0, || {
                let header = self.header(address)?;
                let weight = header.weight();
                Ok((header, weight))
            })?;
            let frame = header.first(kind).ok_or_else(|| error!(Corrupt, "the {place} has no {kind} to share"))?;
            let part = header.part(frame);
            let d = &mut Decoder::new(part.bytes, store.sizes());
            if !part.is_shared {
                return decode(d).context(|| header.place_of(kind));
            }
            shared = Shared::decode(d)?;
        }
        let Shared::InHeap(id) = shared else { bail!(Corrupt, "a shared {kind} leads from header to header") };
        self.shared_heap(kind)?.with_object(store, &id, |bytes| decode(&mut Decoder::new(bytes, store.sizes())))
    }

    fn shared_heap(&self, kind: MessageType) -> Result<Arc<FractalHeap>> {
        let missing = || error!(Corrupt, "a {kind} is shared, but the file has no heap for it");
        let extension = self.extension.as_ref().ok_or_else(missing)?;
        let table = extension.decode(&self.store, MessageType::SHARED_MESSAGE_TABLE, SharedMessageTable::decode)?;
        let SharedMessageTable { address, index_count } = table.ok_or_else(missing)?;
        let size = shared_messages::Table::size(index_count, self.store.sizes()) as u64;
        let table = self.store.decode_cached(Place("shared message table", address), 0, size, |d| {
            shared_messages::Table::decode(d, index_count)
        })?;
        FractalHeap::open(&self.store, table.heap(kind).ok_or_else(missing)?)
    }
}

fn read_header(store: &Store, salvage: Option<&dyn Salvage>, address: Address) -> Result<Header> {
    salvage.map_or_else(|| Header::read(store, address), |salvage| salvage.header(store, address))
}

pub(crate) fn missing_file(name: &[u8]) -> array_core::Error {
    error!(NotFound, "there is no file {:?}", String::from_utf8_lossy(name))
}
