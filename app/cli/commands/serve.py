"""`arena serve`."""

import logging
import os
import shutil
import socket
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
import uvicorn

from app.auth import announce_first_link
from app.catalog import sync_models
from app.cli.arena import open_arena
from app.errors import UserError
from app.jobs import worker_process
from app.logs import log_config, start_logging
from app.site import OwnSite
from app.web import BoundedConnection

log = logging.getLogger(__name__)


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many web processes to run.")] = 1,
    no_jobs: Annotated[bool, typer.Option("--no-jobs", help="Leave the jobs to `arena worker`.")] = False,
) -> None:
    start_logging()
    _check_port(host, port)
    with open_arena() as arena:
        sync_models(arena)
        OwnSite(arena.settings, arena.languages)  # a faulty file is named once, before any process starts
        config = arena.config
        address = config.server.public_url or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        log.info("The arena is starting at %s, with its data in %s.", address, arena.db.description)
        log.info("Its languages are %s.", ", ".join(arena.languages.offered))
        announce_first_link(arena, address)
        if config.uses_starter_models:
            log.info(
                "No models are configured, so two small starter models answer. `arena init` connects others."
            )
    if workers > 1:
        _share_metrics(arena.settings.data_dir / f"metrics-{socket.gethostname()}-{port}")
    with nullcontext() if no_jobs else worker_process():
        uvicorn.run(
            "app.main:web_process",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            http=BoundedConnection,
            log_config=log_config(),
            access_log=False,  # it would hold voters' addresses
            proxy_headers=False,  # the application trusts only the configured proxies
            server_header=False,
            timeout_graceful_shutdown=int(config.server.shutdown_seconds),
            timeout_worker_healthcheck=60,  # on a busy machine, 5 s kills each web process while it imports
        )


def _share_metrics(folder: Path) -> None:
    """A scrape reaches one web process, which reads the others' counts from files."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        raise UserError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None
