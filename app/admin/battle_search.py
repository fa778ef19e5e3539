"""Finds battles, newest first. A request that runs out of time says where the next can go on."""

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from time import monotonic
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, Field, model_validator
from sqlalchemy import ColumnElement, Row, Select, case, func, literal, select
from sqlalchemy.orm import Session

from app.admin.blindness import concealed
from app.admin.paging import PAGE_SIZE
from app.battles import PATTERNS
from app.catalog import Call, ModelVersion
from app.context import Arena
from app.errors import NotFound, UserError
from app.imports import OWN_ID_PREFIX
from app.integrity import find_voter
from app.text import storable
from app.texts import Battle, Turn, holds, in_category, may_hold
from app.vocabulary import OUTCOMES, AttachmentKind, board_category
from app.votes import Vote, any_reason

BATCH = 200
SECONDS = 5
_EXCERPT = 240
_BATTLE_ADDRESS = re.compile(r"/battles/([0-9a-f]{32})\b")
_VOTE_ID = re.compile(rf"{OWN_ID_PREFIX}([0-9a-f]{{32}})")
_NEWEST_FIRST = (Battle.created_at.desc(), Battle.id.desc())

Place = Row[datetime, str]
Words = Annotated[str, Field(max_length=200), AfterValidator(lambda text: storable(text).strip())]
Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(9000, 1, 1))]
Show = Literal["voted", "unvoted", "skipped", "errors", "comments", "left_out", "both_bad"]
SHOWS: dict[Show, str] = {
    "voted": "Voted on",
    "unvoted": "With no vote",
    "skipped": "Skipped",
    "errors": "With errors",
    "comments": "With a comment",
    "left_out": "Vote left out",
    "both_bad": "Both bad",
}


class BattleFilters(BaseModel):
    q: Words = ""
    model: int | None = Field(None, ge=1, lt=2**31)
    show: Show | None = None
    category: Words = ""
    language: Words = ""
    voter: Words = ""
    since: Day | None = None
    until: Day | None = None
    # The id of the last battle that has been looked at.
    after: Words = ""

    @model_validator(mode="before")
    @classmethod
    def _ignore_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value != ""}

    @property
    def narrow(self) -> bool:
        return any(value for name, value in self if name != "after")


@dataclass(frozen=True)
class Results:
    # Each battle with what a list shows of it. Its labels are None while it is concealed.
    found: Sequence[Row[*tuple[Any, ...]]]
    # Where to go on, if there are older battles.
    after: str | None
    # Where the page is not full because the time ran out: how far back it reached.
    searched_to: datetime | None = None


def categories(arena: Arena, chosen: str) -> list[str]:
    """For a filter's list."""
    own = map(board_category, arena.config.battles.categories)
    return sorted({*PATTERNS, *get_args(AttachmentKind), "long_prompt", "multi_turn", *own, chosen} - {""})


def battle_pasted(session: Session, text: str) -> str | None:
    """The battle that the text names: by its id, its address, or its vote's id in an export or the log."""
    if vote := _VOTE_ID.fullmatch(text):
        of_vote = select(Battle.id).join(Vote, Vote.id == Battle.vote_id)
        return session.scalar(of_vote.where(Vote.key == uuid.UUID(vote[1])))
    address = _BATTLE_ADDRESS.search(text)
    return session.scalar(select(Battle.id).where(Battle.id == (address[1] if address else text)))


def is_address(text: str) -> bool:
    return bool(_BATTLE_ADDRESS.search(text) or _VOTE_ID.fullmatch(text))


def search(session: Session, filters: BattleFilters, own_voter: int | None) -> Results:
    hidden = concealed(own_voter)
    ids, edge = _matching(session, filters, own_voter)
    prompt = select(func.substr(Turn.prompt, 1, _EXCERPT)).where(
        Turn.battle_id == Battle.id, Turn.number == 1
    )
    label_a, label_b = (
        select(ModelVersion.label).where(ModelVersion.id == side, ~hidden).scalar_subquery()
        for side in (Battle.version_a_id, Battle.version_b_id)
    )
    found = session.execute(
        select(
            Battle,
            prompt.scalar_subquery().label("prompt"),
            label_a.label("label_a"),
            label_b.label("label_b"),
            case(dict(enumerate(OUTCOMES)), value=Vote.outcome).label("winner"),
            _has_errors().label("has_errors"),
            _left_out().label("left_out"),
        )
        .outerjoin(Vote, Vote.id == Battle.vote_id)
        .where(Battle.id.in_(ids[:PAGE_SIZE]))
        .order_by(*_NEWEST_FIRST)
    ).all()
    if len(ids) > PAGE_SIZE:
        return Results(found, ids[PAGE_SIZE - 1])
    return Results(found, edge.id, edge.created_at) if edge else Results(found, None)


