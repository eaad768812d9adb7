"""Reads and writes HDF5, `.npy` and `.npz` files, without libhdf5.

`arrayio.h5` stands in for h5py. `load`, `save`, `savez` and `savez_compressed` are NumPy's, and `open` gives lazy
slices of any format. `to_hdf5` stores Dask arrays from many processes. `open_mfdataset` and `to_netcdf` read and write
xarray's datasets.
"""

from . import _native, h5
from ._lazy import LazyArchive, LazyArray, open
from ._netcdf import open_mfdataset, to_netcdf
from ._numpy import NpzFile, load, save, savez, savez_compressed
from ._to_hdf5 import to_hdf5

__version__ = _native.VERSION
__all__ = [
    "LazyArchive",
    "LazyArray",
    "NpzFile",
    "h5",
    "load",
    "open",
    "open_mfdataset",
    "save",
    "savez",
    "savez_compressed",
    "to_hdf5",
    "to_netcdf",
]
