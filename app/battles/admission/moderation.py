"""Asks a moderation endpoint about a prompt, in the format of OpenAI's `POST /v1/moderations`."""

import asyncio
import json
import logging
import os

import aiohttp
from fastapi.concurrency import run_in_threadpool

from app.context import Arena
from app.errors import Unavailable, UserError
from app.integrity import INTEGRITY_WORDING, record_incident
from app.languages import ENGLISH, _, speaking
from app.notices import Notice
from app.providers import Message, proxy_for
from app.settings import ModerationConfig

log = logging.getLogger(__name__)
_LONGEST_REPLY = 1_000_000


class _NoVerdict(Exception):
    """Says why, and quotes neither the prompt, the key nor the reply."""

    def __init__(self, code: str, **params: object) -> None:
        self.notice = Notice(code, params)


async def moderate(arena: Arena, prompt: Message) -> None:
    if (settings := arena.config.integrity.moderation) is None:
        return
    try:
        flagged = await _is_flagged(settings, prompt)
    except _NoVerdict as cause:
        code = "moderation_refused" if settings.when_down == "refuse" else "moderation_skipped"
        await run_in_threadpool(_tell_admin, arena, Notice(code, {"cause": cause.notice.to_dict()}))
        if settings.when_down == "allow":
            return
        raise Unavailable(
            _(
                "Prompts are checked before they are answered, and the check is not working just now. "
                "Please try again in a moment."
            ),
            code="moderation_down",
            retry_after=10,
        ) from None
    if flagged:
        message = (
            _("This arena's content check did not accept that prompt or its images. Please try another.")
            if prompt.images
            else _("This arena's content check did not accept that prompt. Please try another.")
        )
        raise UserError(message, code="moderated")


async def _is_flagged(settings: ModerationConfig, prompt: Message) -> bool:
    """Each image is a request of its own, since OpenAI takes only one at a time."""
    images = ([{"type": "image_url", "image_url": {"url": image.data_url}}] for image in prompt.images)

    async def check(subject: object) -> bool:
        return _read_verdict(await _ask(settings, subject))

    verdicts = await asyncio.gather(*map(check, (prompt.content, *images)), return_exceptions=True)
    if True in verdicts:  # even where another part got no verdict
        return True
    for verdict in verdicts:
        if isinstance(verdict, BaseException):
            raise verdict
    return False


async def _ask(settings: ModerationConfig, subject: object) -> bytes:
    headers = {}
    if name := settings.api_key_env:
        key = os.environ.get(name, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise _NoVerdict("no_key", variable=name)
        headers["authorization"] = f"Bearer {key}"
    body = {"input": subject} | ({"model": settings.model} if settings.model else {})
    try:
        async with aiohttp.request(
            "POST",
            settings.url,
            json=body,
            headers=headers,
            allow_redirects=False,
            proxy=proxy_for(settings.url),
            timeout=aiohttp.ClientTimeout(total=settings.timeout_seconds),
        ) as response:
            if response.status != 200:
                raise _NoVerdict("bad_status", status=response.status)
            reply = b""
            async for piece in response.content.iter_any():
                reply += piece
                if len(reply) > _LONGEST_REPLY:
                    raise _NoVerdict("long_reply")
            return reply
    except TimeoutError:
        raise _NoVerdict("no_reply", seconds=settings.timeout_seconds) from None
    except (aiohttp.ClientError, ValueError) as error:
        raise _NoVerdict("unreachable", error=type(error).__name__) from None


def _read_verdict(reply: bytes) -> bool:
    try:
        verdicts = [result["flagged"] for result in json.loads(reply)["results"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        verdicts = []
    if not verdicts or not all(isinstance(verdict, bool) for verdict in verdicts):
        raise _NoVerdict("no_flags")
    return any(verdicts)


def _tell_admin(arena: Arena, notice: Notice) -> None:
    with speaking(ENGLISH):
        log.warning(INTEGRITY_WORDING.say(notice))
    with arena.db.write() as session:
        record_incident(session, notice)
