"""Checks of the library that stands in for libhdf5, against libhdf5 itself."""
