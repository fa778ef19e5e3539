"""The releases that the arena keeps for download."""

import re
from collections.abc import Generator, Sequence
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Select, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.auth import log_action
from app.context import Arena
from app.errors import NotFound, Unavailable
from app.jobs import request_run
from app.languages import _
from app.leaderboard import PAGES, UNDONE_IMPORT, Snapshot, undone_sources
from app.leaderboard.fitting import unpin_snapshots
from app.releases.tables import Release, ReleaseAuthor, ReleaseChunk
from app.voters import Voter
from app.votes import SourceNames

JOB = "datasets"
# Held while chunks exist that no release names yet.
LOCK = "releases"
_NAME = re.compile(r"[a-z0-9-]{1,100}")


class ReleaseLink(BaseModel):
    name: str
    title: str
    url: str
    page_url: str


class SnapshotLink(BaseModel):
    id: int
    url: str
    method: str
    source: str | None
    category: str | None
    undone_import: bool = Field(description=UNDONE_IMPORT)


class ReleaseView(BaseModel):
    name: str
    url: str
    title: str
    license: str
    votes: int
    texts: bool
    attachments: bool
    filters: dict[str, str | bool]
    bytes: int
    sha256: str
    public: bool
    created_at: datetime
    undated_omitted: int | None = Field(
        description="Votes with no time, which a date filter left out. Null where they were not counted."
    )
    snapshots: list[SnapshotLink] = Field(description="On the leaderboard, of exactly these votes.")

    @classmethod
    def of(cls, session: Session, release: Release) -> "ReleaseView":
        stated = {key: release.manifest[key] for key in ("title", "license", "votes", "texts", "filters")}
        return cls(
            name=release.name,
            url=_url(release.name),
            bytes=release.size,
            sha256=release.sha256,
            public=release.public,
            created_at=release.created_at,
            attachments=release.manifest.get("attachments", False),
            undated_omitted=release.manifest.get("undated_omitted"),
            snapshots=snapshot_links(session, release.snapshot_ids),
            **stated,
        )


def snapshot_links(session: Session, ids: Sequence[int]) -> list[SnapshotLink]:
    """In the given order, without those that are gone."""
    query = select(Snapshot.id, Snapshot.method, Snapshot.source, Snapshot.category, Snapshot.source_ids)
    found, undone = session.execute(query.where(Snapshot.id.in_(ids))), undone_sources(session)
    names = SourceNames(session)
    links = {
        id_: SnapshotLink(
            id=id_,
            url=f"{PAGES}/snapshots/{id_}",
            method=method,
            source=names.public(source) or None,
            category=category or None,
            undone_import=not undone.isdisjoint(source_ids),
        )
        for id_, method, source, category, source_ids in found
    }
    return [links[id_] for id_ in ids if id_ in links]


def releases_by_snapshot(session: Session, private_too: bool) -> dict[int, list[ReleaseLink]]:
    query = select(Release.name, Release.manifest["title"].as_string(), Release.snapshot_ids)
    links: dict[int, list[ReleaseLink]] = {}
    if not private_too:
        query = query.where(Release.public, Release.name.not_in(held_back(session)))
    for name, title, ids in session.execute(query.order_by(Release.id)):
        link = ReleaseLink(name=name, title=title, url=_url(name), page_url=f"/data#{name}")
        for snapshot_id in ids:
            links.setdefault(snapshot_id, []).append(link)
    return links


def _url(name: str) -> str:
    return f"/api/v1/releases/{name}.zip"


def list_releases(session: Session) -> list[ReleaseView]:
    """Newest first."""
    releases = session.scalars(select(Release).order_by(Release.id.desc())).all()
    return [ReleaseView.of(session, each) for each in releases]


def held_back(session: Session) -> set[str]:
    """The releases that only admins get, since they name a judge or study after a model now on trial."""
    names = SourceNames(session)
    if not names.changed:
        return set()
    return {
        name
        for name, manifest in session.execute(select(Release.name, Release.manifest))
        for part in (manifest["filters"], *manifest["boards"])
        if (source := part.get("source")) and names.public(source) != source
    }


def find_release(session: Session, name: str) -> Release | None:
    return session.scalar(select(Release).filter_by(name=name)) if _NAME.fullmatch(name) else None


def get_release(session: Session, name: str) -> Release:
    if release := find_release(session, name):
        return release
    raise NotFound("There is no such release.")


def set_public(session: Session, name: str, public: bool, *, by: str) -> None:
    get_release(session, name).public = public
    log_action(session, by, "release_made_public" if public else "release_made_private", release=name)


def remove_release(session: Session, name: str, *, by: str) -> None:
    session.delete(get_release(session, name))
    unpin_snapshots(session, f"release {name}")
    request_run(session, JOB)  # which frees its space
    log_action(session, by, "release_deleted", release=name)


def withdrawn_authors(sha256: str | InstrumentedAttribute[str]) -> Select[str]:
    """The voters whose texts are in a release, and who have since opted out or erased."""
    return (
        select(ReleaseAuthor.pseudonym)
        .join(Voter, Voter.pseudonym == ReleaseAuthor.pseudonym)
        .where(ReleaseAuthor.sha256 == sha256, Voter.keeps_texts_private | Voter.erased_at.is_not(None))
    )


def require_current(arena: Arena, release: Release) -> None:
    with arena.db.read() as session:
        if session.scalar(withdrawn_authors(release.sha256).limit(1)) is None:
            return
    with arena.db.write() as session:
        request_run(session, JOB)
    raise Unavailable(
        _(
            "A voter has withdrawn their texts, and this release is being rewritten without them. "
            "Try again in a minute."
        ),
        code="release_being_rewritten",
        retry_after=30,
    )


def release_bytes(arena: Arena, release: Release) -> Generator[bytes]:
    """Holds no connection between chunks, since anyone may download a public release, however slowly."""
    sent = number = 0
    while sent < release.size:
        with arena.db.read() as session:
            chunk = session.scalar(
                select(ReleaseChunk.content).filter_by(sha256=release.sha256, number=number)
            )
        if chunk is None:
            raise NotFound("The release was deleted or rewritten while it was being read.")
        yield chunk
        sent, number = sent + len(chunk), number + 1
