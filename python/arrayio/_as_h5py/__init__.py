"""A folder for the front of `sys.path`, where it makes the stand-in the module and the distribution named h5py."""
