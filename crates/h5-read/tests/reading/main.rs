//! The reader's public API, on files that libhdf5 wrote.

mod fixtures;
mod values;
