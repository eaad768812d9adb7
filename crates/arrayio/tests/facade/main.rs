//! The facade, as a user of it sees it.

mod hostile;
mod open;
#[cfg(feature = "derive")]
mod rust_types;
