"""The C functions of the libhdf5 inside h5py, for what h5py's own API does not reach."""

import ctypes
from typing import Any

import h5py

# Symbols are looked up in an extension module and the libraries that it links, so this is h5py's own instance.
LIBRARY = ctypes.CDLL(h5py.h5.__file__)
DEFAULT = 0
REFERENCE_SIZE = 64


def call(name: str, *arguments: Any, returns: Any = ctypes.c_int) -> Any:
    """Calls a C function. h5py's identifiers and Python's integers are passed as 64-bit words."""
    words = [getattr(argument, "id", argument) for argument in arguments]
    function = getattr(LIBRARY, name)
    function.restype = returns
    result = function(*(ctypes.c_int64(word) if isinstance(word, int) else word for word in words))
    if result < 0:
        raise RuntimeError(f"{name} failed")
    return result


def identifier(name: str, *arguments: Any) -> Any:
    """Calls a C function that returns an identifier, and hands that to h5py, which closes it."""
    handle = call(name, *arguments, returns=ctypes.c_int64)
    if call("H5Iget_type", handle) == h5py.h5i.DATASPACE:
        return h5py.h5s.SpaceID(handle)
    return h5py.h5i.wrap_identifier(handle)


def predefined_type(name: str) -> Any:
    """A copy of the type that C calls H5T_`name`."""
    return identifier("H5Tcopy", ctypes.c_int64.in_dll(LIBRARY, f"H5T_{name}_g").value)


def properties(kind: Any, **settings: Any) -> Any:
    """Creation properties without timestamps. A setting NAME=ARGUMENTS is a call of H5Pset_NAME.

    ARGUMENTS is one integer or a tuple; a list holds the ARGUMENTS of several calls.
    """
    result = h5py.h5p.create(kind)
    for name, calls in ({"obj_track_times": 0} | settings).items():
        for arguments in calls if isinstance(calls, list) else [calls]:
            call(f"H5Pset_{name}", result, *(arguments if isinstance(arguments, tuple) else [arguments]))
    return result


def write(dataset: Any, raw: bytes, selection: Any = None) -> None:
    """Writes elements of the dataset's own type to all of it, or to those that the dataspace `selection` selects."""
    if raw:
        spaces = (h5py.h5s.create_simple((selection.get_select_npoints(),)), selection) if selection else (0, 0)
        call("H5Dwrite", dataset, dataset.get_type(), *spaces, DEFAULT, ctypes.c_char_p(raw))


def has_pointers(datatype: Any) -> bool:
    if isinstance(datatype, h5py.h5t.TypeCompoundID):
        return any(has_pointers(datatype.get_member_type(index)) for index in range(datatype.get_nmembers()))
    if isinstance(datatype, h5py.h5t.TypeArrayID):
        return has_pointers(datatype.get_super())
    if isinstance(datatype, h5py.h5t.TypeStringID):
        return bool(datatype.is_variable_str())
    return datatype.get_class() in (h5py.h5t.VLEN, h5py.h5t.REFERENCE)
