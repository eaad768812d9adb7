"""Fails if the top-level modules of a crate depend on each other in a circle.

`cargo modules --acyclic` does not serve: it works on items, so a type and its own constructor are a circle to it.
A module depends on those that it names, also through the crate root's re-exports. It also depends on one that adds a
method to its types, if it calls that method.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

COMMENT_OR_TEXT = re.compile(r"""//[^\n]*|r(#+)".*?"\1|"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])\'""", re.DOTALL)
INHERENT_IMPL = re.compile(r"^impl(?:<[^{]*?>)? (\w+)(?:<[^{]*?>)? \{(.*?)^\}", re.MULTILINE | re.DOTALL)
METHOD = re.compile(r"\bfn (\w+)")
TYPE = re.compile(r"\b(?:struct|enum) (\w+)")


def code(file: Path) -> str:
    return COMMENT_OR_TEXT.sub("", file.read_text(encoding="utf-8"))


def names_after(prefix: str, text: str) -> Iterator[str]:
    """The segments that follow `prefix`: `a` and `c` in `prefix{a::{b}, c}`."""
    for found in re.finditer(rf"(?<![\w:$]){prefix}(\w+|\{{[^;]*)", text):
        group = found[1].removeprefix("{")
        while (flat := re.sub(r"\{[^{}]*\}", "", group)) != group:
            group = flat
        yield from re.findall(r"(?:^|,)\s*(\w+)", group)


def dependencies(source: Path) -> dict[str, dict[str, Path]]:
    """For each top-level module, those that it depends on, with one file that shows it."""
    files = {file: code(file) for file in sorted(source.rglob("*.rs"))}
    root = files.pop(source / "lib.rs", "") + files.pop(source / "main.rs", "")
    module_of = {file: file.relative_to(source).parts[0].removesuffix(".rs") for file in files}
    graph: dict[str, dict[str, Path]] = {module: {} for module in module_of.values()}
    homes = {module: module for module in graph}
    for module, path in re.findall(r"\buse (?:crate::)?(\w+)::([^;]*);", root):
        if module in graph:
            homes |= {name: module for name in re.findall(r"(\w+)\s*(?:[,}]|$)", path) if name not in graph}
    types = {(name, module_of[file]) for file, text in files.items() for name in TYPE.findall(text)}
    for file, text in files.items():
        module = module_of[file]
        depth = len(file.relative_to(source).parts) - (file.name == "mod.rs")
        for name in [*names_after("crate::", text), *names_after("super::" * depth, text)]:
            if homes.get(name, module) != module:
                graph[module].setdefault(homes[name], file)
        for name, methods in INHERENT_IMPL.findall(text):
            if (name, module) in types:
                continue
            calls = re.compile(rf"(?:\.|\b(?:Self|{name})::)(?:{'|'.join(METHOD.findall(methods))})\b(?:\(|::<)")
            for caller in files:
                if (name, module_of[caller]) in types and calls.search(files[caller]):
                    graph[module_of[caller]].setdefault(module, caller)
    return graph


def find_circle(graph: dict[str, dict[str, Path]]) -> list[str]:
    """Modules of which each uses the next, with the first one again at the end. Empty if there is no circle."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def main() -> int:
    status = 0
    for source in [*sorted(Path("crates").glob("*/src")), Path("xtask/src")]:
        if circle := find_circle(graph := dependencies(source)):
            status = 1
            print(f"{source} has a circle:")
            for user, used in pairwise(circle):
                print(f"  {user} -> {used}, in {graph[user][used]}")
    return status


if __name__ == "__main__":
    sys.exit(main())
