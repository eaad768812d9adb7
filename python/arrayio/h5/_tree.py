"""Shows a group as a tree in a notebook."""

import itertools
from html import escape
from typing import Any

# A file can be huge, or far away. What is nearest to the top is shown.
_MAX_OBJECTS = 300
_MAX_MEMBERS = 50


def as_html(group: Any, title: str) -> str:
    """Nested `<details>`. No element is read, and no link is followed but a hard one."""
    top: list[Any] = []
    waiting = [(group, top)]
    seen = {group.id}
    shown = 0
    for parent, rows in waiting:
        entries = parent._node.entries() if shown < _MAX_OBJECTS else None
        for name, address in itertools.islice(entries or (), _MAX_MEMBERS):
            label = f"<b>{escape(name.decode(errors='replace'))}</b>"
            try:
                member = parent.get(name, getlink=address is None)
                if hasattr(member, "create_group") and member.id not in seen:
                    seen.add(member.id)
                    below: list[Any] = []
                    waiting.append((member, below))
                    rows.append((label + _attributes(member), below))
                else:
                    rows.append(f"{label} {escape(_summary(member))}{_attributes(member)}")
            except (OSError, RuntimeError, TypeError) as error:
                rows.append(f"{label} {escape(str(error))}")
            shown += 1
        if entries is None or len(entries) > _MAX_MEMBERS:
            rows.append("…" if entries is None else f"… and {len(entries) - _MAX_MEMBERS} more")
    return _render(f"<b>{escape(title)}</b>{_attributes(group)}", top, " open")


def _summary(member: Any) -> str:
    if hasattr(member, "shape"):
        return f"{member.shape} {member.dtype} {member.compression or ''}"
    return repr(member)


def _attributes(member: Any) -> str:
    names = list(map(str, getattr(member, "attrs", ())))
    return f" <i>{escape(', '.join(names[:_MAX_MEMBERS]))}</i>" if names else ""


def _render(label: str, rows: list[Any], state: str = "") -> str:
    items = "".join(f"<li>{_render(*row) if isinstance(row, tuple) else row}</li>" for row in rows)
    return f'<details{state}><summary>{label}</summary><ul style="list-style: none">{items}</ul></details>'
