//! `cargo xtask check`: checks that are too slow for `cargo test`, or need the reference libraries.

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Check {}

pub fn run(check: Check) -> Result<()> {
    match check {}
}
