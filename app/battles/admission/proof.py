"""ALTCHA proof of work: the arena signs a challenge, and takes each solution once."""

import secrets
import time
from contextlib import suppress
from typing import Any

import altcha
from fastapi import APIRouter

from app.auth import RateLimit, spend
from app.context import Arena
from app.errors import Forbidden, NotFound, TooMany
from app.languages import _
from app.web import ArenaDep

ALGORITHM = "PBKDF2/SHA-256"
ITERATIONS = 5000
LIFETIME_SECONDS = 600
_LONGEST_PROOF = 2000
# Outlasts the challenge, also where the clocks of two machines differ a little.
_ONCE = RateLimit("proof", 1, 2 * LIFETIME_SECONDS)

router = APIRouter(prefix="/api/v1", tags=["battles"])


@router.get("/challenge", responses={404: {"description": "This arena asks for no proof of work."}})
def challenge(arena: ArenaDep) -> dict[str, Any]:
    """An ALTCHA challenge. Send its solution, as ALTCHA's Base64 payload, as `proof` to start one battle."""
    settings = arena.config.integrity
    if not settings.proof_of_work:
        raise NotFound("This arena asks for no proof of work.")
    issued = altcha.create_challenge(
        ALGORITHM,
        ITERATIONS,
        counter=secrets.randbelow(2 * settings.proof_of_work_effort),
        expires_at=int(time.time()) + LIFETIME_SECONDS,
        hmac_secret=arena.sign("altcha", "challenge"),
        hmac_key_secret=arena.sign("altcha", "solution"),
    )
    return issued.to_dict()


def redeem_proof(arena: Arena, proof: str | None) -> None:
    if not proof:
        raise Forbidden(
            _(
                "This arena asks for proof of work before a battle. In a browser, turn on JavaScript and "
                "reload the page. A program solves GET /api/v1/challenge, and sends the solution as "
                "`proof`."
            ),
            code="proof_required",
        )
    secret, key_secret = arena.sign("altcha", "challenge"), arena.sign("altcha", "solution")
    # The library trusts the types of what it decodes.
    with suppress(TooMany, ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        payload = altcha.Payload.from_base64(proof[:_LONGEST_PROOF])
        if altcha.verify_solution(payload, secret, hmac_key_secret=key_secret).verified:
            # By the signed nonce: one solution can be written as many different payloads.
            spend(arena, (_ONCE, payload.challenge.parameters.nonce))
            return
    raise Forbidden(
        _("The proof of work is wrong, used or too old. Send the prompt again."), code="bad_proof"
    )
