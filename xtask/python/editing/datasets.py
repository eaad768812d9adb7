"""Steps that make datasets and change their elements."""

import math
import zlib
from typing import Any

from h5py import h5d, h5i, h5s, h5z

from .chooser import Chooser, Steps, step
from .steps import Step
from .values import ENCODED, NUMBERS, Axis, indices, span, stored_type

# Steps handle no more elements than this, and datasets stop growing here.
LARGE = 1500
# Filters whose output depends on the encoder, or which arrayio only decodes: N-bit, scale-offset, SZIP and ZFP.
UNMIRRORED_FILTERS = {h5z.FILTER_NBIT, h5z.FILTER_SCALEOFFSET, h5z.FILTER_SZIP, 32013}


def is_small(array: Any) -> bool:
    return bool(array.get_space().get_simple_extent_npoints() * array.get_type().get_size() <= 8 * LARGE)


def filters(dataset: Any) -> list[int]:
    settings = dataset.get_create_plist()
    return [settings.get_filter(index)[0] for index in range(settings.get_nfilters())]


def is_in_this_file(dataset: Any) -> bool:
    settings = dataset.get_create_plist()
    return bool(settings.get_layout() != h5d.VIRTUAL and settings.get_external_count() == 0)


def is_changeable(dataset: Any) -> bool:
    """Whether the result of a write is defined. Without fill values, libhdf5 shows whatever was in new space."""
    settings = dataset.get_create_plist()
    fills = (
        settings.get_fill_time() != h5d.FILL_TIME_NEVER and settings.fill_value_defined() != h5d.FILL_VALUE_UNDEFINED
    )
    is_stored = settings.get_layout() != h5d.VIRTUAL and dataset.get_space().get_simple_extent_type() != h5s.NULL
    return fills and is_stored and not UNMIRRORED_FILTERS.intersection(filters(dataset))


def is_allocated_whole(dataset: Any) -> bool:
    """Whether the first write allocates all elements, which libhdf5 then need not fill."""
    settings = dataset.get_create_plist()
    return bool(settings.get_layout() == h5d.CONTIGUOUS and dataset.get_storage_size() == 0)


def can_resize(dataset: Any) -> bool:
    settings = dataset.get_create_plist()
    fills_new_chunks = (
        settings.get_alloc_time() == h5d.ALLOC_TIME_INCR
        or settings.get_fill_time() == h5d.FILL_TIME_ALLOC
        or settings.fill_value_defined() == h5d.FILL_VALUE_USER_DEFINED
    )
    return bool(settings.get_layout() == h5d.CHUNKED and fills_new_chunks)


def max_shape(dataset: Any) -> tuple[int, ...]:
    return tuple(dataset.get_space().get_simple_extent_dims(True))


def plain(choose: Chooser, path: str, kind: str, shape: list[int] | None) -> Step:
    absent = dict.fromkeys(["committed", "chunks", "max_shape", "deflate", "fill"])
    absent |= {"shuffle": False, "fletcher32": False, "guesses_chunks": False, "compact": False, "external": []}
    return step("dataset", path, type=kind, shape=shape, values=choose.values(kind, shape), **absent)


def create(choose: Chooser) -> Steps:
    rng, group = choose.rng, choose.group()
    for _ in range(min(choose.burst(), 12)):
        path, (kind, committed) = group.join(choose.new_name()), choose.any_type()
        if rng.random() < 0.04:
            yield plain(choose, path, kind, None) | {"committed": committed}
            continue
        rank = rng.choice([0, 1, 1, 1, 1, 2, 2, 2, 3, 4])
        longest = round(rng.choices([30, LARGE], [20, 1])[0] ** (1 / max(rank, 1)))
        shape = [rng.randint(0 if rng.random() < 0.1 else 1, longest) for _ in range(rank)]
        new = plain(choose, path, kind, shape) | {"committed": committed}
        # With pointers, libhdf5 refuses some filters, and cannot supply a fill value in a file that it only reads.
        is_fixed, size = kind in NUMBERS or kind.startswith(ENCODED), math.prod(shape) * stored_type(kind).get_size()
        if rank and rng.random() < 0.7:
            new |= chunking(choose, shape, is_fixed)
        elif rank and size and kind in NUMBERS and choose.uses_raw_files and rng.random() < 0.1:
            half, name = size // 2 + 1, f"raw-{rng.getrandbits(40):x}.bin"
            yield new | {"external": [[name, half + 3, half], [name, 0, half]], "is_external": True}
            continue
        else:
            new["compact"] = 0 < size < 20_000 and rng.random() < 0.3
        fill = choose.values(kind, []) if is_fixed and rng.random() < 0.5 else None
        yield new | {"fill": fill} | ({"values": None} if rng.random() < 0.25 else {})


def chunking(choose: Chooser, shape: list[int], is_fixed: bool) -> Step:
    rng = choose.rng
    limits = [rng.choice([None, None, max(extent, 1), extent + 5]) for extent in shape]
    storage: Step = {"max_shape": limits, "deflate": rng.choice([None, rng.randrange(10)])}
    storage |= {name: is_fixed and rng.random() < 0.3 for name in ("shuffle", "fletcher32")}
    # Where arrayio guesses the chunks, no step may depend on the mirror's. The checksum rules out `write_chunk`, and
    # `resize` is cautious with a single chunk.
    if storage["fletcher32"] and rng.random() < 0.3:
        return storage | {"guesses_chunks": True, "chunks": [limit or 8 for limit in limits]}
    lengths = [rng.choice([1, 2, 3, 8, 300 if len(shape) == 1 else 8]) for _ in shape]
    return storage | {"chunks": [min(length, limit or length) for length, limit in zip(lengths, limits, strict=True)]}


