"""Steps that change attributes, those of dimension scales among them."""

from h5py import h5a, h5i

from . import datasets
from .chooser import Chooser, Steps, step
from .places import Place
from .values import stored_type

# Their two sides have to agree, so they change only through the calls for scales.
OF_SCALES = ("CLASS", "DIMENSION_LIST", "REFERENCE_LIST")


def editable(owner: Place) -> list[str]:
    return [name for name in owner.attributes() if name not in OF_SCALES]


def set_values(choose: Chooser) -> Steps:
    rng, owner = choose.rng, choose.find() or choose.group()
    names = choose.some_of(editable(owner)) if rng.random() < 0.35 else []
    for name in names or [choose.new_name() for _ in range(choose.burst())]:
        kind, committed = choose.any_type()
        # 700 numbers are too many for a block of a fractal heap, and 9,000 for a message in a header.
        shape = rng.choices([[], [1], [0], None, [2, 3], [20], [700]], [50, 10, 2, 2, 10, 5, 0.5])[0]
        # An old header cannot hold more than 64 KiB of one attribute.
        shape = [20] if shape == [700] and stored_type(kind).get_size() > 64 else shape
        if owner.kind == h5i.GROUP and owner.handle.get_create_plist().get_attr_creation_order() and rng.random() < 0.1:
            kind, committed, shape = "<f8", None, [9000]
        # libhdf5 loses count of a committed type's users if it is one of them. arrayio never frees a committed type,
        # so one that is removed goes on counting as a user of others.
        committed = None if owner.kind == h5i.DATATYPE else committed
        # Where attributes can be shared, arrayio leaves the count of their type as it is when one goes.
        committed = None if "shared_messages" in choose.file.filename else committed
        yield step("set_attr", owner.path, name=name, values=choose.values(kind, shape), committed=committed)


def duplicate(choose: Chooser) -> Steps:
    """New attributes of whatever types the file has."""
    owner = choose.find() or choose.group()
    for name in choose.some_of(editable(owner)):
        if datasets.is_small(h5a.open(owner.handle, name.encode())):
            yield step("set_attr_like", owner.path, name=choose.new_name(), source=name)


def remove(choose: Chooser) -> Steps:
    owner = choose.find() or choose.group()
    for name in choose.some_of(editable(owner)):
        yield step("remove_attr", owner.path, name=name)


def rename(choose: Chooser) -> Steps:
    owner = choose.find() or choose.group()
    for name in choose.some_of(editable(owner)):
        yield step("rename_attr", owner.path, name=name, to=choose.new_name())


def use_scales(choose: Chooser) -> Steps:
    """Attaches new scales to new datasets, takes some of that back, and keeps the rest."""
    if "reference" not in choose.types():
        return
    rng, group = choose.rng, choose.group()
    users, scales = ([group.join(choose.new_name()) for _ in range(rng.randint(1, 3))] for _ in range(2))
    for path in users + scales:
        yield datasets.plain(choose, path, "<i4", [2, 2] if path in users else [2])
    attached = [(user, rng.randrange(2), scale) for user in users for scale in scales if rng.random() < 0.8]
    for user, axis, scale in attached:
        yield step("attach_scale", user, axis=axis, scale=scale)
    if rng.random() < 0.5:
        yield step(rng.choice(["flush", "reopen"]), "/")
    for user, axis, scale in rng.sample(attached, len(attached) // 3):
        yield step("detach_scale", user, axis=axis, scale=scale)
    for path in users + scales:
        yield from [step("remove_with_scales", path)] if rng.random() < 0.6 else choose.keep(path)
