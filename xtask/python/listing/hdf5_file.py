"""Describes HDF5 files as h5py's libhdf5 reads them."""

import contextlib
import ctypes
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401 (registers the third-party filters)
import numpy as np
from h5py import h5a, h5i, h5l, h5o, h5s, h5t

import libhdf5

from .hdf5_elements import Form, form_of, read
from .values import Entry, checksum, text

KINDS = {h5i.GROUP: "group", h5i.DATASET: "dataset", h5i.DATATYPE: "datatype"}
REGION_REFERENCES = (1, 3)  # H5R_DATASET_REGION1 and H5R_DATASET_REGION2
PLAIN_CODES = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
PLAIN_TYPES = [
    (h5t.py_create(np.dtype(order + code)), np.dtype(order + code)) for code in PLAIN_CODES for order in "<>"
]
PLAIN_TYPES += [(h5t.STD_I8BE, np.dtype("i1")), (h5t.STD_U8BE, np.dtype("u1"))]


def describe(path: Path, max_values: int | None) -> list[Entry]:
    path = path.resolve()
    # libhdf5 looks for external raw data in the working folder.
    with contextlib.chdir(path.parent), h5py.File(path, "r", locking=False) as file:
        return Listing(file, max_values).complete()


class Names:
    """An entry for each name of a file, and among them that of each object's first name."""

    def __init__(self, file: Any) -> None:
        self.entries: list[Entry] = []
        self.objects: dict[Any, Entry] = {}
        self.add_object("/", h5o.open(file.id, b"/"))

    def add_object(self, path: str, handle: Any) -> None:
        if first := self.objects.get(handle):
            self.entries.append({"path": path, "kind": "hard_link", "target": first["path"]})
            return
        entry = self.objects[handle] = {"path": path, "kind": KINDS[h5i.get_type(handle)]}
        self.entries.append(entry)
        if entry["kind"] == "group":
            names: list[bytes] = []
            handle.links.iterate(names.append)
            for name in sorted(names):
                self.add_link(f"{path.removesuffix('/')}/{text(name)}", handle, name)

    def add_link(self, path: str, group: Any, name: bytes) -> None:
        match group.links.get_info(name).type:
            case h5l.TYPE_HARD:
                self.add_object(path, h5o.open(group, name))
            case h5l.TYPE_SOFT:
                self.entries.append({"path": path, "kind": "soft_link", "target": text(group.links.get_val(name))})
            case h5l.TYPE_EXTERNAL:
                file, target = map(text, group.links.get_val(name))
                self.entries.append({"path": path, "kind": "external_link", "file": file, "target": target})
            case _:
                self.entries.append({"path": path, "kind": "other"})


class Listing:
    """The contents of a file. A brief listing has no `dtype` and no `crc32`."""

    def __init__(self, file: Any, max_values: int | None, is_brief: bool = False) -> None:
        self.file, self.max_values, self.is_brief = file, max_values, is_brief
        self.forms: dict[bytes, Form] = {}
        self.referenced_paths: set[str] = set()

    @cached_property
    def names(self) -> Names:
        """References are spelled as paths, so all names are found before the first is followed."""
        return Names(self.file)

    def complete(self) -> list[Entry]:
        for handle, entry in self.names.objects.items():
            if entry["kind"] == "dataset":
                entry |= self.array(handle)
                if "dtype" in entry:
                    entry["crc32"] = checksum(np.frombuffer(read(handle, handle.get_type()), entry["dtype"]))
            names: list[bytes] = []
            h5a.iterate(handle, names.append)
            if names:
                entry["attrs"] = {text(name): self.array(h5a.open(handle, name)) for name in sorted(names)}
        return self.names.entries

    def array(self, handle: Any) -> Entry:
        space, stored = handle.get_space(), handle.get_type()
        if space.get_simple_extent_type() == h5s.NULL:
            return {"shape": None}
        entry: Entry = {"shape": list(space.shape)}
        if not self.is_brief and (dtype := next((dtype for plain, dtype in PLAIN_TYPES if plain.equal(stored)), None)):
            entry["dtype"] = dtype.str
        key = stored.encode()
        form = self.forms[key] = self.forms.get(key) or form_of(stored, self.reference)
        raw = read(handle, form.memory_type)
        if self.max_values is not None:
            raw = raw[: self.max_values * form.memory_type.get_size()]
        return entry | {"values": form.spell_all(raw)}

    def reference(self, raw: bytes) -> Any:
        if not any(raw):
            return None
        reference = ctypes.create_string_buffer(raw)
        target = libhdf5.identifier("H5Ropen_object", reference, libhdf5.DEFAULT, libhdf5.DEFAULT)
        spelling = self.names.objects.get(target, {}).get("path")
        self.referenced_paths.update([spelling] if spelling else [])
        if libhdf5.call("H5Rget_type", reference) in REGION_REFERENCES:
            region = libhdf5.identifier("H5Ropen_region", reference, libhdf5.DEFAULT, libhdf5.DEFAULT)
            spelling = {"target": spelling, "count": region.get_select_npoints()}
        libhdf5.call("H5Rdestroy", reference)
        return spelling
