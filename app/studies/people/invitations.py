"""Links that let people vote in a study."""

import secrets
from collections.abc import Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.auth import log_action
from app.context import Arena
from app.db import now
from app.errors import NotFound, UserError
from app.languages import _
from app.notices import Notice
from app.prompt_files import FileAttentionPair
from app.studies.people.attention import giveaways, store_attention_pairs
from app.studies.people.platforms import Platform
from app.studies.records import require_texts
from app.studies.tables import Invitation, Study
from app.studies.wording import STUDY_WORDING
from app.text import storable

PATH = "/studies"
MAX_LABEL_LENGTH = 100
MAX_VOTES_EACH = 10_000


def invite(
    session: Session,
    study: Study,
    *,
    by: str,
    label: str = "",
    votes_each: int | None = None,
    platform: Platform | None = None,
    attention: Sequence[FileAttentionPair] = (),
    attention_each: int | None = None,
) -> Invitation:
    """Any number of people may use one link. Each is a voter of their own, known by cookie, sign-in or id."""
    require_texts(study)
    label = " ".join(storable(label).split())
    if len(label) > MAX_LABEL_LENGTH:
        raise UserError(f"An invitation's label has at most {MAX_LABEL_LENGTH} characters.")
    if votes_each is not None and not 1 <= votes_each <= MAX_VOTES_EACH:
        raise UserError(f"Each person can be asked for 1 to {MAX_VOTES_EACH:,} votes.")
    invitation = Invitation(
        study_id=study.id,
        token=secrets.token_hex(16),
        label=label,
        votes_each=votes_each,
        created_by=storable(by),
        attention_each=_attention_each(len(attention), attention_each, votes_each),
        **vars((platform or Platform()).checked()),
    )
    session.add(invitation)
    session.flush()
    store_attention_pairs(session, invitation, attention)
    log_action(session, by, "invitation_made", study=study.name, number=invitation.id)
    return invitation


def cautions(
    arena: Arena, session: Session, invitation: Invitation, attention: Sequence[FileAttentionPair]
) -> Iterator[Notice]:
    """What an admin should know before paying for votes through a new link."""
    study = session.get_one(Study, invitation.study_id)
    if attention:
        yield from giveaways(session, study, attention)
    if not invitation.is_paid:
        return
    if arena.config.sign_in.required_of_voters:
        yield Notice("raters_must_sign_in")
    if not study.blind_pairs:
        yield Notice("no_pairs", {"study": study.name})
    if invitation.votes_each is None:
        yield Notice("paid_without_limit")


def _attention_each(pairs: int, asked: int | None, votes_each: int | None) -> int:
    if asked is not None and not 1 <= asked <= pairs:
        raise UserError(
            Notice("attention_each" if pairs else "no_attention", {"pairs": pairs}), STUDY_WORDING
        )
    each = asked or pairs
    if votes_each is not None and each >= votes_each:
        raise UserError(Notice("only_attention", {"pairs": each, "votes": votes_each}), STUDY_WORDING)
    return each


def revoke(session: Session, study: Study, number: int, *, by: str) -> Invitation:
    """The votes that came through it stay."""
    invitation = session.get(Invitation, number) if 0 < number < 2**31 else None
    if invitation is None or invitation.study_id != study.id:
        raise NotFound(Notice("no_invitation", {"study": study.name, "number": number}), STUDY_WORDING)
    invitation.revoked_at = invitation.revoked_at or now()
    log_action(session, by, "invitation_revoked", study=study.name, number=number)
    return invitation


def open_invitation(session: Session, token: str) -> Invitation:
    invitation = session.scalar(
        select(Invitation)
        .join(Study)
        .where(
            Invitation.token == storable(token), Invitation.revoked_at.is_(None), Study.erased_at.is_(None)
        )
    )
    if invitation is None:
        raise NotFound(
            _("This invitation is closed, or its link is incomplete. Ask whoever sent it for a new one."),
            code="no_invitation",
        )
    return invitation


def path_of(invitation: Invitation) -> str:
    return f"{PATH}/{invitation.token}"
