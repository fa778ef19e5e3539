"""Renders templates, and serves the files that they point to."""

import hashlib
import mimetypes
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from app import __version__
from app.languages import N_, current_language, gettext_html, local, ngettext_html, translated
from app.resources import STATIC, TEMPLATES
from app.settings import Config
from app.web.access import get_arena, site_url
from app.web.language import is_english_only, messages_for_scripts, switch_address

LOGO_PATH = "/logo"


@cache
def static_url(path: str) -> str:
    """The address changes with the content, so browsers may keep the file for good."""
    return f"/static/{path}?v={hashlib.sha256((STATIC / path).read_bytes()).hexdigest()[:10]}"


environment = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.globals.update(
    static_url=static_url, version=__version__, _=gettext_html, ngettext=ngettext_html, N_=N_
)
environment.globals.update(current_language=current_language, messages_for_scripts=messages_for_scripts)
environment.globals.update(is_english_only=is_english_only, switch_address=switch_address)
environment.filters.update(local=local, translated=translated)


def render_text(request: Request, template: str, context: Mapping[str, Any] | None = None) -> str:
    arena = get_arena(request)
    config = arena.config
    logo_url = LOGO_PATH if config.site.logo else None
    shared = {"request": request, "site": config.site, "logo_url": logo_url, "nav": _nav(request, config)}
    shared |= {"site_languages": arena.languages, "own_site": request.app.state.own_site}
    shared |= {"site_url": site_url(request), "shares_board": config.shares_board}
    return environment.get_template(template).render({**shared, **(context or {})})


def _nav(request: Request, config: Config) -> list[tuple[str, str]]:
    links = [
        (N_("Battle"), "/"),
        (N_("Leaderboard"), "/leaderboard"),
        (N_("My battles"), "/me"),
        (N_("Data"), "/data"),
    ]
    if not (config.ratings.public or getattr(request.state, "reads_private_board", False)):
        links = [link for link in links if link[1] != "/leaderboard"]
    if config.battles.named_mode == "everyone":
        links.insert(1, (N_("Side by side"), "/side-by-side"))
    if config.sign_in.required_of_voters:
        links.append((N_("Sign out"), "/sign-out"))
    return links


def render(
    request: Request,
    template: str,
    context: Mapping[str, Any] | None = None,
    *,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> HTMLResponse:
    return HTMLResponse(render_text(request, template, context), status, headers)


class CachedStaticFiles(StaticFiles):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory=directory)
        # Python asks Windows's registry, which may call these plain text. A browser then refuses them.
        for ending, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
            mimetypes.add_type(kind, ending)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        versioned = scope["query_string"].startswith(b"v=")
        response.headers["cache-control"] = "public, max-age=31536000, immutable" if versioned else "no-cache"
        return response
