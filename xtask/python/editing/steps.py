"""Makes one step in h5py. A step has an `action`, the `path` that it applies to, and what the action needs."""

import ctypes
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5d, h5o, h5p, h5s

import libhdf5
from listing.hdf5_elements import read

from .values import DTYPES, Axis, Values, selection, span, stored_type, to_array

Step = dict[str, Any]


def apply(file: Any, step: Step) -> None:
    path = step["path"]
    match step["action"]:
        case "group":
            file.create_group(path, track_order=step["track_order"])
        case "datatype":
            stored_type(step["type"]).copy().commit(file.id, path.encode())
        case "dataset":
            create_dataset(file, path, step)
        case "dataset_like":
            source = h5o.open(file.id, step["source"].encode())
            stored = source.get_type().copy()
            libhdf5.write(
                h5d.create(file.id, path.encode(), stored, dataspace(source.get_space().shape)), read(source, stored)
            )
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


def dataspace(shape: list[int] | None, limits: list[int | None] | None = None) -> Any:
    if shape is None:
        return h5s.create(h5s.NULL)
    return h5s.create_simple(tuple(shape), tuple(limit or h5s.UNLIMITED for limit in limits) if limits else None)


def write(file: Any, dataset: Any, axes: list[Axis], values: Values) -> None:
    array, memory_type = to_array(file, values)
    if array.size:
        dataset.write(dataspace(values["shape"]), selection(dataset, axes), array, memory_type)


def create_dataset(file: Any, path: str, step: Step) -> None:
    creation = libhdf5.properties(h5p.DATASET_CREATE, layout=h5d.COMPACT if step["compact"] else h5d.CONTIGUOUS)
    if step["chunks"]:
        creation.set_chunk(tuple(step["chunks"]))
    if step["shuffle"]:
        creation.set_shuffle()
    if step["deflate"] is not None:
        creation.set_deflate(step["deflate"])
    if step["fletcher32"]:
        creation.set_fletcher32()
    if step["fill"]:
        fill, memory_type = to_array(file, step["fill"])
        libhdf5.call("H5Pset_fill_value", creation, memory_type, fill.tobytes())
    for name, offset, size in step["external"]:
        creation.set_external(name.encode(), offset, size)
        # Unlike arrayio, libhdf5 makes these files only when it writes to them.
        Path(name).touch()
    stored = file[step["committed"]].id if step["committed"] else stored_type(step["type"])
    dataset = h5d.create(file.id, path.encode(), stored, dataspace(step["shape"], step["max_shape"]), creation)
    if step["values"]:
        write(file, dataset, [], step["values"])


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
            array, memory_type = to_array(file, step["values"])
            stored = file[step["committed"]].id if step.get("committed") else stored_type(step["values"]["type"])
            attribute = h5a.create(owner, name, stored, dataspace(step["values"]["shape"]))
            if array.size:
                attribute.write(array, memory_type)
        case "set_attr_like":
            source = h5a.open(owner, step["source"].encode())
            stored = source.get_type().copy()
            raw, space = read(source, stored), dataspace(source.get_space().shape)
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
            write(file, dataset, step["axes"], step["values"])
        case "resize":
            dataset.set_extent(tuple(step["shape"]))
        case "append":
            added, shape, axis = step["values"]["shape"], list(dataset.shape), step["axis"]
            axes = [span(shape[axis] if number == axis else 0, count) for number, count in enumerate(added)]
            shape[axis] += added[axis]
            dataset.set_extent(tuple(shape))
            write(file, dataset, axes, step["values"])
        case "copy_elements":
            raw = read(dataset, dataset.get_type(), selection(dataset, step["source"]))
            libhdf5.write(dataset, raw, selection(dataset, step["to"]))
        case "write_chunk":
            dataset.write_direct_chunk(tuple(step["origin"]), np.array(step["bytes"], "u1"))
