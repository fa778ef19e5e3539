"""Stores attachments, once for each content, and turns them into what a model is sent."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import timedelta
from html import escape

from pydantic import BaseModel, Field, computed_field
from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from app.attachment_files import Content, FileLimits
from app.context import Arena
from app.db import bulk, insert, now, take_turns
from app.languages import _, ngettext
from app.providers import Image, Message
from app.settings import Config
from app.texts.tables import Attachment, AttachmentContent, TurnAttachment
from app.vocabulary import AttachmentKind

_AT_ONCE = 200
UNUSED = Attachment.voter_id.is_not(None) & ~(
    select(TurnAttachment.turn_id).where(TurnAttachment.attachment_id == Attachment.id).exists()
)
"""A voter's upload that no turn has."""


class AttachmentView(BaseModel):
    id: str
    name: str
    kind: AttachmentKind
    media_type: str = Field(description="Of what is kept: `image/png`, `image/jpeg` or `text/plain`.")
    width: int | None = Field(description="Of an image, as the models get it.")
    height: int | None
    characters: int | None = Field(description="Of a document's text.")
    pages: int | None = Field(description="Of a PDF.")
    pages_without_text: int | None = Field(description="The models get nothing of these.")

    @computed_field(description="For people to read.")  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        if self.kind == "image":
            return _("{width} × {height} pixels", width=self.width, height=self.height)
        text = ngettext("{n:,} character", "{n:,} characters", self.characters or 0)
        if not self.pages:
            return text
        if self.pages_without_text:
            # Translators: {characters} is, say, "300 characters".
            return ngettext(
                "{characters}; no text on {empty:,} of {n:,} page",
                "{characters}; no text on {empty:,} of {n:,} pages",
                self.pages,
                characters=text,
                empty=self.pages_without_text,
            )
        # Translators: {characters} is, say, "300 characters".
        return ngettext("{n:,} page, {characters}", "{n:,} pages, {characters}", self.pages, characters=text)

    @classmethod
    def of(cls, attachment: Attachment) -> "AttachmentView":
        own = {name: getattr(attachment, name) for name in ("id", "name", "pages", "pages_without_text")}
        return cls(
            **own, **{name: getattr(attachment.content, name) for name in cls.model_fields.keys() - own}
        )


def file_limits(config: Config) -> FileLimits:
    settings = config.attachments
    return FileLimits(
        megabytes=settings.max_megabytes,
        characters=config.battles.max_prompt_characters,
        pages=settings.max_pages,
        side=settings.image_side,
    )


def hold_attachments(session: Session) -> None:
    """Nobody else adds or deletes any until this transaction ends. Lock voters and battles first."""
    take_turns(session, "attachments")


def store_attachment(
    session: Session, content: Content, name: str, voter_id: int | None, id: str | None = None
) -> Attachment:
    hold_attachments(session)
    facts = asdict(content)
    pages = {key: facts.pop(key) for key in ("pages", "pages_without_text")}
    row = insert(session, AttachmentContent).values(sha256=content.sha256, **facts)
    session.execute(row.on_conflict_do_nothing())
    stored = session.get_one(AttachmentContent, content.sha256)
    attachment = Attachment(
        id=id or secrets.token_hex(16), voter_id=voter_id, name=name, content=stored, **pages
    )
    session.add(attachment)
    session.flush()
    return attachment


def delete_attachments(session: Session, which: ColumnElement[bool]) -> int:
    """Their contents go too, unless another attachment has the same. Returns how many there were."""
    hold_attachments(session)
    gone = session.scalars(delete(Attachment).where(which).returning(Attachment.sha256)).all()
    shared = select(Attachment.id).where(Attachment.sha256 == AttachmentContent.sha256).exists()
    for start in range(0, len(gone), _AT_ONCE):
        theirs = AttachmentContent.sha256.in_(gone[start : start + _AT_ONCE])
        session.execute(delete(AttachmentContent).where(theirs, ~shared))
    return len(gone)


def expire_uploads(arena: Arena) -> None:
    """The job that deletes uploads which no prompt was sent with."""
    before = now() - timedelta(hours=arena.config.attachments.unused_hours)
    due = select(Attachment.id).where(UNUSED, Attachment.created_at < before).limit(_AT_ONCE)
    while True:
        with arena.db.read() as session:
            if not (ids := session.scalars(due).all()):
                return
        with bulk.step(arena.db) as session:
            delete_attachments(session, UNUSED & Attachment.id.in_(ids))


def kinds_of(attachments: Iterable[Attachment]) -> list[AttachmentKind]:
    return [each.content.kind for each in attachments]


def with_documents(prompt: str, attachments: Iterable[Attachment]) -> str:
    """The text that a model reads. Documents come first, so that the question is the last thing in it."""
    documents = [
        f'<document name="{escape(each.name)}">\n{each.content.data.decode()}\n</document>'
        for each in attachments
        if each.content.kind == "document"
    ]
    return "\n\n".join([*documents, prompt])


def images_of(attachments: Iterable[Attachment]) -> tuple[Image, ...]:
    contents = (each.content for each in attachments if each.content.kind == "image")
    return tuple(Image(c.media_type, c.data, c.width or 0, c.height or 0) for c in contents)


def as_text(attachment: Attachment) -> str:
    """For JSON: a document's text, or an image as a `data:` URL."""
    images = images_of([attachment])
    return images[0].data_url if images else attachment.content.data.decode()


def user_message(prompt: str, attachments: Sequence[Attachment]) -> Message:
    """This reads the contents, so the attachments' session must be open."""
    return Message("user", with_documents(prompt, attachments), images=images_of(attachments))
