"""The high-level classes. The modules have the names under which other libraries import them from h5py."""

# It goes first, since it imports the others once its own classes stand.
from . import base  # noqa: F401
