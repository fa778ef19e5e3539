"""The arena that a request is for."""

from typing import Annotated

from fastapi import Depends, Request

from app.context import Arena


def get_arena(request: Request) -> Arena:
    arena: Arena = request.app.state.arena
    return arena


async def _arena(request: Request) -> Arena:  # async, so that FastAPI spends no thread on it
    return get_arena(request)


ArenaDep = Annotated[Arena, Depends(_arena)]


def site_url(request: Request) -> str:
    return (get_arena(request).config.server.public_url or str(request.base_url)).rstrip("/")
