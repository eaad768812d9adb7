//! Random structures are encoded and decoded again, with every width of offsets and lengths.
//!
//! This shows only that each encoder and its decoder agree. The fixtures tie the decoders to libhdf5.

mod blocks;
mod datatypes;
mod messages;
mod random;
