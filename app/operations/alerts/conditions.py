"""Finds the alerts. It runs for each view of the overview, so nothing here counts votes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.catalog import Call, Entry, list_models
from app.context import Arena
from app.db import now
from app.integrity import integrity_notices
from app.jobs import JobRun
from app.notices import Notice
from app.operations import activity
from app.operations.tables import AlertMessage
from app.providers import Readiness

_STALE = timedelta(minutes=5)
_GRAVE = {"job_failed", "no_battle", "cannot_answer", "key_refused", "arena_cap_reached", "model_cap_reached"}


@dataclass(frozen=True)
class Alert:
    # Its values are names and numbers.
    notice: Notice
    # Where the console says more.
    path: str | None = None
    # An error's own words. They may quote a voter, so they are for admins in the console alone.
    detail: str = ""

    @property
    def grave(self) -> bool:
        return self.notice.code in _GRAVE


def current_alerts(arena: Arena, session: Session, readiness: Mapping[int, Readiness]) -> list[Alert]:
    """The gravest first. `readiness` is by version, as far as this process knows it."""
    found = [
        *_about_jobs(session),
        *_about_models(arena, session, readiness),
        *(Alert(notice, "/admin/integrity") for notice in integrity_notices(arena, session)),
        *_about_the_webhook(arena, session),
    ]
    return sorted(found, key=lambda alert: not alert.grave)


def _about_jobs(session: Session) -> Iterator[Alert]:
    pulse = session.get(JobRun, activity.JOB.name)
    if pulse is None or pulse.started_at is None or pulse.started_at < now() - _STALE:
        yield Alert(Notice("jobs_stopped"))
    for run in session.scalars(select(JobRun).where(JobRun.error.is_not(None)).order_by(JobRun.name)):
        path = "/admin#refit" if run.name == "refit" else None
        yield Alert(Notice("job_failed", {"job": run.name}), path, (run.error or "")[:300])


def _about_models(arena: Arena, session: Session, readiness: Mapping[int, Readiness]) -> Iterator[Alert]:
    entries = [each for each in list_models(arena, session) if each.state not in ("imported", "retired")]
    unavailable = {
        version: each.message for version, each in readiness.items() if each.state == "unavailable"
    }
    drawn = {
        each.version.rated_as_id or each.version.id
        for each in entries
        if each.state in ("active", "resting") and each.version.id not in unavailable
    }
    if len(drawn) < 2:
        yield Alert(Notice("no_battle"), "/admin/models")
    for entry in entries:
        for code, params in _faults_of(session, entry, unavailable):
            yield Alert(
                Notice(code, {"models": [entry.model.name], **params}), f"/admin/models/{entry.model.id}"
            )


def _faults_of(
    session: Session, entry: Entry, unavailable: Mapping[int, str]
) -> Iterator[tuple[str, dict[str, object]]]:
    model, version = entry.model, entry.version
    if version.id in unavailable:
        yield "cannot_answer", {"cause": unavailable[version.id]}
    elif entry.state == "no provider":
        yield "no_provider", {"provider": version.provider}
    elif entry.state != "paused" and model.failures_in_a_row:
        failed = select(Call.error_kind).filter_by(version_id=version.id, result="failed")
        kind = session.scalar(failed.order_by(Call.created_at.desc()).limit(1))
        if kind == "auth":
            yield "key_refused", {}
        # Only an answer or an admin clears this. That a rest is over does not mean that the model is back.
        if model.resting_until:
            code = "resting" if model.resting_until > now() else "rested"
            yield code, {"failures": model.failures_in_a_row, "kind": (kind or "unknown").replace("_", " ")}
    if version.previous_reported_id:
        yield "other_id", {"id": version.reported_id, "before": version.previous_reported_id}


def _about_the_webhook(arena: Arena, session: Session) -> Iterator[Alert]:
    failure = session.scalar(select(AlertMessage.failure).order_by(AlertMessage.id).limit(1))
    if failure and arena.config.alerts.webhook_env:
        waiting = session.scalar(select(func.count(AlertMessage.id)))
        yield Alert(Notice("undelivered", {"messages": waiting, "cause": failure.to_dict()}))
