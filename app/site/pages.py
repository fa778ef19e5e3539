"""The operator's pages, the privacy page, the terms and their acceptance, and the colour and icon."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from app.errors import Conflict, NotFound, Unauthorized
from app.languages import _
from app.site.own_site import ACCENT_PATH, ICON_PATH, PRIVACY, TERMS, OwnSite
from app.site.providers import domain_of, recipients
from app.voters import Visitor, VisitorDep, accept_terms, get_visitor, terms_of
from app.web import ArenaDep, render

router = APIRouter(include_in_schema=False)


async def _own_site(request: Request) -> OwnSite:
    site: OwnSite = request.app.state.own_site
    return site


async def _visitor_if_any(request: Request) -> Visitor | None:
    """Where voters must sign in, the privacy page and the terms can be read beforehand."""
    try:
        return await get_visitor(request)
    except Unauthorized:
        return None


SiteDep = Annotated[OwnSite, Depends(_own_site)]
MaybeVisitor = Annotated[Visitor | None, Depends(_visitor_if_any)]


@router.get("/pages/{slug}")
def own_page(request: Request, arena: ArenaDep, site: SiteDep, visitor: VisitorDep, slug: str) -> Response:
    if slug in (PRIVACY, TERMS):
        return (privacy_page if slug == PRIVACY else terms_page)(request, arena, site, visitor)
    if (page := site.page(slug)) is None:
        raise NotFound(_("There is nothing at this address."))
    return render(request, "site/page.html", {"page": page})


@router.get("/privacy")
def privacy_page(request: Request, arena: ArenaDep, site: SiteDep, visitor: MaybeVisitor) -> Response:
    moderation = arena.config.integrity.moderation
    context = {
        "page": site.page(PRIVACY),
        "config": arena.config,
        "recipients": recipients(arena) if visitor else None,
        "moderator": domain_of(moderation.url) if moderation and visitor else None,
    }
    return render(request, "site/privacy.html", context)


@router.get("/terms")
def terms_page(request: Request, arena: ArenaDep, site: SiteDep, visitor: MaybeVisitor) -> Response:
    return _terms_page(request, arena, site, visitor)


@router.post("/terms")
def accept(
    request: Request,
    arena: ArenaDep,
    site: SiteDep,
    visitor: VisitorDep,
    terms: Annotated[str, Form(max_length=200)],
) -> Response:
    try:
        accept_terms(arena, visitor, terms)
    except Conflict as refusal:
        return _terms_page(request, arena, site, visitor, refusal)
    return RedirectResponse("/terms#acceptance", 303)


@router.get("/terms/box")
def terms_box(request: Request, arena: ArenaDep, visitor: VisitorDep) -> Response:
    """For a page that was loaded before the terms changed, or before another tab accepted them."""
    return render(request, "site/terms_box.html", {"terms": terms_of(arena, visitor)})


@router.get(ACCENT_PATH)
async def accent(request: Request, site: SiteDep) -> Response:
    return _file(request, site.accent, "text/css", site.accent_url)


@router.get(ICON_PATH)
async def icon(request: Request, site: SiteDep) -> Response:
    return _file(request, site.icon, site.icon_type, site.icon_url)


def _terms_page(
    request: Request, arena: ArenaDep, site: OwnSite, visitor: Visitor | None, refusal: Conflict | None = None
) -> Response:
    context = {"page": site.page(TERMS), "terms": visitor and terms_of(arena, visitor), "refusal": refusal}
    return render(request, "site/terms.html", context, status=refusal.status if refusal else 200)


def _file(request: Request, content: bytes, kind: str, address: str | None) -> Response:
    if address is None:
        raise NotFound(_("There is nothing at this address."))
    # During a restart, one process may be asked for another's version.
    is_this_version = address.partition("?")[2] == request.url.query
    kept = "public, max-age=31536000, immutable" if is_this_version else "no-cache"
    return Response(content, media_type=kind, headers={"cache-control": kept})
