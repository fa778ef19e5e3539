"""Bradley-Terry by Newton's method, with optional style terms.

The parameters are one strength for each model and then one effect for each style term, in log-odds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from app.rating.arrays import Floats, chunks
from app.rating.cells import Cells, run_starts

PRIOR = 0.05
"""Precision of the normal prior on every parameter, in log-odds: it keeps unbeaten models finite."""

MAX_STEPS = 200
_TOLERANCE = 1e-4  # Convergence is quadratic, so a last step of this size leaves an error near its square.
_LONGEST_STEP = 2.0


class ConvergenceError(RuntimeError):
    """A fit did not converge, so there is no board to show."""


@dataclass(frozen=True)
class Fit:
    estimate: Floats
    information: Floats
    """The negative Hessian of the log posterior."""
    inverse: Floats
    residual: Floats
    """For one vote of each cell: what A got, less what the fit expects."""


class Design:
    """The design matrix X of some cells, never built: +1 for model A, -1 for model B, then the terms."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.models = len(cells.models)
        self.parts = list(chunks(len(cells)))
        # Cells come sorted by pair, so that sums by pair are sums over runs, far faster than scattering.
        pair = cells.a * self.models + cells.b
        self._starts = [np.flatnonzero(run_starts(pair[part])) for part in self.parts]
        self._pairs = [pair[part][starts] for part, starts in zip(self.parts, self._starts, strict=True)]

    def logits(self, parameters: Floats, index: int) -> Floats:
        """X @ parameters for the part at `index`."""
        part, starts = self.parts[index], self._starts[index]
        a, b = np.divmod(self._pairs[index], self.models)
        gaps = np.repeat(parameters[a] - parameters[b], np.diff(starts, append=part.stop - part.start))
        logits: Floats = gaps + parameters[self.models :] @ self.cells.terms[:, part]
        return logits

    def add_sum(self, total: Floats, values: Floats, index: int) -> None:
        """Add X.T @ values for the part at `index`."""
        self._add_by_model(total, np.add.reduceat(values, self._starts[index]), index)
        total[self.models :] += self.cells.terms[:, self.parts[index]] @ values

    def add_gram(self, total: Floats, weights: Floats, index: int) -> None:
        """Add the upper triangle of X.T @ diag(weights) @ X for the part at `index`."""
        starts, models = self._starts[index], self.models
        a, b = np.divmod(self._pairs[index], models)
        by_pair = np.add.reduceat(weights, starts)
        total[a, b] -= by_pair
        diagonal = np.arange(models)
        total[diagonal, diagonal] += np.bincount(a, by_pair, models) + np.bincount(b, by_pair, models)
        terms = self.cells.terms[:, self.parts[index]].astype(np.float64)
        weighted = terms * weights
        total[models:, models:] += weighted @ terms.T
        for term, values in enumerate(np.add.reduceat(weighted, starts, axis=1)):
            self._add_by_model(total[:, models + term], values, index)

    def gram(self, weights: Floats) -> Floats:
        """X.T @ diag(weights) @ X."""
        total = np.zeros((self.cells.parameters, self.cells.parameters))
        for index, part in enumerate(self.parts):
            self.add_gram(total, weights[part], index)
        return _mirrored(total)

    def _add_by_model(self, total: Floats, by_pair: Floats, index: int) -> None:
        a, b = np.divmod(self._pairs[index], self.models)
        total[: self.models] += np.bincount(a, by_pair, self.models) - np.bincount(b, by_pair, self.models)


def win_chance(logits: Floats) -> Floats:
    """The logistic function, by way of tanh, which never overflows and is vectorised in numpy."""
    chance: Floats = np.tanh(logits * 0.5)
    chance *= 0.5
    chance += 0.5
    return chance


def fit(design: Design, start: Floats | None = None) -> Fit:
    """Maximise the log posterior. It is strictly concave, so the maximum exists and is unique."""
    estimate = np.zeros(design.cells.parameters) if start is None else start.copy()
    gradient, information, residual = _derivatives(design, estimate)
    for _ in range(MAX_STEPS):
        step = np.linalg.solve(information, gradient)
        longest = np.abs(step).max()
        if not np.isfinite(longest):
            break
        reach = max(_LONGEST_STEP, np.abs(estimate).max() / 2)  # Far out, short steps would never arrive.
        step *= reach / max(longest, reach)
        slope = gradient @ step
        gradient, information, residual = _derivatives(design, estimate + step)
        # A step that ends far down the other side of the maximum is halved, or Newton's method can cycle.
        while np.abs(step).max() > _TOLERANCE and gradient @ step < -slope / 2:
            step, slope = step / 2, slope / 2
            gradient, information, residual = _derivatives(design, estimate + step)
        estimate += step
        if longest < _TOLERANCE:
            inverse = np.linalg.inv(information)
            return Fit(estimate, information, (inverse + inverse.T) / 2, residual)
    raise ConvergenceError(f"The Bradley-Terry fit did not converge in {MAX_STEPS} steps.")


def _derivatives(design: Design, estimate: Floats) -> tuple[Floats, Floats, Floats]:
    cells = design.cells
    gradient = -PRIOR * estimate
    information = PRIOR * np.eye(cells.parameters)
    residual = np.empty(len(cells))
    for index, part in enumerate(design.parts):
        chance = expit(design.logits(estimate, index))  # In 64 bits, twice as fast as `win_chance`.
        residual[part] = cells.score[part] - chance
        design.add_sum(gradient, cells.count[part] * residual[part], index)
        design.add_gram(information, cells.count[part] * chance * (1 - chance), index)
    return gradient, _mirrored(information), residual


def _mirrored(upper: Floats) -> Floats:
    full: Floats = np.triu(upper) + np.triu(upper, 1).T
    return full
