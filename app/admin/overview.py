"""The console's first page. It reads daily figures and the last snapshot, and never counts votes."""

import math
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Any

from fastapi import Query, Request, Response
from sqlalchemy import Label, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.admin.frame import Admin, console_router
from app.admin.replies import page, redirect
from app.auth import log_action
from app.catalog import list_models
from app.db import now
from app.jobs import JobRun, request_run
from app.leaderboard import latest_snapshot
from app.leaderboard.fitting import request_full_refit
from app.operations import ALERT_WORDING, DayOfBattles, DayOfCalls, activity, current_alerts, model_health
from app.vocabulary import describe_reason
from app.web import ArenaDep

router = console_router()
PERIODS = (7, 30, 90, 365)
_REFIT = "refit"


@router.get("")
def overview(request: Request, arena: ArenaDep, days: Annotated[int, Query(ge=2, le=365)] = 30) -> Response:
    with arena.db.read_consistently() as session:
        entries = [
            entry for entry in list_models(arena, session) if entry.state not in ("imported", "retired")
        ]
        models = model_health.health_of(arena, session, entries)
        readiness = {each.entry.version.id: each.readiness for each in models if each.readiness}
        alerts = current_alerts(arena, session, readiness)
        runs = {run.name: run for run in session.scalars(select(JobRun))}
        snapshot = latest_snapshot(session)
        shown_days = _days(session, days)
        totals = session.execute(
            select(*_sums(DayOfBattles.battles, DayOfBattles.votes, DayOfBattles.new_voters))
        ).one()
    left_out = snapshot.board.votes.excluded if snapshot else {}
    context = {
        "days": shown_days,
        "totals": totals,
        "alerts": alerts,
        "say": ALERT_WORDING.say,
        "periods": PERIODS,
        "counted_at": runs[activity.JOB.name].finished_at if activity.JOB.name in runs else None,
        "models": models,
        "health_days": model_health.DAYS,
        "snapshot": snapshot,
        "left_out": [
            (describe_reason(reason), n) for reason, n in sorted(left_out.items(), key=lambda e: -e[1])
        ],
        "refit": runs.get(_REFIT),
        "refitting": _under_way(runs.get(_REFIT)),
        "refit_seconds": arena.config.ratings.refit_seconds,
        "daily_cap": arena.config.limits.daily_cap,
        "axis_top": axis_top,
    }
    return page(request, "admin/overview.html", context)


@router.post("/refit")
def refit_now(request: Request, arena: ArenaDep, admin: Admin) -> Response:
    """Only asks: a refit runs in the worker, so that it never slows a web process."""
    with arena.db.write() as session:
        request_full_refit(session)
        request_run(session, activity.JOB.name)
        log_action(session, admin, "refit_asked")
    return redirect(request, "/admin#refit")


def axis_top(values: Sequence[float]) -> float:
    """The least round number that no value is above."""
    highest = max(values, default=0)
    if highest <= 0:
        return 1
    power: float = 10 ** math.floor(math.log10(highest))
    return next(step * power for step in (1, 2, 3, 4, 5, 6, 8, 10, 20) if step * power >= highest)


def _days(session: Session, count: int) -> list[dict[str, Any]]:
    """The last days' figures, with zeros for a day on which nothing happened."""
    first = now().date() - timedelta(count - 1)
    nothing = dict.fromkeys(("battles", "votes", "voters", "new_voters", "cost", "unpriced"), 0)
    days = {day: {"day": day, **nothing} for day in (first + timedelta(offset) for offset in range(count))}
    spent = select(DayOfCalls.day, *_sums(DayOfCalls.cost, DayOfCalls.unpriced)).group_by(DayOfCalls.day)
    for query in (select(DayOfBattles.__table__), spent):
        for row in session.execute(query.where(query.selected_columns.day.in_(days))):
            days[row.day] |= row._asdict()
    return list(days.values())


def _sums(*columns: InstrumentedAttribute[Any]) -> list[Label[Any]]:
    return [func.coalesce(func.sum(column), 0).label(column.key) for column in columns]


def _under_way(run: JobRun | None) -> bool:
    if run is None:
        return False
    running = run.started_at is not None and (run.finished_at is None or run.finished_at < run.started_at)
    return running or run.requested_at is not None
