"""What else a model's stream can pass through: a bare relay, which is the limit, and LiteLLM's proxy.

Neither stores, paces or renders anything. Each yields its base URL and its process.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import psutil
import uvloop
from aiohttp import web

from benchmarks.earlier import ROOT, TOOLS, uv
from benchmarks.live_arena import wait_until_served
from tests.support.postgres import free_port

LITELLM = "1.108.22"
KEY = "sk-key-of-the-benchmark"
# Without these, it fetches each list from the internet.
_LITELLM_LISTS = (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
)


@contextmanager
def bare_relay(base_url):
    port = free_port()
    code = f"from benchmarks.relays import serve; serve({base_url!r}, {port})"
    with _running([sys.executable, "-c", code], port, cwd=ROOT) as running:
        yield running


def serve(base_url, port):
    """Passes on each read's bytes as they come, without looking at them."""

    async def relay(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        async with session.post(f"{base_url}/chat/completions", data=await request.read()) as upstream:
            await response.prepare(request)
            while data := await upstream.content.readany():
                await response.write(data)
        return response

    async def make_app():
        nonlocal session
        session, app = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)), web.Application()
        app.router.add_post("/v1/chat/completions", relay)
        app.on_cleanup.append(lambda _: session.close())
        return app

    session = None
    web.run_app(make_app(), host="127.0.0.1", port=port, access_log=None, loop=uvloop.new_event_loop())


@contextmanager
def litellm_proxy(base_url):
    """One process, with no database and no callbacks. The first use installs it under `.tools`."""
    environment = TOOLS / "litellm"
    uv("venv", "--allow-existing", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, f"litellm[proxy]=={LITELLM}")
    model = {"model": "openai/live", "api_base": base_url, "api_key": "unused"}
    settings = {f"LITELLM_LOCAL_{name}": "True" for name in _LITELLM_LISTS} | {"LITELLM_MASTER_KEY": KEY}
    with tempfile.TemporaryDirectory() as folder:
        config, port = Path(folder, "config.yaml"), free_port()
        config.write_text(json.dumps({"model_list": [{"model_name": "live", "litellm_params": model}]}))
        command = [
            environment / "bin/litellm",
            "--config",
            config,
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
        ]
        with _running(command, port, cwd=folder, env=os.environ | settings) as running:
            yield running


@contextmanager
def _running(command, port, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            wait_until_served(url := f"http://127.0.0.1:{port}")
            yield f"{url}/v1", psutil.Process(process.pid)
        finally:
            process.terminate()
