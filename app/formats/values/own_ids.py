"""The ids of an arena's own exports. A large export has a million, so their bytes are read directly."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.formats.buffers import bytes_of, offsets_of
from app.formats.schema import OWN_ID_PATTERN

_PREFIX, _DIGITS = "pa_", 32
_LENGTH = len(_PREFIX) + _DIGITS


def are_own_ids(ids: pa.Array) -> pa.Array:
    if not ids.null_count and (np.diff(offsets_of(ids)) == _LENGTH).all():
        data = bytes_of(ids)
        digits = np.count_nonzero((data - ord("0") < 10) | (data - ord("a") < 6))
        # The "a" of the prefix is a digit too.
        if digits == (_DIGITS + 1) * len(ids) and pc.all(pc.starts_with(ids, _PREFIX)).as_py():
            return pa.repeat(True, len(ids))
    return pc.match_substring_regex(ids, OWN_ID_PATTERN).fill_null(False)


def own_id_hashes(own_ids: pa.Array) -> NDArray[np.uint64]:
    """One for each that is not null. Equal ids have equal hashes, and others hardly ever."""
    digits = bytes_of(own_ids.drop_null()).reshape(-1, _LENGTH)[:, len(_PREFIX) :]
    hashes = np.zeros(len(digits), np.uint64)
    for word in np.ascontiguousarray(digits).view(np.uint64).T:
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + word
    return hashes
