"""The board on other sites: a table for a frame, a badge for each model, and its JSON for their scripts."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from app.errors import NotFound, Unauthorized, UserError
from app.languages import _
from app.leaderboard import PAGES, words
from app.leaderboard_pages.charts.badge import model_badge, notice_badge
from app.leaderboard_pages.views.address import API, AddressDep, Text
from app.leaderboard_pages.views.board import board_view
from app.leaderboard_pages.views.reader import Reader
from app.settings import Config
from app.web import ArenaDep, content_policy, get_arena, render

router = APIRouter(prefix=PAGES, include_in_schema=False)


def _public_reader(arena: ArenaDep, address: AddressDep) -> Reader:
    """An admin gets no more than anyone else, since these replies are cached and shown on other sites."""
    if not arena.config.ratings.public:
        raise Unauthorized(_("This arena's leaderboard is not public."))
    return Reader(arena, address, is_admin=False)


PublicReader = Annotated[Reader, Depends(_public_reader)]


def _kept_for_a_minute(request: Request) -> dict[str, str]:
    """A reply that may be cached also sets no cookie on another site's reader."""
    is_open = get_arena(request).config.shares_board
    return {"cache-control": "public, max-age=60" if is_open else "private, no-cache"}


class _FramedRoute(APIRoute):
    """The only route that other sites may frame. It shows its own refusals, as no error page is framed."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def framed(request: Request) -> Response:
            try:
                response = await handle(request)
            except (UserError, RequestValidationError) as error:
                if "text/html" not in request.headers.get("accept", ""):
                    raise
                response = _refusal(request, error)
            origins = get_arena(request).config.site.embed_origins
            response.headers["content-security-policy"] = content_policy(framed_by=origins)
            return response

        return framed


def _refusal(request: Request, error: UserError | RequestValidationError) -> Response:
    if isinstance(error, RequestValidationError):
        names = sorted({str(fault["loc"][-1]) for fault in error.errors()})
        error = UserError(_("This address has a value that is not allowed for {names:list}.", names=names))
    context, headers = {"problem": error, "theme": None}, {"cache-control": "private, no-cache"}
    return render(request, "leaderboard/embed.html", context, status=error.status, headers=headers)


def embed(
    request: Request,
    reader: PublicReader,
    top: Annotated[int, Query(ge=1, le=300)] = 10,
    theme: Literal["light", "dark"] | None = None,
) -> Response:
    with reader:
        context = {"board": board_view(reader), "address": reader.address, "words": words}
    context |= {"top": top, "theme": theme, "problem": None}
    return render(request, "leaderboard/embed.html", context, headers=_kept_for_a_minute(request))


router.add_api_route("/embed", embed, route_class_override=_FramedRoute)


class _PictureRoute(APIRoute):
    """A badge outlives its board on other sites, where an error would be a broken image."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def pictured(request: Request) -> Response:
            try:
                return await handle(request)
            except (Unauthorized, NotFound) as error:
                if not request.headers.get("accept", "").startswith("image/"):
                    raise
                is_closed = isinstance(error, Unauthorized)
                text = (
                    _("This arena's leaderboard is not public.")
                    if is_closed
                    else _("Not on this leaderboard")
                )
                headers = {"cache-control": "private, no-cache"}
                return Response(notice_badge(text), media_type="image/svg+xml", headers=headers)

        return pictured


def badge(request: Request, arena: ArenaDep, reader: PublicReader, name: Text) -> Response:
    with reader:
        board = board_view(reader)
        drawing = model_badge(arena.config.site.name, board, reader.address.of, reader.place_of(name))
    return Response(drawing, media_type="image/svg+xml", headers=_kept_for_a_minute(request))


router.add_api_route("/badge.svg", badge, route_class_override=_PictureRoute)


class ShareJson:
    """Lets scripts on `embed_origins` read the board's JSON as anyone would: with no cookie and no token."""

    def __init__(self, app: ASGIApp, config: Config) -> None:
        origins = config.site.embed_origins if config.shares_board else []
        self.app = app
        self.shared = CORSMiddleware(app, allow_origins=origins) if origins else app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_board = scope["type"] == "http" and f"{scope['path']}/".startswith(f"{API}/")
        await (self.shared if is_board else self.app)(scope, receive, send)
