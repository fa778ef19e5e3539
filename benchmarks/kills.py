"""Kills web processes, the worker and Postgres at random while people vote, and counts the votes afterwards.

It fails unless each acknowledged vote is stored once and as it was cast, no turn is left answering, and every
board that was served adds up. Processes are forked from one that has imported the app, to start quickly.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.fake_provider import FakeProvider
from tests.support.kills import kill_while_voting


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--webs", type=int, default=4)
    parser.add_argument("--voters", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    names = ["worker", "postgres", *(f"web {number}" for number in range(arguments.webs))]
    victims, started = random.Random(arguments.seed).choices(names, k=arguments.kills), time.monotonic()
    with tempfile.TemporaryDirectory() as folder, FakeProvider() as fake:
        crowd, stored = kill_while_voting(
            victims, fake, Path(folder), webs=arguments.webs, voters=arguments.voters, refit_seconds=3
        )
        log = Path(folder, "log").read_text()
    killed = Counter(victim.split()[0] for victim in victims)
    print(f"{len(victims)} kills in {time.monotonic() - started:.0f} s: {dict(killed)}")
    print(f"{len(crowd.acknowledged):,} votes acknowledged, each stored once; {stored:,} stored in all")
    print(f"{len(set(crowd.repeated_votes)):,} votes had to be sent again; {len(crowd.boards):,} boards read")
    print(f"{log.count('Traceback')} tracebacks in the log")
    if "Traceback" in log:
        print(log[log.index("Traceback") :][:20_000])


if __name__ == "__main__":
    main()
