//! Checks of writing and editing. h5py makes random edits in a copy of a file, the mirror, and records them as a script
//! (`xtask/python/editing`). h5-write repeats the script, and the two files have to agree.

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
