"""Reads snapshots, under today's public names."""

import time
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.catalog import state_of_names
from app.context import Arena
from app.languages import ENGLISH, _, speaking
from app.leaderboard.figures import Figures, SideBias
from app.leaderboard.history import PastBoard, unpack_history
from app.leaderboard.leads import Leads
from app.leaderboard.naming import Names, renamed
from app.leaderboard.suspects import Suspicion
from app.leaderboard.tables import BoardPast, BoardState, Snapshot, SnapshotDetails
from app.notices import Notice
from app.rating import BOARD_WORDING, Board, Method, Pairs, with_notices
from app.rating.audit import AUDIT_WORDING, described
from app.votes import OVERALL, Slice, Source

# Where the leaderboard's pages are.
PAGES = "/leaderboard"


@dataclass(frozen=True)
class Fitted:
    """A snapshot as the public may see it now."""

    id: int
    created_at: datetime
    # As it is stored, to find more of the same board. Its source may name a model on trial: never show it.
    of: Slice
    # It can compare models only where it was read with its details.
    board: Board
    leads: Leads
    versions: dict[str, int]
    figures: dict[str, Figures]
    side_bias: SideBias | None
    fragility: dict[str, Any] | None
    # By model. Their notices are also the board's first.
    suspects: dict[str, Suspicion]
    model_labelled: bool
    trials: int
    software: str
    pairs: Pairs | None
    undone_import: bool
    # See `Snapshot.release_filters`.
    release_filters: dict[str, str | bool] | None


def latest_id(session: Session, method: Method, of: Slice = OVERALL) -> int | None:
    return session.scalar(select(BoardState.snapshot_id).filter_by(method=method, **of._asdict()))


def latest_snapshot(session: Session, method: Method = "bt", of: Slice = OVERALL) -> Fitted | None:
    snapshot_id = latest_id(session, method, of)
    return None if snapshot_id is None else read_snapshot(session, snapshot_id, Names.read(session))


def read_snapshot(session: Session, snapshot_id: int, names: Names, details: bool = False) -> Fitted | None:
    snapshot = session.get(Snapshot, snapshot_id)
    if snapshot is None:
        return None
    bulk = session.get(SnapshotDetails, snapshot_id) if details else None
    document = unpack(snapshot.document)
    renaming = names.renaming(document["versions"], snapshot.created_at)
    data = document["board"]
    for named in (*data["models"], *filter(None, [data["settings"]["anchor"]])):
        named["model"] = renaming[named["model"]]
    # Format 1 has "warnings" in place of "notices".
    stored = map(Notice.from_stored, data.get("notices") or data.get("warnings", ()))
    notices = [renamed(notice, renaming) for notice in stored]
    board = Board.from_dict(data | {"warnings": (), "notices": ()}, bulk.rounds if bulk else None)
    if fragility := document["fragility"]:
        fragility = described(
            fragility | {key: renaming.get(fragility[key]) for key in ("first", "new_first")}
        )
    suspects = {}
    for each in document.get("suspects", ()):
        notice = renamed(Notice.from_stored(each["notice"]), renaming)
        suspects[notice.params["models"][0]] = Suspicion(
            reason=AUDIT_WORDING.say(notice), notice=notice, regulars=each["regulars"]
        )
    board = with_notices(board, notices, BOARD_WORDING.say)
    return Fitted(
        id=snapshot.id,
        created_at=snapshot.created_at,
        of=Slice(snapshot.category, snapshot.language, snapshot.source),
        board=with_notices(board, [each.notice for each in suspects.values()], AUDIT_WORDING.say),
        leads=Leads.read(document, board, has_rounds=bulk is not None),
        versions={
            renaming[name]: names.version_now(name, id_, snapshot.created_at)
            for name, id_ in document["versions"].items()
        },
        figures={renaming[name]: Figures(**figures) for name, figures in document["figures"].items()},
        side_bias=document["side_bias"] and SideBias(**document["side_bias"]),
        fragility=fragility,
        suspects=suspects,
        model_labelled=document["model_labelled"],
        trials=document["trials"],
        software=document["software"],
        pairs=Pairs.unpack(bulk.pairs, len(board.models)) if bulk else None,
        undone_import=not undone_sources(session).isdisjoint(snapshot.source_ids),
        release_filters=_renamed_filters(snapshot.release_filters, renaming, names),
    )


def read_history(session: Session, snapshot_id: int, names: Names) -> list[PastBoard]:
    """Empty where the votes span no midnight, and for a snapshot that has lost its details."""
    snapshot = session.get_one(Snapshot, snapshot_id)
    renaming = names.renaming(unpack(snapshot.document)["versions"], snapshot.created_at)
    return [
        PastBoard(past.until, {renaming[name]: line for name, line in past.lines.items()})
        for past in stored_history(session, snapshot_id)
    ]


def stored_history(session: Session, snapshot_id: int | None) -> list[PastBoard]:
    parts = select(BoardPast.boards, SnapshotDetails.history).outerjoin_from(SnapshotDetails, BoardPast)
    found = session.execute(parts.where(SnapshotDetails.snapshot_id == snapshot_id)).first()
    return [past for packed in found or () for past in unpack_history(packed)]


def undone_sources(session: Session) -> set[int]:
    """An import that is under way is among them, but no snapshot has counted it."""
    return set(session.scalars(select(Source.id).where(~Source.active)))


def _renamed_filters(
    filters: dict[str, str | bool] | None, renaming: Mapping[str, str], names: Names
) -> dict[str, str | bool] | None:
    if filters and "source" in filters:
        filters = filters | {"source": names.sources.public(str(filters["source"]))}
    if not filters or "model" not in filters:
        return filters
    return filters | {"model": renaming.get(str(filters["model"]), _("(not on this board)"))}


def unpack(document: bytes) -> dict[str, Any]:
    unpacked: dict[str, Any] = orjson.loads(zlib.decompress(document))
    return unpacked


class LatestBoard:
    """The latest overall Bradley-Terry board, as the same object until it changes."""

    # A change of names brings a refit. This bounds the wait for one that fails, or is not running.
    NAMES_SECONDS = 10

    def __init__(self, arena: Arena) -> None:
        self._db = arena.db
        self._kept: tuple[int | None, str | None, float, Board | None] = (None, None, 0.0, None)

    def read(self) -> Board | None:
        """Cheap, but it takes a connection: never call it in a transaction."""
        kept_id, kept_names, read_at, board = self._kept
        # Every voter shares it, whichever language the one who refreshes it reads.
        with speaking(ENGLISH), self._db.read() as session:
            snapshot_id = latest_id(session, "bt")
            if snapshot_id is None:
                return None
            if snapshot_id == kept_id and time.monotonic() - read_at < self.NAMES_SECONDS:
                return board
            names = state_of_names(session)
            if (snapshot_id, names) == (kept_id, kept_names):
                self._kept = (snapshot_id, names, time.monotonic(), board)
                return board
            fitted = read_snapshot(session, snapshot_id, Names.read(session), details=True)
        # The details are gone where a refit has replaced the snapshot this very moment.
        if fitted is not None and fitted.pairs is not None:
            board = board if fitted.board == board else fitted.board
            self._kept = (snapshot_id, names, time.monotonic(), board)
        return board
