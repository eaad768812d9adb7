//! The real binary loses and changes nothing without a word. Expected values are what NumPy, netCDF and libhdf5 give,
//! or arithmetic.

mod dates;
mod depth;
#[cfg(all(unix, feature = "remote"))]
mod interruptions;
mod names;
mod outputs;
mod refs;
mod repacking;
#[allow(dead_code, reason = "the other tests of the command use the rest")]
#[path = "../command/sandbox.rs"]
mod sandbox;
mod verify;
