"""Fixtures for an arena with fake models: in this process, over real HTTP, and as the real command."""

import io
import logging
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager

import httpx
import pytest
import tomli_w
import uvicorn

from app.catalog.sync import sync_models
from app.cli import main
from app.context import Arena
from app.main import create_app
from app.settings.load import Settings, parse_config
from app.web.connection import BoundedConnection
from tests.support.fake_provider import FakeProvider
from tests.support.waiting import wait_for

ADMIN_TOKEN = "token-of-the-test-admin"
AS_ADMIN = {"authorization": f"Bearer {ADMIN_TOKEN}"}
AURORA = {"name": "Aurora 70B", "provider": "gateway", "model": "aurora-70b", "organization": "Northlight"}
BIRCH = {"name": "Birch 9B", "provider": "gateway", "model": "birch-9b", "organization": "Woodworks"}
CEDAR = {"name": "Cedar Large", "provider": "gateway", "model": "cedar-large", "organization": "Evergreen"}


def config_for(base_url, **sections):
    """Two models on the fake provider, with no rate limits. A given section replaces the default one."""
    providers = {"gateway": {"protocol": "openai", "base_url": base_url}}
    return {"providers": providers, "models": [AURORA, BIRCH], "limits": {"enabled": False}} | sections


@contextmanager
def serving(app):
    """Serves an ASGI application on loopback from a thread, and yields its address."""
    listener = socket.create_server(("127.0.0.1", 0))
    config = uvicorn.Config(
        app, http=BoundedConnection, log_config=None, proxy_headers=False, timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    wait_for(lambda: server.started or not thread.is_alive())
    assert server.started
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join(30)


def new_client(url, **options):
    """One voter's HTTP client. Skipping the certificate store, which loopback has no use for, saves 30 ms."""
    return httpx.Client(base_url=url, timeout=30, verify=False, **options)


@pytest.fixture(scope="session")
def fake_server():
    with FakeProvider() as server:
        yield server


@pytest.fixture
def fake(fake_server):
    yield fake_server
    fake_server.reset()


@pytest.fixture
def cleanup(database_url):
    """Closes what a test opened, before its database goes."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def make_arena(database_url, fake, tmp_path, cleanup):
    """`make_arena(battles={...})`. Arenas of one test share its database, as processes would."""

    def make(*, url=database_url, **sections):
        sections["server"] = {"shutdown_seconds": 0} | sections.get("server", {})
        config = parse_config(config_for(fake.base_url, **sections))
        settings = Settings(config, tmp_path / "data", database_url=url, admin_token=ADMIN_TOKEN)
        arena = cleanup.enter_context(closing(Arena(settings)))
        sync_models(arena)
        return arena

    return make


@pytest.fixture
def arena(make_arena):
    return make_arena()


@pytest.fixture
def serve(cleanup):
    """`serve(arena)` starts a web server with no periodic jobs, and returns its address."""
    return lambda arena: cleanup.enter_context(serving(create_app(arena)))


@pytest.fixture
def app(arena):
    return create_app(arena)


@pytest.fixture
def url(app, cleanup):
    return cleanup.enter_context(serving(app))


@pytest.fixture
def connect(cleanup):
    """`connect(url)` gives a new voter's client."""
    return lambda url, **options: cleanup.enter_context(new_client(url, **options))


@pytest.fixture
def client(connect, url):
    return connect(url)


class Command:
    """The real `arena` command, in a scratch folder and with an environment of its own."""

    def __init__(self, folder, stack=None, popen=subprocess.Popen, **environment):
        self.folder = folder
        self.stack = stack
        self.popen = popen
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}
        self.environment = inherited | {"COLUMNS": "160"} | environment

    def configure(self, config):
        (self.folder / "arena.toml").write_text(tomli_w.dumps(config))

    def _options(self, arguments):
        command = [sys.executable, "-m", "app.cli", *map(str, arguments)]
        return {"args": command, "cwd": self.folder, "env": self.environment, "text": True}

    def __call__(self, *arguments, input="", check=True):
        """Runs it in this process, which saves seconds of imports."""
        stdin, stdout, stderr = (
            io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (input.encode(), b"", b"")
        )
        with pytest.MonkeyPatch.context() as patch, _logging_kept(), pytest.raises(SystemExit) as ended:
            patch.chdir(self.folder)
            for name in os.environ.keys() - self.environment.keys() - {"PYTEST_CURRENT_TEST"}:
                patch.delenv(name)
            for name, value in self.environment.items():
                patch.setenv(name, value)
            patch.setattr(sys, "argv", ["arena", *map(str, arguments)])
            for name, stream in {"stdin": stdin, "stdout": stdout, "stderr": stderr}.items():
                patch.setattr(sys, name, stream)
            main()
        stdout.seek(0), stderr.seek(0)
        return _checked(
            subprocess.CompletedProcess(arguments, ended.value.code or 0, stdout.read(), stderr.read()), check
        )

    def in_new_process(self, *arguments, input="", check=True):
        return _checked(subprocess.run(**self._options(arguments), input=input, capture_output=True), check)

    def start(self, *arguments):
        """Leaves it running until the test ends. Its output goes to `log` in the folder."""
        with (self.folder / "log").open("a") as log:
            process = self.popen(**self._options(arguments), stdout=log, stderr=log)
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        return process


def _checked(result, check):
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


@contextmanager
def _logging_kept():
    """A command sets up logging as if the process were its own."""
    root, ours = logging.getLogger(), logging.getLogger("app")
    before = root.handlers[:], root.level, ours.level
    try:
        yield
    finally:
        root.handlers[:] = before[0]
        root.setLevel(before[1])
        ours.setLevel(before[2])


@pytest.fixture
def command(database_url, fake, tmp_path, cleanup, popen):
    """`command("refit")`, on the same database and models as the `arena` fixture."""
    run = Command(tmp_path, cleanup, popen, ARENA_DATABASE_URL=database_url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN)
    run.configure(config_for(fake.base_url, server={"shutdown_seconds": 2}))
    return run
