"""The least role that each of the console's routes needs. A route that is not listed is for admins.

The same table lets a request in, and decides which links and forms a page shows.
"""

from urllib.parse import urlsplit

from starlette.routing import compile_path

from app.auth import A_ROLE, Member, Role
from app.errors import Forbidden

# By path after /admin: the role for GET, and the role for POST. None where there is no such route.
NEEDS: dict[str, tuple[Role | None, Role | None]] = {
    "": ("viewer", None),
    "/refit": (None, "admin"),
    "/account": ("viewer", None),
    "/log": ("admin", None),
    "/admins": ("admin", None),
    "/admins/link": ("admin", "admin"),
    "/admins/role": (None, "admin"),
    "/admins/withdraw": (None, "admin"),
    "/admins/remove": (None, "admin"),
    "/admins/grants": ("admin", "admin"),
    "/admins/password": (None, "viewer"),  # one's own
    "/models": ("viewer", None),
    "/models/new": ("admin", "admin"),
    "/models/offered": ("admin", None),
    "/models/{model_id}": ("viewer", None),
    "/models/{model_id}/edit": ("admin", "admin"),
    "/models/{model_id}/try": ("admin", "admin"),
    "/models/{model_id}/{step}": (None, "admin"),
    # These hold voters' texts unmasked, those that voters keep private too.
    "/battles": ("admin", None),
    "/battles/{battle_id}": ("admin", "admin"),
    "/battles/{battle_id}/copy": (None, "admin"),
    "/attachments/{attachment_id}": ("viewer", None),  # a study's; the route keeps a voter's for admins
    "/topics": ("viewer", None),  # the route keeps the battles on it for admins
    "/topics/votes/{vote_id}": (None, "admin"),
    "/integrity": ("viewer", None),
    "/integrity/audit": (None, "admin"),
    "/integrity/voters": ("viewer", None),
    "/integrity/voters/{pseudonym}": ("viewer", "admin"),
    "/integrity/votes/{vote_id}": (None, "admin"),
    "/integrity/cohorts": ("viewer", "admin"),
    "/integrity/cohorts/{cohort_id}/restore": (None, "admin"),
    "/studies": ("viewer", "analyst"),
    "/studies/new": ("analyst", None),
    "/studies/new/battles": ("analyst", "analyst"),
    "/studies/{name}": ("viewer", None),
    "/studies/{name}/report": ("viewer", None),
    "/studies/{name}/compare": ("viewer", None),
    "/studies/{name}/losses": ("viewer", None),
    "/studies/{name}/scores": ("viewer", "analyst"),
    "/studies/{name}/probes": ("viewer", "analyst"),
    "/studies/{name}/keys": ("analyst", None),
    "/studies/{name}/keys/{number}": (None, "analyst"),
    "/studies/{name}/rubrics": ("analyst", "analyst"),
    "/studies/{name}/grades": ("analyst", None),
    "/studies/{name}/grades/{number}": ("analyst", "analyst"),
    "/studies/{name}/add": ("analyst", "analyst"),
    "/studies/{name}/battles": ("analyst", "analyst"),
    "/studies/{name}/answers": (None, "analyst"),
    "/studies/{name}/answers/{number}/tags": (None, "analyst"),
    "/studies/{name}/judge": ("analyst", "analyst"),
    "/studies/{name}/stop": (None, "analyst"),
    "/studies/{name}/publication": (None, "analyst"),
    "/studies/{name}/delete": (None, "analyst"),
    "/studies/{name}/export": ("analyst", None),
    "/studies/{name}/invitations": (None, "analyst"),
    "/studies/{name}/invitations/new": ("analyst", None),
    "/studies/{name}/invitations/{number}/revoke": (None, "analyst"),
    # Whoever runs a study pays its raters, which takes their platform ids.
    "/studies/{name}/raters": ("analyst", None),
    "/studies/{name}/raters/{pseudonym}": (None, "analyst"),
    "/studies/{name}/forget": (None, "analyst"),
    "/data": ("admin", None),
    "/data/imports": (None, "admin"),
    "/data/imports/{import_id}": ("admin", None),
    "/data/imports/{import_id}/undo": (None, "admin"),
    "/data/tasks/{task_id}/import": (None, "admin"),
    "/data/tasks/{task_id}/discard": (None, "admin"),
    # A release's task; the routes keep an import's for admins.
    "/data/tasks/{task_id}": ("analyst", None),
    "/data/tasks/{task_id}/notice": ("analyst", None),
    "/data/tasks/{task_id}/stop": (None, "analyst"),
    "/data/tasks/{task_id}/again": (None, "analyst"),
    "/data/releases": ("analyst", "analyst"),
    "/data/releases/{name}/access": (None, "admin"),
    "/data/releases/{name}/delete": (None, "admin"),
    "/data/tokens": ("admin", "admin"),
    "/data/tokens/{token_id}/revoke": (None, "admin"),
}
# Those with fewer parameters first, so that /models/new is not taken for a model's page.
_ROUTES = sorted((f"/admin{path}" for path in NEEDS), key=lambda route: route.count("{"))
_PATTERNS = [(compile_path(route)[0], route) for route in _ROUTES]


def listed_role(method: str, route_path: str) -> Role | None:
    reads, posts = NEEDS.get(route_path.removeprefix("/admin"), (None, None))
    return {"GET": reads, "HEAD": reads, "POST": posts}.get(method)


def require_role(member: Member, needed: Role) -> None:
    if not member.is_at_least(needed):
        whom = "admins" if needed == "admin" else f"{needed}s and admins"
        raise Forbidden(
            f"This is for {whom}, and you are signed in as {A_ROLE[member.role]}. Nothing was changed. "
            "An admin can give you another role.",
            code="role_too_low",
        )


def may(member: Member | None, address: str, method: str = "GET") -> bool:
    """Whether a link, or a form's action, is open to this member."""
    path = urlsplit(address).path
    if not f"{path}/".startswith("/admin/") or (member and member.role == "admin"):
        return True
    route = next((route for pattern, route in _PATTERNS if pattern.match(path)), path)
    return member is not None and member.is_at_least(listed_role(method, route) or "admin")
