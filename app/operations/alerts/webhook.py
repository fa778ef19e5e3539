"""Posts `{"text": ...}`, which Slack, Mattermost and Discord's /slack address all take.

The address is a secret. A library's message or a reply's body may repeat it, so neither is passed on.
"""

import asyncio
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp

from app.catalog import Finding
from app.errors import UserError
from app.notices import Notice
from app.operations.alerts.wording import ALERT_WORDING
from app.providers import proxy_for
from app.settings import Config, is_protected

# Discord's limit, which is the least of the three.
MAX_CHARACTERS = 2000
TIMEOUT_SECONDS = 10
# Slack reads &, < and > as markup, the others link an @ by themselves, and a backtick would end the span.
# The three agree on no way to escape, so each becomes a character that looks like it.
_LOOKALIKES = str.maketrans("&<>@`", "\uff06\u2039\u203a\uff20\u02cb")


class NotDelivered(UserError):
    def __init__(self, code: str, retry_after: int | None = None, **params: object) -> None:
        super().__init__(Notice(code, params), ALERT_WORDING, retry_after=retry_after)


def inert(name: str) -> str:
    """A name as code, so that it formats nothing and mentions nobody."""
    return f"`{' '.join(name.split())[:200].translate(_LOOKALIKES)}`"


def post(variable: str, text: str) -> None:
    asyncio.run(_post(_address_in(variable), text))


def check_webhook(config: Config, *, send: bool) -> Iterator[Finding]:
    """For `arena doctor`."""
    if (variable := config.alerts.webhook_env) is None:
        if send:
            yield Finding(
                "alerts", "Alerts", "failed", "No webhook is set.", "Set webhook_env under [alerts]."
            )
        return
    try:
        address = _address_in(variable)
        if send:
            post(variable, f"Test from {inert(config.site.name)}: {ALERT_WORDING.say(Notice('test'))}")
    except NotDelivered as error:
        fix = f"Put the webhook's whole address in {variable}. For Discord, add /slack to its end."
        yield Finding("alerts", "Alerts", "failed", f"The webhook is of no use: {error.message}.", fix)
        return
    detail = (
        "The webhook took a test." if send else f"{variable} holds an address. --test-alert sends a test."
    )
    if is_protected(address):
        yield Finding("alerts", "Alerts", "ok", detail)
    else:
        yield Finding(
            "alerts", "Alerts", "warning", f"{detail} It is not encrypted.", "Use an https address."
        )


def _address_in(variable: str) -> str:
    address = os.environ.get(variable, "").strip()
    with suppress(ValueError):
        if (parts := urlsplit(address)).scheme in ("http", "https") and parts.hostname:
            return address
    raise NotDelivered("no_address", variable=variable)


async def _post(address: str, text: str) -> None:
    try:
        async with aiohttp.request(
            "POST",
            address,
            json={"text": text},
            allow_redirects=False,
            proxy=proxy_for(address),
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
        ) as response:
            if not 200 <= response.status < 300:
                wait = re.match("[0-9]{1,9}", response.headers.get("retry-after", ""))
                raise NotDelivered("bad_status", int(wait[0]) if wait else None, status=response.status)
    except TimeoutError:
        raise NotDelivered("no_reply", seconds=TIMEOUT_SECONDS) from None
    except (aiohttp.ClientError, ValueError) as error:
        raise NotDelivered("unreachable", error=type(error).__name__) from None
