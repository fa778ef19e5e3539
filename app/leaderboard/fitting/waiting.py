"""Lets the boards of a slice wait while they lack only a few new votes.

Adding a share f to a board's votes moves a rating by about sqrt(f) standard errors. Any other change, such as
an exclusion, a name or a setting, shows in the snapshot's hash of its inputs, and never waits.
"""

from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.db import now
from app.jobs import request_run
from app.leaderboard.fitting.fitter import SliceFitter
from app.leaderboard.fitting.options import JOB_NAME, METHODS
from app.leaderboard.snapshots import unpack
from app.leaderboard.tables import BoardState, RefitState, Snapshot
from app.rating import Ints, Votes
from app.votes import OVERALL, VoteTopics

LONGEST_WAIT = timedelta(hours=6)
# A model that is new or seldom drawn outgrows its board. Below so many votes it has no rating to speak of.
_MODEL_GROWTH, _FEWEST_MODEL_VOTES = 0.5, 10


def request_full_refit(session: Session) -> None:
    """Ask the worker for a refit in which no board waits."""
    session.execute(update(RefitState).values(full_asked_at=now()))
    request_run(session, JOB_NAME)


def waits_until(session: Session, fitter: SliceFitter, growth: float) -> datetime | None:
    """None where the slice has no new votes, or cannot wait. Its methods wait together, to compare them."""
    if fitter.of == OVERALL:
        return None
    sound = select(BoardState.snapshot_id).filter_by(error=None, **fitter.of._asdict())
    snapshots = {
        each.method: each for each in session.scalars(select(Snapshot).where(Snapshot.id.in_(sound)))
    }
    if len(snapshots) < len(METHODS):
        return None
    stored, snapshot = fitter.material.stored, snapshots["bt"]
    tally = unpack(snapshot.document)["board"]["votes"]
    new = np.flatnonzero(stored.mask(fitter.of))[tally["read"] :]
    counted, until = tally["counted"], snapshot.created_at + LONGEST_WAIT
    if not 0 < len(new) < growth * counted or until <= now():
        return None
    # Nobody who has just imported a file, or corrected a label, should have to wait for it.
    if not np.isin(stored.source_ids[new], snapshot.source_ids).all():
        return None
    corrected = select(VoteTopics.vote_id).where(VoteTopics.corrected.is_not(None))
    corrected = corrected.where(VoteTopics.vote_id >= int(stored.ids[new[0]]))
    if np.isin(stored.ids[new], session.scalars(corrected).all()).any():
        return None
    before = SliceFitter(fitter.material, fitter.of, stored.ids < stored.ids[new[0]])
    if any(snapshots[method].inputs != before.inputs(method) for method in METHODS):
        return None
    had = _votes_by_model(before.selection.votes)
    gained = _votes_by_model(stored.votes.subset(new[stored.reason.codes[new] < 0]))
    return None if (gained >= np.maximum(_MODEL_GROWTH * had, _FEWEST_MODEL_VOTES)).any() else until


def _votes_by_model(votes: Votes) -> Ints:
    size = len(votes.models)
    return np.bincount(votes.model_a, minlength=size) + np.bincount(votes.model_b, minlength=size)
