"""A voter's files: uploading one, finding it again, and checking those that go with a prompt."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.attachment_files import read_attachment
from app.auth import RateLimit, network_of, spend
from app.context import Arena
from app.errors import Conflict, Forbidden, NotFound, UserError
from app.languages import N_, _, ngettext
from app.providers import Message
from app.text import storable
from app.texts import (
    UNUSED,
    Attachment,
    AttachmentView,
    delete_attachments,
    file_limits,
    store_attachment,
    user_message,
)
from app.voters import Visitor, Voter, ensure_voter, find_voter

# Files that one web process reads at once, and how many of those may be from one network.
READERS, READERS_OF_A_NETWORK = 4, 2
_OWN_PACE = N_("You are attaching files faster than this arena allows. Please try again in {wait}.")
_NETWORK_PACE = N_("A great many files are coming from your network. Please try again in {wait}.")


@dataclass(frozen=True)
class Question:
    """What a voter asks in one turn."""

    prompt: str
    attachments: Sequence[Attachment]
    # As both models get it.
    message: Message


def ids_of(attachments: Sequence[Attachment]) -> list[str]:
    return [each.id for each in attachments]


class Uploads:
    """Files wait here for a reader, and hold none of the threads that other requests need."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._readers = CapacityLimiter(READERS)
        self._networks: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def add(self, visitor: Visitor, file: IO[bytes], name: str) -> AttachmentView:
        share = asyncio.Semaphore(READERS_OF_A_NETWORK)
        async with self._networks.setdefault(network_of(visitor.address), share):
            return await to_thread.run_sync(self._add, visitor, file, name, limiter=self._readers)

    def _add(self, visitor: Visitor, file: IO[bytes], name: str) -> AttachmentView:
        with self._arena.db.read() as session:
            known = find_voter(session, visitor)
        content = read_attachment(file, name, file_limits(self._arena.config))
        with self._arena.db.write() as session:
            voter = find_voter(session, visitor, lock=True)
            if known and not voter:
                raise Conflict(_("You erased your data meanwhile, so the file was not kept."), code="erased")
            voter = voter or ensure_voter(self._arena, session, visitor)
            return AttachmentView.of(store_attachment(session, content, name, voter.id))


def admit_upload(arena: Arena, visitor: Visitor) -> None:
    """Call it before any of the file is read. One that is then refused has counted too."""
    _require_attachments(arena)
    if (limits := arena.config.limits).enabled:
        network = network_of(visitor.address)
        spend(
            arena,
            (RateLimit("voter-files", limits.voter_uploads_per_minute, 60, _OWN_PACE), visitor.credential),
            (RateLimit("address-files", limits.address_uploads_per_minute, 60, _NETWORK_PACE), network),
            (RateLimit("address-files", limits.address_uploads_per_hour, 3600, _NETWORK_PACE), network),
        )


def own_attachments(session: Session, visitor: Visitor, ids: Sequence[str]) -> list[Attachment]:
    """In the order given. Another voter's is refused just as one that does not exist."""
    query = select(Attachment).join(Voter).where(Voter.credential == visitor.credential)
    found = {each.id: each for each in session.scalars(query.where(Attachment.id.in_(map(storable, ids))))}
    if not found.keys() >= set(ids):
        raise NotFound(
            _("You have no such attachment. It may have expired or been removed: attach the file again."),
            code="unknown_attachment",
        )
    return [found[each] for each in ids]


def remove_upload(arena: Arena, visitor: Visitor, attachment_id: str) -> None:
    with arena.db.write() as session:
        own_attachments(session, visitor, [attachment_id])
        if not delete_attachments(session, UNUSED & (Attachment.id == attachment_id)):
            raise Conflict(
                _("This file is part of a battle, and stays until that is erased."), code="attachment_in_use"
            )


def question_of(arena: Arena, visitor: Visitor, prompt: str, ids: Sequence[str]) -> Question:
    """Refuses files that are not the visitor's, or are more than a turn takes."""
    _require_attachments(arena)
    if len(ids) > (most := arena.config.attachments.max_files):
        raise UserError(
            ngettext(
                "A prompt takes at most {n:,} file, and this one has {given:,}.",
                "A prompt takes at most {n:,} files, and this one has {given:,}.",
                most,
                given=len(ids),
            ),
            code="too_many_attachments",
        )
    with arena.db.read_consistently() as session:
        attachments = own_attachments(session, visitor, ids)
        length = len(prompt) + sum(each.content.characters or 0 for each in attachments)
        if length > (limit := arena.config.battles.max_prompt_characters):
            raise UserError(
                ngettext(
                    "The prompt and its documents have {n:,} character together, and the limit is {limit:,}. "
                    "Remove a document, or shorten the prompt.",
                    "The prompt and its documents have {n:,} characters together, and the limit is {limit:,}."
                    " Remove a document, or shorten the prompt.",
                    length,
                    limit=limit,
                ),
                code="prompt_too_long",
            )
        return Question(prompt, attachments, user_message(prompt, attachments))


def _require_attachments(arena: Arena) -> None:
    if not arena.config.attachments.max_files:
        raise Forbidden(_("This arena takes no attachments."), code="attachments_closed")
