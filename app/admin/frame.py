"""What every console page shares: its router, the checks before a route runs, and its two kinds of reply."""

from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute

from app.admin.forms import draw_page, take_form
from app.admin.replies import BAD_CSRF_TOKEN, form_page, redirect, referer, wants_page
from app.admin.rights import listed_role, require_role
from app.auth import SIGN_IN_PATH, TOKEN_ADMIN, Member, member_of, refusal
from app.errors import Unauthorized, UserError
from app.web import allow_body, error_response

_READS = ("GET", "HEAD")
_FOR_ADMINS = "This is for admins. Sign in at /admin, or send ARENA_ADMIN_TOKEN as a bearer token."

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
RowId = Annotated[int, Path(ge=1, lt=2**31)]
Text = Annotated[str, Form()]


async def _member(request: Request) -> Member:
    member: Member = request.state.member
    return member


MemberDep = Annotated[Member, Depends(_member)]


async def _name(member: MemberDep) -> str:
    return member.name


# Whom the log names, whatever their role.
Admin = Annotated[str, Depends(_name)]


def console_router(prefix: str = "") -> APIRouter:
    """A router under /admin. Its routes run only for the roles in `rights`, and forms need a CSRF token."""
    return APIRouter(prefix=f"/admin{prefix}", route_class=ConsoleRoute, include_in_schema=False)


def accepts_upload(max_bytes: int) -> Callable[[Endpoint], Endpoint]:
    """Let a console route take a large body. Write it below the route's own decorator."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["max_body_bytes"] = max_bytes
        return endpoint

    return mark


class DoorRoute(APIRoute):
    """For signing in and out: open to all, and its forms are checked like the console's."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            return await (handle(request) if request.method in _READS else take_form(request, handle))

        return guarded


class ConsoleRoute(APIRoute):
    """A dependency would be too late: FastAPI reads a form, uploads and all, before it runs any."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            member = request.state.member = await run_in_threadpool(member_of, request)
            if member is None:
                return lead_to_sign_in(request, refusal(request, Unauthorized(_FOR_ADMINS)))
            require_role(member, listed_role(request.method, self.path) or "admin")
            if request.method in _READS:
                return await draw_page(request, handle)
            if size := getattr(self.endpoint, "max_body_bytes", None):
                allow_body(request, size)
            # The stack that FastAPI closes uploads with, once the response has been sent.
            stack: AsyncExitStack = request.scope["fastapi_middleware_astack"]
            stack.push_async_callback(request.close)
            try:
                # No browser sends a bearer token by itself.
                return await (handle(request) if member.name == TOKEN_ADMIN else take_form(request, handle))
            except UserError as error:
                back = form_page(request)
                if not (wants_page(request) and back) or error.code == BAD_CSRF_TOKEN:
                    raise
                return redirect(request, back, error.message, tone="danger")

        return guarded


def lead_to_sign_in(request: Request, error: UserError) -> Response:
    """A browser is taken to the sign-in, and comes back afterwards. Anything else gets a 401."""
    if wants_page(request) and request.method == "GET":
        here = f"{request.url.path}?{request.url.query}".removesuffix("?")
        return RedirectResponse(f"{SIGN_IN_PATH}?{urlencode({'next': here})}", 303)
    sign_in = f"{SIGN_IN_PATH}?{urlencode({'next': referer(request) or '/'})}"
    if wants_page(request):
        return RedirectResponse(sign_in, 303)
    response = error_response(request, error)
    if "hx-request" in request.headers:
        response.headers["hx-redirect"] = sign_in
    return response
