"""An arena inside a company: with `required_of_voters`, only people who have signed in get past the door."""

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from app.auth.access import SIGN_IN_PATH, member_of, refusal
from app.auth.sessions import current_sign_in, signed_in_member
from app.errors import Unauthorized
from app.languages import _
from app.web import get_arena, voter_token

# What leads to the sign-in, what a load balancer asks, and what checks a token of its own.
_OPEN = (SIGN_IN_PATH, "/sign-out", "/logo", "/healthz", "/readyz", "/metrics", "/admin", "/api/v1/export")
# What a person reads before signing in, and what it looks like.
_OPEN_TO_READ = ("/language", "/privacy", "/terms", "/icon", "/accent.css")


class SignInRequired(Unauthorized):
    """A browser that gets this is led to the sign-in."""

    code = "sign_in_required"


async def identify_voter(request: Request) -> str:
    """By the cookie or, where sign-in is required, as the same voter in every browser."""
    if not get_arena(request).config.sign_in.required_of_voters:
        return f"cookie:{voter_token(request)}"
    if identity := await run_in_threadpool(_identity, request):
        return identity
    raise refusal(
        request,
        SignInRequired(
            _("This arena is for people who have signed in. Sign in at {address}.", address=SIGN_IN_PATH)
        ),
    )


async def require_sign_in(request: Request) -> None:
    """A dependency of every route, so that a new one is closed unless it is listed here."""
    if not any(f"{request.scope['path']}/".startswith(f"{path}/") for path in (*_OPEN, *_OPEN_TO_READ)):
        await identify_voter(request)


def may_vote(request: Request, groups: list[str]) -> bool:
    oidc = get_arena(request).config.sign_in.oidc
    if oidc is None or not oidc.required_of_voters:
        return False
    return not oidc.voter_groups or any(group in oidc.voter_groups for group in groups)


def _identity(request: Request) -> str | None:
    sign_in = current_sign_in(request)
    if sign_in and sign_in.subject_hash and (may_vote(request, sign_in.groups) or signed_in_member(request)):
        return f"subject:{sign_in.subject_hash}"
    member = member_of(request)
    return f"admin:{member.name}" if member else None
