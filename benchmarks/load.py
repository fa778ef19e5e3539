"""One web process under simultaneous battles, on Postgres: today's code, and an earlier commit beside it.

    python -m benchmarks.load [chunk] [limit] [wal] [readers] [--against COMMIT | --alone]

chunk    All the CPU that the web process used, from pairing to the vote, divided by the models' chunks.
         Beside it, the same streams are only read by the openai SDK, and only passed on by two relays.
limit    The crowd grows until its median lag passes half a second, and then by a third more.
wal      What Postgres logs for one battle, from its start to its vote, divided by the text of its answers.
readers  The CPU for thirty readers who ask at once for a finished battle that the process has not drawn.

`chunk` and `limit` run with a million stored votes, and a refit always running. One voter in ten is a probe:
see `benchmarks.crowd`.
"""

import argparse
import asyncio
import itertools
import math
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import aiohttp
import numpy as np
import openai
import psycopg
import uvloop

from benchmarks.crowd import (
    ANSWER_SECONDS,
    CHUNK,
    LENGTH,
    MODELS,
    Tally,
    answered,
    battle,
    fake_models,
    new_voter,
    prompt,
    staggered,
)
from benchmarks.earlier import RELEASE, TODAY, earlier
from benchmarks.live_arena import cpu_seconds, live_arena
from benchmarks.relays import KEY, LITELLM, bare_relay, litellm_proxy
from tests.support.arenas import config_for
from tests.support.postgres import Postgres

CHUNKS = LENGTH // CHUNK
LAG_LIMIT, WINDOW_SECONDS, GROWTH, OVERLOAD = 0.5, 10, 1.12, 4 / 3
LITELLM_STREAMS = 20  # which is about what one core carries
WAL_LENGTHS = (2_000, 8_000, 24_000)
READERS, READ_BATTLES, READ_LENGTH = 30, 10, 8_000
# Run by the earliest version, since a later one upgrades what it finds.
_STORE_VOTES = """
import pathlib, sys, types
from benchmarks.simulate import large_arena
from benchmarks.stored_arena import stored_arena
cluster = types.SimpleNamespace(create_database=lambda: sys.argv[1], folder=pathlib.Path(sys.argv[2]))
with stored_arena(cluster, large_arena(int(sys.argv[3])).votes): pass
"""


@contextmanager
def warm_arena(version, database_url, base_url, *flags):
    models = [{"name": model, "provider": "gateway"} for model in MODELS]
    config = config_for(base_url, models=models, ratings={"refit_seconds": 1})
    with live_arena(database_url, config, *flags, version=version) as (url, server):
        uvloop.run(battle(url, False, tally := Tally(), 500))  # pays for what is loaded at first use
        assert tally.battles, tally.errors
        yield url, server


def busy_arenas(versions, base_url, votes):
    """Each version in turn, on its own copy of the same votes. Yields its name, address and process."""
    with Postgres(durable=True) as cluster:
        stored, first = cluster.create_database(), versions[0]
        filling = [first.python, "-c", _STORE_VOTES, stored, cluster.folder, str(votes)]
        subprocess.run(filling, cwd=first.folder, check=True)
        for version in versions:
            copy = cluster.create_database(template=stored.rpartition("/")[2])
            with warm_arena(version, copy, base_url) as (url, server):
                yield version.name, url, server
            with psycopg.connect(copy) as connection:
                failed = connection.execute("SELECT name, error FROM job_runs WHERE error <> ''").fetchall()
            assert not failed, failed


def request(length=LENGTH):
    return {"model": "live", "messages": [{"role": "user", "content": prompt(length)}], "stream": True}


async def sdk_seconds(base_url, streams):
    async def read(_):
        chunks = await client.chat.completions.create(**request())
        assert (
            sum([bool(chunk.choices and chunk.choices[0].delta.content) async for chunk in chunks]) == CHUNKS
        )

    async with openai.AsyncOpenAI(base_url=base_url, api_key="unused") as client:
        started = time.process_time()
        await staggered(streams, ANSWER_SECONDS, read)
        return (time.process_time() - started) / (streams * CHUNKS)


