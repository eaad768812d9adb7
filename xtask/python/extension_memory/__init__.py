"""The Python extension's `unsafe` code under valgrind."""
