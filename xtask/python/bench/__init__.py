"""The comparison with h5py, NumPy and other Rust crates that `cargo xtask bench` runs."""
