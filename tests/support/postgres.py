"""A throwaway Postgres cluster on loopback, for tests and benchmarks."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.waiting import wait_for


def find_binaries():
    """The folder that holds `initdb` and `postgres`, or None."""
    on_path = shutil.which("initdb")
    patterns = (
        "usr/lib/postgresql/*/bin/initdb",
        "usr/pgsql-*/bin/initdb",
        "opt/homebrew/opt/postgresql*/bin/initdb",
    )
    installed = sorted(path for pattern in patterns for path in Path("/").glob(pattern))
    found = Path(on_path).resolve() if on_path else installed[-1] if installed else None
    return found and found.parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """`with Postgres() as cluster`. Pass `durable=True` to measure commits or to survive `kill`."""

    def __init__(self, *, durable=False):
        self.binaries = find_binaries()
        self.port = free_port()
        self.options = [] if durable else ["fsync=off", "full_page_writes=off"]
        self._numbers = itertools.count()
        # Postgres refuses to run as root.
        self._as_user = {"user": "nobody"} if os.geteuid() == 0 else {}

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="arena-postgres-"))
        if self._as_user:
            shutil.chown(self.folder, "nobody")
        arguments = ["-D", "data", "-U", "arena", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [self.binaries / "initdb", *arguments],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self._as_user,
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        options = [
            f"port={self.port}",
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            *self.options,
        ]
        command = [self.binaries / "postgres", "-D", "data", *(f"--{option}" for option in options)]
        self.process = None

        def accepts():
            # After `kill`, a new server refuses to start until the last of the old processes has gone.
            if self.process is None or self.process.poll() is not None:
                with (self.folder / "log").open("a") as log:
                    self.process = subprocess.Popen(
                        command, cwd=self.folder, stdout=log, stderr=log, **self._as_user
                    )
            try:
                psycopg.connect(self.url("postgres")).close()
            except psycopg.OperationalError:
                return False
            return True

        wait_for(accepts, seconds=60)

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def kill(self):
        """End the server and its connections outright, as a crash would."""
        self._signal_all(signal.SIGKILL)
        self.process.wait()

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Its connections stay open and the kernel accepts new ones, but nothing answers."""
        self._signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal_all(signal.SIGCONT)

    def _signal_all(self, number):
        self.process.send_signal(signal.SIGSTOP)  # so that it starts no more children
        children = subprocess.run(
            ["pgrep", "-P", str(self.process.pid)], capture_output=True, text=True
        ).stdout
        for pid in (*map(int, children.split()), self.process.pid):
            os.kill(pid, number)

    def url(self, database):
        return f"postgresql://arena@127.0.0.1:{self.port}/{database}"

    def create_database(self, template="template0"):
        """Returns the new database's address."""
        name = f"arena_{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)
