//! Reads files that a writer is changing.
//!
//! A [`Container`] with its caches describes one [`State`] of a file. After each read, the file's length and time of
//! modification tell whether that state still holds, as it nearly always does. If not, the result is dropped, and the
//! [`Origin`] repeats the read on a new container, a *view* of the file as it is by then.
//!
//! While the writer goes on, no view holds for long. libhdf5's SWMR writer leaves torn blocks, which fail their
//! checksums. Ours also moves chunks and gives their space to others, which nothing would show. So each kind of read says
//! what makes its result sure without a state that holds, usually that the next view agrees.

mod origin;
mod state;

use std::sync::Arc;

use array_core::internal::{Backend, Plan, Target, error, read_dyn};
use array_core::{DType, DynArray, Limits, Result};
use h5_format::Address;
pub(crate) use origin::{Origin, being_written};
pub(crate) use state::State;

use crate::Node;
use crate::container::Container;
use crate::name::Name;

/// Whether a result is sure, given that from the view before, if it had one.
pub(crate) type IsSure<'a, T> = &'a dyn Fn(Option<&T>, &T) -> bool;

/// For results that are right whenever there is no error.
pub(crate) fn at_once<T>(_: Option<&T>, _: &T) -> bool {
    true
}

pub(crate) fn if_repeated<T: PartialEq>(before: Option<&T>, now: &T) -> bool {
    before == Some(now)
}

/// A search misses what moves from one node to the next at that moment.
pub(crate) fn if_found<T>(before: Option<&Option<T>>, now: &Option<T>) -> bool {
    now.is_some() || before.is_some_and(Option::is_none)
}

/// For listings in the order of their names, which may grow from one view to the next.
pub(crate) fn if_none_vanished<T>(before: Option<&Vec<T>>, now: &[T], name: fn(&T) -> &[u8]) -> bool {
    let is_there = |item| now.binary_search_by(|other| name(other).cmp(name(item))).is_ok();
    before.is_some_and(|before| before.iter().all(is_there))
}

impl Container {
    /// Runs a `read` of the object at `address` in this container. `None` if a writer has overtaken it.
    #[inline]
    pub fn attempt<T>(&self, address: Address, read: impl FnOnce() -> Result<T>) -> Option<Result<T>> {
        let Some(state) = &self.store.state else { return Some(self.store.while_current(address, read)) };
        let result = (!state.is_outdated()).then(read)?;
        state.vouches_for(&result).then(|| result.map_err(|error| state.origin.explain(error)))
    }

    /// Runs `read` on this container, or else on newer views until its result is sure.
    #[inline]
    pub fn read_steadily<T>(
        self: &Arc<Self>,
        address: Address,
        is_sure: IsSure<T>,
        read: impl Fn(&Arc<Self>) -> Result<T>,
    ) -> Result<T> {
        self.attempt(address, || read(self)).unwrap_or_else(|| self.origin()?.repeat(is_sure, &mut |view| read(view)))
    }

    pub fn origin(&self) -> Result<&Arc<Origin>> {
        let origin = self.store.state.as_ref().map(|state| &state.origin);
        origin.ok_or_else(|| error!(InvalidInput, "this is a writer's view; ask the writer for a new one"))
    }

    /// Whether both are views of one opening of a file.
    pub fn is_same_file(self: &Arc<Self>, other: &Arc<Self>) -> bool {
        let states = self.store.state.as_ref().zip(other.store.state.as_ref());
        Arc::ptr_eq(self, other) || states.is_some_and(|(own, other)| Arc::ptr_eq(&own.origin, &other.origin))
    }

    /// This container, or a newer view if it is outdated.
    pub fn newest(self: &Arc<Self>) -> Arc<Self> {
        self.read_steadily(self.superblock.root, &at_once, |view| Ok(view.clone())).unwrap_or_else(|_| self.clone())
    }
}

impl Node {
    /// Runs `read` on this node, or else on the same object in newer views until its result is sure.
    #[inline]
    pub(crate) fn read_steadily<T>(&self, is_sure: IsSure<T>, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        self.container().read_steadily(self.header().address, is_sure, |view| {
            match Arc::ptr_eq(view, self.container()) {
                true => read(self),
                false => read(&self.in_view(view)?),
            }
        })
    }

    /// It is found by its path, since its address may have been freed and given to another object.
    pub(crate) fn in_view(&self, view: &Arc<Container>) -> Result<Self> {
        let node = Self::find_in(view, self.header().address, self.known_path().cloned())?;
        if node.id() == self.id() {
            Ok(node)
        } else {
            Err(error!(NotFound, "it has been replaced since it was opened"))
        }
    }

    /// Opens what is now at `path` in `view`, or without one what is at `address`.
    pub(crate) fn find_in(view: &Arc<Container>, address: Address, path: Option<Name>) -> Result<Self> {
        match path.as_ref().filter(|path| path.bytes().starts_with(b"/")) {
            Some(path) => Self::root(view.clone()).find_within_view(path.bytes()),
            None => Self::read(view.clone(), address, path),
        }
    }
}

/// Fills `target` with variable-length elements of `array`, once two views have given the same. What they point to
/// has no checksum, and its place can be given to another value.
pub(crate) fn fill_when_repeated(
    origin: &Arc<Origin>,
    array: &dyn Backend,
    plan: &Plan,
    target: &mut Target,
    fill: impl Fn(&Arc<Container>, &mut Target) -> Result<()>,
) -> Result<()> {
    let is_sure = |before: Option<&DynArray>, now: &DynArray| before.is_some_and(|before| before.is_identical(now));
    let mut read = |view: &Arc<Container>| read_dyn(&FilledBy { array, fill: &|target| fill(view, target) }, plan);
    let values = origin.repeat(&is_sure, &mut read)?;
    target.restart();
    target.put(0, &values, 0..plan.len())
}

struct FilledBy<'a> {
    array: &'a dyn Backend,
    fill: &'a dyn Fn(&mut Target) -> Result<()>,
}

impl Backend for FilledBy<'_> {
    fn stored_shape(&self) -> &[u64] {
        self.array.stored_shape()
    }

    fn stored_dtype(&self) -> &DType {
        self.array.stored_dtype()
    }

    fn fill(&self, _: &Plan, target: &mut Target) -> Result<()> {
        (self.fill)(target)
    }

    fn read_limits(&self) -> &Limits {
        self.array.read_limits()
    }
}
