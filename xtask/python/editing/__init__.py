"""Random edits, made in h5py and recorded for arrayio to repeat. `xtask/src/editing` has the other half."""
