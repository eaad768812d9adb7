"""Settings for the whole process."""

from . import version
from ._missing import refuse_others

INDEX_NAME, INDEX_CRT_ORDER = range(2)
ITER_INC, ITER_DEC, ITER_NATIVE = range(3)


class H5PYConfig:
    """`track_order` is the default of that option. The others cannot be changed."""

    __slots__ = ("track_order",)
    bool_names = (b"FALSE", b"TRUE")
    complex_names = ("r", "i")
    default_file_mode = "r"
    direct_vfd = mpi = False
    has_native_complex = ros3 = True
    swmr_min_hdf5_version = (1, 9, 178)
    vds_min_hdf5_version = (1, 9, 233)

    def __init__(self) -> None:
        self.track_order = False


_config = H5PYConfig()


def get_config() -> H5PYConfig:
    """The one object that holds the settings."""
    return _config


def get_libversion() -> tuple[int, int, int]:
    """The version of libhdf5 whose behaviour this package has."""
    return version.hdf5_version_tuple


refuse_others(globals())
