"""Tests of `circles` on made-up crates: `python3 xtask/python/test_circles.py`."""

import tempfile
import unittest
from pathlib import Path

import circles


def circle_in(a: str, b: str, root: str = "", path_of_b: str = "b.rs") -> set[str]:
    with tempfile.TemporaryDirectory() as source:
        for name, text in {"lib.rs": f"mod a;\nmod b;\n{root}", "a.rs": a, path_of_b: b}.items():
            Path(source, name).parent.mkdir(exist_ok=True)
            Path(source, name).write_text(text)
        return set(circles.find_circle(circles.dependencies(Path(source))))


class Circles(unittest.TestCase):
    def test_through_a_re_export(self) -> None:
        assert circle_in("use crate::B;", "use crate::A;", "pub use a::A;\npub use crate::b::{Other, B};") == {"a", "b"}

    def test_through_a_group(self) -> None:
        assert circle_in("use crate::{c::{C, D}, b::B};", "use crate::{\n    a,\n};") == {"a", "b"}

    def test_through_super(self) -> None:
        assert circle_in("use super::b::B;", "use super::super::a::A;", path_of_b="b/inner.rs") == {"a", "b"}
        assert not circle_in("use super::b::B;", "use super::a::A;", path_of_b="b/inner.rs")

    def test_through_a_method_that_another_module_adds(self) -> None:
        adds_method = "use crate::a::A;\nimpl A {\n    fn added(&self) {}\n}"
        assert circle_in("struct A;\nfn call(a: A) { a.added() }", adds_method) == {"a", "b"}
        assert not circle_in("struct A;", adds_method)

    def test_none_through_comments_and_strings(self) -> None:
        assert not circle_in("use crate::b::B;", '/// See [`crate::a`].\nconst PATH: &str = "crate::a";')


if __name__ == "__main__":
    unittest.main()
