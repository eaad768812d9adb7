"""Filters. Only the built-in ones are available, and no others can be registered."""

from .. import _native
from ._missing import refuse_others

FILTER_DEFLATE, FILTER_SHUFFLE, FILTER_FLETCHER32, FILTER_SZIP, FILTER_NBIT, FILTER_SCALEOFFSET = range(1, 7)
FILTER_ALL = FILTER_NONE = 0
FILTER_LZF = 32000
FILTER_MAX = 65535
FILTER_CONFIG_ENCODE_ENABLED, FILTER_CONFIG_DECODE_ENABLED = 1, 2
FLAG_MANDATORY, FLAG_OPTIONAL = 0, 1
SZIP_EC_OPTION_MASK, SZIP_NN_OPTION_MASK = 4, 32
SO_FLOAT_DSCALE, SO_FLOAT_ESCALE, SO_INT = range(3)
SO_INT_MINBITS_DEFAULT = 0


def filter_avail(filter_code: int) -> bool:
    """Whether the filter is built in."""
    return 0 < filter_code <= FILTER_MAX and _native.has_filter(filter_code)


def get_filter_info(filter_code: int) -> int:
    """What the filter can do. Each one that is built in reads and writes."""
    if not filter_avail(filter_code):
        raise RuntimeError(f"Filter {filter_code} is not available")
    return FILTER_CONFIG_ENCODE_ENABLED | FILTER_CONFIG_DECODE_ENABLED


refuse_others(globals())
