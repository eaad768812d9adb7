"""What is measured. Each implementation has the operations; a workload applies one to a file.

The field is 128 MiB of `f32`, waves with sensor noise, in chunks of (16, 128, 128). The tree has 20,000 small datasets
with three attributes each. The kinds are 16 to 64 MiB of detector frames, packed weather fields, indices of a sparse
matrix, embeddings and records, and their `rows` are 300 scattered ones, with a call for each.

Everyone has to deliver native numbers in C order, so NumPy's times include that conversion.
"""

from dataclasses import dataclass
from typing import Any, Literal

from .kinds import KINDS, LARGE_CHUNKS
from .loops import LOOPS

PEERS = ["hdf5-metno", "rust-hdf5", "hdf5-reader", "ndarray-npy"]
# Readers that are made for one kind of data, and run only on the workloads that name them.
SPECIALISTS = ["hidefix", "b2h5py"]
# Through serde, with tensors of the type `Array<f32>` and of the type `Vec<f32>`.
SERDE_WAYS = {"serde": "`Array`", "serde-vec": "`Vec`"}


@dataclass(frozen=True)
class Workload:
    name: str
    operation: str
    input: str
    # The suffix of the file that the operation writes.
    output: str | None = None
    one_thread: bool = False
    cold: bool = False
    # A way to open the file that arrayio offers on request. The others do the plain operation.
    access: Literal["direct", "mapped"] | None = None
    # Whether benches/src/bare.rs has a loop that shows its floor.
    has_floor: bool = False
    # Whether it also runs in the ways of `SERDE_WAYS`.
    has_serde: bool = False
    # One of `SPECIALISTS`.
    specialist: str | None = None


def on_kind(kind: str, action: str, one_thread: bool = False) -> Workload:
    name = f"{kind}-{action}{'-one-thread' * one_thread}"
    output = ".h5" if action == "write" else None
    has_floor = name == "embeddings-read"
    specialist = "hidefix" if action == "read" and kind in ("sparse-indices", "embeddings") else None
    settings: dict[str, Any] = {"one_thread": one_thread, "has_floor": has_floor, "specialist": specialist}
    return Workload(name, f"kind-{action}", f"{kind}.h5", output=output, **settings)


# These run from Python too, and not on the peers.
KIND_WORKLOADS = [
    *(on_kind(kind, action, alone) for kind in KINDS for action in ("read", "write") for alone in (False, True)),
    *(on_kind(kind, "rows", alone) for kind in ("frames-bitshuffle", "embeddings") for alone in (False, True)),
]

# These run from Python too. b2h5py leaves all but Blosc2 to h5py.
ROW_WORKLOADS = [
    Workload(f"{name}-{action}", f"kind-{action}", f"large-{name}.h5", specialist="b2h5py")
    for name in LARGE_CHUNKS
    for action in ("row", "lines")
]

