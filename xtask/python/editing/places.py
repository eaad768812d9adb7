"""Finds objects to edit, and names for new ones."""

import random
from dataclasses import dataclass
from typing import Any

from h5py import h5a, h5i, h5l, h5o

# libhdf5 reads anything at all through a reference to a removed object. So each object that is referred to gets a link
# in this group, which no random edit reaches.
KEPT = "kept"


@dataclass(frozen=True)
class Place:
    path: str
    handle: Any
    # The links that the path follows: a group, and a name in it.
    route: tuple[tuple[Any, str], ...] = ()

    @property
    def kind(self) -> Any:
        return h5i.get_type(self.handle)

    def join(self, name: str) -> str:
        return f"{self.path.removesuffix('/')}/{name}"

    def is_hard_link(self, name: str) -> bool:
        return bool(self.handle.links.get_info(name.encode()).type == h5l.TYPE_HARD)

    def child(self, name: str) -> "Place":
        return Place(self.join(name), h5o.open(self.handle, name.encode()), (*self.route, (self.handle, name)))

    def all_links(self) -> list[str]:
        names: list[bytes] = []
        self.handle.links.iterate(names.append)
        return decoded(names)

    def links(self) -> list[str]:
        """The names that may be edited."""
        return [name for name in self.all_links() if name != KEPT]

    def attributes(self) -> list[str]:
        names: list[bytes] = []
        h5a.iterate(self.handle, names.append)
        return decoded(names)


def decoded(names: list[bytes]) -> list[str]:
    """Steps travel as JSON, so names that are not UTF-8 are left alone."""
    texts = (name.decode(errors="replace") for name in names)
    return sorted(text for text in texts if "\N{REPLACEMENT CHARACTER}" not in text)


def root(file: Any) -> Place:
    return Place("/", h5o.open(file.id, b"/"))


def find(rng: random.Random, file: Any, kind: Any = None) -> Place | None:
    """An object of this kind, or of any, at the end of a random walk along hard links that passes nothing twice."""
    for _ in range(8):
        place = root(file)
        while place.kind == h5i.GROUP:
            names = place.links()
            if kind in (None, h5i.GROUP) and (not names or rng.random() < 0.35):
                return place
            name = next((name for name in rng.sample(names, min(len(names), 8)) if place.is_hard_link(name)), None)
            if name is None:
                break
            place = place.child(name)
            if any(group == place.handle for group, _ in place.route):
                break
        if place.kind != h5i.GROUP and kind in (None, place.kind):
            return place
    return root(file) if kind in (None, h5i.GROUP) else None


def new_name(rng: random.Random) -> str:
    """Names of many lengths, which fall anywhere in the order of those that exist."""
    start = rng.choice("0AZ_adlmsz~é温")
    return f"{start}{rng.getrandbits(40):x}{'-' * rng.choice([0, 0, 0, 0, 5, 30, 300])}"
