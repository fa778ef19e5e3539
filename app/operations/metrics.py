"""Prometheus metrics. Those about the arena are read from the database, so every process reports the same."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from app import __version__
from app.auth import environment_token, has_role, refusal
from app.catalog import Call, Model, ModelVersion
from app.context import Arena
from app.db import now
from app.errors import Unauthorized
from app.jobs import JobRun
from app.leaderboard import latest_snapshot
from app.operations import requests
from app.texts import Battle, Turn
from app.web import ArenaDep

router = APIRouter(tags=["operations"])


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request, arena: ArenaDep) -> PlainTextResponse:
    """Needs `ARENA_METRICS_TOKEN` or `ARENA_ADMIN_TOKEN`: its counts could unblind a quiet arena."""
    if not (environment_token(request) or has_role(request, "viewer")):
        raise refusal(
            request, Unauthorized("Metrics need ARENA_METRICS_TOKEN or ARENA_ADMIN_TOKEN as a bearer token.")
        )
    registry = CollectorRegistry()
    registry.register(ArenaCollector(arena))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(requests.registry)
    return PlainTextResponse(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class ArenaCollector(Collector):
    def __init__(self, arena: Arena) -> None:
        self._arena = arena

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _gauge("info", "The software's version.", ["version"], [(__version__, 1)])
        try:
            with self._arena.db.read() as session:
                found = [*_battles(session), *_models(session), *_jobs(session), *_board(session)]
        except DBAPIError:
            found = []
        yield _gauge("database_up", "Whether the database answers.", [], [(bool(found),)])
        yield from found


def _battles(session: Session) -> Iterator[GaugeMetricFamily]:
    answering = session.execute(select(func.count()).where(Turn.status == "answering"))
    yield _gauge("turns_answering", "Turns being answered now.", [], answering)
    recent = select(Battle.status, func.count()).where(Battle.created_at > now() - timedelta(hours=1))
    by_status = session.execute(recent.group_by(Battle.status))
    yield _gauge("battles_last_hour", "Battles begun in the last hour.", ["status"], by_status)


def _models(session: Session) -> Iterator[GaugeMetricFamily]:
    calls = (
        select(ModelVersion.label)
        .join(Call, Call.version_id == ModelVersion.id)
        .where(Call.created_at > now() - timedelta(hours=1))
        .group_by(ModelVersion.label)
    )
    results = session.execute(calls.add_columns(Call.result, func.count()).group_by(Call.result))
    yield _gauge("calls_last_hour", "Calls to models in the last hour.", ["model", "result"], results)
    spend = session.execute(calls.add_columns(func.sum(Call.cost)))
    yield _gauge("spend_last_hour", "What those calls cost.", ["model"], spend)
    waits = session.execute(calls.add_columns(func.avg(Call.first_text_seconds)))
    yield _gauge("first_text_seconds", "Their mean time to the first text.", ["model"], waits)
    resting = session.execute(select(Model.name, 1).where(Model.resting_until > now()))
    yield _gauge("model_resting", "Models that rest after failing.", ["model"], resting)


def _jobs(session: Session) -> Iterator[GaugeMetricFamily]:
    runs = session.scalars(select(JobRun)).all()
    finished = [(run.name, run.finished_at.timestamp()) for run in runs if run.finished_at]
    yield _gauge("job_finished_timestamp_seconds", "When each job last ended.", ["name"], finished)
    failed = [(run.name, run.error is not None) for run in runs]
    yield _gauge("job_failed", "Whether that run failed.", ["name"], failed)


def _board(session: Session) -> Iterator[GaugeMetricFamily]:
    if snapshot := latest_snapshot(session, "bt"):
        votes = snapshot.board.votes
        ledger = [("counted", votes.counted), *votes.excluded.items()]
        yield _gauge("votes", "Votes on the last overall board: counted, or why not.", ["state"], ledger)


def _gauge(name: str, meaning: str, labels: list[str], rows: Iterable[Sequence[Any]]) -> GaugeMetricFamily:
    """Each row is its labels' values and then its own, which may be missing."""
    family = GaugeMetricFamily(f"arena_{name}", meaning, labels=labels)
    for *values, value in rows:
        if value is not None:
            family.add_metric(values, float(value))
    return family
