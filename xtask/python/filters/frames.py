"""Blosc2 frames that the HDF5 filter reads but never writes, as programs store them with `write_direct_chunk`."""

from collections.abc import Sequence

import blosc2

from filters.reference import Array, Chunk, plugin

# Blosc2's filters with their parameters, in the order in which they are applied.
PIPELINES: dict[str, list[tuple[str, int]]] = {
    "shuffle": [("SHUFFLE", 0)],
    "bytedelta": [("SHUFFLE", 0), ("BYTEDELTA", 0)],
    "bytedelta of three planes": [("BYTEDELTA", 3)],
    "first bytedelta": [("SHUFFLE", 0), ("34", 4)],
    "delta": [("DELTA", 0), ("BITSHUFFLE", 0)],
    "truncated floats": [("TRUNC_PREC", 5), ("SHUFFLE", 0)],
    "truncated integers": [("INT_TRUNC", 29), ("SHUFFLE", 0)],
}


def write(values: Array, pipeline: str, chunks: Sequence[int], blocks: Sequence[int]) -> Chunk:
    names, parameters = zip(*PIPELINES[pipeline], strict=True)
    filters = [int(name) if name.isdigit() else blosc2.Filter[name] for name in names]
    settings = {"filters": filters, "filters_meta": list(parameters), "nthreads": 1}
    frame = blosc2.asarray(values, chunks=tuple(chunks), blocks=tuple(blocks), cparams=settings).to_cframe()
    return Chunk.write(values, [plugin("Blosc2")]).with_stored(frame, 0)


def read(chunk: Chunk) -> bytes:
    """By Blosc2's own package. What hdf5plugin makes of the first bytedelta depends on how it was compiled."""
    return bytes(blosc2.ndarray_from_cframe(bytes.fromhex(chunk.describe()["stored"]), copy=True)[...].tobytes())
