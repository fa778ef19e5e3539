"""Which language a request is answered in, the switcher, and the messages that scripts need."""

from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import NotFound
from app.languages import ENGLISH, PLURAL_SAMPLES, Language, _, speaking
from app.translations import script_messages
from app.web.access import ArenaDep, get_arena
from app.web.cookies import add_lasting_cookie, is_https

LANGUAGE_COOKIE = "arena_language"
SWITCH_PATH = "/language"
_ENGLISH_PATHS = ("/admin/", "/sign-in/link/", "/docs/", "/metrics/", "/healthz/", "/readyz/")

router = APIRouter(include_in_schema=False)


def is_english_only(request: Request) -> bool:
    return f"{request.scope['path']}/".startswith(_ENGLISH_PATHS)


def language_of(request: Request) -> Language:
    """`?lang=`, else the switcher's cookie, else Accept-Language. The API heeds only the first."""
    if is_english_only(request):
        return ENGLISH
    if asked := _asked_for(request):
        return asked
    if request.scope["path"].startswith("/api/"):
        return ENGLISH
    languages = get_arena(request).languages
    chosen = languages.offered.get(request.cookies.get(LANGUAGE_COOKIE, ""))
    return chosen or languages.negotiate(request.headers.get("accept-language", ""))


def _asked_for(request: Request) -> Language | None:
    in_query = b"lang=" in request.scope["query_string"]
    return get_arena(request).languages.find(request.query_params.get("lang", "")) if in_query else None


class SpeakLanguage:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/static/"):
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        language = language_of(request)

        def send_with_headers(message: Message) -> Any:
            if message["type"] == "http.response.start":
                _add_headers(MutableHeaders(scope=message), request)
            return send(message)

        with speaking(language):
            await self.app(scope, receive, send_with_headers)


def _add_headers(headers: MutableHeaders, request: Request) -> None:
    if is_english_only(request) or request.scope["path"].startswith("/api/"):
        return
    if headers.get("cache-control") != "no-store":
        headers.add_vary_header("Accept-Language, Cookie")
    elif (asked := _asked_for(request)) and _is_a_visit(request):
        # So that what the page goes on to ask for comes in the same language.
        secure = is_https(request, get_arena(request).config.server)
        add_lasting_cookie(headers, LANGUAGE_COOKIE, asked.code, secure)


def _is_a_visit(request: Request) -> bool:
    """A frame or a picture on another site does not choose the reader's language here."""
    return request.headers.get("sec-fetch-dest", "document") == "document"


def switch_address(request: Request, code: str) -> str:
    """The page that a form returned has no address to come back to, so the form's page stands for it."""
    back = {} if request.method == "GET" else {"next": _own_address(request.headers.get("referer", ""))}
    return f"{SWITCH_PATH}?{urlencode({'lang': code, **back})}"


@router.get(SWITCH_PATH)
async def switch(request: Request, arena: ArenaDep, lang: str = "", next: str = "") -> RedirectResponse:
    """Leads back to the referring page, since a script may have changed that page's address."""
    if not arena.languages.find(lang):
        raise NotFound(_("This arena is not offered in that language."))
    return RedirectResponse(_own_address(next or request.headers.get("referer", "")), 303)


def _own_address(address: str) -> str:
    """Its path on this site, without a `lang` that would undo the switch."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return "/"
    query = urlencode([pair for pair in parse_qsl(parts.query, keep_blank_values=True) if pair[0] != "lang"])
    return "/" + parts.path.lstrip("/\\") + (f"?{query}" if query else "")


@lru_cache(maxsize=64)
def messages_for_scripts(language: Language) -> dict[str, str | dict[str, str]]:
    """What `static/js/language.js` reads. Plural forms go by the names that `Intl.PluralRules` gives them."""
    if not language.translations:
        return {}
    samples = {language.locale.plural_form(n): n for n in reversed(PLURAL_SAMPLES)}
    return {
        english: {name: language.message(english, plural[0], n) for name, n in samples.items()}
        if plural
        else language.message(english)
        for (english, *plural), _place, _notes in script_messages()
        if english in language.translations
    }
