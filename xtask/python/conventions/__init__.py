"""The references' side of `cargo xtask check conventions`."""
