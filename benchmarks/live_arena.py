"""The real `arena serve` on Postgres, for the benchmarks that load it over loopback."""

import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.earlier import TODAY
from tests.support.arenas import ADMIN_TOKEN, Command, new_client
from tests.support.postgres import free_port
from tests.support.waiting import wait_for


@contextmanager
def live_arena(database_url, config, *flags, version=TODAY, errors_expected=False):
    """Yields the address, and the web process."""

    def popen(args, **options):
        return subprocess.Popen([version.arena, *args[args.index("serve") :]], **options)

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        command = Command(
            Path(folder), stack, popen, ARENA_DATABASE_URL=database_url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN
        )
        command.configure(config)
        server = command.start("serve", "--port", port := free_port(), *flags)
        wait_until_served(url := f"http://127.0.0.1:{port}")
        yield url, psutil.Process(server.pid)
        log = (command.folder / "log").read_text()
        assert errors_expected or "ERROR" not in log, log


def wait_until_served(url):
    def answers():
        with suppress(httpx.TransportError):
            return client.get("/healthz")

    with new_client(url) as client:
        wait_for(answers, seconds=120, every=0.2)


def cpu_seconds(process):
    times = process.cpu_times()
    return times.user + times.system


def cluster_cpu_seconds(cluster):
    """A process's first four times are its own and those of its children that have ended."""
    server = psutil.Process(cluster.process.pid)
    while True:
        with suppress(psutil.NoSuchProcess):  # one has just ended, and now counts with the server
            return sum(sum(each.cpu_times()[:4]) for each in (server, *server.children()))
