"""Rate limits that hold across processes, because they are counted in the database.

Each limit is a bucket that holds `count` requests and refills evenly over `seconds`. A bucket is stored as
one number, the moment at which it is full again, and a full bucket needs no row at all.
"""

import ipaddress
import math
import time
from dataclasses import dataclass

from sqlalchemy import delete, select, text

from app.auth.tables import RateBucket
from app.context import Arena
from app.errors import TooMany
from app.languages import N_, _, ngettext

# One customer of an IPv6 provider has at least a /64 to pick addresses from.
IPV6_PREFIX = 64
# Unix times as floats round at about a microsecond, which must not cost a bucket its last request.
_ROUNDING_SECONDS = 0.001
# Both databases read this alike. It returns no row where the bucket is empty.
_TAKE = text(
    """
    INSERT INTO rate_buckets (key, full_at) VALUES (:key, :first)
    ON CONFLICT (key) DO UPDATE
    SET full_at = CASE WHEN rate_buckets.full_at > :now THEN rate_buckets.full_at + :step ELSE :first END
    WHERE rate_buckets.full_at <= :latest
    RETURNING full_at
    """
)


@dataclass(frozen=True)
class RateLimit:
    """Up to `count` at once, and `count` in every `seconds` from then on."""

    name: str
    count: int
    seconds: float
    # The refusal, marked with `N_`. "{wait}" becomes, say, "3 minutes".
    message: str = N_("That was too many requests. Try again in {wait}.")
    code: str = "too_many"


def spend(arena: Arena, *charges: tuple[RateLimit, str]) -> None:
    """Take one from each (rate, subject) bucket, or from none and raise `TooMany`. Opens a transaction."""
    now = time.time()
    buckets = {_key(arena, rate, subject): rate for rate, subject in charges}
    with arena.db.write() as session:
        refusals = []
        for key in sorted(buckets):  # in one order everywhere, so that two requests cannot deadlock
            rate = buckets[key]
            step, latest = rate.seconds / rate.count, _latest(rate, now)
            values = {"key": key, "now": now, "step": step, "first": now + step, "latest": latest}
            if session.execute(_TAKE, values).first() is None:
                full_at = session.scalars(select(RateBucket.full_at).where(RateBucket.key == key)).one()
                refusals.append((math.ceil(full_at - latest), rate))
        if refusals:
            wait, rate = max(refusals, key=lambda refusal: refusal[0])
            raise _refusal(rate, wait)


def require_room(arena: Arena, rate: RateLimit, subject: str) -> None:
    """Raise `TooMany` where `spend` would, but take nothing and write nothing."""
    with arena.db.read() as session:
        full_at = session.scalar(select(RateBucket.full_at).filter_by(key=_key(arena, rate, subject)))
    if full_at and full_at > (latest := _latest(rate, time.time())):
        raise _refusal(rate, math.ceil(full_at - latest))


def refill(arena: Arena, rate: RateLimit, subject: str) -> None:
    """Make a bucket full again, as after a sign-in that worked."""
    with arena.db.write() as session:
        session.execute(delete(RateBucket).where(RateBucket.key == _key(arena, rate, subject)))


def forget_expired(arena: Arena) -> None:
    """Remove the hashes whose buckets are full again."""
    # Rows that a request holds are left for the next time: waiting for them could deadlock.
    expired = select(RateBucket.key).where(RateBucket.full_at < time.time()).with_for_update(skip_locked=True)
    with arena.db.write() as session:
        session.execute(delete(RateBucket).where(RateBucket.key.in_(expired)))


def network_of(address: str) -> str:
    """The subject for a limit on an address: an IPv4 address itself, or an IPv6 address's /64."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, ipaddress.IPv4Address):
        return str(parsed)
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), IPV6_PREFIX), strict=False))


def in_words(seconds: int) -> str:
    """A wait, rounded up."""
    if seconds < 90:
        # Translators: a wait, as it stands in "Try again in {wait}."
        return ngettext("{n} second", "{n} seconds", seconds)
    if seconds < 5400:
        # Translators: a wait, as it stands in "Try again in {wait}."
        return ngettext("{n} minute", "{n} minutes", math.ceil(seconds / 60))
    # Translators: a wait, as it stands in "Try again in {wait}."
    return ngettext("{n} hour", "{n} hours", math.ceil(seconds / 3600))


def _latest(rate: RateLimit, now: float) -> float:
    """A bucket that is full again by this moment holds at least one request now."""
    return now + rate.seconds - rate.seconds / rate.count + _ROUNDING_SECONDS


def _refusal(rate: RateLimit, wait: int) -> TooMany:
    return TooMany(_(rate.message, wait=in_words(wait)), code=rate.code, retry_after=wait)


def _key(arena: Arena, rate: RateLimit, subject: str) -> str:
    # With the numbers in the key, a changed setting starts from full buckets.
    return arena.sign(f"rate:{rate.name}:{rate.count}:{rate.seconds}", subject)[:32]
