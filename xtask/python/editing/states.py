"""What h5py sees: in a whole file, and in the part that a step has changed."""

import contextlib
from pathlib import Path
from typing import Any

import h5py
from h5py import h5, h5a, h5i, h5o, h5p

from listing.hdf5_file import Listing
from listing.values import Entry, text

from . import strategies
from .places import Place
from .steps import Step

ATTRIBUTE_ACTIONS = ("set_attr", "set_attr_like", "rename_attr", "remove_attr")
ELEMENT_ACTIONS = ("dataset", "dataset_like", "virtual", "write", "append", "resize", "copy_elements", "write_chunk")


def of_path(path: Path, _: None = None) -> Entry:
    with contextlib.chdir(path.parent), h5py.File(path, locking=False) as file:
        return of_file(file)


def of_file(file: Any) -> Entry:
    """The `listing` is what any reader can be compared with. The `details` are compared between runs of h5py."""
    listing = Listing(file, None, is_brief=True)
    details = {entry["path"]: details_of(handle) for handle, entry in listing.names.objects.items()}
    return {"listing": listing.complete(), "details": details, "strategy": strategies.name(file)}


def details_of(handle: Any) -> Entry:
    """Asking for an object's information makes libhdf5 walk all its indexes and heaps."""
    details: Entry = {"link_count": h5o.get_info(handle).rc}
    kind, settings = h5i.get_type(handle), handle.get_create_plist()
    if kind == h5i.DATASET:
        details["max_shape"] = handle.get_space().get_simple_extent_dims(True)
    if kind == h5i.GROUP and settings.get_link_creation_order() & h5p.CRT_ORDER_INDEXED:
        links: list[bytes] = []
        handle.links.iterate(links.append, idx_type=h5.INDEX_CRT_ORDER, order=h5.ITER_NATIVE)
        details["links_in_order_index"] = sorted(map(text, links))
    return details


def view_after(file: Any, step: Step) -> Step | None:
    """A step that compares what `step` has changed."""
    action, path = step["action"], step["path"]
    if action in ELEMENT_ACTIONS:
        return {"action": "view", "path": path, "array": array(file, h5o.open(file.id, path.encode()))}
    if action in ATTRIBUTE_ACTIONS:
        owner, name = Place(path, h5o.open(file.id, path.encode())), str(step.get("to", step["name"]))
        view = {"action": "view", "path": path, "attributes": owner.attributes()}
        if action != "remove_attr":
            view |= {"name": name, "array": array(file, h5a.open(owner.handle, name.encode()))}
        return view
    if action in ("flush", "reopen", "store_chunks"):
        return None
    parent = str(step.get("to", path)).rpartition("/")[0] or "/"
    return {"action": "view", "path": parent, "links": Place(parent, h5o.open(file.id, parent.encode())).all_links()}


def array(file: Any, handle: Any) -> Entry:
    return Listing(file, None, is_brief=True).array(handle)
