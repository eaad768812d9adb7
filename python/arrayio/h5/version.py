"""The versions of h5py and libhdf5 whose behaviour this package has. Its own is `arrayio.__version__`."""

from typing import NamedTuple

from .. import _native


class Version(NamedTuple):
    """The parts of a version."""

    major: int
    minor: int
    bugfix: int
    pre: str | None = None
    post: int | None = None
    dev: int | None = None


version_tuple = Version(3, 16, 0)
version = "3.16.0"
hdf5_version_tuple = hdf5_built_version_tuple = (2, 0, 0)
hdf5_version = "2.0.0"
api_version_tuple = (1, 8)
api_version = "1.8"
info = f"arrayio {_native.VERSION}, standing in for h5py {version} with HDF5 {hdf5_version}\n"