async def relay_seconds(base_url, relay, streams):
    async def read(_, length=LENGTH):
        async with session.post(f"{base_url}/chat/completions", json=request(length)) as reply:
            assert (await reply.read()).count(b'"content"') >= length // CHUNK

    options = {"connector": aiohttp.TCPConnector(limit=0), "headers": {"authorization": f"Bearer {KEY}"}}
    async with aiohttp.ClientSession(**options, raise_for_status=True) as session:
        await read(0, 100)
        started = cpu_seconds(relay)
        await staggered(streams, ANSWER_SECONDS, read)
        return (cpu_seconds(relay) - started) / (streams * CHUNKS)


def chunk(versions, base_url, size):
    streams, others = 2 * size.battles[0], {}
    if "sdk" in size.peers:
        others["the openai SDK"] = asyncio.run(sdk_seconds(base_url, streams))
    if "relay" in size.peers:
        with bare_relay(base_url) as relay:
            others["a bare relay"] = uvloop.run(relay_seconds(*relay, streams))
    if "litellm" in size.peers:
        with litellm_proxy(base_url) as relay:
            others[f"LiteLLM {LITELLM}"] = uvloop.run(relay_seconds(*relay, min(streams, LITELLM_STREAMS)))
    for name, seconds in others.items():
        print(f"{name}: {seconds * 1e6:.0f} µs a chunk", flush=True)
    earliest = {}
    for name, url, server in busy_arenas(versions, base_url, size.votes):
        for battles in size.battles:
            cpu, tally = cpu_seconds(server), Tally()
            uvloop.run(staggered(battles, size.seconds, lambda n: battle(url, n % 10 == 0, tally)))  # noqa: B023
            ours = (cpu_seconds(server) - cpu) / (tally.battles * 2 * CHUNKS)
            median, slow = np.percentile(tally.lags, [50, 95])
            print(
                f"{name}, {battles} battles at once: {tally.battles} done, {len(tally.errors)} errors",
                f"{ours * 1e6:.0f} µs a chunk",
                *(
                    f"{ours / theirs:.2f} of {who}"
                    for who, theirs in (others | earliest.get(battles, {})).items()
                ),
                f"lag {median:.2f} s, and {slow:.2f} s at the 95th percentile",
                f"{server.memory_info().rss / 1e6:.0f} MB",
                *tally.errors[:3],
                sep="; ",
                flush=True,
            )
            earliest.setdefault(battles, {name: ours})


async def most_battles(url, server, first):
    """The crowd at the start of the last window with little lag, before two in a row with more."""
    tally, voters, growing = Tally(), [], True

    async def keep_voting(probe):
        while growing:
            await battle(url, probe, tally)

    async def grow_to(count, seconds):
        pause = seconds / (count - len(voters))
        for number in range(len(voters), count):
            voters.append(asyncio.create_task(keep_voting(number % 10 == 0)))
            await asyncio.sleep(pause)

    await grow_to(first, ANSWER_SECONDS)
    most = late = 0
    while late < 2 or len(voters) < most * OVERLOAD:
        crowd, cpu, started = len(voters), cpu_seconds(server), time.monotonic()
        tally.lags.clear()
        await grow_to(math.ceil(crowd * GROWTH), WINDOW_SECONDS)
        seconds = time.monotonic() - started
        lag = np.median(tally.lags) if tally.lags else math.inf
        print(
            f"  {crowd} to {len(voters)} battles: median lag {lag:.2f} s; "
            f"{len(tally.lags) / seconds / (crowd / 10):.1f} updates a second; "
            f"{(cpu_seconds(server) - cpu) / seconds:.0%} of a core; {len(tally.errors)} errors",
            flush=True,
        )
        if late < 2:
            most, late = (crowd, 0) if lag < LAG_LIMIT else (most, late + 1)
    growing = False
    await asyncio.gather(*voters)
    print(f"  {tally.battles} battles done, {len(tally.errors)} errors", *tally.errors[:3])
    return most


def limit(versions, base_url, size):
    found = []
    for name, url, server in busy_arenas(versions, base_url, size.votes):
        first = max([size.battles[0], *found])
        print(f"{name}:")
        found.append(uvloop.run(most_battles(url, server, first)))
        ratio = f", {found[-1] / found[0]:.2f} times {versions[0].name}" if found[1:] and all(found) else ""
        print(f"{name} carries {found[-1] or f'fewer than {first}'} battles at once{ratio}", flush=True)


