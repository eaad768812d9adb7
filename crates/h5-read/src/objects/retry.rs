//! Wraps a plain read, so that its result is never one that a writer has spoiled.
//!
//! A [`Container`] with its caches is a *snapshot* of a file. After each read its [`Mode`] tells whether that is still
//! valid, as it nearly always is. If not, the result is dropped, and the read is retried on newer snapshots. While a
//! writer goes on, none stays valid for long, so each read says what makes its result *sure* all the same: usually that
//! the next snapshot agrees.

use std::cell::Cell;
use std::io;
use std::sync::Arc;

use array_core::internal::{Backend, Plan, Target, ensure, error};
use array_core::{DynArray, Error, Result};
use h5_format::Address;
use h5_format::message::MessageType;

use crate::objects::{Container, Follow, Mode, Name, Node, read_with};
use crate::store::State;

/// Beside a writer that counts its changes, variable-length elements get this many rounds to fit between two commits.
const ROUNDS_BETWEEN_COMMITS: u32 = 6;

/// Whether a result is sure, given the one from the snapshot before, if that had one.
pub(crate) type IsSure<'a, T> = &'a dyn Fn(Option<&T>, &T) -> bool;

/// Takes any result as sure. It suits reads that fail if a writer has spoiled them.
pub(crate) fn at_once<T>(_: Option<&T>, _: &T) -> bool {
    true
}

pub(crate) fn if_repeated<T: PartialEq>(before: Option<&T>, now: &T) -> bool {
    before == Some(now)
}

/// Takes a find as sure, and a miss once it repeats. A search misses what moves from one node to the next at that moment.
pub(crate) fn if_found<T>(before: Option<&Option<T>>, now: &Option<T>) -> bool {
    now.is_some() || before.is_some_and(Option::is_none)
}

/// Takes a listing, sorted by name, as sure if it has all that the one before had. It may have grown.
pub(crate) fn if_none_vanished<T>(before: Option<&Vec<T>>, now: &[T], name: fn(&T) -> &[u8]) -> bool {
    let is_there = |item| now.binary_search_by(|other| name(other).cmp(name(item))).is_ok();
    before.is_some_and(|before| before.iter().all(is_there))
}

/// Takes a header as sure if it is one block, or has the kinds of message that it had before. A continuation can be
/// newer than the block that leads to it, and so lack or repeat messages.
pub(crate) fn if_header_is_whole(before: Option<&Node>, now: &Node) -> bool {
    fn kinds(node: &Node) -> impl Iterator<Item = MessageType> {
        let kinds = node.header().frames.iter().map(|frame| frame.kind);
        kinds.filter(|&kind| kind != MessageType::ATTRIBUTE && kind != MessageType::LINK)
    }
    now.header().continuations.is_empty() || before.is_some_and(|before| kinds(before).eq(kinds(now)))
}

/// Runs `read` on new snapshots until the state of one holds, or its result is sure.
pub(crate) fn retry<T>(
    follower: &Arc<impl Follow + ?Sized>,
    is_sure: IsSure<T>,
    mut read: impl FnMut(&Arc<Container>) -> Result<T>,
) -> Result<T> {
    let mut last = None;
    follower.clone().retry(&mut |snapshot| {
        let before = last.take();
        Ok(is_sure(before.as_ref(), last.insert(read(snapshot)?)))
    })?;
    Ok(last.expect("the last round has succeeded"))
}

pub(crate) fn being_written(cause: Option<Error>) -> Error {
    let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
    io::Error::new(
        io::ErrorKind::WouldBlock,
        format!("the file is being written, and this cannot be read just now{cause}"),
    )
    .into()
}

impl Container {
    pub fn state(&self) -> Option<&Arc<State>> {
        if let Mode::Followed { state, .. } = self.mode() { Some(state) } else { None }
    }

    /// Whether the file's writer tells of each change, so that a state holds between any two of them.
    pub fn has_counting_writer(&self) -> bool {
        self.state().is_some_and(|state| state.has_counting_writer())
    }

    pub fn follower(&self) -> Result<&Arc<dyn Follow>> {
        match self.mode() {
            Mode::Followed { follower, .. } => Ok(follower),
            _ => Err(error!(InvalidInput, "this is a writer's view; ask the writer for a new one")),
        }
    }

