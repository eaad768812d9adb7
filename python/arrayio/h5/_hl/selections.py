"""Indices that NumPy lacks."""


class MultiBlockSlice:
    """`count` blocks of `block` positions, `stride` apart. Without a count, as many as fit."""

    def __init__(self, start: int = 0, stride: int = 1, count: int | None = None, block: int = 1) -> None:
        if start < 0:
            raise ValueError("Start can't be negative")
        if stride < 1 or block < 1 or (count is not None and count < 1):
            raise ValueError("Stride, count and block can't be 0 or negative")
        if block > stride:
            raise ValueError("Blocks will overlap if block > stride")
        self.start = start
        self.stride = stride
        self.count = count
        self.block = block

    def indices(self, length: int) -> tuple[int, int, int, int]:
        """The start, stride, count and block on an axis of this length."""
        fitting = (length - self.start - self.block) // self.stride + 1
        if self.count is None and fitting < 1:
            raise ValueError(f"No full blocks can be selected using {self} on dimension of length {length}")
        if self.count is not None and fitting < self.count:
            raise ValueError(f"{self} extends beyond maximum index ({length - 1})")
        return self.start, self.stride, self.count or fitting, self.block

    def __repr__(self) -> str:
        return f"MultiBlockSlice(start={self.start}, stride={self.stride}, count={self.count}, block={self.block})"
