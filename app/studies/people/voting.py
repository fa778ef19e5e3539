"""Hands a study's pairs to people, and takes their votes.

Nothing here ever tells a voter of a model, of which pairs check their attention, or that they are excluded.
"""

import uuid
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from app.auth import RateLimit, network_of, spend
from app.context import Arena
from app.db import now
from app.errors import NotFound, UserError
from app.languages import _
from app.providers import CUT_OFF
from app.studies.attachments import count_unasked, file_views
from app.studies.people.invitations import open_invitation
from app.studies.people.offers import counted_votes, hold_pairs
from app.studies.people.platforms import finish_link
from app.studies.people.queue import PairQueue
from app.studies.records import count_prompts, entrants_in, own_prompts, rater_state, scope_of, vote_on
from app.studies.tables import (
    UNFINISHED,
    AttentionPair,
    AttentionShowing,
    Invitation,
    Pair,
    RaterState,
    Showing,
    Study,
    StudyAnswer,
    StudyPrompt,
)
from app.text import storable
from app.texts import Attachment, AttachmentView
from app.vocabulary import EXCLUDED_RATER, OUTCOMES, Winner
from app.voters import Visitor, Voter, ensure_by_platform_id, ensure_voter, find_by_platform_id, find_voter
from app.votes import Exclusion, Vote


class PairWithdrawn(NotFound):
    """Its prompt has gone with the battle that it was copied from."""


@dataclass(frozen=True)
class ShownPair:
    """`prompt`, `a` and `b` are the first turn."""

    showing_id: str
    prompt: str
    rubric: str | None
    reference: str | None
    a: str
    b: str
    cut_off_a: bool
    cut_off_b: bool
    history: list[dict[str, Any]]
    # Each later turn: the user's message, and the replies of A and of B.
    later: list[tuple[str, str, str]]
    attachments: list[AttachmentView]


@dataclass(frozen=True)
class VoterProgress:
    """Where one person is in a study."""

    voted: int
    skipped: int
    # The pairs that the study still wants from them, the open one included.
    left: int
    # Whether there are pairs that have their votes, but that this person may still be given.
    may_go_on: bool
    pair: ShownPair | None
    # Whether answers that the study still lacks could bring this person more pairs. Known once none is left.
    more_may_come: bool
    paid: bool = False
    # Only for someone who has finished.
    finish_url: str | None = None
    finish_code: str | None = None


def standing(arena: Arena, visitor: Visitor, token: str, platform_id: str | None = None) -> VoterProgress:
    """Changes nothing, since chat programs open a link to preview it."""
    with arena.db.read_consistently() as session:
        invitation = open_invitation(session, token)
        voter = _find(session, invitation, visitor, platform_id)
        queue = PairQueue(session, invitation, voter.id if voter else 0)
        showing, (unseen, left) = queue.open_showing(), queue.counts()
        left = max(min(left + bool(showing), queue.room), bool(showing))
        finished = queue.voted > 0 and not left
        paid, url = invitation.is_paid, invitation.finish_url
        may_wait = not left and queue.room > 0 and not (paid and finished)
        return VoterProgress(
            voted=queue.voted,
            skipped=queue.skipped,
            left=left,
            may_go_on=unseen > 0 and queue.room > 0 and not paid,
            pair=_shown(session, showing) if showing else None,
            more_may_come=may_wait and _lacks_answers(session, invitation),
            paid=paid,
            finish_url=finish_link(url, platform_id) if url and finished else None,
            finish_code=invitation.finish_code if finished else None,
        )


def shown_file(
    session: Session, visitor: Visitor, token: str, attachment_id: str, platform_id: str | None
) -> Attachment:
    """A file of the pair that is open before this person."""
    invitation = open_invitation(session, token)
    voter = _find(session, invitation, visitor, platform_id)
    showing = PairQueue(session, invitation, voter.id if voter else 0).open_showing()
    files = _as_shown(session, showing)[0].attachments if isinstance(showing, Showing) else []
    if not any(each["id"] == attachment_id for each in files):
        raise NotFound(_("The pair that is open before you has no such file."))
    return session.get_one(Attachment, attachment_id)


def next_pair(
    arena: Arena, visitor: Visitor, token: str, platform_id: str | None = None, *, extra: bool = False
) -> None:
    """Open a pair, unless one is open. With `extra` it may be one that has all the votes it was to get."""
    with arena.db.read() as session:
        open_invitation(session, token)
    limits = arena.config.limits
    if limits.enabled:
        rate = RateLimit("study_pairs", limits.address_prompts_per_minute, 60)
        spend(arena, (rate, network_of(visitor.address)))
    with arena.db.write() as session:
        invitation = _enter(session, token)
        if invitation.id_param:
            scope = scope_of(invitation.study_id)
            voter = ensure_by_platform_id(arena, session, visitor, scope, _required(platform_id))
        else:
            voter = ensure_voter(arena, session, visitor)
        queue = PairQueue(session, invitation, voter.id)
        if queue.open_showing() is None and not queue.show_next(extra) and queue.voted:
            state = rater_state(session, invitation.study_id, voter.id)
            state.finished_in = invitation.id


