//! The reader's public API, on files that libhdf5 wrote.

mod attributes;
#[cfg(target_os = "linux")]
mod commits;
mod costs;
mod datasets;
mod dataspaces;
mod files;
mod fixtures;
mod following;
mod groups;
mod hostile;
mod other_files;
mod parts;
mod patch;
mod references;
mod salvage;
mod selections;
mod short_chunks;
mod times;
mod values;
mod virtual_sources;
