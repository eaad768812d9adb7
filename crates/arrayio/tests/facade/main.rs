//! The facade, as a user of it sees it.

mod hostile;
mod open;
