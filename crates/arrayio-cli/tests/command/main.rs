//! Runs the real binary. Expected values are what NumPy and libhdf5 give, or arithmetic.

mod cat;
mod convert;
mod diff;
mod dump;
mod filters;
mod listing;
mod plot;
mod process;
mod refs;
mod safety;
mod sandbox;
mod stats;
mod urls;
