"""Simulated voters, and the fake models that answer them, for the benchmarks that load a real server.

A voter starts a battle, follows it to its end and votes. Both models write mixed Markdown, in 30 chunks a
second. No two answers are alike, so that no cache flatters the server.

Most voters read the page's rendered stream. A probe reads the API's, whose events say how far the text has
come. Its lag is the age of the oldest character in each event, counted from the request that started the
battle, once the start's lead-in is over.
"""

import asyncio
import itertools
import multiprocessing
import random
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

import aiohttp
import uvloop
from aiohttp import web

from benchmarks.rendering import section
from tests.support.fake_wire import OpenAIWire

MODELS = [f"live-{number}" for number in range(20)]
LENGTH, CHUNK, CHUNKS_A_SECOND = 2400, 4, 30
ANSWER_SECONDS = LENGTH / CHUNK / CHUNKS_A_SECOND
LEAD_IN_SECONDS = 3
PHASES = 10  # into which the streams are spread between two chunks


@dataclass
class Tally:
    battles: int = 0
    errors: list[str] = field(default_factory=list)
    lags: list[float] = field(default_factory=list)


def prompt(length=LENGTH):
    return f"Explain topic {time.monotonic()} to me, in characters: {length}"


def _answer(messages):
    text, length = "", int(messages[-1]["content"].split()[-1])
    while len(text) < length:
        text += section(random)
    return text[:length]


class _Models:
    """The tests' fake provider costs as much CPU a chunk as the arena does, and would be the first to lag.

    This one has a single clock for all streams. Each chunk is still a write of its own, made when it is due.
    """

    def __init__(self):
        self.wire, self.streams = OpenAIWire(), [{} for _ in range(PHASES)]
        self.chunk = lru_cache(2**16)(lambda text: _chunked(self.wire.text(text)))
        self.phase = 0

    async def answer(self, request):
        text = _answer((await request.json())["messages"])
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        await response.write(self.wire.start(0))
        chunks = (self.chunk(text[at : at + CHUNK]) for at in range(0, len(text), CHUNK))
        self.streams[self.phase][request.transport] = chunks, (ended := asyncio.Event())
        await ended.wait()
        await response.write(self.wire.end(usage=(8, len(text) // CHUNK)))
        return response

    async def serve(self, pipe):
        (app := web.Application()).router.add_post("/v1/chat/completions", self.answer)
        await (runner := web.AppRunner(app, access_log=None)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
        pipe.send(f"http://127.0.0.1:{runner.addresses[0][1]}/v1")
        started = time.monotonic()
        for tick in itertools.count():
            await asyncio.sleep(started + tick / PHASES / CHUNKS_A_SECOND - time.monotonic())
            streams, self.phase = self.streams[tick % PHASES], (tick + 1) % PHASES
            for transport, (chunks, ended) in list(streams.items()):
                if (chunk := next(chunks, None)) and not transport.is_closing():
                    transport.write(chunk)
                else:
                    del streams[transport]
                    ended.set()


def _chunked(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def _serve_models(pipe):
    uvloop.run(_Models().serve(pipe))


@contextmanager
def fake_models():
    """Yields their base URL. They have a process of their own."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve_models, args=[theirs])
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.terminate()
        process.join()


def new_voter(url):
    return aiohttp.ClientSession(url, cookie_jar=aiohttp.CookieJar(unsafe=True), raise_for_status=True)


async def answered(voter, length=LENGTH, lags=None):
    """Start a battle and follow it to its end, as a probe if `lags` is given. Returns its id."""
    started = time.monotonic()
    async with voter.post("/api/v1/battles", json={"prompt": prompt(length)}) as reply:
        id = (await reply.json())["id"]
    if lags is None:
        async with voter.get(f"/battles/{id}/stream?turn=1") as stream:
            while await stream.content.readany():
                pass
        return id
    async with voter.get(f"/api/v1/battles/{id}/events") as stream:
        position = 0
        async for line in stream.content:
            if line.startswith(b"id: "):
                written_at = position / CHUNK / CHUNKS_A_SECOND
                if written_at > LEAD_IN_SECONDS and position < length:
                    lags.append(time.monotonic() - started - written_at)
                position = int(line.split(b"-")[1])
    return id


async def battle(url, probe, tally, length=LENGTH):
    """A battle that failed cannot be voted on, so it counts as an error."""
    try:
        async with new_voter(url) as voter:
            id = await answered(voter, length, tally.lags if probe else None)
            ballot = {"winner": random.choice(["model_a", "model_b"])}
            async with voter.post(f"/api/v1/battles/{id}/vote", json=ballot):
                tally.battles += 1
    except (aiohttp.ClientError, TimeoutError) as error:
        tally.errors.append(repr(error))


async def staggered(count, seconds, step):
    """Keep `count` of `step` going. Their starts are spread over one answer's length."""

    async def repeat(number):
        await asyncio.sleep(number / count * ANSWER_SECONDS)
        for _ in range(round(seconds / ANSWER_SECONDS)):
            await step(number)

    await asyncio.gather(*map(repeat, range(count)))
