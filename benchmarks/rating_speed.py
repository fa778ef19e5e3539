"""Time and memory of a board on a million votes, beside arena-rank and Evalica, and on ten million.

The part `command` runs `arena rate --method style`, and its engine alone, today and in an earlier version.
Needs the peers: uv run --isolated --no-dev --group bench python -m benchmarks.rating_speed
"""

import argparse
import pickle
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from app.formats.writing.vote_files import write_votes
from app.rating import OUTCOMES, STYLE_TERMS, Votes, rate
from benchmarks import rating_peers
from benchmarks.earlier import ROOT, Version, earlier
from benchmarks.simulate import large_arena, simulate
from benchmarks.vote_files import made_up_votes


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of the whole process: Python, the libraries and the votes included."""


def ours(votes: Votes, method, resample) -> Callable[[], object]:
    return lambda: rate(votes, method, resample=resample)


CASES = {
    "arena-rank style, its defaults": (rating_peers.arena_rank_style, 1.0),
    "arena-rank style, shrinkage off": (rating_peers.arena_rank_style, 0.0),
    "style, 1,000 rounds by vote": (ours, "style", "vote"),
    "style, 1,000 rounds by voter": (ours, "style", "voter"),
    "arena-rank bt, closed form": (rating_peers.arena_rank_bt,),
    "Evalica bt, no intervals": (rating_peers.evalica_method, "bradley_terry"),
    "bt, 1,000 rounds by vote": (ours, "bt", "vote"),
    "bt, 1,000 rounds by voter": (ours, "bt", "voter"),
    "Evalica Elo, no intervals": (rating_peers.evalica_method, "elo"),
    "elo, 200 rounds by voter": (ours, "elo", "voter"),
}
SCALED = [name for name in CASES if name.startswith("style")]
# Not this Python, whose numpy is held back for arena-rank, which the earlier version's is not.
TODAY = Version("today", ROOT, ROOT / ".venv/bin/python")
PARTS = ("peers", "command", "tenfold")

# Each file, and what is resampled.
COMMANDS = [
    ("plain.parquet", "voter"),
    ("plain.csv", "voter"),
    ("export.csv", "voter"),
    ("export.csv", "vote"),
]
# For either version: the wall and CPU seconds of `rate`.
ENGINE = """
import pickle, sys, time
from app.rating import Votes, rate
votes = Votes(**pickle.load(open(sys.argv[1], "rb")))
wall, cpu = time.perf_counter(), time.process_time()
rate(votes, "style", resample=sys.argv[2])
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def measure(name: str, path: Path, repeats: int) -> Cost:
    """The median of some runs of one case. A peer first gets a run to warm up, in which JAX compiles."""
    prepare, *arguments = CASES[name]
    with path.open("rb") as file:
        run = prepare(pickle.load(file), *arguments)
    if prepare is not ours:
        run()
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        run()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    # Unlike ru_maxrss, this peak is not inherited from the parent process.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Cost(statistics.median(walls), statistics.median(cpus), int(peak[1]) * 1024 / 1e6)


def in_fresh_process(name: str, path: Path, repeats: int) -> Cost:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(measure, name, path, repeats).result()


def measure_tenfold(votes: int, repeats: int) -> None:
    """The two sizes take turns, so that a change in the machine's speed falls on both alike."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{size}.pickle") for size in (votes, 10 * votes)]
        for path in paths:
            path.write_bytes(pickle.dumps(large_arena(int(path.stem)).votes))
        print()
        for name in SCALED:
            turns = [[in_fresh_process(name, path, 1) for path in paths] for _ in range(repeats)]
            small, large = (
                Cost(*map(statistics.median, zip(*each, strict=True))) for each in zip(*turns, strict=True)
            )
            print(f"{10 * votes:,} votes, {name}: {large.wall:.1f} s, {large.megabytes:,.0f} MB")
            report_ratio(name, large, small, f"the {small.wall:.2f} s of {votes:,} votes", 12)


def measure_all(names: list[str], votes: int, repeats: int) -> dict[str, Cost]:
    print(f"\n{f'{votes:,} votes':<34}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "votes.pickle")
        path.write_bytes(pickle.dumps(large_arena(votes).votes))
        for name in names:
            cost = costs[name] = in_fresh_process(name, path, repeats)
            print(f"{name:<34}{cost.wall:8.2f}{cost.cpu:8.2f}{cost.megabytes:9,.0f}", flush=True)
    return costs


def write_files(votes: Votes, folder: Path) -> None:
    """`plain` has what the rating needs. `export` adds ids, times and so on, as an arena's does."""
    names, voters = pa.array(votes.models), pa.array(f"voter-{n:016x}" for n in range(votes.voter.max() + 1))
    plain = {
        "model_a": names.take(votes.model_a),
        "model_b": names.take(votes.model_b),
        "winner": pa.array(OUTCOMES).take(votes.outcome),
        "voter": voters.take(votes.voter),
    }
    for side, counts in (("a", votes.style_a), ("b", votes.style_b)):
        plain |= {
            f"{term}_{side}": each.astype(np.int32) for term, each in zip(STYLE_TERMS, counts.T, strict=True)
        }
    others = made_up_votes(len(votes))
    export = {name: others[name] for name in others.column_names} | plain
    export |= {"blind": pa.repeat(True, len(votes)), "excluded_reason": pa.nulls(len(votes), pa.string())}
    folder.mkdir()
    for name in {name for name, _ in COMMANDS}:
        table = pa.table(plain if name.startswith("plain") else export)
        write_votes(table.to_batches(50_000), table.schema, folder / name)
    columns = ("models", "model_a", "model_b", "outcome", "voter", "style_a", "style_b")
    (folder / "votes.pickle").write_bytes(pickle.dumps({name: getattr(votes, name) for name in columns}))


