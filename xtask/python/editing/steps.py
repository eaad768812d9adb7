"""Makes one step in h5py. A step has an `action`, the `path` that it applies to, and what the action needs."""

import ctypes
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5d, h5o, h5p, h5s

import libhdf5
from listing.hdf5_elements import read

from .values import DTYPES, STORED_TYPES, to_array

Step = dict[str, Any]


def apply(file: Any, step: Step) -> None:
    path = step["path"]
    match step["action"]:
        case "group":
            file.create_group(path, track_order=step["track_order"])
        case "datatype":
            STORED_TYPES[step["type"]].copy().commit(file.id, path.encode())
        case "dataset":
            create_dataset(file, path, step)
        case "dataset_like":
            source = h5o.open(file.id, step["source"].encode())
            stored = source.get_type().copy()
            write_raw(h5d.create(file.id, path.encode(), stored, fixed_space(source)), read(source, stored))
        case "virtual":
            create_virtual(file, path, step)
        case "copy":
            with h5py.File(step["file"]) as source:
                h5o.copy(source.id, step["source"].encode(), file.id, path.encode())
        case "hard_link":
            file.id.links.create_hard(path.encode(), file.id, step["target"].encode())
        case "soft_link":
            file.id.links.create_soft(path.encode(), step["target"].encode())
        case "external_link":
            file.id.links.create_external(path.encode(), step["file"].encode(), step["target"].encode())
        case "rename":
            file.id.links.move(path.encode(), file.id, step["to"].encode())
        case "remove":
            file.id.unlink(path.encode())
        case "remove_and_relink":
            removed = h5o.open(file.id, path.encode())
            file.id.unlink(path.encode())
            h5o.link(removed, file.id, step["to"].encode())
        case "set_attr" | "set_attr_like" | "remove_attr" | "rename_attr":
            change_attribute(file, h5o.open(file.id, path.encode()), step)
        case "attach_scale" | "detach_scale" | "remove_with_scales":
            change_scales(file, file[path], step)
        case "write" | "append" | "resize" | "copy_elements" | "write_chunk":
            change_elements(file, h5o.open(file.id, path.encode()), step)
        case "view" | "flush" | "reopen" | "store_chunks" | "refused":
            pass
        case action:
            raise ValueError(f"there is no action {action}")


def fixed_space(source: Any) -> Any:
    space = source.get_space()
    return h5s.create_simple(space.shape) if space.get_simple_extent_type() == h5s.SIMPLE else space


def hyperslab(dataset: Any, slices: list[list[int]]) -> Any:
    """`slices` has the start, the count and the step along each axis."""
    space = dataset.get_space()
    if slices:
        space.select_hyperslab(*zip(*slices, strict=True))
    return space


def write_raw(dataset: Any, raw: bytes, selection: Any = None) -> None:
    if raw:
        spaces = (h5s.create_simple((selection.get_select_npoints(),)), selection) if selection else (0, 0)
        libhdf5.call("H5Dwrite", dataset, dataset.get_type(), *spaces, libhdf5.DEFAULT, ctypes.c_char_p(raw))


def write(dataset: Any, slices: list[list[int]], array: Any) -> None:
    if array.size:
        dataset.write(h5s.create_simple(array.shape), hyperslab(dataset, slices), array)


def create_dataset(file: Any, path: str, step: Step) -> None:
    options = {"shuffle": step["shuffle"], "fletcher32": step["fletcher32"], "compression": step["deflate"]}
    if chunks := step["chunks"]:
        options |= {"chunks": tuple(chunks), "maxshape": tuple(step["max_shape"])}
    if step["compact"]:
        options["dcpl"] = libhdf5.properties(h5p.DATASET_CREATE, layout=h5d.COMPACT)
    dtype = file[step["committed"]] if step["committed"] else DTYPES[step["type"]]
    external = [tuple(part) for part in step["external"]] or None
    dataset = file.create_dataset(path, step["shape"], dtype, fillvalue=step["fill"], external=external, **options)
    if step["values"]:
        write(dataset.id, [], to_array(file, step["values"]))
    # Unlike arrayio, libhdf5 makes these files only when it writes to them.
    for name, _, _ in step["external"]:
        Path(name).touch()


def create_virtual(file: Any, path: str, step: Step) -> None:
    """Two of three rows are the source, and the one between them has the fill value."""
    shape = tuple(step["shape"])
    layout = h5py.VirtualLayout((3, *shape), DTYPES[step["type"]])
    for row in 0, 2:
        layout[row] = h5py.VirtualSource(".", step["source"], shape)
    file.create_virtual_dataset(path, layout, fillvalue=7)


def change_attribute(file: Any, owner: Any, step: Step) -> None:
    name = step["name"].encode()
    match step["action"]:
        case "remove_attr":
            h5a.delete(owner, name)
        case "rename_attr":
            h5a.rename(owner, name, step["to"].encode())
        case "set_attr":
            if h5a.exists(owner, name):
                h5a.delete(owner, name)
            array = to_array(file, step["values"])
            stored = file[step["committed"]].id if step["committed"] else STORED_TYPES[step["values"]["type"]]
            attribute = h5a.create(owner, name, stored, h5s.create_simple(array.shape))
            if array.size:
                attribute.write(array)
        case "set_attr_like":
            source = h5a.open(owner, step["source"].encode())
            stored = source.get_type().copy()
            raw, space = read(source, stored), fixed_space(source)
            source.close()
            attribute = h5a.create(owner, name, stored, space)
            if raw:
                libhdf5.call("H5Awrite", attribute, stored, ctypes.c_char_p(raw))


def change_scales(file: Any, dataset: Any, step: Step) -> None:
    match step["action"]:
        case "attach_scale":
            dataset.dims[step["axis"]].attach_scale(file[step["scale"]])
        case "detach_scale":
            dataset.dims[step["axis"]].detach_scale(file[step["scale"]])
        case "remove_with_scales":
            for user, axis in dataset.attrs.get("REFERENCE_LIST", []):
                file[user].dims[axis].detach_scale(dataset)
            for axis, scales in enumerate(dataset.attrs.get("DIMENSION_LIST", [])):
                for scale in scales:
                    dataset.dims[axis].detach_scale(file[scale])
            del file[step["path"]]


def change_elements(file: Any, dataset: Any, step: Step) -> None:
    match step["action"]:
        case "write":
            write(dataset, step["slices"], to_array(file, step["values"]))
        case "resize":
            dataset.set_extent(tuple(step["shape"]))
        case "append":
            array, shape, axis = to_array(file, step["values"]), list(dataset.shape), step["axis"]
            slices = [[0, extent, 1] for extent in array.shape]
            slices[axis][0] = shape[axis]
            shape[axis] += array.shape[axis]
            dataset.set_extent(tuple(shape))
            write(dataset, slices, array)
        case "copy_elements":
            raw = read(dataset, dataset.get_type(), hyperslab(dataset, step["from"]))
            write_raw(dataset, raw, hyperslab(dataset, step["to"]))
        case "write_chunk":
            dataset.write_direct_chunk(tuple(step["origin"]), np.array(step["bytes"], "u1"))