WORKLOADS = [
    Workload("npy-read", "npy-read", "field.npy"),
    Workload("npz-read", "npz-read", "field.npz", has_floor=True),
    Workload("npz-write", "npz-write", "field.npy", output=".npz"),
    Workload("h5-contiguous-read", "h5-read-f32", "contiguous.h5"),
    Workload("h5-deflate-read", "h5-read-f32", "deflate.h5", specialist="hidefix"),
    Workload("h5-unshuffled-read", "h5-read-f32", "unshuffled.h5", specialist="hidefix"),
    Workload("h5-zfp-read", "h5-read-f32", "zfp.h5"),
    Workload("h5-small-chunks-read", "h5-read-f32", "small_chunks.h5"),
    # It keeps no row, so the Rust crates compute the checksum within the timing.
    Workload("h5-random-rows", "h5-rows", "rows.h5", has_floor=True),
    Workload("h5-walk", "h5-walk", "tree.h5"),
    Workload("h5-deflate-write", "h5-write-deflate", "field.npy", output=".h5"),
    Workload("h5-zfp-write", "h5-write-zfp", "field.npy", output=".h5"),
    Workload("h5-tree-write", "h5-write-tree", "tree.h5", output=".h5"),
    Workload("h5-checkpoint-write", "h5-checkpoint-write", "checkpoint.h5", output=".h5", has_serde=True),
    Workload("h5-checkpoint-read", "h5-checkpoint-read", "checkpoint.h5", has_serde=True),
    # The edits open a fresh copy of a file, change it and close it. The first three replace one attribute, in a file
    # of two objects, of a million objects in one group, and of a million chunks.
    Workload("h5-edit-attribute", "h5-edit-attribute", "few_objects.h5", output=".h5"),
    Workload("h5-edit-attribute-many-objects", "h5-edit-attribute", "many_objects.h5", output=".h5"),
    Workload("h5-edit-attribute-many-chunks", "h5-edit-attribute", "many_chunks.h5", output=".h5"),
    # It adds 10,000 small datasets, flushes, and removes all but one.
    Workload("h5-edit-add-remove", "h5-edit-add-remove", "few_objects.h5", output=".h5"),
    # It replaces 16 KiB 2,000 times, with a flush each, so the file's size shows whether space is used again.
    Workload("h5-edit-replace", "h5-edit-replace", "few_objects.h5", output=".h5"),
    # They replace 4 kB, or all, of a contiguous dataset of 1 GiB, at any scale.
    Workload("h5-edit-overwrite-small", "h5-edit-overwrite-small", "gibibyte.h5", output=".h5"),
    Workload("h5-edit-overwrite-whole", "h5-edit-overwrite-whole", "gibibyte.h5", output=".h5"),
    # The loops make their own files, and ignore the input.
    *(Workload(name, name, "few_objects.h5", output=".h5") for name in LOOPS),
    # They append 16 numbers and flush, or refresh a dataset that does not grow, 10,000 times.
    Workload("h5-swmr-append", "h5-swmr-append", "log.h5", output=".h5"),
    Workload("h5-swmr-refresh", "h5-swmr-refresh", "log.h5"),
    Workload("npy-read-one-thread", "npy-read", "field.npy", one_thread=True, has_floor=True),
    Workload("h5-deflate-read-one-thread", "h5-read-f32", "deflate.h5", one_thread=True),
    Workload("h5-deflate-write-one-thread", "h5-write-deflate", "field.npy", output=".h5", one_thread=True),
    Workload("h5-deflate-read-f64", "h5-read-f64", "f64.h5"),
    Workload("h5-deflate-read-i16", "h5-read-i16", "i16.h5"),
    Workload("h5-deflate-read-u8", "h5-read-u8", "u8.h5"),
    Workload("npy-big-endian-read", "npy-read", "big_endian.npy"),
    Workload("h5-big-endian-read", "h5-read-f32", "big_endian.h5"),
    Workload("npy-fortran-read", "npy-read", "fortran.npy"),
    Workload("h5-strided-slice", "h5-strided", "contiguous.h5"),
    Workload("h5-deflate-strided-slice", "h5-strided", "deflate.h5"),
    Workload("h5-column", "h5-column", "matrix.h5", has_floor=True),
    Workload("h5-column-mapped", "h5-column", "matrix.h5", access="mapped"),
    Workload("h5-row-list", "h5-row-list", "rows.h5"),
    Workload("h5-table-field", "h5-field", "table.h5"),
    Workload("h5-strings", "h5-strings", "strings.h5"),
    Workload("npy-small-files", "npy-read-folder", "samples"),
    Workload("h5-rows-eight-threads", "h5-rows-threads", "rows.h5", has_floor=True),
    # The file is evicted from the page cache before each run. Only arrayio has direct I/O.
    Workload("npy-read-cold", "npy-read", "field.npy", cold=True),
    Workload("npy-read-cold-direct", "npy-read", "field.npy", cold=True, access="direct"),
    Workload("h5-deflate-read-cold", "h5-read-f32", "deflate.h5", cold=True),
]
