from datetime import datetime

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.auth.roles import Role
from app.db import Base, BigId, now
from app.notices import Notice


class Account(Base):
    """An admin, analyst or viewer who signs in with a password."""

    __tablename__ = "admin_accounts"

    id: Mapped[int] = mapped_column(primary_key=True)
    # In lower case.
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    role: Mapped[Role] = mapped_column(Text, server_default="admin")
    created_at: Mapped[datetime] = mapped_column(default=now)
    signed_in_at: Mapped[datetime | None]
    # Who made the last link that set its password. None where a command has set it since.
    link_by: Mapped[str | None]


class PasswordLink(Base):
    """A one-time link that sets a password. Its token is this id, signed."""

    __tablename__ = "password_links"

    id: Mapped[str] = mapped_column(primary_key=True)
    # The account to make or reset. None for the first admin, who chooses a name.
    name: Mapped[str | None] = mapped_column(unique=True)
    # That of the account which it makes. An account that exists keeps its own.
    role: Mapped[Role] = mapped_column(Text, server_default="admin")
    expires_at: Mapped[datetime]
    # As in the log. None for the first admin's link.
    made_by: Mapped[str | None]
    # Where the maker's rights came from: "account", "oidc", "token" or "command". A link with none is dead.
    maker_kind: Mapped[str | None]
    # A keyed hash of the subject, or of the admin token. None for a token's link from before this was kept.
    maker_key: Mapped[str | None]
    maker_groups: Mapped[list[str] | None]


class SignIn(Base):
    """A signed-in browser: of an account, or of a subject at the OpenID Connect provider."""

    __tablename__ = "sign_ins"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[int | None] = mapped_column(ForeignKey("admin_accounts.id", ondelete="CASCADE"))
    account: Mapped[Account | None] = relationship(lazy="joined", viewonly=True)
    # A keyed hash of the issuer and subject.
    subject_hash: Mapped[str | None]
    # Those of the subject's groups that the config file names.
    groups: Mapped[list[str]] = mapped_column(default=list)
    # Kept for those with a role alone, for the log. A voter's name is never stored.
    name: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime] = mapped_column(index=True)


class Action(Base):
    """Something that an admin did. Never changed or removed."""

    __tablename__ = "admin_actions"

    id: Mapped[int] = mapped_column(BigId, primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    admin: Mapped[str]
    action: Mapped[Notice]
    # Only in entries of format 1, whose action is a sentence too.
    detail: Mapped[str] = mapped_column(default="")


class RateBucket(Base):
    """How much of a rate limit someone has used. See `app.auth.rate_limits`."""

    __tablename__ = "rate_buckets"

    # A keyed hash of the limit and of the voter or address.
    key: Mapped[str] = mapped_column(primary_key=True)
    # In Unix seconds. From then on the row says nothing, and is removed.
    full_at: Mapped[float]