def seconds(run: Callable[[], object], of: int = resource.RUSAGE_SELF) -> np.ndarray:
    """Wall and CPU."""
    before = time.perf_counter(), sum(resource.getrusage(of)[:2])
    run()
    return np.subtract((time.perf_counter(), sum(resource.getrusage(of)[:2])), before)


def one_turn(version: Version, large: Path, small: Path) -> dict[str, np.ndarray]:
    """A command's start-up is what it takes on a few votes between two models."""

    def output(*command: object) -> str:
        return subprocess.run(command, cwd=version.folder, check=True, capture_output=True, text=True).stdout

    def command(path: Path, resample: str) -> np.ndarray:
        arguments = ("rate", path, "--method", "style", "--resample", resample)
        return seconds(lambda: output(version.arena, *arguments), resource.RUSAGE_CHILDREN)

    start_up = command(small / "export.csv", "voter")
    costs = {f"{name}, by {unit}": command(large / name, unit) - start_up for name, unit in COMMANDS}
    for unit in ("voter", "vote"):
        printed = output(version.python, "-c", ENGINE, large / "votes.pickle", unit)
        costs[f"the engine alone, by {unit}"] = np.array(printed.split(), float)
    return costs


def measure_command(size: int, repeats: int) -> None:
    votes, versions = large_arena(size).votes, (earlier(), TODAY)
    peer = rating_peers.arena_rank_style(votes, shrinkage=0.0)  # With which it is fastest.
    peer()  # JAX compiles.
    with tempfile.TemporaryDirectory() as folder:
        large, small = Path(folder, "large"), Path(folder, "small")
        write_files(votes, large)
        write_files(simulate(2_000, 2, 200, verbosity=0.4).votes, small)
        turns = [
            (seconds(peer), *(one_turn(each, large, small) for each in versions)) for _ in range(repeats)
        ]
    peers, *by_version = zip(*turns, strict=True)
    print(
        "\narena-rank's style board from memory: {:.1f} s, {:.1f} s of CPU".format(*np.median(peers, axis=0))
    )
    print(f"{f'{size:,} votes, less start-up':<34}version   CPU s  of the peer  by the clock")
    for name in by_version[0][0]:
        for version, costs in zip(versions, by_version, strict=True):
            own = np.array([turn[name] for turn in costs])
            wall, cpu = np.median(own / peers, axis=0)
            print(f"{name:<34}{version.name:<9}{np.median(own[:, 1]):6.2f}{cpu:13.3f}{wall:14.3f}")
    print("The targets are 0.15 for a command, and 0.10 for the engine.")


def report_ratio(name: str, cost: Cost, base: Cost, of: str, target: float) -> None:
    wall, cpu = cost.wall / base.wall, cost.cpu / base.cpu
    print(f"{name}: {wall:.2f} times {of} ({cpu:.2f} in CPU time); the target is at most {target:g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()

    if "peers" in options.parts:
        costs = measure_all(list(CASES), options.votes, options.repeats)
        peer = min(cost for name, cost in costs.items() if name.startswith("arena-rank style"))
        for name in SCALED:
            report_ratio(name, costs[name], peer, "arena-rank's better wall time", 0.1)
    if "command" in options.parts:
        measure_command(options.votes, options.repeats)
    if "tenfold" in options.parts:
        measure_tenfold(options.votes, options.repeats)


if __name__ == "__main__":
    main()
