"""Which board a request means, who may see it, and the links between its views."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import Depends, Query, Request

from app.auth import has_role, refusal
from app.errors import Unauthorized
from app.languages import _
from app.leaderboard import PAGES
from app.rating import Method, Ranks
from app.text import storable
from app.vocabulary import board_category
from app.votes import Slice
from app.web import ArenaDep

API = "/api/v1/leaderboard"
LARGEST_ID = 2**63 - 1
Text = Annotated[str, Query(max_length=2_000)]
RanksQuery = Annotated[
    Literal[Ranks, ""], Query(description="With `all`, the rank ranges hold for all models at once.")
]
Before = Annotated[int | None, Query(ge=1, le=LARGEST_ID, description="Only snapshots with a lower id.")]


@dataclass(frozen=True)
class Address:
    """The latest snapshot of a board, or with `snapshot` one particular snapshot."""

    method: Method
    of: Slice
    snapshot: int | None = None
    ranks: Ranks = "each"

    def page(self, view: str = "", **parameters: object) -> str:
        if self.snapshot and not view:
            return _link(f"{PAGES}/snapshots/{self.snapshot}", self._ranks() | parameters)
        return _link(PAGES + view, self.parameters() | parameters)

    def api(self, view: str = "", **parameters: object) -> str:
        return _link(API + view, self.parameters() | parameters)

    def parameters(self) -> dict[str, object]:
        which = {"snapshot": self.snapshot} if self.snapshot else {"method": self.method, **self.of.filters}
        return {**which, **self._ranks()}

    def ranked(self, ranks: Ranks) -> "Address":
        return replace(self, ranks=ranks)

    def using(self, method: Method) -> "Address":
        return Address(method, self.of, ranks=self.ranks)

    def within(self, of: Slice) -> "Address":
        return Address(self.method, of, ranks=self.ranks)

    def at(self, snapshot: int | None) -> "Address":
        return replace(self, snapshot=snapshot)

    def _ranks(self) -> dict[str, object]:
        return {} if self.ranks == "each" else {"ranks": self.ranks}


def _link(path: str, parameters: dict[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value not in (None, "")})
    return f"{path}?{query}" if query else path


def read_address(
    arena: ArenaDep,
    method: Annotated[Literal[Method, ""], Query(description="By default, `default_method`.")] = "",
    category: Text = "",
    language: Text = "",
    source: Text = "",
    snapshot: Annotated[int | None, Query(ge=1, le=LARGEST_ID, description="Overrides the rest.")] = None,
    ranks: RanksQuery = "",
) -> Address:
    of = Slice(board_category(storable(category)), storable(language), storable(source))
    return Address(method or arena.config.ratings.default_method, of, snapshot, ranks or "each")


def read_admin(request: Request, arena: ArenaDep) -> bool:
    """Whether someone with a role asks. Refuses anyone else where the leaderboard is not public."""
    is_admin = has_role(request, "viewer")
    if not (is_admin or arena.config.ratings.public):
        message = _("This arena's leaderboard is not public. The people who run it can sign in at /admin.")
        raise refusal(request, Unauthorized(message))
    return is_admin


AddressDep = Annotated[Address, Depends(read_address)]
AdminAsks = Annotated[bool, Depends(read_admin)]