def wal(versions, base_url, _size):
    """Each battle has a cluster to itself, so that it shares no commit, and all can run at once."""

    async def logged(database, url, length):
        # Autovacuum stays on, but would otherwise log its tidying after initdb and the migrations.
        for name, command in itertools.product(("template1", None), ("VACUUM ANALYZE", "VACUUM")):
            with psycopg.connect(database, dbname=name, autocommit=True) as connection:
                connection.execute(command)
        with psycopg.connect(database, autocommit=True) as connection:
            before = connection.execute("SELECT pg_current_wal_insert_lsn()").fetchone()
            await battle(url, False, tally := Tally(), length)
            assert tally.battles, tally.errors
            return connection.execute("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", before).fetchone()[0]

    with ExitStack() as stack, ThreadPoolExecutor(len(versions) * len(WAL_LENGTHS)) as threads:
        sizes = {}
        for length, version in itertools.product(reversed(WAL_LENGTHS), versions):
            database = stack.enter_context(Postgres(durable=True)).create_database()
            url, _ = stack.enter_context(warm_arena(version, database, base_url, "--no-jobs"))
            sizes[length, version.name] = threads.submit(uvloop.run, logged(database, url, length))
        for (length, name), size in sorted(sizes.items()):
            kilobytes, ratio = size.result() / 1000, size.result() / (2 * length)
            print(
                f"{name}, answers of {length:,}: {kilobytes:,.0f} KB, {ratio:.1f} times the text", flush=True
            )


async def read_finished(arenas):
    """Battles are answered by one process and read from another, which has therefore never drawn them."""

    async def read(voter, address):
        async with voter.get(address) as reply:
            assert b"answer-code" in await reply.read()

    async def write(voter):
        await answered(voter, 100)  # which gives it its cookie
        count = len(cases) * (READ_BATTLES + 1)
        return await asyncio.gather(*(answered(voter, READ_LENGTH, []) for _ in range(count)))

    cases = list(itertools.product(("/battles/{}", "/battles/{}/stream?turn=1"), (1, READERS)))
    voters = {name: new_voter(writer_url) for name, (writer_url, _, _) in arenas.items()}
    ids = dict(zip(voters, await asyncio.gather(*map(write, voters.values())), strict=True))
    for path, count in cases:
        spent = {name: [] for name in arenas}
        for _, (name, (_, url, server)) in itertools.product(range(READ_BATTLES + 1), arenas.items()):
            address, started = url + path.format(ids[name].pop()), cpu_seconds(server)
            await asyncio.gather(*(read(voters[name], address) for _ in range(count)))
            spent[name].append(cpu_seconds(server) - started)
        means = (f"{name} {np.mean(seconds[1:]) * 1000:.0f} ms" for name, seconds in spent.items())
        print(f"{count} at once for {path.format('ID')}:", ", ".join(means), flush=True)
    for voter in voters.values():
        await voter.close()


def readers(versions, base_url, _size):
    """The versions take turns, battle by battle. The first of each pays for connections and templates."""
    with ExitStack() as stack:
        cluster, arenas = stack.enter_context(Postgres()), {}
        for version in versions:
            arena = partial(warm_arena, version, cluster.create_database(), base_url, "--no-jobs")
            arenas[version.name] = stack.enter_context(arena())[0], *stack.enter_context(arena())
        uvloop.run(read_finished(arenas))


def main():
    measures = {measure.__name__: measure for measure in (chunk, limit, wal, readers)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measures", nargs="*", help="all of them, if none is named")
    parser.add_argument("--against", default=RELEASE, metavar="COMMIT")
    parser.add_argument("--alone", action="store_true", help="run only today's code")
    parser.add_argument("--battles", type=int, nargs="+", default=[100], help="at once; `limit` starts there")
    parser.add_argument("--votes", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=int, default=40, help="of battles for each voter, in `chunk`")
    peers = ["sdk", "relay", "litellm"]
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    size = parser.parse_args()
    if unknown := set(size.measures) - set(measures):
        parser.error(f"{unknown.pop()!r} is not one of: {', '.join(measures)}")
    versions = [TODAY] if size.alone else [earlier(size.against), TODAY]
    with fake_models() as base_url:
        for name in size.measures or measures:
            measures[name](versions, base_url, size)


if __name__ == "__main__":
    main()
