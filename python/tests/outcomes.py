"""Turns what h5py or the stand-in gives into plain values, which are equal if the two agree."""

import numpy as np


def describe_dtype(dtype):
    if dtype.names:
        return dtype.itemsize, [(name, dtype.fields[name][1], describe_dtype(dtype[name])) for name in dtype.names]
    if dtype.subdtype:
        return describe_dtype(dtype.base), dtype.shape
    # h5py does not mark references that lie within sequences.
    return dtype.str, plain({key: mark for key, mark in (dtype.metadata or {}).items() if key != "ref"})


def plain(value):
    kind = type(value).__name__
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.names:
            items = [plain(np.asarray(value)[name]) for name in value.dtype.names]
        else:
            items = (
                [plain(item) for item in value.ravel().tolist()] if value.dtype.kind in "OT" else repr(value.tolist())
            )
        return kind, value.shape, describe_dtype(value.dtype), items
    if isinstance(value, np.dtype):
        return describe_dtype(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, type):
        return value.__name__
    if kind == "Empty":
        return kind, describe_dtype(value.dtype)
    return (kind, bool(value)) if kind.endswith("Reference") else repr(value)


def outcome(call, *arguments):
    """The result, or the class of the exception."""
    try:
        return plain(call(*arguments))
    except Exception as error:
        return f"raises {type(error).__name__}"


PROPERTIES = [
    "shape",
    "dtype",
    "maxshape",
    "chunks",
    "compression",
    "compression_opts",
    "shuffle",
    "fletcher32",
    "scaleoffset",
    "external",
    "is_virtual",
]


def contents(file, left_out=()):
    """Each link, attribute and element, in the order in which they are listed."""
    found = {"/": [list(file), plain(list(file.attrs.items()))]}

    def note_object(path, item):
        found[path] = [repr(item), plain(list(item.attrs.items()))]
        if hasattr(item, "keys"):
            found[path].append(list(item))
        elif hasattr(item, "shape"):
            found[path] += [plain({name: getattr(item, name) for name in PROPERTIES}), plain(item[()])]

    def note_link(path, link):
        found[path, "link"] = type(link).__name__, getattr(link, "path", None)

    file.visit(lambda path: None if path in left_out else note_object(path, file[path]))
    file.visititems_links(note_link)
    return found
