//! What objects ask of the layers above them. A plain read of a file that stays as it is calls none of it.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use array_core::internal::{Plan, Target};
use array_core::{Error, Result};
use h5_format::Address;
use h5_format::message::SymbolTable;

use crate::objects::{Container, Dataset, Descent, NamedLink, Pointers, Stored};
use crate::store::{State, Store};
use crate::structure::Header;

/// How a reader learns that its file has changed.
pub(crate) enum Mode {
    /// It cannot change, since a writer is only just opening it.
    Fixed,
    /// Any program may write to it, which ends `state`.
    Followed { state: Arc<State>, follower: Arc<dyn Follow> },
    /// This is a writer's own view, and the writer tells.
    View(Arc<dyn Watch>),
}

/// Reads a snapshot, and tells whether the result is right even if the file has changed meanwhile.
pub(crate) type Round<'a> = dyn FnMut(&Arc<Container>) -> Result<bool> + 'a;

/// Takes over the reads that a writer has overtaken.
pub(crate) trait Follow: Send + Sync {
    /// Runs `round` on one new snapshot after another, until the state of one holds or the result is right anyway.
    fn retry(self: Arc<Self>, round: &mut Round) -> Result<()>;

    /// Adds to an error that a writer is, or may be, the reason why the file seems corrupt.
    fn explain(&self, error: Error) -> Error;

    /// Fills `target` anew with the elements of `dataset`.
    fn refill(self: Arc<Self>, dataset: &Dataset, plan: &Plan, target: &mut Target) -> Result<()>;

    /// See [`Dataset::refresh`].
    fn refresh(self: Arc<Self>, dataset: &Dataset) -> Result<Dataset>;
}

/// Tells a reader what a writer has done to the file since the reader was made.
pub trait Watch: Send + Sync {
    /// A number that changes whenever metadata is rewritten, which makes cached pages useless.
    fn generation(&self) -> u64;

    /// Fails if an object is no longer as this reader knows it.
    fn check(&self, object: Address) -> Result<()>;

    /// Learns that a program has asked where the elements of a dataset lie, and so may rely on their staying there.
    fn note_located(&self, dataset: Address);

    /// Where the reader comes from. `None` if the writer made it for its own look-ups.
    fn origin(&self) -> Option<ViewOrigin>;
}

/// Which writer made a view, and when.
#[derive(Clone, Copy, Debug)]
pub struct ViewOrigin {
    /// The writer's serial number.
    pub writer: u64,
    /// The time by that writer's clock, which counts views.
    pub time: u64,
}

/// Takes the place of the steps of a read that damage would end, and gives what is intact.
pub(crate) trait Salvage: Any + Send + Sync {
    fn header(&self, store: &Store, address: Address) -> Result<Header>;

    /// Sees the copy of a group's symbol table message that its parent holds.
    fn note_table(&self, group: Address, table: SymbolTable);

    fn find_link(&self, file: &Container, group: &Header, name: &[u8]) -> Result<Option<NamedLink>>;

    fn storage(&self, dataset: &Dataset) -> Result<Stored>;

    /// One element, or nothing for zeros.
    fn fill_bytes(&self, dataset: &Dataset) -> Result<Vec<u8>>;

    /// Follows the pointers in `target`.
    fn resolve(&self, target: &mut Target, pointers: Pointers) -> Result<()>;

    /// Why the first of the dataset's lost values is lost, if any is.
    fn first_loss(&self, dataset: &Dataset, descent: &Descent) -> Result<Option<Error>>;
}

/// Finds and opens the files that a file names, as far as that is allowed.
pub(crate) trait OtherFileAccess: Send + Sync {
    /// The real path behind a `name` that the file at `holder` holds, or `None` if it is allowed but missing.
    fn locate(&self, holder: Option<&Path>, name: &[u8], role: Role) -> Result<Option<PathBuf>>;

    /// Opens an HDF5 file that has been located.
    fn open(self: Arc<Self>, path: PathBuf) -> Result<Arc<Container>>;
}

/// What another file is to the one that names it, which decides where it is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The target of an external link or of a reference.
    Linked,
    VirtualSource,
    /// External storage.
    RawData,
    /// A member of a file in several parts.
    Part,
}
