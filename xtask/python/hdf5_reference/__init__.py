"""Answers xtask's requests with h5py and its libhdf5. `xtask/src/hdf5/reference.rs` describes the protocol."""
