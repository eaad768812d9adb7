"""Chooses the chunks of a dataset for a Dask array, and cuts arrays into blocks of whole chunks."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

Shape = tuple[int, ...]
# The lengths of the blocks along each axis, as Dask states them.
Blocks = tuple[tuple[int, ...], ...]

# A reader decodes a whole chunk for any element of it, so chunks are much smaller than Dask's usual blocks.
_MAX_CHUNK_BYTES = 4 << 20
# Chunks that reach beyond the array are stored whole. They are made smaller for that, but not below this size.
_MIN_TRIMMED_BYTES = 256 << 10
_TOLERATED_PADDING = 1 / 32
# Blocks are cut up if they would be larger than this, and larger than those of the source.
_MAX_BLOCK_BYTES = 64 << 20


def chunks_for(source: Any, itemsize: int) -> Shape | None:
    """Chunks into which the blocks of a Dask array divide, if that is possible. `None` for a scalar or empty one."""
    if not source.shape or 0 in source.shape:
        return None
    chunk: list[int] = list(source.chunksize)
    for axis, extent in enumerate(source.shape):
        step_bytes = itemsize * math.prod(chunk) // chunk[axis]
        chunk[axis] = _with_little_padding(chunk[axis], extent, -(-_MIN_TRIMMED_BYTES // step_bytes))
    for axis in range(len(chunk)):
        step_bytes = itemsize * math.prod(chunk) // chunk[axis]
        chunk[axis] = _at_most(chunk[axis], max(_MAX_CHUNK_BYTES // step_bytes, 1))
    return tuple(chunk)


def _divisors(length: int, least: int) -> list[int]:
    """Those that are at least `least`, the largest first."""
    small = [divisor for divisor in range(1, math.isqrt(length) + 1) if length % divisor == 0]
    return sorted({each for divisor in small for each in (divisor, length // divisor) if each >= least}, reverse=True)


def _with_little_padding(length: int, extent: int, least: int) -> int:
    # Eighths at most, so that one axis does not use up the room that the others need.
    candidates = _divisors(length, max(least, length // 8))
    return min(candidates, key=lambda each: max(-extent % each, extent * _TOLERATED_PADDING), default=length)


def _at_most(length: int, most: int) -> int:
    """A divisor of `length` if one comes near `most`, and otherwise a length that cuts it into nearly equal parts."""
    divisors = (divisor for divisor in _divisors(length, min(length, most // 4)) if divisor <= most)
    return next(divisors, math.ceil(length / math.ceil(length / most)))


def aligned(blocks: Blocks, offset: Shape, extent: Shape, chunk: Shape, itemsize: int) -> Blocks:
    """Blocks like the given ones, whose borders are those of chunks once they lie at `offset` in a dataset.

    Where the array begins or ends inside a chunk, that part is a block of its own.
    """
    cuts = list(map(_cuts, blocks, offset, extent, chunk))
    limit = max(_MAX_BLOCK_BYTES, itemsize * math.prod(map(max, blocks)))
    return _within(limit, cuts, chunk, itemsize)


def slabs(shape: Shape, offset: Shape, extent: Shape, chunk: Shape, itemsize: int) -> Iterator[tuple[slice, ...]]:
    """The parts, of bounded size, in which to copy an array of `shape` to `offset` in a dataset."""
    cuts = list(map(_cuts, ([length] for length in shape), offset, extent, chunk))
    ends = (itertools.accumulate(lengths, initial=0) for lengths in _within(_MAX_BLOCK_BYTES, cuts, chunk, itemsize))
    return itertools.product(*(itertools.starmap(slice, itertools.pairwise(axis)) for axis in ends))


def _cuts(lengths: Sequence[int], offset: int, extent: int, chunk: int) -> list[int]:
    """Moves each border on one axis back to that of a chunk."""
    total = sum(lengths)
    ends = list(itertools.accumulate(lengths))
    moved = {end - (offset + end) % chunk for end in ends if offset + end < extent}
    return sorted({0, total, *(cut for cut in (-offset % chunk, *moved) if 0 < cut < total)})


def _within(limit: int, cuts: list[list[int]], chunk: Shape, itemsize: int) -> Blocks:
    """Adds cuts, on the first axes by preference, until a block has at most `limit` bytes or is one chunk."""
    steps = [max(end - start for start, end in itertools.pairwise(axis)) for axis in cuts]
    for axis, length in enumerate(chunk):
        fitting = limit // (itemsize * math.prod(steps) // steps[axis])
        if fitting < steps[axis]:
            steps[axis] = min(steps[axis], max(fitting // length, 1) * length)
    return tuple(
        tuple(min(step, end - at) for start, end in itertools.pairwise(axis) for at in range(start, end, step))
        for axis, step in zip(cuts, steps, strict=True)
    )
