//! Reads from a real HTTP server on loopback.

mod failures;
mod reads;
mod requests;
mod server;
mod servers;
mod shared;

use shared::{KIB, MIB, assert_reads, content, options, read};