def duplicate(choose: Chooser) -> Steps:
    """A new dataset of whatever type the file has."""
    source = choose.find(h5i.DATASET)
    if source and is_in_this_file(source.handle) and is_changeable(source.handle) and is_small(source.handle):
        yield step("dataset_like", choose.new_path(), source=source.path)


def refer_to_new(choose: Chooser) -> Steps:
    """A new dataset that keeps its name and its shape, as the target of regions and the source of a virtual dataset."""
    kind, shape = choose.rng.choice(NUMBERS), [choose.rng.randint(1, 4) for _ in range(choose.rng.randint(1, 2))]
    source = choose.new_path()
    yield plain(choose, source, kind, shape)
    yield from choose.keep(source)
    choose.regions += [(choose.kept[-1], shuffle_some(choose, random_axes(choose, shape))) for _ in range(4)]
    if choose.rng.random() < 0.5:
        yield step("virtual", choose.new_path(), source=choose.kept[-1], type=kind, shape=shape)


def change(choose: Chooser) -> Steps:
    place = choose.find(h5i.DATASET)
    if place is None or not is_changeable(place.handle):
        return
    path, dataset = place.path, place.handle
    is_external = not is_in_this_file(dataset)
    if is_external and not choose.uses_raw_files:
        return
    kinds = [write, write, copy_elements, write_chunk]
    kinds += [resize, append, append] if can_resize(dataset) else []
    for _ in range(min(choose.burst() + 2, 20)):
        for chosen in choose.rng.choice(kinds)(choose, path, dataset):
            yield chosen | {"is_external": is_external}
        if choose.rng.random() < 0.03:
            yield step("store_chunks" if can_resize(dataset) and choose.rng.random() < 0.5 else "flush", path)


def random_axes(choose: Chooser, shape: list[int]) -> list[Axis]:
    axes = []
    for extent in shape:
        start, stride = choose.rng.randrange(extent), choose.rng.choice([1, 1, 1, 2, 5])
        most = min(len(range(start, extent, stride)), int(200 ** (1 / len(shape))))
        axes.append(span(start, choose.rng.randint(1, most), stride))
    return axes


def shuffle_some(choose: Chooser, axes: list[Axis]) -> list[Axis]:
    """Turns some of the ranges into lists of their indices, in any order."""
    rng = choose.rng
    return [rng.sample(indices(axis), len(indices(axis))) if rng.random() < 0.15 else axis for axis in axes]


def random_part(choose: Chooser, dataset: Any) -> list[Axis] | None:
    if not all(shape := dataset.shape):
        return None
    if is_allocated_whole(dataset) or choose.rng.random() < 0.15:
        return [span(0, extent) for extent in shape] if math.prod(shape) <= LARGE else None
    return random_axes(choose, shape)


def write(choose: Chooser, path: str, dataset: Any) -> Steps:
    kind, axes = choose.type_name(dataset.get_type()), random_part(choose, dataset)
    if kind and axes is not None:
        values = choose.values(kind, [len(indices(axis)) for axis in axes])
        yield step("write", path, axes=shuffle_some(choose, axes), values=values)


def copy_elements(choose: Chooser, path: str, dataset: Any) -> Steps:
    """Works with any type, since the elements come from the dataset itself."""
    if (source := random_part(choose, dataset)) is not None:
        counts = zip(dataset.shape, (len(indices(axis)) for axis in source), strict=True)
        destination = [span(choose.rng.randint(0, extent - count), count) for extent, count in counts]
        yield step("copy_elements", path, source=source, to=destination)


def write_chunk(choose: Chooser, path: str, dataset: Any) -> Steps:
    settings, kind = dataset.get_create_plist(), choose.type_name(dataset.get_type())
    if kind not in NUMBERS or filters(dataset) != [h5z.FILTER_DEFLATE]:
        return
    chunk = settings.get_chunk()
    # Only chunks within the extent, since libhdf5 may or may not keep what a chunk holds beyond it.
    counts = [extent // length for extent, length in zip(dataset.shape, chunk, strict=True)]
    if all(counts) and math.prod(chunk) <= LARGE:
        origin = [choose.rng.randrange(count) * length for count, length in zip(counts, chunk, strict=True)]
        elements = bytes(choose.rng.choices(range(64), k=math.prod(chunk) * dataset.get_type().get_size()))
        yield step("write_chunk", path, origin=origin, bytes=list(zlib.compress(elements)))


def resize(choose: Chooser, path: str, dataset: Any) -> Steps:
    rng, shape = choose.rng, list(dataset.shape)
    is_single_chunk = tuple(max_shape(dataset)) == dataset.get_create_plist().get_chunk()
    for axis, limit in enumerate(max_shape(dataset)):
        # An empty axis must not hide how large the others have become.
        growth = 0 if math.prod(filter(None, shape)) > LARGE else 40 if len(shape) == 1 else 3
        least = rng.choice([0, shape[axis] // 2, shape[axis], shape[axis]])
        # libhdf5 goes on reading a dataset's single chunk after it has freed it.
        least = max(least, min(shape[axis], 1)) if is_single_chunk else least
        shape[axis] = rng.randint(least, min(shape[axis] + growth, limit))
    yield step("resize", path, shape=shape)


def append(choose: Chooser, path: str, dataset: Any) -> Steps:
    kind, shape, limits = choose.type_name(dataset.get_type()), list(dataset.shape), max_shape(dataset)
    if kind and h5s.UNLIMITED in limits and math.prod(shape) <= LARGE:
        axis = limits.index(h5s.UNLIMITED)
        shape[axis] = choose.rng.randint(1, choose.rng.choice([3, 3, 100]) if len(shape) == 1 else 3)
        if all(shape):
            yield step("append", path, axis=axis, values=choose.values(kind, shape))
