"""Answers xtask's requests with h5py and its libhdf5. `xtask/src/reference.rs` describes the protocol."""
