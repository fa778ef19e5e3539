"""What refits cost: an hour of them beside an earlier version's, and a large one beside arena-rank.

The part `hour` makes a refit after every ten new votes. The earlier version's refits cost about the same,
so a few stand for its hour. The part `large` needs the peer:
uv run --isolated --no-dev --group bench python -m benchmarks.refit
"""

import argparse
import json
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sqlalchemy import delete

from app.context import Arena
from app.leaderboard.fitting.fitter import RefitMaterial, SliceFitter
from app.leaderboard.fitting.job import RefitReport, refit, update_board
from app.leaderboard.fitting.waiting import LONGEST_WAIT
from app.leaderboard.tables import BoardState
from app.rating import rate
from app.settings import RatingsConfig
from app.votes.load import OVERALL, load_votes
from benchmarks import refit_minutes
from benchmarks.earlier import TODAY, Version, earlier
from benchmarks.rating_peers import arena_rank_style
from benchmarks.refit_minutes import MINUTES, MODELS, NEW_VOTES
from benchmarks.simulate import large_arena
from benchmarks.stored_arena import CATEGORIES, LANGUAGES, stored_arena
from tests.support.postgres import Postgres

PEER = "arena-rank: style from memory, warm"
PARTS = ("hour", "large")


def read(arena: Arena) -> object:
    with arena.db.read_consistently() as session:
        return load_votes(session).select()


def read_and_rate(arena: Arena) -> None:
    selection = read(arena)
    for method in ("bt", "style"):
        rate(selection.votes, method, excluded=selection.excluded, resample=selection.resample)


def read_and_publish(arena: Arena) -> None:
    """As the job does it: with first place's fragility, pair counts and figures, into stored snapshots."""
    with arena.db.read_consistently() as session:
        fitter = SliceFitter(RefitMaterial.read(session, arena.config.ratings), OVERALL)
    report = RefitReport()
    for method in ("bt", "style"):
        update_board(arena, fitter, method, [], report)
    assert report.fitted == 2, report
    with arena.db.write() as session:
        session.execute(delete(BoardState))


def minutes_of(version: Version, size: int, minutes: int) -> dict:
    program = f"{Path(refit_minutes.__file__).read_text()}\nrun({size}, {minutes})"
    return json.loads(subprocess.check_output([version.python, "-c", program], cwd=version.folder))


def measure_hour(size: int, earlier_minutes: int) -> None:
    old, new = minutes_of(earlier(), size, earlier_minutes), minutes_of(TODAY, size, MINUTES)
    base, hour = np.mean(old["minutes"], axis=0), np.mean(new["minutes"], axis=0)
    # The hour begins with every board fresh, so it may end before those that wait are due.
    wait = min(RatingsConfig().refit_growth * size / NEW_VOTES, LONGEST_WAIT.total_seconds() / 60)
    rows = {
        f"{earlier().name}, mean of {earlier_minutes}": base,
        f"today, mean of {MINUTES}": hour,
        f"  with catching up once in {wait:.0f}": hour + np.divide(new["catching_up"], wait),
        "today, catching up": new["catching_up"],
        f"{earlier().name}, the first refit": old["first"],
        "today, the first refit": new["first"],
    }
    print(f"Refits after {NEW_VOTES} new votes, on {size:,} votes and {MODELS} models")
    print(f"{'':<36}{'CPU s':>8}{'ratio':>8}{'WAL MB':>9}{'ratio':>8}")
    for name, (cpu, written) in rows.items():
        print(f"{name:<36}{cpu:8.2f}{cpu / base[0]:8.3f}{written / 1e6:9.2f}{written / base[1]:8.3f}")
    print("The targets are 0.2 of the CPU, and 0.05 of the bytes.")
    print(f"Kept for two days of a refit: {old['kept'] / 1e3:.0f} KB then, {new['kept'] / 1e3:.0f} KB now")
    print(f"The latest snapshots' rounds and pairs, with unused space: {new['snapshots'] / 1e6:.0f} MB")
    print(f"Bytes on disk: a vote {new['vote']:.0f}, a battle without its text {new['battle']:.0f}\n")


def measure_large(size: int, repeats: int) -> None:
    votes = large_arena(size).votes
    peer = arena_rank_style(votes, shrinkage=1.0)  # Its default, with which it is fastest.
    with Postgres() as cluster, stored_arena(cluster, votes) as arena:

        def seconds(run: Callable[[], object]) -> float:
            return refit_minutes.cost(arena, cluster, lambda _: run())[0]

        cases = {
            PEER: peer,
            "read from Postgres": lambda: read(arena),
            "read, fit bt and style": lambda: read_and_rate(arena),
            "read, fit, audit and store both": lambda: read_and_publish(arena),
        }
        peer()  # JAX compiles.
        # In turns, so that a change in the machine's load falls on every case alike.
        turns = [{name: seconds(run) for name, run in cases.items()} for _ in range(repeats)]
        print(f"{f'{size:,} votes':<40}{'CPU s':>8}{'of the peer':>13}")
        for name in cases:
            cpu = statistics.median(turn[name] for turn in turns)
            ratio = statistics.median(turn[name] / turn[PEER] for turn in turns)
            print(f"{name:<40}{cpu:8.2f}{ratio:13.2f}", flush=True)

        refit_minutes.hold_back(arena, size - NEW_VOTES)
        first = seconds(lambda: refit(arena).raise_errors())
        print(
            f"\nThe first refit: {first:.1f} s for every board and its history "
            f"(3 methods; overall, {len(CATEGORIES)} categories, {len(LANGUAGES)} languages and their pairs)"
        )
        print(f"A refit that finds no change: {seconds(lambda: refit(arena)):.2f} s")
        refit_minutes.execute(arena, "INSERT INTO votes SELECT * FROM later")
        print(f"A refit after {NEW_VOTES} new votes: {seconds(lambda: refit(arena, full=False)):.1f} s")
        print(f"Catching up with them: {seconds(lambda: refit(arena)):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--hour-votes", type=int, default=50_000)
    parser.add_argument("--earlier-minutes", type=int, default=6)
    parser.add_argument("--votes", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if "hour" in options.parts:
        measure_hour(options.hour_votes, options.earlier_minutes)
    if "large" in options.parts:
        measure_large(options.votes, options.repeats)


if __name__ == "__main__":
    main()
