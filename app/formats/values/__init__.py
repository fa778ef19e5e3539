"""Cells to typed values, and rows to votes."""

from app.formats.values.cells import (
    as_text,
    flags,
    is_missing,
    parse_flag,
    parse_label,
    parse_score,
    parse_whole,
)
from app.formats.values.conversations import from_messages, nested, opening
from app.formats.values.own_ids import own_id_hashes
