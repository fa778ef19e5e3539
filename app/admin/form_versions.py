"""The version that a form was drawn from: a short hash of each fact that it rests on."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.datastructures import FormData

from app.admin.form_subjects import Fields, FormSubject, subject_of
from app.context import Arena


@dataclass(frozen=True)
class Changes:
    """What has happened to a form's subject since the form was drawn."""

    gone: bool = False
    # The facts that the form would undo, or was not meant for, as they are now.
    conflicts: dict[str, Any] = field(default_factory=dict)
    # Fields that have a newer value, and that the sender left as they were.
    newer: dict[str, str] = field(default_factory=dict)


def version_of(arena: Arena, action: str, fields: Fields) -> str:
    """Empty for a form that rests on nothing."""
    if (found := subject_of(action)) is None:
        return ""
    subject, thing = found
    with arena.db.read_consistently() as session:
        facts = subject.read(session, thing, fields) or {}
    return urlencode({name: _hash(arena, value) for name, value in facts.items()})


def changes_since(arena: Arena, version: str, subject: FormSubject, thing: str, sent: FormData) -> Changes:
    with arena.db.read_consistently() as session:
        facts = subject.read(session, thing, sent)
    if facts is None:
        return Changes(gone=True)
    drawn, changes = dict(parse_qsl(version)), Changes()
    asked = subject.asks(sent)
    for name, value in facts.items():
        if name in asked and asked[name] == value:
            continue
        current, typed = _hash(arena, value), _hash(arena, sent.get(name, ""))
        if drawn.get(name) == current or (subject.by_field and typed == current):
            continue
        untouched = subject.by_field and typed == drawn.get(name)
        (changes.newer if untouched else changes.conflicts)[name] = value
    return changes


def _hash(arena: Arena, value: object) -> str:
    # A browser sends every line break as CR LF, whatever the page held.
    return arena.sign("form_version", "\n".join(str(value).strip().splitlines()))[:12]
