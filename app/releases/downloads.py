"""Who may download what, and responses that let go of the database however the download ends."""

import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain
from typing import Annotated

import anyio
from fastapi import Depends, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session
from starlette.types import Message, Receive, Scope, Send

from app.auth import RESEARCHER_PREFIX, Role, bearer_token, member_of, refusal, try_token
from app.context import Arena
from app.db import now, patient
from app.errors import Forbidden, NotFound, TooMany, Unauthorized
from app.exports import ExportOptions, Filters, open_export, use_token
from app.formats.writing import MEDIA_TYPES, Format, encode_votes
from app.languages import _, ngettext
from app.releases.store import (
    ReleaseView,
    find_release,
    held_back,
    list_releases,
    release_bytes,
    require_current,
)
from app.web import get_arena

TOKEN_COOKIE = "arena_researcher"
EXPORTS_AT_ONCE = 3
STALLED_SECONDS = 120
UNDATED_HEADER = "arena-undated-votes-omitted"
# Each export holds one of the process's connections for as long as its download takes.
_SLOTS = threading.BoundedSemaphore(EXPORTS_AT_ONCE)
_PIECE_BYTES = 512 * 1024
_NEEDS_ACCESS = "This is for admins and researchers. Send your token as a bearer token, or enter it at /data."


@dataclass(frozen=True)
class Access:
    name: str
    # None for a researcher.
    role: Role | None
    reads_texts: bool


def find_access(request: Request) -> Access | None:
    if (member := member_of(request)) and member.is_at_least("analyst"):
        return Access(member.name, member.role, reads_texts=True)
    token = bearer_token(request) or request.cookies.get(TOKEN_COOKIE, "")
    if not token.startswith(RESEARCHER_PREFIX):
        return None
    record = try_token(request, "researcher", token, lambda: use_token(get_arena(request), token))
    return Access(record.name, None, record.reads_texts) if record else None


def require_access(request: Request, access: Annotated[Access | None, Depends(find_access)]) -> Access:
    if access is None and member_of(request):
        raise Forbidden(
            "This is for analysts and admins, and you are signed in as a viewer.", code="role_too_low"
        )
    if access is None:
        raise refusal(request, Unauthorized(_NEEDS_ACCESS))
    return access


MaybeAccess = Annotated[Access | None, Depends(find_access)]
AccessDep = Annotated[Access, Depends(require_access)]


class FilterFields(BaseModel):
    since: str = Field("", description="From this day or moment, as 2026-03-01.")
    until: str = Field("", description="Up to the end of this day, or up to this moment.")
    model: str = ""
    category: str = ""
    language: str = ""
    source: str = ""
    counted_only: bool = Field(False, description="Omit the votes that boards leave out.")

    def filters(self) -> Filters:
        return Filters(**self.model_dump(include=set(FilterFields.model_fields)))


class ExportQuery(FilterFields):
    # A misspelt filter must not give all the votes.
    model_config = ConfigDict(extra="forbid")

    text: bool | None = Field(None, description="Conversations and comments. By default, if the token may.")
    mask: bool = Field(
        True, description="Mask addresses, numbers and keys in text. Only admins may turn it off."
    )
    lang: str = Field("", description="The language of an error. To filter the votes, use `language`.")


class DownloadResponse(StreamingResponse):
    def __init__(self, pieces: Iterator[bytes], stack: ExitStack, media_type: str, file_name: str) -> None:
        headers = {"content-disposition": f'attachment; filename="{file_name}"'}
        # The reply goes out with its first piece, and until then trouble can still be answered with a status.
        super().__init__(chain([next(pieces, b"")], pieces), media_type=media_type, headers=headers)
        self._stack = stack.pop_all()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_stalled(message: Message) -> None:
            with anyio.fail_after(STALLED_SECONDS):
                await send(message)

        try:
            with patient():  # it is too late for a 503
                await super().__call__(scope, receive, send_unless_stalled)
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(self._stack.close)


def download_votes(arena: Arena, access: Access, format: Format, query: ExportQuery) -> DownloadResponse:
    if query.text and not access.reads_texts:
        raise Forbidden(_("This token is for votes without their texts. Leave `text` out, or ask the admin."))
    if not query.mask and access.role != "admin":
        raise Forbidden(_("Only an admin may download texts unmasked."))
    options = ExportOptions(query.filters(), access.reads_texts and query.text is not False, query.mask)
    if not _SLOTS.acquire(blocking=False):
        busy = ngettext(
            "{n:,} export is being downloaded. Try again shortly.",
            "{n:,} exports are being downloaded. Try again shortly.",
            EXPORTS_AT_ONCE,
        )
        raise TooMany(busy, retry_after=15)
    with ExitStack() as stack:
        stack.callback(_SLOTS.release)
        export = stack.enter_context(open_export(arena, options))
        batches = stack.enter_context(closing(export.batches()))
        pieces = stack.enter_context(closing(_pieces(encode_votes(batches, export.schema, format))))
        response = DownloadResponse(pieces, stack, MEDIA_TYPES[format], f"votes-{now():%F}.{format}")
    if any(options.filters.period):
        response.headers[UNDATED_HEADER] = str(export.undated_omitted)
    return response


def visible_releases(arena: Arena, access: Access | None) -> list[ReleaseView]:
    with arena.db.read() as session:
        held = _held_from(session, access)
        releases = (each for each in list_releases(session) if each.name not in held)
        return [each for each in releases if _may_read(access, each.public, each.texts)]


def download_release(arena: Arena, access: Access | None, name: str) -> DownloadResponse:
    with arena.db.read() as session:
        release = None if name in _held_from(session, access) else find_release(session, name)
    if release is None or not _may_read(access, release.public, release.manifest["texts"]):
        # A visitor learns nothing of private releases, not even their names.
        raise NotFound("There is no such release for you.") if access else Unauthorized(_NEEDS_ACCESS)
    require_current(arena, release)
    response = DownloadResponse(release_bytes(arena, release), ExitStack(), "application/zip", f"{name}.zip")
    response.headers["content-length"] = str(release.size)
    return response


def _held_from(session: Session, access: Access | None) -> set[str]:
    return set() if access and access.role else held_back(session)


def _may_read(access: Access | None, public: bool, texts: bool) -> bool:
    return public or (access is not None and (access.reads_texts or not texts))


def _pieces(blocks: Iterator[bytes]) -> Generator[bytes]:
    """Small enough that a slow reader is not taken for a stalled one."""
    for block in blocks:
        for start in range(0, len(block), _PIECE_BYTES):
            yield block[start : start + _PIECE_BYTES]
