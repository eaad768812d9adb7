"""Steps for libhdf5 1.10, which knows only the few of `xtask/libhdf5/src/edit.rs`."""

import posixpath

from h5py import h5i, h5o

from . import attributes, datasets, large, links
from .chooser import Chooser, Steps, step
from .places import Place
from .steps import Step
from .values import span


def random_steps(choose: Chooser, count: int) -> Steps:
    """Removing an object's last link makes libhdf5 free it, and so walk all its structures."""
    generators = [links.add, links.remove, add_attributes, attributes.remove, datasets.change, datasets.change]
    for generate in [large.change, *choose.rng.choices(generators, k=count // 3)]:
        yield from (chosen for chosen in generate(choose) if is_possible(choose, chosen))


def is_possible(choose: Chooser, chosen: Step) -> bool:
    if chosen["action"] != "remove":
        known = ("group", "hard_link", "set_attr", "remove_attr", "resize", "copy_elements")
        return chosen["action"] in known and not chosen.get("track_order")
    # libhdf5 1.10.8 can crash when it empties a dense group. Asked to remove a link to its own group, it can
    # remove another.
    parent, name = posixpath.split(chosen["path"])
    group = Place(parent, h5o.open(choose.file.id, parent.encode()))
    return len(group.all_links()) > 1 and not (group.is_hard_link(name) and group.child(name).handle == group.handle)


def add_attributes(choose: Chooser, owner: Place | None = None) -> Steps:
    owner = owner or choose.find() or choose.group()
    for _ in range(choose.rng.choice([1, 3, 12])):
        values = choose.values("<i4", [choose.rng.randint(1, 30)])
        yield step("set_attr", owner.path, name=choose.new_name(), values=values)


def churn(choose: Chooser) -> Steps:
    """Steps that undo each other."""
    for path in large.paths(choose):
        yield from churn_elements(choose, Place(path, h5o.open(choose.file.id, path.encode())))
    for place in filter(None, [choose.find(kind) for kind in (None, None, h5i.GROUP, h5i.DATASET, h5i.DATASET)]):
        yield from (added := list(add_attributes(choose, place)))
        yield from (step("remove_attr", place.path, name=one["name"]) for one in added)
        if place.kind == h5i.GROUP and place.links():
            yield from (step(action, place.join(one["name"])) for action in ("group", "remove") for one in added)
        if (
            place.kind == h5i.DATASET
            and datasets.is_changeable(place.handle)
            and datasets.is_in_this_file(place.handle)
        ):
            yield from churn_elements(choose, place)


def churn_elements(choose: Chooser, place: Place) -> Steps:
    dataset, shape = place.handle, place.handle.shape
    if shape and all(shape) and not datasets.is_allocated_whole(dataset):
        point = [span(choose.rng.randrange(extent), 1) for extent in shape]
        yield step("copy_elements", place.path, source=point, to=point)
    # To shrink, libhdf5 visits each chunk that there could be.
    if datasets.can_resize(dataset) and len(shape) <= 4:
        limits = zip(shape, datasets.max_shape(dataset), strict=True)
        yield step("resize", place.path, shape=[min(extent + 2, limit) for extent, limit in limits])
        yield step("resize", place.path, shape=shape)
