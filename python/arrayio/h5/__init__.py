"""A stand-in for h5py 3.16: `import arrayio.h5 as h5py`, or call `install()` for libraries that import h5py.

h5py's manual applies. Type checkers see the types with the first form of the import. Where a call differs from h5py's,
its docstring says so; `File` has the most. These differences hold everywhere:

- Damage to a file is an `OSError`, never a `KeyError`. Only the common messages start with h5py's words.
- A reference that was read from another file is an error. One whose object is gone raises an error that is both a
  `KeyError` and an `OSError`.
- Strings of fixed length may fill their whole size, where libhdf5 would cut one for its terminator. They are read
  without their padding.
- Strings of fixed and of variable length convert to each other, and floats convert to enums.
- Big-endian numbers in sequences keep their values, where h5py swaps their bytes.
- The memory of dropped results is kept for the next reads, since fresh memory costs more than reading does. That is up
  to 128 MiB, and on Linux one more block of up to 256 MiB, which the kernel takes back when it needs it.

The low-level modules have the calls that open, read, write, list and describe, with their constants. Each module's
docstring says what it lacks. `h5pl`, `h5ac` and `register_driver` are missing. Identifiers are Python objects, whose
numbers no C library knows. They have no reference counts, and a `fileno` is only good for comparing.
"""

from .._native import Reference, RegionReference
from . import h5, h5a, h5d, h5ds, h5f, h5fd, h5g, h5i, h5l, h5o, h5p, h5py_warnings, h5r, h5s, h5t, h5z, version
from ._dtypes import (
    check_complex_dtype,
    check_dtype,
    check_enum_dtype,
    check_opaque_dtype,
    check_ref_dtype,
    check_string_dtype,
    check_vlen_dtype,
    complex_compat_dtype,
    enum_dtype,
    opaque_dtype,
    ref_dtype,
    regionref_dtype,
    special_dtype,
    string_dtype,
    vlen_dtype,
)
from ._hl import filters
from ._hl.attrs import AttributeManager
from ._hl.base import Empty, HLObject
from ._hl.dataset import Dataset
from ._hl.datatype import Datatype
from ._hl.files import File, is_hdf5, registered_drivers
from ._hl.group import ExternalLink, Group, HardLink, SoftLink
from ._hl.selections import MultiBlockSlice
from ._hl.vds import VirtualLayout, VirtualSource
from ._install import install
from ._missing import refuse_others
from .h5 import get_config
from .h5s import UNLIMITED

__version__ = version.version
__all__ = [
    "UNLIMITED", "AttributeManager", "Dataset", "Datatype", "Empty", "ExternalLink", "File", "Group", "HLObject",
    "HardLink", "MultiBlockSlice", "Reference", "RegionReference", "SoftLink", "VirtualLayout", "VirtualSource",
    "check_complex_dtype", "check_dtype", "check_enum_dtype", "check_opaque_dtype", "check_ref_dtype",
    "check_string_dtype", "check_vlen_dtype", "complex_compat_dtype", "enum_dtype", "filters", "get_config", "h5",
    "h5a", "h5d", "h5ds", "h5f", "h5fd", "h5g", "h5i", "h5l", "h5o", "h5p", "h5py_warnings", "h5r", "h5s", "h5t", "h5z",
    "install", "is_hdf5", "opaque_dtype", "ref_dtype", "regionref_dtype", "registered_drivers", "special_dtype",
    "string_dtype", "version", "vlen_dtype",
]  # fmt: skip

refuse_others(globals())
