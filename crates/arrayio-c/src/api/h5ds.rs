//! The two functions of libhdf5's high-level library that we replace.
//!
//! Its own would work. But they read and rewrite a scale's whole list of users in each call, and netCDF makes one for
//! each axis of each variable. The writer keeps those lists in memory.

use super::prelude::*;

export!(
    fn H5DSattach_scale(dataset: Id, scale: Id, axis: u32) -> Result<()> {
        let [dataset, scale] = [&ids::dataset(dataset)?.node, &ids::dataset(scale)?.node];
        dataset.edit(|writer, user| writer.attach_scale(user, axis as usize, dataset.handle_of(scale)?))
    }

    fn H5DSdetach_scale(dataset: Id, scale: Id, axis: u32) -> Result<()> {
        let [dataset, scale] = [&ids::dataset(dataset)?.node, &ids::dataset(scale)?.node];
        dataset.edit(|writer, user| writer.detach_scale(user, axis as usize, dataset.handle_of(scale)?))
    }
);
