#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "an internal crate, in which most constants are named after their values")]

pub mod cf;
pub mod companions;
pub mod matlab;
pub mod netcdf;
pub mod pytables;
pub mod scales;
