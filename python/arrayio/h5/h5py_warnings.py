"""The classes of h5py's warnings."""


class H5pyWarning(UserWarning):
    """Something may not be as the program expects."""


class H5pyDeprecationWarning(H5pyWarning):
    """A call that h5py is going to refuse."""
