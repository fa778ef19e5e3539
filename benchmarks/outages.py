"""What an outage of Postgres costs, with the real clocks: battles that fail, and how long requests wait."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from benchmarks.earlier import TODAY, earlier
from benchmarks.live_arena import live_arena
from tests.support.arenas import config_for, new_client
from tests.support.fake_provider import FakeProvider, Script
from tests.support.kills import is_ready
from tests.support.postgres import Postgres
from tests.support.voting import events, start
from tests.support.waiting import wait_for

BATTLES, STOPPED_SECONDS = 6, 18
REQUESTS, FROZEN_SECONDS = 200, 12


def stop(cluster, pool, owner, watcher):
    battles = [start(owner) for _ in range(BATTLES)]
    watcher.cookies = owner.cookies
    streams = [events(watcher, battle) for battle in battles]
    for stream in streams:
        next(stream)
    watched = [pool.submit(list, stream) for stream in streams]
    with cluster.stopped():
        time.sleep(STOPPED_SECONDS)
    done = sum(each.result()[-1]["status"] == "done" for each in watched)
    return f"{BATTLES - done} of {BATTLES} battles watched from another process failed"


def freeze(cluster, pool, client):
    def wait(path):
        started = time.monotonic()
        with suppress(httpx.TimeoutException):
            assert client.get(path, timeout=FROZEN_SECONDS).status_code == 503
            return time.monotonic() - started

    wait_for(lambda: is_ready(client))
    with cluster.frozen():
        waits = [each for each in pool.map(wait, ["/", "/readyz"] * (REQUESTS // 2)) if each]
    slowest = f", the last after {max(waits):.1f} s" if waits else ""
    return f"{len(waits)} of {REQUESTS} requests were answered within {FROZEN_SECONDS} s{slowest}"


def main():
    with Postgres() as cluster, FakeProvider() as fake, ThreadPoolExecutor(REQUESTS) as pool:
        fake.default = Script("A long answer that comes slowly. " * 30, chunk_size=10, delay=0.3)
        config, unlimited = config_for(fake.base_url), httpx.Limits(max_connections=None)
        for version in (earlier(), TODAY):
            url = cluster.create_database()
            with (
                live_arena(url, config, version=version, errors_expected=True) as (one, _),
                live_arena(url, config, "--no-jobs", version=version, errors_expected=True) as (other, _),
                new_client(one, limits=unlimited) as owner,
                new_client(other) as watcher,
            ):
                print(
                    f"{version.name}, stopped for {STOPPED_SECONDS} s: {stop(cluster, pool, owner, watcher)}"
                )
                print(f"{version.name}, frozen: {freeze(cluster, pool, owner)}", flush=True)


if __name__ == "__main__":
    main()
