"""The download page."""

from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ConfigDict
from sqlalchemy import func

from app.auth import has_role, try_token
from app.catalog import public_models
from app.context import Arena
from app.errors import NotFound, Unauthorized, UserError
from app.exports import ExportOptions, open_export, undated_note, use_token
from app.formats.writing import Format
from app.languages import N_, _
from app.leaderboard import METHOD_NAMES, words
from app.releases.downloads import (
    TOKEN_COOKIE,
    Access,
    ExportQuery,
    MaybeAccess,
    download_release,
    download_votes,
    visible_releases,
)
from app.votes import Vote, public_sources, select_votes
from app.web import ArenaDep, is_https, render

router = APIRouter(prefix="/data", include_in_schema=False)
# For the macros in data/macros.html.
WORDS = {"undated_note": undated_note, "method_names": METHOD_NAMES, "filter_value": words.filter_value}
_REVOKED = N_("The token that this browser held has been revoked. Ask the arena's admin for another.")


class DownloadForm(ExportQuery):
    format: Format = "jsonl"
    # A box that is not ticked sends nothing.
    text: bool | None = False
    # How many votes with no date the user has been told that the download lacks.
    undated: int = 0

    def typed(self) -> str:
        """As a query that fills the form again."""
        return urlencode(self.model_dump(exclude_defaults=True, exclude={"undated", "mask", "lang"}))


class PageQuery(DownloadForm):
    # A link that someone shared may have gained parameters.
    model_config = ConfigDict(extra="ignore")


def filter_choices(arena: Arena) -> dict[str, Any]:
    with arena.db.read() as session:
        models = {model.name for model in public_models(session).values()}
        undated = select_votes(func.count())[0].where(Vote.created_at.is_(None))
        return {
            "models": sorted(models, key=str.casefold),
            "sources": sorted(public_sources(session)),
            "undated": session.scalar(undated),
        }


@router.get("")
def data_page(
    request: Request, arena: ArenaDep, access: MaybeAccess, form: Annotated[PageQuery, Query()]
) -> Response:
    return _page(request, arena, access, form=form)


@router.get("/votes")
def download(
    request: Request, arena: ArenaDep, access: MaybeAccess, form: Annotated[DownloadForm, Query()]
) -> Response:
    if access is None:
        asked = _(_REVOKED) if TOKEN_COOKIE in request.cookies else _("Enter a token to download votes.")
        return _page(request, arena, None, 401, form=form, token_error=asked)
    try:
        # A download has no page on which to say these things afterwards.
        with open_export(arena, ExportOptions(form.filters(), texts=False)) as export:
            undated = export.undated_omitted
            if export.is_empty():
                cause = (
                    _("No vote passes these filters.")
                    if form.filters().to_dict()
                    else _("The arena has no votes.")
                )
                raise UserError(f"{cause} {undated_note(undated)}" if undated else cause)
        if undated not in (0, form.undated):
            return _page(request, arena, access, form=form, undated=undated)
        return download_votes(arena, access, form.format, form)
    except UserError as error:
        return _page(request, arena, access, error.status, form=form, error=error.message)


@router.get("/releases/{name}.zip")
def release(request: Request, arena: ArenaDep, access: MaybeAccess, name: str) -> Response:
    """As in the API, but a refusal is a page."""
    try:
        return download_release(arena, access, name)
    except (NotFound, Unauthorized) as error:
        gone = _("That release has been deleted, or is private.")
        return _page(request, arena, access, error.status, release_error=gone)
    except UserError as error:
        return _page(request, arena, access, error.status, release_error=error.message)


@router.post("/unlock")
def unlock(
    request: Request,
    arena: ArenaDep,
    token: Annotated[str, Form(max_length=1_000)] = "",
    typed: Annotated[str, Form(max_length=10_000)] = "",
) -> Response:
    """`typed` is what the download form held when its token stopped working."""
    typed = urlencode(parse_qsl(typed))
    try:
        if try_token(request, "researcher", token, lambda: use_token(arena, token)) is None:
            raise Unauthorized(_("This token is unknown, or has been revoked."))
    except UserError as error:
        response: Response = _page(request, arena, None, error.status, token_error=error.message, typed=typed)
        if error.retry_after:
            response.headers["retry-after"] = str(error.retry_after)
        return response
    response = RedirectResponse(f"/data?{typed}".removesuffix("?") + "#votes", 303)
    response.set_cookie(
        TOKEN_COOKIE, token.strip(), httponly=True, secure=is_https(request, arena.config.server)
    )
    return response


@router.post("/lock")
def lock() -> Response:
    response = RedirectResponse("/data?forgotten", 303)
    response.delete_cookie(TOKEN_COOKIE)
    return response


def _page(request: Request, arena: Arena, access: Access | None, status: int = 200, **shown: Any) -> Response:
    form = shown.setdefault("form", DownloadForm())
    holds_token = TOKEN_COOKIE in request.cookies
    context = {
        "access": access,
        "releases": visible_releases(arena, access),
        "boards_open": arena.config.ratings.public or has_role(request, "viewer"),
        "choices": filter_choices(arena) if access else None,
        "typed": form.typed(),
        "undated": 0,
        "error": None,
        "release_error": None,
        "token_error": _(_REVOKED) if holds_token and not access else None,
        "forgotten": "forgotten" in request.query_params and not holds_token,
    }
    return render(request, "data/page.html", WORDS | context | shown, status=status)
