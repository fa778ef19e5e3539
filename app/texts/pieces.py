"""The text of turns that are being answered, which is saved a piece at a time."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Integer, bindparam, delete, func, select
from sqlalchemy.orm import Session

from app.db import insert
from app.texts.tables import Turn, TurnPiece

_POSITION = bindparam("position", type_=Integer)
# One statement, so that it cannot fall between the end of a turn and the deletion of its pieces.
_SAVED = (
    select(
        Turn.status,
        Turn.heartbeat_at,
        func.substr(Turn.answer_a, _POSITION + 1).label("answer_a"),
        func.substr(Turn.answer_b, _POSITION + 1).label("answer_b"),
        TurnPiece.starts_at,
        TurnPiece.ends_at,
        TurnPiece.a,
        TurnPiece.b,
    )
    .outerjoin(
        TurnPiece,
        (TurnPiece.turn_id == Turn.id) & (TurnPiece.ends_at > _POSITION) & (Turn.status == "answering"),
    )
    .where(Turn.battle_id == bindparam("battle"), Turn.number == bindparam("number"))
    .order_by(TurnPiece.ends_at)
)
_DELETE = delete(TurnPiece).where(TurnPiece.turn_id == bindparam("turn"))


class SavedTurn(NamedTuple):
    status: str
    heartbeat_at: datetime
    a: str
    b: str


def save_pieces(session: Session, pieces: Sequence[dict[str, Any]]) -> None:
    """Rows of `TurnPiece`. The caller holds their turns' rows, and has seen that they are being answered."""
    if pieces:
        session.connection().execute(insert(session, TurnPiece).on_conflict_do_nothing(), pieces)


def read_saved(session: Session, battle_id: str, number: int, position: int = 0) -> SavedTurn | None:
    """A turn with its text from `position` on, whether or not it has ended. None where it is erased."""
    asked = {"battle": battle_id, "number": number, "position": position}
    if not (rows := session.connection().execute(_SAVED, asked).all()):
        return None
    status, heartbeat_at = rows[0][:2]
    a, b = [rows[0].answer_a], [rows[0].answer_b]
    for piece in rows:
        if piece.ends_at is not None:
            known, position = position - piece.starts_at, piece.ends_at
            a.append(piece.a[known:])
            b.append(piece.b[known:])
    return SavedTurn(status, heartbeat_at, "".join(a), "".join(b))


def answers_of(session: Session, turn: Turn) -> tuple[str, str]:
    """Both answers, as far as they have come."""
    saved = read_saved(session, turn.battle_id, turn.number) if turn.status == "answering" else None
    return (saved.a, saved.b) if saved else (turn.answer_a, turn.answer_b)


def delete_pieces(session: Session, turn: Turn) -> None:
    """For a turn that has been given its end."""
    session.flush()  # which waits for a save that is under way, and keeps out later ones
    session.connection().execute(_DELETE, {"turn": turn.id})
