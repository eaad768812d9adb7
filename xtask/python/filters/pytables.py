"""Chunks on their way through PyTables' LZO. Debian's python3-tables has that filter, and PyPI's does not."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from filters.reference import Array, Chunk

WRITE = """
values = numpy.load(sys.argv[2])
filters = tables.Filters(1, "lzo", shuffle=sys.argv[3] == "True")
with tables.open_file(sys.argv[1], "w") as file:
    if values.dtype.names:
        file.create_table("/", "data", obj=values, filters=filters, chunkshape=values.shape)
    else:
        file.create_earray("/", "data", obj=values, filters=filters, chunkshape=values.shape)
"""
APPEND_AND_READ = """
with tables.open_file(sys.argv[1], "r+") as file:
    file.root.data[-1:] = file.root.data[-1:]
    file.root.data.append(file.root.data[:])
with tables.open_file(sys.argv[1]) as file:
    sys.stdout.buffer.write(file.root.data[:].tobytes())
"""


def run(script: str, *arguments: object) -> bytes:
    command = ["/usr/bin/python3", "-I", "-c", f"import numpy, sys, tables\n{script}", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def write(values: Array, *, shuffle: bool) -> Chunk:
    """A table if `values` are records, and else an array that can grow."""
    with tempfile.TemporaryDirectory() as folder:
        path, source = Path(folder, "data.h5"), Path(folder, "values.npy")
        np.save(source, values)
        run(WRITE, path, source, shuffle)
        return Chunk(path.read_bytes(), values.shape)


def read_after_appending(chunk: Chunk) -> bytes:
    """After PyTables has rewritten the last row as it was, and added a copy of the whole."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "data.h5")).write_bytes(chunk.image)
        return run(APPEND_AND_READ, path)
