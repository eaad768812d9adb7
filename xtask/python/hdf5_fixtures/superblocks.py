"""Superblocks, their extension, and what they set for the whole file."""

import ctypes
from pathlib import Path
from typing import Any

import h5py
from h5py import h5f, h5p

import libhdf5
import listing

from .build import ramp, sample
from .registry import create, script

ALL_SHARED_MESSAGES = 0x182A  # dataspace, datatype, fill value, filter pipeline and attribute
SHARE_EVERYTHING = {"shared_mesg_nindexes": 1, "shared_mesg_index": (0, ALL_SHARED_MESSAGES, 1)}
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "superblock_0": ("earliest", {}),
    "superblock_1": ("earliest", {"istore_k": 2, "sym_k": (2, 2)}),
    "superblock_2": ("1.8", {}),
    "superblock_3": ("1.10", {}),
    "superblock_extension": ("1.8", {"istore_k": 2, "sym_k": (2, 2)}),
    "shared_messages_list": ("1.8", SHARE_EVERYTHING),
    "shared_messages_btree": ("1.10", SHARE_EVERYTHING | {"shared_mesg_phase_change": (0, 0)}),
    "offsets_2_lengths_2": ("earliest", {"sizes": (2, 2)}),
    "offsets_4_lengths_4": ("1.8", {"sizes": (4, 4)}),
    "offsets_2_lengths_4": ("1.8", {"sizes": (2, 4)}),
    "offsets_4_lengths_8": ("1.10", {"sizes": (4, 8)}),
    "offsets_8_lengths_4": ("earliest", {"sizes": (8, 4)}),
}


@script
def variants() -> None:
    for name, (version, settings) in VARIANTS.items():
        with create(f"{name}.h5", version, **settings) as file:
            sample(file)


@script
def user_blocks() -> None:
    for version, size in ("earliest", 512), ("1.10", 2048):
        path = Path(f"user_block_{size}.h5")
        with create(path.name, version, userblock=size) as file:
            sample(file)
            file["reference"] = file["chunked"].ref
        with path.open("r+b") as raw:
            raw.write(b"Text in front of the superblock, as in MATLAB's files.")


@script
def left_open() -> None:
    """libhdf5 refuses such a file, so the expected values are those of the same file after it is closed."""
    for path, live in (Path("left_open.h5"), False), (Path("left_open_swmr.h5"), True):
        with create(path.name, "1.10") as file:
            log = file.create_dataset("log", data=ramp((10,)), chunks=(4,), maxshape=(None,))
            if live:
                file.swmr_mode = True
            log.resize((14,))
            log[10:] = -1
            file.flush()
            while_open = path.read_bytes()
        listing.write_beside(path)
        path.write_bytes(while_open)


@script
def free_space() -> None:
    strategies = {"persistent": h5f.FSPACE_STRATEGY_FSM_AGGR, "paged": h5f.FSPACE_STRATEGY_PAGE}
    for name, strategy in strategies.items():
        path = Path(f"free_space_{name}.h5")
        with create(path.name, "1.10", file_space_strategy=(strategy, True, 1), file_space_page_size=1024) as file:
            for index in range(6):
                file[f"part_{index}"] = ramp((300 * (index + 1),), "u1")
            del file["part_1"], file["part_3"]
        sections = free_sections(path)
        Path(f"{path}.free").write_text("".join(f"{address} {size}\n" for address, size in sections))
        # Free space holds what is left of headers with timestamps.
        with path.open("r+b") as raw:
            for address, size in sections:
                raw.seek(address)
                raw.write(bytes(size))


def free_sections(path: Path) -> list[tuple[int, int]]:
    with h5py.File(path) as file:
        sections = (ctypes.c_uint64 * 2 * 64)()
        count = libhdf5.call("H5Fget_free_sections", file.id, libhdf5.DEFAULT, len(sections), sections)
    return sorted((address, size) for address, size in sections[:count])


@script
def cache_image() -> None:
    """Most metadata is only in a saved image of libhdf5's cache. The expected values are those of a twin without."""
    with create("cache_image.h5", "1.10") as file:
        sample(file)
    listing.write_beside(Path("cache_image.h5"))
    access = h5p.create(h5p.FILE_ACCESS)
    access.set_libver_bounds(h5f.LIBVER_V110, h5f.LIBVER_LATEST)
    # H5AC_cache_image_config_t: version, whether to make an image, and no limit on the age of its entries.
    libhdf5.call("H5Pset_mdc_image_config", access, (ctypes.c_int32 * 3)(1, 1, -1))
    with h5py.File(h5f.create(b"cache_image.h5", fcpl=libhdf5.properties(h5p.FILE_CREATE), fapl=access)) as file:
        sample(file)
