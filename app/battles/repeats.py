"""Makes a request that is sent twice act once, and refuses one that was made from an older state.

A new battle carries a key. A later request carries `last_turn`, the number of the latest turn that its sender
knew. Reasons, opting in and erasure carry the version of what they replace. All of them may be left out.
"""

import hashlib
import json
import secrets
from collections.abc import Sequence

from sqlalchemy.orm import Session

from app.battles.attaching import Question, ids_of
from app.context import Arena
from app.errors import Conflict
from app.languages import N_, _
from app.texts import Battle, Turn
from app.voters import Visitor

_STALE = {
    "ask": N_("This battle went on in another tab, so your prompt was not sent. Read the latest turn first."),
    "vote": N_(
        "This battle went on in another tab, so your vote was not stored. Read the latest turn first."
    ),
    "skip": N_("This battle went on in another tab, so it was not skipped. Read the latest turn first."),
    "stop": N_("This battle went on in another tab, so nothing was stopped. Read the latest turn first."),
}


def battle_id_for(
    arena: Arena,
    visitor: Visitor,
    key: str | None,
    prompt: str,
    models: tuple[str, str] | None,
    attachments: Sequence[str],
) -> str:
    """The same request with the same key gets the same id, so the database itself allows one battle."""
    if not key:
        return secrets.token_hex(16)
    return arena.lasting_hash("battle", json.dumps([visitor.credential, key, prompt, models, *attachments]))[
        :32
    ]


def is_started(session: Session, battle_id: str) -> bool:
    battle = session.get(Battle, battle_id)
    if battle is not None and battle.erased_at is not None:
        raise Conflict(_("This prompt was sent before, and has been erased. Reload the page."), code="erased")
    return battle is not None


def is_asked(turns: Sequence[Turn], last_turn: int | None, follow_up: Question | None) -> bool:
    """Whether the turn after `last_turn` has asked this already. A retry has no question of its own."""
    if last_turn is None or not 0 < last_turn < len(turns):
        return False
    known, following = turns[last_turn - 1], turns[last_turn]
    if follow_up is None and known.status == "done":
        return False
    asked = follow_up or known
    return following.prompt == asked.prompt and ids_of(following.attachments) == ids_of(asked.attachments)


def require_latest(turns: Sequence[Turn], last_turn: int | None, action: str) -> None:
    """`action` is what the sender wanted, as a key of `_STALE`."""
    if turns and last_turn not in (None, turns[-1].number):
        raise Conflict(_(_STALE[action]), code="stale")


def version_of(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
