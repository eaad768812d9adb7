//! How many links and attributes an object has, without a list of them.

use std::sync::OnceLock;

use array_core::Result;
use array_core::internal::Context;

use crate::objects::{Group, Links, Node, if_repeated};

impl Group {
    /// The number of its [`entries`](Self::entries). No name is read, and asking again costs nothing.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// assert_eq!(h5_read::File::open("climate.h5")?.group("coordinates")?.entry_count()?, 3);
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the group's index is damaged.
    pub fn entry_count(&self) -> Result<u64> {
        if self.is_salvaged() {
            return Ok(self.entries()?.len() as u64);
        }
        let count =
            |group: &Node| once(&group.notes().link_count, || Links::of(group.container(), group.header())?.count());
        self.with_retries(&if_repeated, count).context(|| self.place())
    }
}

impl Node {
    /// The number of its [`attrs`](Self::attrs). None of them is read, and asking again costs nothing.
    ///
    /// ```
    /// # std::env::set_current_dir("../../fixtures/hdf5")?;
    /// let file = h5_read::File::open("climate.h5")?;
    /// assert_eq!(file.attr_count()?, file.attrs()?.len() as u64);
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the index of the attributes is damaged.
    pub fn attr_count(&self) -> Result<u64> {
        if self.is_salvaged() {
            return Ok(self.attrs()?.len() as u64);
        }
        let count = |owner: &Self| once(&owner.notes().attr_count, || owner.count_attrs());
        self.with_retries(&if_repeated, count).context(|| self.place())
    }
}

/// A failure is not kept, since the source may recover.
fn once(known: &OnceLock<u64>, count: impl FnOnce() -> Result<u64>) -> Result<u64> {
    known.get().map_or_else(|| count().inspect(|&count| _ = known.set(count)), |&count| Ok(count))
}
