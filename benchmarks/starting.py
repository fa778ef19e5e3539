"""The CPU that starting a battle takes among six models and among a thousand, with Postgres's share.

Both arenas have a fitted board, and take turns. The models are asked, but hold their answers back.
"""

import argparse
import statistics
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from app.vocabulary import OUTCOMES
from benchmarks.earlier import TODAY, earlier
from benchmarks.live_arena import cluster_cpu_seconds, cpu_seconds, live_arena
from benchmarks.simulate import simulate
from tests.support.arenas import Command, config_for, new_client
from tests.support.fake_provider import FakeProvider, Gate, Script
from tests.support.postgres import Postgres
from tests.support.voting import API, start

FEW, MANY = 6, 1000


@contextmanager
def arena_among(models, version, cluster, provider):
    """Yields a function that starts battles, and returns the milliseconds of CPU for each."""
    votes = simulate(30 * models, models, seed=1).votes
    listed = [
        {"name": name, "provider": "gateway", "model": name, "organization": "A maker"}
        for name in votes.models
    ]
    config = config_for(provider.base_url, models=listed)
    url = cluster.create_database()
    with tempfile.TemporaryDirectory() as folder:
        (command := Command(Path(folder), ARENA_DATABASE_URL=url)).configure(config)
        rows = zip(votes.model_a, votes.model_b, votes.outcome, strict=True)
        lines = (f"{votes.models[a]},{votes.models[b]},{OUTCOMES[outcome]}\n" for a, b, outcome in rows)
        Path(folder, "votes.csv").write_text("model_a,model_b,winner\n" + "".join(lines))
        for arguments in (["import", "votes.csv"], ["refit"]):
            options = {"cwd": folder, "env": command.environment, "stdout": subprocess.DEVNULL}
            subprocess.run([version.arena, *arguments], check=True, **options)
    with (
        live_arena(url, config, "--no-jobs", version=version) as (address, web),
        new_client(address) as client,
    ):

        def spent():
            return cpu_seconds(web) + cluster_cpu_seconds(cluster)

        def starts(count):
            before = spent()
            battles = [start(client) for _ in range(count)]
            taken = spent() - before
            for battle in battles:
                client.post(f"{API}/{battle}/stop")
            return 1000 * taken / count

        starts(5)
        yield starts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--starts", type=int, default=30, help="in a round")
    arguments = parser.parse_args()
    with Postgres() as cluster, FakeProvider() as provider:
        provider.default = Script(gate=Gate())
        for version in (earlier(), TODAY):
            with ExitStack() as stack:
                arenas = [
                    stack.enter_context(arena_among(n, version, cluster, provider)) for n in (FEW, MANY)
                ]
                rounds = [[starts(arguments.starts) for starts in arenas] for _ in range(arguments.rounds)]
            few, many = map(statistics.mean, zip(*rounds, strict=True))
            print(
                f"{version.name}: {few:.1f} ms among {FEW}, {many:.1f} among {MANY:,}: {many / few:.2f} times"
            )


if __name__ == "__main__":
    main()
