"""The numbers of the drivers, as `get_driver` of a file's access properties gives them."""

from ._missing import refuse_others

SEC2, STDIO, CORE, ROS3D, fileobj_driver = range(1, 6)
# As in h5py, a driver that is not there has this number.
DIRECT = FAMILY = LOG = MPIO = MPIPOSIX = MULTI = WINDOWS = -1

refuse_others(globals())