    /// Runs a `read` of the object at `address`. In a writer's view, it fails if the writer has changed that object.
    #[inline]
    pub fn while_current<T>(&self, address: Address, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let check = || if let Mode::View(watch) = self.mode() { watch.check(address) } else { Ok(()) };
        check()?;
        let result = read();
        // The writer can be on another thread.
        check().and(result)
    }

    /// Runs a `read` of the object at `address` in this snapshot. `None` if a writer has overtaken it.
    #[inline]
    pub fn attempt<T>(&self, address: Address, read: impl FnOnce() -> Result<T>) -> Option<Result<T>> {
        let Mode::Followed { state, follower } = self.mode() else { return Some(self.while_current(address, read)) };
        if state.is_outdated() {
            return None;
        }
        let result = read();
        state.vouches_for(&result).then(|| result.map_err(|error| follower.explain(error)))
    }

    /// Runs `read` on this snapshot, or else on newer ones until its result is sure.
    #[inline]
    pub fn with_retries<T>(
        self: &Arc<Self>,
        address: Address,
        is_sure: IsSure<T>,
        read: impl Fn(&Arc<Self>) -> Result<T>,
    ) -> Result<T> {
        self.attempt(address, || read(self)).unwrap_or_else(|| retry(self.follower()?, is_sure, &read))
    }

    /// This snapshot, or a newer one if it is outdated.
    pub fn newest(self: &Arc<Self>) -> Arc<Self> {
        self.with_retries(self.root().address, &at_once, |newest| Ok(newest.clone())).unwrap_or_else(|_| self.clone())
    }

    /// Fills `target` with variable-length elements of `array`, from a snapshot that holds, or else once two have
    /// given the same. What they point to has no checksum, and its place can be given to another value.
    pub fn fill_when_repeated(
        &self,
        array: &dyn Backend,
        plan: &Plan,
        target: &mut Target,
        fill: impl Fn(&Arc<Self>, &mut Target) -> Result<()>,
    ) -> Result<()> {
        let rounds = Cell::new(0);
        let is_sure = |before: Option<&DynArray>, now: &DynArray| {
            rounds.set(rounds.get() + 1);
            let may_yet_hold = self.has_counting_writer() && rounds.get() < ROUNDS_BETWEEN_COMMITS;
            !may_yet_hold && before.is_some_and(|before| before.is_identical(now))
        };
        let values = retry(self.follower()?, &is_sure, |snapshot| {
            read_with(plan, array.stored_dtype(), array.read_limits(), &|target| fill(snapshot, target))
        })?;
        target.restart();
        target.put(0, &values, 0..plan.len())
    }
}

impl Node {
    /// Opens the object at `address`, or if a writer has overtaken `container`, the one that is at `path` by now.
    pub(crate) fn open(container: &Arc<Container>, address: Address, path: Option<Name>) -> Result<Self> {
        match container.attempt(address, || container.header(address)) {
            Some(header) => Ok(Self::new(container.clone(), header?, path)),
            None => retry(container.follower()?, &if_header_is_whole, |newer| find_in(newer, address, path.clone())),
        }
    }

    /// Runs `read` on this node, or else on the same object in newer snapshots until its result is sure.
    #[inline]
    pub(crate) fn with_retries<T>(&self, is_sure: IsSure<T>, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        self.container().with_retries(self.header().address, is_sure, |snapshot| {
            if Arc::ptr_eq(snapshot, self.container()) { read(self) } else { read(&self.in_snapshot(snapshot)?) }
        })
    }

    /// The same object in another snapshot. It is found by its path, since its address may have been given to another.
    pub(crate) fn in_snapshot(&self, snapshot: &Arc<Container>) -> Result<Self> {
        let node = find_in(snapshot, self.header().address, self.known_path().cloned())?;
        ensure!(node.id() == self.id(), NotFound, "it has been replaced since it was opened");
        Ok(node)
    }
}

/// Opens what is at `path` in `snapshot`, or without an absolute path what is at `address`.
fn find_in(snapshot: &Arc<Container>, address: Address, path: Option<Name>) -> Result<Node> {
    match &path {
        Some(path) if path.bytes().starts_with(b"/") => Node::root(snapshot.clone()).find_in_own_snapshot(path.bytes()),
        _ => Node::read(snapshot, address, path),
    }
}
