"""Researchers' tokens, which open the exports and nothing else."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.auth import RESEARCHER_PREFIX, log_action
from app.context import Arena
from app.db import now
from app.errors import Conflict, NotFound, UserError
from app.exports.tables import ResearcherToken
from app.notices import Notice, Wording
from app.text import storable

MAX_NAME_LENGTH = 100
_USE_NOTED_EVERY = timedelta(minutes=1)
_WORDING = Wording(
    {"no_token": "There is no token {number}. {control[tokens]} shows them."}, {"tokens": "The list"}
)


def create_token(session: Session, name: str, *, reads_texts: bool, by: str) -> tuple[ResearcherToken, str]:
    """The record, and the token itself, which is not kept."""
    name = " ".join(storable(name).split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError(f"Say whom the token is for, in up to {MAX_NAME_LENGTH} characters.")
    token = RESEARCHER_PREFIX + secrets.token_urlsafe(32)
    record = ResearcherToken(name=name, token_hash=_hash(token), reads_texts=reads_texts, created_by=by)
    session.add(record)
    session.flush()
    log_action(session, by, "token_made", name=name)
    return record, token


def list_tokens(session: Session) -> list[ResearcherToken]:
    """Those in force first, newest first."""
    order = (ResearcherToken.revoked_at.is_not(None), ResearcherToken.id.desc())
    return list(session.scalars(select(ResearcherToken).order_by(*order)))


def revoke_token(session: Session, token_id: int, *, by: str) -> ResearcherToken:
    record = session.get(ResearcherToken, token_id) if 0 < token_id < 2**31 else None
    if record is None:
        raise NotFound(Notice("no_token", {"number": token_id}), _WORDING)
    if record.revoked_at:
        raise Conflict(f"Token {token_id} has been revoked already.")
    record.revoked_at = now()
    log_action(session, by, "token_revoked", name=record.name)
    return record


def use_token(arena: Arena, token: str) -> ResearcherToken | None:
    """Its record, if it is in force."""
    with arena.db.read() as session:
        record = session.scalar(select(ResearcherToken).filter_by(token_hash=_hash(token), revoked_at=None))
    if record and (record.last_used_at is None or now() - record.last_used_at > _USE_NOTED_EVERY):
        with arena.db.write() as session:
            session.execute(update(ResearcherToken).filter_by(id=record.id).values(last_used_at=now()))
    return record


def _hash(token: str) -> str:
    # 256 random bits need neither salt nor a slow hash.
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()
