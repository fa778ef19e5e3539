"""A voter's own record: their battles, their ranking, their download, and erasure."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.battles.records import models_of, turns_of
from app.battles.repeats import version_of
from app.battles.views import BattleView, view_of
from app.catalog import public_models
from app.context import Arena
from app.db import now
from app.errors import Conflict
from app.languages import _
from app.rating import Board, Votes, rate
from app.texts import (
    UNUSED,
    Attachment,
    AttachmentView,
    Battle,
    Turn,
    TurnAttachment,
    as_text,
    delete_attachments,
    erase_texts,
    withdraw_copies,
)
from app.vocabulary import OUTCOMES, Winner, categories_in
from app.voters import (
    Visitor,
    Voter,
    accepted_terms,
    admit_new_voter,
    ensure_voter,
    erase_own_platform_ids,
    find_voter,
    own_platform_ids,
)
from app.votes import LIVE_SOURCE_ID, TOPICS, Vote, VoteTopics, told_reason

PAGE_SIZE = 20
_EXCERPT = 200
_MOST_UNUSED = 100


class BattleSummary(BaseModel):
    id: str
    created_at: datetime
    status: str
    blind: bool
    skipped: bool
    prompt: str | None
    attachments: list[AttachmentView] = Field(description="Of all its turns.")
    turns: int
    winner: Winner | None
    model_a: str | None
    model_b: str | None


class History(BaseModel):
    keeps_texts_private: bool = False
    battles: list[BattleSummary] = []
    total: int = 0
    votes: int = 0
    unused_attachments: list[AttachmentView] = Field([], description="Uploads that no prompt was sent with.")
    platform_ids: list[str] = Field([], description="Those under which they began a study as a paid rater.")
    page: int = 1
    pages: int = 1
    version: str = Field("none", description="Changes with each new battle, and with `keeps_texts_private`.")


class Download(BaseModel):
    voter: str | None
    keeps_texts_private: bool
    battles: list[BattleView]
    set_aside_prompts: dict[str, list[str]]
    attachments: dict[str, str] = Field({}, description="By id: the text, or an image as a `data:` URL.")
    topics: dict[str, list[str]] = Field({}, description="By battle: the model-labelled topics of its vote.")
    platform_ids: list[str] = []
    accepted_terms: dict[str, datetime] = Field(
        {}, description="When each version of the terms was accepted."
    )


def history(arena: Arena, visitor: Visitor, page: int = 1) -> History:
    """Newest first. Blind battles with no vote stay unnamed."""
    with arena.db.read() as session:
        platform_ids = own_platform_ids(arena, session, visitor)
        if (voter := find_voter(session, visitor)) is None:
            return History(platform_ids=platform_ids)
        own = Battle.voter_id == voter.id
        total, votes = session.execute(select(func.count(), func.count(Battle.vote_id)).where(own)).one()
        pages = max(1, -(-total // PAGE_SIZE))
        page = min(max(page, 1), pages)
        rows = session.execute(
            select(Battle, func.substr(Turn.prompt, 1, _EXCERPT), Vote.outcome)
            .outerjoin(Turn, (Turn.battle_id == Battle.id) & (Turn.number == 1))
            .outerjoin(Vote, Vote.id == Battle.vote_id)
            .where(own)
            .order_by(Battle.created_at.desc())
            .offset((page - 1) * PAGE_SIZE)
            .limit(PAGE_SIZE)
        ).all()
        public = public_models(session)
        attached = _attachments_by_battle(session, [battle.id for battle, _, _ in rows])
        unused = select(Attachment).where(Attachment.voter_id == voter.id, UNUSED)
        waiting = session.scalars(unused.order_by(Attachment.created_at.desc()).limit(_MOST_UNUSED)).all()
    battles = [
        BattleSummary(
            id=battle.id,
            created_at=battle.created_at,
            status=battle.status,
            blind=battle.blind,
            skipped=battle.skipped_at is not None,
            prompt=prompt,
            attachments=list(map(AttachmentView.of, attached[battle.id])),
            turns=battle.completed_turns,
            winner=None if outcome is None else OUTCOMES[outcome],
            model_a=public[battle.version_a_id].name if battle.is_revealed else None,
            model_b=public[battle.version_b_id].name if battle.is_revealed else None,
        )
        for battle, prompt, outcome in rows
    ]
    return History(
        keeps_texts_private=voter.keeps_texts_private,
        battles=battles,
        total=total,
        votes=votes,
        unused_attachments=list(map(AttachmentView.of, waiting)),
        platform_ids=platform_ids,
        page=page,
        pages=pages,
        version=_version(voter, total),
    )


def _attachments_by_battle(session: Session, battle_ids: list[str]) -> dict[str, list[Attachment]]:
    found: dict[str, list[Attachment]] = {battle_id: [] for battle_id in battle_ids}
    query = select(Turn.battle_id, Attachment).select_from(Turn).join(TurnAttachment).join(Attachment)
    query = query.where(Turn.battle_id.in_(battle_ids))
    for battle_id, attachment in session.execute(
        query.order_by(Turn.number, TurnAttachment.position)
    ).unique():
        found[battle_id].append(attachment)
    return found


def last_chosen_models(arena: Arena, visitor: Visitor) -> list[str]:
    """The two names of the voter's latest side-by-side battle, or none."""
    with arena.db.read() as session:
        chosen = select(Battle).join(Voter).where(Voter.credential == visitor.credential, ~Battle.blind)
        battle = session.scalar(chosen.order_by(Battle.created_at.desc()).limit(1))
        return [model.name for model in models_of(session, battle)] if battle else []


