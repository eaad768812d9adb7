//! Checks of editing. h5py makes random edits in a copy of a file, the mirror, and records them as a script
//! (`xtask/python/editing`). h5-write repeats the script, and the two files have to agree.

pub mod applications;
mod case;
pub mod crashes;
pub mod kills;
pub mod model;
mod recorder;
mod steps;
mod values;
