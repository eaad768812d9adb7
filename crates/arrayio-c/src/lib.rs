//! libhdf5's binary interface on arrayio's engine. `docs/c.md` tells how to run a program on it.
//!
//! Only `c` has `unsafe` code, and only `api` and the globals are exported. There is no global lock around a call, so
//! threads read side by side, and a callback can call the library again.

#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

// Each module uses only those before it in this order: failure, c, types, space, filters, properties, files, ids,
// errors, references, transfer, api.
mod api;
#[allow(unsafe_code)]
mod c;
mod errors;
mod failure;
mod files;
mod filters;
mod ids;
mod properties;
mod references;
mod space;
mod transfer;
mod types;
