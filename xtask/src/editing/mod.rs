//! Checks of writing and editing. h5py makes random edits in a copy of a file, the mirror, and records them as a script
//! (`xtask/python/editing`). h5-write repeats the script, and the two files have to agree.
//!
//! The edits cover links, attributes, scales, references, random types, every layout, and copies between files. Three
//! cases in ten have a contiguous dataset of over 128 KiB, which every round overwrites in part. A third of the cases
//! start from an empty file of libhdf5's, in one of its six ways to manage space. The others start from a fixture or from
//! a new file of ours. Some rounds are rolled back, and each case ends by removing everything.
//!
//! `edits` and `crashes` also run on storage that is full, or that fails halfway through a call. The step must then have
//! had no effect, and is made again. Elements in external raw files are left out of rollbacks, failures and crashes.
//!
//! libhdf5 1.10 takes part only where it reads the original. A case is cut short, with a note, where libhdf5 fails in its
//! own mirror, as on `cache_image.h5` and `left_open.h5`, or loops for ever while it closes a paged file.

mod beyond_mirror;
mod case;
pub mod crashes;
pub mod kills;
pub mod model;
mod options;
#[allow(dead_code, reason = "the writer's tests use more of it")]
#[path = "../../../crates/h5-write/tests/writer/recorder.rs"]
mod recorder;
mod setbacks;
mod steps;
mod values;