def _matching(
    session: Session, filters: BattleFilters, own_voter: int | None
) -> tuple[list[str], Place | None]:
    """More than a page of ids, or all, or those found until the time ran out and where that was."""
    ids: list[str] = []
    tests, ends = _tests(filters, own_voter), monotonic() + SECONDS
    passing = select(Battle.id).where(*tests).order_by(*_NEWEST_FIRST).limit(PAGE_SIZE + 1)
    for batch in _candidates(session, filters):
        ids += session.scalars(passing.where(Battle.id.in_([place.id for place in batch])))
        if len(ids) > PAGE_SIZE:
            break
        if len(batch) == BATCH and monotonic() > ends:
            return ids, batch[-1]
    return ids, None


def _candidates(session: Session, filters: BattleFilters) -> Iterator[Sequence[Place]]:
    """Newest first. The first batch fills a page with a common word sooner than the index would."""
    in_scope = select(Battle.created_at, Battle.id).where(*_scope(session, filters)).order_by(*_NEWEST_FIRST)
    size, places = BATCH, session.execute(in_scope.limit(BATCH)).all()
    while True:
        yield from (places[start : start + BATCH] for start in range(0, len(places), BATCH))
        if len(places) < size:
            return
        size *= 16
        older = in_scope.where(_older_than(*places[-1]), may_hold(session, filters.q))
        places = session.execute(older.limit(size)).all()


def _scope(session: Session, filters: BattleFilters) -> list[ColumnElement[bool]]:
    """The conditions that an index answers."""
    scope = []
    if filters.voter:
        scope.append(Battle.voter_id == find_voter(session, filters.voter).id)
    if filters.since and filters.until and filters.since > filters.until:
        raise UserError("The From day lies after the To day. Swap the two.")
    if filters.since:
        scope.append(Battle.created_at >= datetime.combine(filters.since, time.min, UTC))
    if filters.until:
        scope.append(Battle.created_at <= datetime.combine(filters.until, time.max, UTC))
    if filters.after:
        if (last := session.get(Battle, filters.after)) is None:
            raise NotFound("This page of battles starts at one that does not exist. Search again.")
        scope.append(_older_than(last.created_at, last.id))
    return scope


def _tests(filters: BattleFilters, own_voter: int | None) -> list[ColumnElement[bool]]:
    """The conditions that have to be tried on each battle."""
    tests = []
    versions = select(ModelVersion.id).where(ModelVersion.model_id == filters.model)
    if filters.model:
        # A model that failed and was replaced is no longer one of the battle's sides.
        sides = Battle.version_a_id.in_(versions) | Battle.version_b_id.in_(versions)
        its_errors = _has_errors(Call.version_id.in_(versions))
        tests += [its_errors if filters.show == "errors" else sides, ~concealed(own_voter)]
    if filters.show:
        both_bad = select(Vote).where(Vote.id == Battle.vote_id, Vote.outcome == OUTCOMES.index("both_bad"))
        shows: dict[Show, ColumnElement[bool]] = {
            "voted": Battle.status == "voted",
            "unvoted": Battle.status != "voted",
            "skipped": Battle.skipped_at.is_not(None),
            "errors": _has_errors(),
            "comments": Battle.comment.is_not(None),
            "left_out": _left_out(),
            "both_bad": _any(both_bad),
        }
        tests.append(shows[filters.show])
    if filters.category:
        tests.append(in_category(filters.category))
    if filters.language:
        tests.append(Battle.language == filters.language.lower())
    if filters.q:
        tests.append(holds(filters.q))
    return tests


def _older_than(created_at: datetime, battle_id: str) -> ColumnElement[bool]:
    return (Battle.created_at <= created_at) & ((Battle.created_at < created_at) | (Battle.id < battle_id))


def _has_errors(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    failed = select(Call).where(Call.subject == Battle.id, Call.purpose == "battle", Call.result == "failed")
    return _any(failed.where(*conditions))


def _left_out() -> ColumnElement[bool]:
    return _any(select(Vote).where(Vote.id == Battle.vote_id, any_reason().is_not(None)))


def _any(rows: Select[Any]) -> ColumnElement[bool]:
    """Like EXISTS, which Postgres may answer by reading the whole of the other table."""
    counted = rows.with_only_columns(func.max(literal(1)), maintain_column_froms=True)
    return counted.correlate(Battle).scalar_subquery().is_not(None)
