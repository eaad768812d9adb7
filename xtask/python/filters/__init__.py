"""Filtered chunks from libhdf5 and hdf5plugin: the fixtures of h5-filters, and its comparison with them."""
