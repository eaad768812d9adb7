//! libhdf5's binary interface on arrayio's engine. `docs/c.md` tells how to run a program on it.
//!
//! # Differences from libhdf5
//!
//! - **Other files.** External links, virtual sources and external storage lead only to files in or below the file's
//!   own folder, unless `ARRAYIO_OTHER_FILES` allows more.
//! - **Tuning.** The settings for caches, B-trees, phase changes and the time of allocation are kept in their property
//!   list, but have no effect, and the creation list of a stored object does not tell them. All datasets of a file share
//!   up to 256 MiB of cached chunks, or what `H5Pset_cache` gives if that is more.
//! - **Sizes of structures.** `H5Oget_info1`, `H5Gget_objinfo` and `H5Fget_info2` give zero for the sizes of headers
//!   and indexes. `H5Gget_info` gives no type of storage, and `H5Tget_pad` always gives zeros.
//! - **Copies.** `H5Ocopy` puts the elements of external storage into the copy, and refuses a group with a user-defined
//!   link.
//! - **References.** One that leads to no object of the file is not written. So `h5repack` fails on a dataset of
//!   compounds with references, where libhdf5 would store the old addresses.
//! - **Fill values.** Elements that were never written read as zeros where libhdf5 would leave the buffer as it is. An
//!   undefined fill value is stored and reported as the default one.
//! - **The core driver.** With a backing store, the file is on the disk from the start.
//! - **Errors.** The stack has one record, whose description names the cause.
//! - **Version.** `H5get_libversion` gives 1.14.6 until the program's headers have named their version.
//!
//! # What fails
//!
//! Every public name of libhdf5 is exported, but these fail with an error that names them. `api/unsupported.rs` lists
//! the functions.
//!
//! - MPI, VOL connectors, asynchronous calls, mounts, and drivers other than sec2, stdio and core. Files of the family,
//!   split and multi drivers can be read with the default driver.
//! - Callbacks for conversions, links and memory, user-defined properties, and data transforms.
//! - Encoding types, dataspaces and property lists.
//! - The offsets and iterators of selections, `H5Diterate`, `H5Dgather` and `H5Dscatter`.
//! - `H5Oget_native_info` and `H5Fget_free_sections`, which `h5stat` needs.
//! - Writing through a virtual dataset, writing to the complex types of HDF5 2.x, and making references to attributes.
//!
//! # Inside the crate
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
