"""The operator's terms, which a voter accepts before sending a prompt."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.context import Arena
from app.db import insert
from app.errors import Conflict, Forbidden
from app.languages import _
from app.voters.identity import Visitor, admit_new_voter, ensure_voter
from app.voters.tables import TermsAcceptance, Voter


class Terms(BaseModel):
    version: str | None = Field(description="Of the terms at `/terms`. Null where none have to be accepted.")
    due: bool = Field(description="Whether prompts are refused until you accept that version.")
    accepted: dict[str, datetime] = Field(description="When you accepted each version.")


def accepted_terms(session: Session, whose: ColumnElement[bool]) -> dict[str, datetime]:
    own = select(TermsAcceptance).join(Voter).where(whose)
    return {each.version: each.accepted_at for each in session.scalars(own.order_by("accepted_at"))}


def terms_of(arena: Arena, visitor: Visitor) -> Terms:
    if (version := arena.config.site.terms_version) is None:
        return Terms(version=None, due=False, accepted={})
    with arena.db.read() as session:
        accepted = accepted_terms(session, Voter.credential == visitor.credential)
    return Terms(version=version, due=version not in accepted, accepted=accepted)


def require_terms(arena: Arena, visitor: Visitor) -> None:
    if not (terms := terms_of(arena, visitor)).due:
        return
    if terms.accepted:
        message = _("The terms of use have changed. Accept the new ones, and send your prompt again.")
    else:
        message = _("Accept the terms of use, and send your prompt again.")
    raise Forbidden(message, code="terms_required")


def accept_terms(arena: Arena, visitor: Visitor, version: str) -> None:
    """`version` is the one that the voter was shown. Accepting it again keeps the first time."""
    if (current := arena.config.site.terms_version) is None:
        return
    if version != current:
        message = _("The terms of use have changed since you were shown them. Read and accept the new ones.")
        raise Conflict(message, code="terms_changed")
    admit_new_voter(arena, visitor)
    with arena.db.write() as session:
        voter = ensure_voter(arena, session, visitor)
        accepted = insert(session, TermsAcceptance).values(voter_id=voter.id, version=version)
        session.execute(accepted.on_conflict_do_nothing())
