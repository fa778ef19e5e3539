"""Style counts for votes from files: the file's own where it has them, or else counted from the text."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.rating import count_style
from app.vocabulary import STYLE_COLUMNS, STYLE_TERMS

# Crowdsourced sets show each answer to many voters. Long texts are not kept, which bounds the cache.
_LONGEST_CACHED = 8_000
_count_cached = lru_cache(maxsize=4_096)(count_style)


def with_style_counts(batch: pa.RecordBatch) -> pa.RecordBatch:
    """A batch from `VoteReader` with its missing counts worked out from its conversations."""
    missing = sum(batch[name].null_count for name in STYLE_COLUMNS)
    no_text = batch["conversation_a"].null_count == batch["conversation_b"].null_count == len(batch)
    if not missing or (no_text and missing == len(batch) * len(STYLE_COLUMNS)):
        return batch
    counts = np.stack([style_of(batch, side) for side in "ab"])
    for side, table in zip("ab", counts, strict=True):
        _fill_from_text(table, batch[f"conversation_{side}"])
    # A file may give lengths alone. A term that both sides lack then makes no difference between them.
    unknown = np.isnan(counts)
    counts[:, unknown.all(axis=0) & ~unknown[:, :, :1].any(axis=0)] = 0
    for side, table in zip("ab", counts, strict=True):
        for term, column in zip(STYLE_TERMS, table.T, strict=True):
            name = f"{term}_{side}"
            filled = pa.array(np.nan_to_num(column).astype(np.int32), mask=np.isnan(column))
            batch = batch.set_column(batch.schema.get_field_index(name), name, filled)
    return batch


def style_of(batch: pa.RecordBatch, side: str, kind: type = np.float64) -> NDArray[np.floating]:
    """Shape (rows, 4), with NaN where a count is missing."""
    columns = [batch[f"{term}_{side}"].to_numpy(zero_copy_only=False) for term in STYLE_TERMS]
    return np.stack(columns, axis=1, dtype=kind)


def _fill_from_text(counts: NDArray[np.float64], conversations: pa.Array) -> None:
    if conversations.null_count == len(conversations):
        return
    has_text = conversations.is_valid().to_numpy(zero_copy_only=False)
    rows = np.flatnonzero(has_text & np.isnan(counts).any(axis=1))
    for row, messages in zip(rows, conversations.take(rows).to_pylist(), strict=True):
        answers = [message["content"] for message in messages if message["role"] == "assistant"]
        if answers:
            each = [
                (_count_cached if len(text) <= _LONGEST_CACHED else count_style)(text) for text in answers
            ]
            counts[row] = np.where(np.isnan(counts[row]), np.sum(each, axis=0), counts[row])
