"""What an admin should know of limits and votes. Nothing here counts votes."""

import math
import time
from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.catalog import active_contenders, spending_today
from app.context import Arena
from app.db import now
from app.integrity.findings import last_audit
from app.integrity.tables import Incident, VoterReview
from app.notices import Notice, Wording
from app.rating.audit import AUDIT_WORDING

_INCIDENTS_LAST = timedelta(days=1)
_SHIFTS_LAST = timedelta(days=7)
_COMMONEST = "The commonest reason: “{reason:reason}”."
_WAITING = "Waiting for your decision: {voters:count flagged voter} "
INTEGRITY_WORDING = Wording(
    {
        **AUDIT_WORDING.sentences,
        "none_count": "None of the last {votes} votes count. " + _COMMONEST,
        "few_count": "Only {share:.0%} of the last {votes} votes count. " + _COMMONEST,
        "fewer_count": "Only {share:.0%} of the last {votes} votes count, down from {before:.0%}. "
        + _COMMONEST,
        "arena_cap_near": "The arena has spent {share:.0%} or more of its daily cap of {cap:g}.",
        "arena_cap_reached": (
            "The arena has spent its daily cap of {cap:g}. No model answers until midnight UTC."
        ),
        "model_cap_near": "{models:list} has spent {share:.0%} or more of its daily cap of {cap:g}.",
        "model_cap_reached": (
            "{models:list} has spent its daily cap of {cap:g}. It is out until midnight UTC."
        ),
        "unpriced": "A daily cap cannot count what is spent on a model with no prices: {models:list}.",
        "held_voters_wait": _WAITING + "whose votes are held out.",
        "flagged_voters_wait": _WAITING + "whose votes still count.",
        "incident": "{what:notice} This last happened at {time} UTC.",
        "answers_in_flight": (
            "The cap of {cap:,} answers in flight was reached, so further voters were asked to wait. "
            "Raise answers_in_flight in [limits] if the models can carry more."
        ),
        "moderation_refused": (
            "The moderation endpoint gave no verdict ({cause:notice}), so a prompt was refused."
        ),
        "moderation_skipped": (
            "The moderation endpoint gave no verdict ({cause:notice}), so a prompt was let through unchecked."
        ),
        "no_key": "the environment variable {variable} holds no key",
        "bad_status": "it answered with status {status}",
        "long_reply": "its reply is far too long",
        "no_reply": "no reply in {seconds:g} s",
        "unreachable": "it cannot be reached: {error}",
        "no_flags": "its reply has no results[].flagged",
    }
)


def current_warnings(arena: Arena) -> list[str]:
    with arena.db.read() as session:
        return list(map(INTEGRITY_WORDING.say, integrity_notices(arena, session)))


def integrity_notices(arena: Arena, session: Session) -> list[Notice]:
    return [*_about_spending(arena, session), *_about_incidents(session), *_about_votes(session)]


def _about_spending(arena: Arena, session: Session) -> Iterator[Notice]:
    overall = arena.config.limits.daily_cap
    capped = [
        c for c in active_contenders(arena, session) if overall is not None or c.config.daily_cap is not None
    ]
    if not capped:
        return
    spending = spending_today(arena, session)

    def about(whose: str, cap: float | None, model_id: int | None, **params: object) -> Iterator[Notice]:
        if spending.has_reached(cap, model_id):
            yield Notice(f"{whose}_cap_reached", {"cap": cap, **params})
        elif cap and spending.has_reached(cap * (share := arena.config.alerts.cap_share), model_id):
            yield Notice(f"{whose}_cap_near", {"cap": cap, "share": share, **params})

    yield from about("arena", overall, None)
    for each in capped:
        yield from about("model", each.config.daily_cap, each.model_id, models=[each.config.name])
    if unpriced := [contender.config.name for contender in capped if contender.config.prices is None]:
        yield Notice("unpriced", {"models": unpriced})


def _about_incidents(session: Session) -> Iterator[Notice]:
    for incident in session.scalars(select(Incident).where(Incident.happened_at > now() - _INCIDENTS_LAST)):
        yield Notice("incident", {"what": incident.notice.to_dict(), "time": f"{incident.happened_at:%H:%M}"})


def _about_votes(session: Session) -> Iterator[Notice]:
    for state in ("held", "flagged"):
        if waiting := session.scalar(select(func.count()).where(VoterReview.state == state)):
            yield Notice(f"{state}_voters_wait", {"voters": waiting})
    if (last := last_audit(session)) is None:
        return
    for notice in (*last.findings.suspects, *last.findings.notices):
        if notice.params.get("until", math.inf) > time.time() - _SHIFTS_LAST.total_seconds():
            yield notice