def personal_board(arena: Arena, visitor: Visitor) -> Board | None:
    """Bradley-Terry on the voter's own blind votes, or None before the first."""
    with arena.db.read() as session:
        rows = session.execute(
            select(Vote.version_a_id, Vote.version_b_id, Vote.outcome)
            .join(Voter, Voter.id == Vote.voter_id)
            .where(Voter.credential == visitor.credential, told_reason().is_(None))
            # A study never tells its voters which model was which.
            .where(Vote.source_id == LIVE_SOURCE_ID)
        ).all()
        public = public_models(session)
    if not rows:
        return None
    votes = Votes.from_columns(
        [public[a].name for a, _, _ in rows],
        [public[b].name for _, b, _ in rows],
        [OUTCOMES[outcome] for _, _, outcome in rows],
    )
    return rate(votes, resample="vote")


def download(arena: Arena, visitor: Visitor) -> Download:
    """Everything that the voter wrote and was shown."""
    with arena.db.read_consistently() as session:
        ids = own_platform_ids(arena, session, visitor)
        if (voter := find_voter(session, visitor)) is None:
            return Download(
                voter=None, keeps_texts_private=False, battles=[], set_aside_prompts={}, platform_ids=ids
            )
        battles, set_aside = [], {}
        for battle in session.scalars(
            select(Battle).filter_by(voter_id=voter.id).order_by(Battle.created_at)
        ).all():
            turns = turns_of(session, battle.id)
            battles.append(view_of(arena, session, battle, turns, None))
            if prompts := [turn.prompt for turn in turns if turn.status in ("failed", "stopped")]:
                set_aside[battle.id] = prompts
        files = session.scalars(select(Attachment).filter_by(voter_id=voter.id)).all()
        attachments = {each.id: as_text(each) for each in files}
        labelled = select(Battle.id, TOPICS).join(VoteTopics, VoteTopics.vote_id == Battle.vote_id)
        topics = session.execute(labelled.where(Battle.voter_id == voter.id, TOPICS != "")).all()
        accepted = accepted_terms(session, Voter.id == voter.id)
    return Download(
        voter=voter.pseudonym,
        keeps_texts_private=voter.keeps_texts_private,
        battles=battles,
        set_aside_prompts=set_aside,
        attachments=attachments,
        topics={battle_id: categories_in(cell) for battle_id, cell in topics},
        platform_ids=ids,
        accepted_terms=accepted,
    )


def keep_texts_private(arena: Arena, visitor: Visitor, private: bool, version: str | None = None) -> None:
    """Whether all the voter's texts, past and future, stay out of exports, releases and studies.

    Opting out is safe from any page, however old, so only opting back in is held to `version`.
    """
    if private:
        admit_new_voter(arena, visitor)
    with arena.db.write() as session:
        if private:
            own = ensure_voter(arena, session, visitor)
            own.keeps_texts_private = True
            session.flush()
            withdraw_copies(session, Battle.voter_id == own.id)
        elif (voter := find_voter(session, visitor, lock=True)) and voter.keeps_texts_private:
            _require_version(session, voter, version)
            voter.keeps_texts_private = False


def erase_voter(arena: Arena, visitor: Visitor, version: str | None = None) -> None:
    """Remove their texts, files and platform ids, and the link to their cookie or sign-in. Votes stay."""
    with arena.db.write() as session:
        erase_own_platform_ids(arena, session, visitor)
        if (voter := find_voter(session, visitor, lock=True)) is None:
            return
        _require_version(session, voter, version)
        voter.credential, voter.erased_at = None, now()
        erase_texts(session, session.scalars(select(Battle.id).filter_by(voter_id=voter.id)).all())
        delete_attachments(session, Attachment.voter_id == voter.id)


def _version(voter: Voter, battles: int) -> str:
    return version_of(voter.pseudonym, voter.keeps_texts_private, battles)


def _require_version(session: Session, voter: Voter, version: str | None) -> None:
    battles = session.scalars(select(func.count()).where(Battle.voter_id == voter.id)).one()
    if version not in (None, _version(voter, battles)):
        raise Conflict(
            _(
                "Nothing was changed: you have started a battle or changed your privacy since that page "
                "was loaded. Look again, and repeat it if you still mean it."
            ),
            code="stale",
        )
