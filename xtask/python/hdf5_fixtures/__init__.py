"""Writes fixtures/hdf5 with h5py and its libhdf5."""
