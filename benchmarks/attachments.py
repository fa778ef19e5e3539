"""What uploads cost: bad files under the reader's caps, and a burst of photos beside running battles.

    python -m benchmarks.attachments [--battles 20] [--uploads 20] [--rounds 3]

Each file is read as an upload is, with the default limits. Its seconds and memory are those of the process
that reads it, starting Python included.

Then the real server runs battles on Postgres, and their lag is taken as in `benchmarks.crowd`. In each round,
the photos are sent all at once, each by another voter at one of ten addresses. Added lag is a battle's lag
while they are read, less its own median just before, since battles differ in how long they took to start.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import aiohttp
import numpy as np
import pillow_heif
from PIL import Image

from app.settings import Config
from app.texts import file_limits
from benchmarks.crowd import ANSWER_SECONDS, LEAD_IN_SECONDS, MODELS, Tally, battle, fake_models
from benchmarks.live_arena import live_arena
from tests.support.arenas import config_for
from tests.support.attachments import SVG, UPLOADS, noise, pdf, photo, pixel_bomb, saved
from tests.support.postgres import Postgres

TWELVE_MEGAPIXELS = 4000, 3000
QUIET_SECONDS = 5
# A process inherits its parent's peak of memory, so each reader gets a parent that imports little.
READ = """
import json, resource, sys
from app.attachment_files import FileLimits, read_attachment
from app.errors import UserError

try:
    code = read_attachment(open(sys.argv[1], "rb"), "file", FileLimits(**json.loads(sys.argv[2]))) and None
except UserError as error:
    code = error.code
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([code, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6]))
"""


def files(camera):
    """(what it is, the code that has to refuse it, its bytes)"""
    pillow_heif.register_heif_opener()
    yield "PNG of 900 megapixels", "too_many_pixels", pixel_bomb()
    yield "Photo cut off at half", "damaged_image", camera[: len(camera) // 2]
    yield "PDF cut off at half", "damaged_pdf", (whole := pdf(*["Some text"] * 100))[: len(whole) // 2]
    yield "Encrypted PDF", "encrypted_pdf", pdf("Secret", password="open sesame")
    yield "Scan with no text", "no_text", saved(noise((1200, 1600)), "PDF")
    yield "PDF of 2,000 pages", "too_many_pages", pdf(*["Some text"] * 2000)
    yield "PDF page that inflates to 200 MB", "file_too_complex", pdf("x", operators=b" " * 200_000_000)
    yield "PDF page of 10 million operators", "file_too_complex", pdf("x", operators=b"q Q " * 5_000_000)
    yield "SVG", "svg_file", SVG
    yield "Text of 45 MB", "document_too_long", b"Some text\n" * 4_500_000
    yield "Random bytes, 45 MB", "unsupported_file", noise((5000, 3000)).tobytes()
    yield "Photo of 12 megapixels", None, camera
    yield "Photo of 200 megapixels", None, saved(Image.new("L", (16_320, 12_240), 90), "JPEG")
    yield "Transparent PNG of 69 megapixels", None, saved(Image.new("RGBA", (8300, 8300)), compress_level=1)
    heic = saved(Image.new("RGB", TWELVE_MEGAPIXELS, "blue"), "HEIF", enc_params={"preset": "ultrafast"})
    yield "HEIC of 12 megapixels", None, heic


def read_files(camera):
    limits = file_limits(Config())
    print(f"Caps: {limits.cpu_seconds} s of CPU, {limits.memory_megabytes:,} MB")
    with tempfile.TemporaryDirectory() as folder:
        for name, expected, data in files(camera):
            (path := Path(folder, "file")).write_bytes(data)
            parent = [sys.executable, "-c", READ, path, json.dumps(asdict(limits))]
            code, seconds, megabytes = json.loads(subprocess.check_output(parent))
            print(f"{name:<34} {code or 'read':<18} {seconds:5.2f} s {megabytes:5.0f} MB", flush=True)
            assert (
                code == expected and seconds < limits.cpu_seconds + 1 and megabytes < limits.memory_megabytes
            )


async def upload(url, number, camera):
    form = aiohttp.FormData()
    form.add_field("file", camera, filename="photo.jpg")
    async with aiohttp.request(
        "POST", url + UPLOADS, data=form, headers={"x-forwarded-for": f"192.0.2.{number % 10}"}
    ) as reply:
        assert reply.status == 201, await reply.text()


async def burst(url, camera, size):
    tallies = [Tally() for _ in range(size.battles)]
    running = asyncio.gather(*(battle(url, True, tally) for tally in tallies))
    while not (running.done() or all(tally.lags for tally in tallies)):
        await asyncio.sleep(0.1)
    await asyncio.sleep(QUIET_SECONDS)
    counts, started = [len(tally.lags) for tally in tallies], time.monotonic()
    await asyncio.gather(*(upload(url, number, camera) for number in range(size.uploads)))
    seconds = time.monotonic() - started
    await asyncio.sleep(0.5)  # for text that was held up
    added = [np.subtract(t.lags, np.median(t.lags[:n])) for t, n in zip(tallies, counts, strict=True)]
    before, meanwhile = zip(
        *(np.split(lags, [n]) for lags, n in zip(added, counts, strict=True)), strict=True
    )
    quiet, busy = (np.percentile(np.concatenate(lags), [50, 95, 100]) for lags in (before, meanwhile))
    await running
    assert all(tally.battles for tally in tallies), [tally.errors for tally in tallies]
    print(
        f"{size.uploads} uploads took {seconds:.1f} s; {size.battles} battles streamed for "
        f"{min(seconds, ANSWER_SECONDS - LEAD_IN_SECONDS - QUIET_SECONDS):.1f} s of that. "
        f"Added lag (median, 95th percentile, worst): {busy.round(2)} s, and {quiet.round(2)} s before.",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"battles": 20, "uploads": 20, "rounds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--only", choices=["files", "lag"])
    size = parser.parse_args()
    camera = photo(TWELVE_MEGAPIXELS, grain=0.15)
    print(f"The photo has {len(camera) / 1e6:.1f} MB.")
    if size.only != "lag":
        read_files(camera)
    if size.only == "files":
        return
    with (
        Postgres(durable=True) as cluster,
        fake_models() as base_url,
    ):
        models = [{"name": model, "provider": "gateway", "accepts": ["image"]} for model in MODELS]
        config = config_for(base_url, models=models, server={"trusted_proxies": ["127.0.0.1"]})
        with live_arena(cluster.create_database(), config) as (url, _):
            for _ in range(size.rounds):
                asyncio.run(burst(url, camera, size))


if __name__ == "__main__":
    main()
