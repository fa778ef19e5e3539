"""The periodic job: fits the boards whose votes have changed, and stores a snapshot of each."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from app import __version__
from app.catalog import public_models
from app.context import Arena
from app.db import insert, now
from app.errors import UserError
from app.jobs import Job
from app.leaderboard.fitting.fitter import PackedFit, RefitMaterial, SliceFitter, digest
from app.leaderboard.fitting.options import JOB_NAME, METHODS, count_trials
from app.leaderboard.fitting.slices import plan_slices
from app.leaderboard.fitting.thinning import thin_snapshots
from app.leaderboard.fitting.waiting import waits_until
from app.leaderboard.snapshots import stored_history
from app.leaderboard.tables import BoardPast, BoardState, RefitState, Snapshot, SnapshotDetails
from app.leaderboard.words import board_title
from app.rating import Method
from app.settings import RatingsConfig
from app.text import storable
from app.votes import IN_FORCE, Exclusion, Slice, Source, Vote, topics_revision

log = logging.getLogger(__name__)
# `run_job` holds it for a refit, and so for all thinning.
LOCK = f"job-{JOB_NAME}"
STATE_ID = 1


@dataclass
class RefitReport:
    fitted: int = 0
    unchanged: int = 0
    waiting: int = 0
    omitted: int = 0
    errors: list[str] = field(default_factory=list)

    def raise_errors(self) -> None:
        if self.errors:
            more = f" {len(self.errors) - 1:,} more failed too." if len(self.errors) > 1 else ""
            raise UserError(f"A board failed, and keeps its last snapshot. {self.errors[0]}{more}")


def refit_job(arena: Arena) -> Job:
    seconds = arena.config.ratings.refit_seconds
    return Job(JOB_NAME, seconds, lambda arena: refit(arena, full=False).raise_errors())


def refit(
    arena: Arena, progress: Callable[[int, int], None] = lambda done, total: None, *, full: bool = True
) -> RefitReport:
    """Bring every board up to date, or unless it is `full`, those that cannot wait.

    Run it through `run_job`, which lets one process refit at a time.
    """
    config = arena.config.ratings
    with arena.db.read_consistently() as session:
        inputs = _inputs(session, config)
        state = session.get(RefitState, STATE_ID)
        asked_at = state and state.full_asked_at
        overdue = BoardState.waits_until.is_not(None) if full else BoardState.waits_until <= now()
        if (
            state
            and state.inputs == inputs
            and not (asked_at or session.scalar(select(exists().where(overdue))))
        ):
            return RefitReport(omitted=state.omitted)
        material = RefitMaterial.read(session, config)
    with arena.db.write() as session:
        # Were this run cut short, and the change then undone, the next must not take the boards as current.
        session.merge(RefitState(id=STATE_ID, inputs=None, omitted=state.omitted if state else 0))

    plan = plan_slices(material.stored, config.max_slices)
    report = RefitReport(omitted=plan.omitted)
    growth = 0 if full or asked_at else config.refit_growth
    for done, (of, twins) in enumerate(plan.slices.items()):
        progress(done, len(plan.slices))
        fitter = SliceFitter(material, of)
        with arena.db.read() as session:
            until = waits_until(session, fitter, growth)
        if until:
            _let_wait(arena, of, twins, until)
            report.waiting += len(METHODS)
            continue
        for method in METHODS:
            update_board(arena, fitter, method, twins, report)

    on_offer = {*plan.slices, *(twin for twins in plan.slices.values() for twin in twins)}
    with arena.db.write() as session:
        filters = select(BoardState.category, BoardState.language, BoardState.source).distinct()
        for gone in {Slice(*row) for row in session.execute(filters)} - on_offer:
            session.execute(delete(BoardState).filter_by(**gone._asdict()))
        session.merge(RefitState(id=STATE_ID, inputs=None if report.errors else inputs, omitted=plan.omitted))
        # A request that came during this run stands.
        session.execute(update(RefitState).filter_by(full_asked_at=asked_at).values(full_asked_at=None))
    thin_snapshots(arena)
    return report


def _let_wait(arena: Arena, of: Slice, twins: Sequence[Slice], until: datetime) -> None:
    with arena.db.write() as session:
        for state in session.scalars(select(BoardState).filter_by(**of._asdict())).all():
            shared = {"method": state.method, "snapshot_id": state.snapshot_id, "error": None}
            for each in (of, *twins):
                session.merge(BoardState(**shared, **each._asdict(), waits_until=until))


def update_board(
    arena: Arena, fitter: SliceFitter, method: Method, twins: Sequence[Slice], report: RefitReport
) -> None:
    """Fit one board where it has changed. Its snapshot appears whole, or not at all."""
    of, inputs = fitter.of, fitter.inputs(method)
    with arena.db.read() as session:
        state = session.get(BoardState, (method, *of))
        snapshot_id = state.snapshot_id if state else None
        before = session.scalar(select(Snapshot.inputs).where(Snapshot.id == snapshot_id))
        history = [] if before == inputs else stored_history(session, snapshot_id)
    fit, error = None, None
    if before == inputs:
        report.unchanged += 1
    else:
        try:
            fit = fitter.fit(method, history)
            report.fitted += 1
        except Exception as failure:  # whatever it is, it must hold up no other board
            log.exception("The board %r could not be fitted.", board_title(method, of))
            error = storable(str(failure) or type(failure).__name__)
            report.errors.append(f"{board_title(method, of)}: {error}")
    with arena.db.write() as session:
        if fit is not None:
            snapshot_id = store_snapshot(session, fitter, method, fit)
        for each in (of, *twins):
            # With nothing said of the snapshot, a board that failed keeps the one it has.
            latest = {} if error else {"snapshot_id": snapshot_id}
            session.merge(
                BoardState(method=method, error=error, waits_until=None, **each._asdict(), **latest)
            )


def store_snapshot(
    session: Session,
    fitter: SliceFitter,
    method: Method,
    fit: PackedFit,
    release_filters: dict[str, str | bool] | None = None,
) -> int:
    snapshot = Snapshot(
        method=method,
        inputs=fitter.inputs(method),
        document=fit.document,
        source_ids=fitter.source_ids,
        release_filters=release_filters,
        **fitter.of._asdict(),
    )
    session.add(snapshot)
    session.flush()
    details = SnapshotDetails(
        snapshot_id=snapshot.id, rounds=fit.rounds, pairs=fit.pairs, history=fit.history
    )
    if fit.past:
        details.past_digest = hashlib.sha256(fit.past).hexdigest()
        past = insert(session, BoardPast).values(digest=details.past_digest, boards=fit.past)
        session.execute(past.on_conflict_do_nothing())
    session.add(details)
    return snapshot.id


def _inputs(session: Session, config: RatingsConfig) -> str:
    """Changes with anything that a board depends on, and costs little beside reading the votes."""
    active = select(Source.id).where(Source.active, ~Source.private)
    queries = (
        active.add_columns(Source.name, Source.kind, Source.model_labelled).order_by(Source.id),
        # Counted as well: a vote may commit after one with a higher id.
        select(func.count(), func.max(Vote.id)).where(Vote.source_id.in_(active)),
        select(Exclusion.reason, func.count(), func.sum(Exclusion.id), func.max(Exclusion.created_at))
        .where(IN_FORCE)
        .group_by(Exclusion.reason)
        .order_by(Exclusion.reason),
    )
    return digest(
        [repr(tuple(row)) for query in queries for row in session.execute(query)],
        sorted((id_, model.name, model.rated_id) for id_, model in public_models(session).items()),
        count_trials(session),
        topics_revision(session),
        config.model_dump(include={"anchor", "rounds", "seed", "max_slices", "refit_growth"}),
        __version__,
    )
