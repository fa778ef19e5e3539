"""The bootstrap of a Bradley-Terry fit: how far every parameter moves in each round."""

import numpy as np
from scipy.special import ndtri, pdtr

from app.rating.arrays import Floats, Ints, Mask, Progress, chunks, stage
from app.rating.bradley_terry import PRIOR, Design, Fit
from app.rating.cells import Cells
from app.rating.intervals.scores import tossed_total, unit_scores
from app.rating.intervals.sparse_refit import find_thin, refit
from app.rating.intervals.two_way import SecondWay, score_covariance, share_to_add
from app.rating.intervals.units import Units, concentration

_DOMINANT_SHARE = 0.05
_ENTRIES_AT_ONCE = 100_000
_POISSON_STEPS = ndtri(pdtr(np.arange(12), 1))
_DOUBT_VOTES = 2.0
"""A gap measured by n even votes is given 2 / (n + 2) of the noise that its votes failed to show."""


def bootstrap(
    design: Design,
    fitted: Fit,
    units: Units,
    second: SecondWay | None,
    group: Ints,
    rounds: int,
    random: np.random.Generator,
    progress: Progress,
) -> Floats:
    """Each round's parameters less the estimate, in log-odds, with shape (parameters, rounds)."""
    cells, models = design.cells, design.models
    moves = centred(_resample(design, fitted, units, rounds, random, progress), group) * units.widening
    by_vote = design.gram(cells.count * fitted.residual**2)
    # Maps a score to the move that it causes.
    response = centred(fitted.inverse, group)
    variance_by_vote = _variance(response, by_vote)
    if units.clusters:
        # Resampling voters hardly moves a model that few of them saw. So every parameter gets what it lacks
        # of its variance by vote; with about four voters it gets all of that, and with two or one, double.
        ways = [units, second.prompts] if second else [units]
        concentrated = np.max([concentration(cells, way) for way in ways], axis=0)
        least = np.pad(np.minimum(4 * concentrated, 2), (0, len(cells.terms)))
        lacking = np.maximum(_lacking(moves, 0.0, variance_by_vote), least)
        extra = response @ _normal(by_vote, rounds, random)
        _refit_by_vote(extra, cells, fitted, least > 0.5, random)
        moves += np.sqrt(lacking)[:, None] * extra
    if second:
        by_prompt = score_covariance(design, fitted, second.prompts)
        by_crossing = score_covariance(design, fitted, second.crossings)
        share = share_to_add(_variance(response, by_prompt), _variance(response, by_crossing))
        moves += np.sqrt(share)[:, None] * (response @ _normal(by_prompt, rounds, random))
    unseen = _unseen_noise(fitted, by_vote, models)
    lacking = _lacking(moves, variance_by_vote, _variance(response, unseen))
    moves += np.sqrt(lacking)[:, None] * (response @ _normal(unseen, rounds, random))
    return moves


def centred(values: Floats, group: Ints) -> Floats:
    """Subtract each group's mean from its models' rows. Rows after the models' stay as they are."""
    result = values.astype(np.float64)
    for number in range(group.max() + 1):
        members = np.flatnonzero(group == number)
        result[members] -= result[members].mean(axis=0)
    return result


