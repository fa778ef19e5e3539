"""The CPU that starting a battle takes among six models and among a thousand, with Postgres's share.

Both arenas have a fitted board, and take turns. The models are asked, but hold their answers back. The first
start after a change of weights is timed apart: like the first after a refit, it works out all chances.
"""

import argparse
import statistics
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg

from app.vocabulary import OUTCOMES
from benchmarks.earlier import TODAY, earlier
from benchmarks.live_arena import cluster_cpu_seconds, cpu_seconds, live_arena
from benchmarks.simulate import simulate
from tests.support.arenas import Command, config_for, new_client
from tests.support.fake_provider import FakeProvider, Gate, Script
from tests.support.postgres import Postgres
from tests.support.voting import API, start

FEW, MANY = 6, 1000


def fitted_arena(models, cluster, provider):
    """Its database and config. The earlier version makes them, and today's migrates them later."""
    votes, url = simulate(100 * models, models, seed=1).votes, cluster.create_database()
    listed = [
        {"name": name, "provider": "gateway", "model": name, "organization": "A maker"}
        for name in votes.models
    ]
    config = config_for(provider.base_url, models=listed, ratings={"rounds": 100})
    with tempfile.TemporaryDirectory() as folder:
        (command := Command(Path(folder), ARENA_DATABASE_URL=url)).configure(config)
        rows = zip(votes.model_a, votes.model_b, votes.outcome, strict=True)
        lines = (f"{votes.models[a]},{votes.models[b]},{OUTCOMES[outcome]}\n" for a, b, outcome in rows)
        Path(folder, "votes.csv").write_text("model_a,model_b,winner\n" + "".join(lines))
        for arguments in (["import", "votes.csv"], ["refit"]):
            options = {"cwd": folder, "env": command.environment, "capture_output": True}
            subprocess.run([earlier().arena, *arguments], check=True, **options)
    return url, config


@contextmanager
def served(url, config, version, cluster):
    """Yields a function that starts battles, and returns the milliseconds of CPU for each."""
    with (
        live_arena(url, config, "--no-jobs", version=version) as (address, web),
        new_client(address) as client,
    ):

        def starts(count):
            before = cpu_seconds(web) + cluster_cpu_seconds(cluster)
            battles = [start(client) for _ in range(count)]
            taken = cpu_seconds(web) + cluster_cpu_seconds(cluster) - before
            for battle in battles:
                client.post(f"{API}/{battle}/stop")
            return 1000 * taken / count

        starts(5)
        yield starts


def after_a_change(url, starts):
    with psycopg.connect(url) as connection:
        connection.execute("UPDATE models SET weight = weight + 1 WHERE id = 1")
    return starts(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--starts", type=int, default=30, help="in a round")
    arguments = parser.parse_args()
    with Postgres() as cluster, FakeProvider() as provider:
        provider.default = Script(gate=Gate())
        arenas = [fitted_arena(models, cluster, provider) for models in (FEW, MANY)]
        for version in (earlier(), TODAY):
            with ExitStack() as stack:
                both = [stack.enter_context(served(*arena, version, cluster)) for arena in arenas]
                rounds = [[starts(arguments.starts) for starts in both] for _ in range(arguments.rounds)]
                first = statistics.mean(after_a_change(arenas[1][0], both[1]) for _ in range(3))
            few, many = map(statistics.mean, zip(*rounds, strict=True))
            print(
                f"{version.name}: {few:.1f} ms among {FEW}, {many:.1f} among {MANY:,}: {many / few:.2f} times"
            )
            print(f"  The first start after a change, among {MANY:,}: {first:.0f} ms", flush=True)


if __name__ == "__main__":
    main()
