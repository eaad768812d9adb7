//! Gets what is intact out of a truncated or damaged file; see [`OpenOptions::salvage`](crate::OpenOptions::salvage).
//!
//! Listings skip what is damaged. A dataset is read once in full before it gives any element, so that what it says it
//! has lost is exactly what its reads replace.

mod damage;
mod loss;
mod runs;

use std::sync::{Arc, Mutex};

use array_core::internal::parallel::lock;
pub(crate) use damage::{Damage, is_damage};
use foldhash::HashMap;
use h5_format::Address;
use h5_format::message::SymbolTable;
pub use loss::Loss;
pub(crate) use loss::Lost;
pub(crate) use runs::{Runs, boxes};

use crate::dataset::Findings;

/// Ends the error for a file that lacks bytes.
pub(crate) const ADVICE: &str = "OpenOptions::salvage gets what is intact";

/// What has been learnt of a file that is being salvaged.
#[derive(Default)]
pub(crate) struct Salvage {
    /// The copies of groups' symbol table messages that their parents hold. An attribute pushes the original out into a
    /// continuation, which can lie at the end of the file.
    tables: Mutex<HashMap<Address, SymbolTable>>,
    /// By dataset, since a virtual dataset opens its sources anew for each read.
    pub findings: Mutex<HashMap<Address, Arc<Findings>>>,
}

impl Salvage {
    pub fn remember_table(&self, group: Address, table: SymbolTable) {
        lock(&self.tables).insert(group, table);
    }

    pub fn table_of(&self, group: Address) -> Option<SymbolTable> {
        lock(&self.tables).get(&group).copied()
    }
}
