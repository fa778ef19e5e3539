"""Tells the webhook once when an alert starts, and once when it ends.

What has been told is in the database, and the job's lock lets one process at a time compare and send. A
message is stored with the change that it tells of, and deleted only when the webhook has taken it.
"""

import logging
from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.catalog import Model, ModelVersion, active_contenders, public_models
from app.context import Arena
from app.db import now
from app.jobs import Job
from app.notices import Notice
from app.operations.alerts.conditions import Alert, current_alerts
from app.operations.alerts.webhook import MAX_CHARACTERS, NotDelivered, inert, post
from app.operations.alerts.wording import ALERT_WORDING, end_of, topic_of
from app.operations.tables import AlertMessage, OpenAlert
from app.providers import Readiness

log = logging.getLogger(__name__)
LONGEST_WAIT_SECONDS = 900


def alerts_job(arena: Arena) -> Job:
    return Job("alerts", arena.config.alerts.check_seconds, _check)


def _check(arena: Arena) -> None:
    if (variable := arena.config.alerts.webhook_env) is None:
        return
    found: dict[str, Alert] = {}
    with arena.db.read_consistently() as session:
        for alert in current_alerts(arena, session, _readiness_of_keys(arena, session)):
            if topic := topic_of(alert.notice):
                found.setdefault(topic, alert)  # the gravest
    with arena.db.write() as session:
        _queue_changes(session, found, timedelta(seconds=arena.config.alerts.all_clear_seconds))
    _deliver(arena, variable)


def _readiness_of_keys(arena: Arena, session: Session) -> dict[int, Readiness]:
    """Asking a local model would fetch it. A variable's name is left out: it may name a maker on trial."""
    no_key = Readiness("unavailable", cause="misconfigured", detail=ALERT_WORDING.say(Notice("key_missing")))
    remote = {name for name, each in arena.config.providers.items() if each.protocol != "local"}
    return {
        each.version_id: no_key
        for each in active_contenders(arena, session)
        if each.config.provider in remote and arena.providers.readiness(each.config).state == "unavailable"
    }


def _queue_changes(session: Session, found: Mapping[str, Alert], quiet: timedelta) -> None:
    told = {each.topic: each for each in session.scalars(select(OpenAlert).order_by(OpenAlert.topic))}
    for topic, alert in found.items():
        if topic in told:
            told[topic].gone_since = None
        # A cap that was near and is now reached is news. Going back and forth between the two is not.
        if topic not in told or alert.grave > told[topic].grave:
            session.merge(OpenAlert(topic=topic, notice=alert.notice, grave=alert.grave))
            session.add(AlertMessage(notice=alert.notice, ends=False, path=alert.path, happened_at=now()))
    for ended in (each for topic, each in told.items() if topic not in found):
        ended.gone_since = ended.gone_since or now()
        if now() >= ended.gone_since + quiet:
            session.delete(ended)
            session.add(AlertMessage(notice=end_of(ended.notice), ends=True, happened_at=ended.gone_since))


def _deliver(arena: Arena, variable: str) -> None:
    """One post a check, with as many of the oldest messages as fit: chat services limit how often."""
    with arena.db.read_consistently() as session:
        waiting = session.scalars(select(AlertMessage).order_by(AlertMessage.id).limit(50)).all()
        if not waiting or (waiting[0].retry_at or now()) > now():
            return
        code_names = _code_names(session)
    lines = [_line(arena, message, code_names) for message in waiting]
    while len(lines) > 1 and len("\n".join(lines).encode("utf-16-le")) > 2 * MAX_CHARACTERS:
        lines.pop()
    try:
        post(variable, "\n".join(lines))
    except NotDelivered as error:
        _postpone(arena, waiting[0], error)
        return
    with arena.db.write() as session:
        session.execute(delete(AlertMessage).where(AlertMessage.id <= waiting[len(lines) - 1].id))


def _postpone(arena: Arena, oldest: AlertMessage, error: NotDelivered) -> None:
    doubled = arena.config.alerts.check_seconds * 2 ** min(oldest.failures, 20)
    wait = min(max(doubled, error.retry_after or 0), LONGEST_WAIT_SECONDS)
    log.warning("The alerts' webhook took no message: %s. The next try is in %g s.", error.message, wait)
    values = {
        "failures": oldest.failures + 1,
        "failure": error.notice,
        "retry_at": now() + timedelta(seconds=wait),
    }
    with arena.db.write() as session:
        session.execute(update(AlertMessage).filter_by(id=oldest.id).values(values))


def _code_names(session: Session) -> dict[str, str]:
    """A chat has more readers than the console, so a model on trial, or its alias, goes by the code name."""
    public = public_models(session)
    query = select(Model.name, Model.code_name, ModelVersion.id).join_from(ModelVersion, Model)
    return {
        name: code_name or public[version_id].name
        for name, code_name, version_id in session.execute(query)
        if code_name or public[version_id].on_trial
    }


def _line(arena: Arena, message: AlertMessage, code_names: Mapping[str, str]) -> str:
    notice, public_url = message.notice, arena.config.server.public_url
    models = [inert(code_names.get(name, name)) for name in notice.params.get("models", ())]
    said = ALERT_WORDING.say(Notice(notice.code, {**notice.params, "models": models}))
    link = f" {public_url.rstrip('/')}{message.path or '/admin'}" if public_url and not message.ends else ""
    heading = "All clear" if message.ends else "Alert"
    return (
        f"{heading} from {inert(arena.config.site.name)}, {message.happened_at:%d %b %H:%M} UTC: {said}{link}"
    )
