"""The roles of the people who use the console. Each may do all that the ones before it may."""

from dataclasses import dataclass
from typing import Literal, get_args

Role = Literal["viewer", "analyst", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
A_ROLE = {"viewer": "a viewer", "analyst": "an analyst", "admin": "an admin"}


@dataclass(frozen=True)
class Member:
    """Someone with a role."""

    # As in the log.
    name: str
    role: Role

    def is_at_least(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)