def cast_vote(
    arena: Arena,
    visitor: Visitor,
    token: str,
    showing_id: str,
    winner: Winner | None,
    platform_id: str | None = None,
) -> bool:
    """None skips the pair. Returns False where an earlier, different choice stands: the first is final."""
    with arena.db.write() as session:
        invitation = _enter(session, token)
        voter = _find(session, invitation, visitor, platform_id)
        showing = _given(session, invitation.study_id, voter.id, storable(showing_id)) if voter else None
        if showing is None:
            if voter and session.get_one(Study, invitation.study_id).copied:
                raise PairWithdrawn(_("This pair is no longer in the study. Open your invitation again."))
            raise NotFound(
                _("This pair was not given to you. Allow cookies, and open your invitation again.")
            )
        if isinstance(showing, AttentionShowing):
            if showing.answered_at is None:
                showing.winner, showing.answered_at = winner, now()
            return showing.winner == winner
        if showing.vote_id is not None:
            return OUTCOMES[session.get_one(Vote, showing.vote_id).outcome] == winner
        if showing.skipped_at is not None:
            return winner is None
        if winner is None:
            showing.skipped_at = now()
        else:
            _store_vote(session, session.get_one(Study, invitation.study_id), showing, winner)
    return True


def _store_vote(session: Session, study: Study, showing: Showing, winner: Winner) -> None:
    vote = vote_on(
        study,
        *_as_shown(session, showing),
        # One showing has one key, and keys are unique: the database itself allows one vote on it.
        key=uuid.uuid5(uuid.NAMESPACE_OID, showing.id),
        source_id=study.source_id,
        outcome=OUTCOMES.index(winner),
        voter_id=showing.voter_id,
        created_at=now(),
        tossed=True,
    )
    session.add(vote)
    session.flush()
    showing.vote_id = vote.id
    if (state := session.get(RaterState, (study.id, showing.voter_id))) and state.excluded_at:
        session.add(Exclusion(vote_id=vote.id, reason=EXCLUDED_RATER))
    session.flush()
    pair = update(Pair).where(Pair.id == showing.pair_id)
    session.execute(pair.values(needs_votes=counted_votes() < Pair.wanted_votes))


def _find(
    session: Session, invitation: Invitation, visitor: Visitor, platform_id: str | None
) -> Voter | None:
    if invitation.id_param:
        return find_by_platform_id(session, scope_of(invitation.study_id), _required(platform_id))
    return find_voter(session, visitor)


def _required(platform_id: str | None) -> str:
    if platform_id is None:
        raise UserError(_("Your participant ID is missing. Open the study's link again."), code="no_rater_id")
    return platform_id


def _given(
    session: Session, study_id: int, voter_id: int, showing_id: str
) -> Showing | AttentionShowing | None:
    own = select(Showing).filter_by(id=showing_id, voter_id=voter_id)
    check = select(AttentionShowing).filter_by(id=showing_id, voter_id=voter_id).join(AttentionPair)
    of_study = Invitation.study_id == study_id
    return session.scalar(own.join(Invitation).where(of_study)) or session.scalar(
        check.join(Invitation).where(of_study)
    )


def _lacks_answers(session: Session, invitation: Invitation) -> bool:
    """An answer that failed in a run which went to its end is not waited for."""
    study = session.get_one(Study, invitation.study_id)
    asked = {
        each.version_id: each.samples for each in entrants_in(session, study.id) if not each.answers_file
    }
    tried = select(func.count(StudyAnswer.id)).join(StudyPrompt).where(own_prompts(study.id))
    tried = tried.where(StudyAnswer.version_id.in_(asked), StudyAnswer.result != UNFINISHED)
    wanted = count_prompts(session, study) * sum(asked.values())
    wanted -= sum(count_unasked(session, each) for each in entrants_in(session, study.id))
    return study.stopped is not None or session.scalars(tried).one() < wanted


def _enter(session: Session, token: str) -> Invitation:
    invitation = open_invitation(session, token)
    hold_pairs(session, invitation.study_id)
    return invitation


def _as_shown(session: Session, showing: Showing) -> tuple[StudyPrompt, StudyAnswer, StudyAnswer]:
    pair = session.get_one(Pair, showing.pair_id)
    a, b = (session.get_one(StudyAnswer, id_) for id_ in (pair.answer_a_id, pair.answer_b_id))
    prompt = session.get_one(StudyPrompt, pair.prompt_id)
    return (prompt, b, a) if showing.swapped else (prompt, a, b)


def _shown(session: Session, showing: Showing | AttentionShowing) -> ShownPair:
    if isinstance(showing, AttentionShowing):
        pair = session.get_one(AttentionPair, showing.pair_id)
        sides = (pair.worse, pair.better) if showing.swapped else (pair.better, pair.worse)
        (text, first_a, first_b), *later = zip(pair.turns, *sides, strict=True)
        return ShownPair(
            showing.id,
            text,
            pair.rubric,
            pair.reference,
            first_a,
            first_b,
            False,
            False,
            pair.history,
            later,
            [],
        )
    prompt, a, b = _as_shown(session, showing)
    cut_off_a, cut_off_b = (answer.result in CUT_OFF for answer in (a, b))
    (text, first_a, first_b), *later = zip([prompt.text, *prompt.turns], a.replies, b.replies, strict=True)
    guidance = (prompt.rubric, prompt.reference)
    return ShownPair(
        showing.id,
        text,
        *guidance,
        first_a,
        first_b,
        cut_off_a,
        cut_off_b,
        prompt.history,
        later,
        file_views(session, prompt),
    )