def _resample(
    design: Design, fitted: Fit, units: Units, rounds: int, random: np.random.Generator, progress: Progress
) -> Floats:
    """Reweight the units, take one Newton step from the full fit, and finish the thin parameters."""
    scores = unit_scores(design.cells, units, fitted.residual)
    thin = find_thin(design.cells, fitted)
    factor = np.concatenate([units.leverage_factor, np.ones(len(scores.loose_cells))])
    # The shape of a weight's distribution matters only where a unit is large or its votes are refitted.
    drawn = scores.dominant(_DOMINANT_SHARE)
    if thin is not None:
        thin_votes = thin.votes(units, scores.loose_cells)
        drawn |= np.diff(thin_votes.indptr) > 0
    rows = np.flatnonzero(drawn)
    clusters = int(np.sum(rows < units.clusters))
    halfway = float(np.mean(~drawn)) * (1.0 if thin is None else 0.7)

    scale = np.where(drawn, 0, factor * np.sqrt(scores.copies))
    moves = np.zeros((design.cells.parameters, rounds))
    if scale.any():
        moves += fitted.inverse @ tossed_total(scores, scale, rounds, random, stage(progress, 0, halfway))
    widest = max(len(rows), 0 if thin is None else len(thin.score), 1)
    total = scores.summing(rows)
    drawn_votes = None if thin is None else thin_votes[rows].T
    for batch in chunks(rounds, max(32, _ENTRIES_AT_ONCE // widest)):
        weights, excess = _draw(scores.copies[rows], clusters, batch.stop - batch.start, random)
        plain = moves[:, batch] + fitted.inverse @ total(excess)
        moves[:, batch] += fitted.inverse @ total(excess * factor[rows, None])
        if thin is not None and drawn_votes is not None:
            # The leverage factor could make a weight negative, so the refit goes without it, and
            # what the refit adds to the plain step is added to the corrected one.
            start = fitted.estimate[:, None] + plain
            by_cell = drawn_votes @ weights.astype(np.float32)
            moves[thin.parameters, batch] += refit(thin, start, by_cell) - start[thin.parameters]
        progress(halfway + (1 - halfway) * batch.stop / rounds)
    return moves


def _draw(copies: Floats, clusters: int, rounds: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Poisson weights for a refit, and their excess over the mean for the one step. Clusters come first.

    A cluster's excess is the normal draw whose quantile gave its weight. The skew of a Poisson weight
    would tilt an interval towards the taste of a large voter, away from where the truth tends to be.
    """
    normal = random.standard_normal((clusters, rounds))
    loose = random.poisson(copies[clusters:, None], (len(copies) - clusters, rounds))
    weights = np.vstack([np.searchsorted(_POISSON_STEPS, normal), loose])
    return weights, np.vstack([normal, loose - copies[clusters:, None]])


def _refit_by_vote(
    moves: Floats, cells: Cells, fitted: Fit, among: Mask, random: np.random.Generator
) -> None:
    """Replace the normal `moves` of the thin parameters `among` by those of refits on resampled votes."""
    if thin := find_thin(cells, fitted, among):
        for batch in chunks(moves.shape[1], max(32, _ENTRIES_AT_ONCE // len(thin.cells))):
            weights = random.poisson(
                cells.count[thin.cells, None], (len(thin.cells), batch.stop - batch.start)
            )
            refitted = refit(thin, fitted.estimate[:, None] + moves[:, batch], weights.astype(np.float32))
            moves[thin.parameters, batch] = refitted - fitted.estimate[thin.parameters, None]


def _lacking(moves: Floats, base: Floats | float, extra: Floats) -> Floats:
    """The share of the variance `extra` that each parameter's moves need to reach `base + extra`."""
    share: Floats = np.clip((base + extra - moves.var(axis=1)) / np.maximum(extra, 1e-100), 0, 1)
    return share


def _variance(response: Floats, noise: Floats) -> Floats:
    variance: Floats = ((response @ noise) * response).sum(axis=1)
    return variance


def _unseen_noise(fitted: Fit, by_vote: Floats, models: int) -> Floats:
    """The covariance of the score noise that resampling cannot show.

    Three wins out of three, or ties alone, resample to themselves. Where a pair's votes vary less than
    the model expects, part of the shortfall is added: nearly all where its gap is barely known, and next
    to none where it is known well. The prior adds its own, which counts only where votes say nothing.
    """
    shortfall = fitted.information - PRIOR * np.eye(len(by_vote)) - by_vote
    variance = np.diag(fitted.inverse)
    gap_variance = variance[:models, None] + variance[:models] - 2 * fitted.inverse[:models, :models]
    by_pair = np.maximum(-shortfall[:models, :models], 0) * _doubt(gap_variance)
    np.fill_diagonal(by_pair, 0)
    by_term = np.maximum(np.diag(shortfall)[models:], 0) * _doubt(variance[models:])
    noise: Floats = np.diag(np.concatenate([by_pair.sum(axis=1), by_term]) + PRIOR)
    noise[:models, :models] -= by_pair
    return noise


def _doubt(variance: Floats) -> Floats:
    # n votes between equals measure a gap with variance 4 / n.
    variance = np.maximum(variance, 0)  # Rounding can take that of a very well known gap below 0.
    return variance / (variance + 4 / _DOUBT_VOTES)


def _normal(covariance: Floats, rounds: int, random: np.random.Generator) -> Floats:
    """Normal draws. Unlike eigenvectors, a Cholesky factor is unique, so every machine draws the same."""
    jitter = np.diag(1e-9 * np.diag(covariance) + 1e-12)
    return np.linalg.cholesky(covariance + jitter) @ random.standard_normal((len(covariance), rounds))
