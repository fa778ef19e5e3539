"""Model versions that can be asked for an answer."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, bindparam, func, select
from sqlalchemy.orm import Session

from app.catalog.tables import Model, ModelVersion
from app.context import Arena
from app.db import DATABASE_TROUBLE, as_one_text, now
from app.errors import NotFound
from app.providers import Deadlines, Message, Request
from app.settings import ModelConfig


@dataclass(frozen=True)
class Contender:
    """A model version with all that is needed to call it. It holds real names: never show it to a voter."""

    model_id: int
    version_id: int
    rated_id: int
    label: str
    # The model's settings, with this version's own provider, upstream id, system prompt and parameters.
    config: ModelConfig
    weight: float
    resting: bool
    # For someone's own service: the body that a request is filled into.
    body: Mapping[str, Any] | None = None

    def request(self, messages: Sequence[Message]) -> Request:
        return request_for(self.config, messages)


_ACTIVE = (ModelVersion.current, ~Model.paused, Model.retired_at.is_(None))
# All that `_load` reads and that can change.
_STATE = as_one_text(
    select(ModelVersion.id, ModelVersion.label, ModelVersion.rated_as_id, ModelVersion.opens_in_reasoning)
    .add_columns(Model.weight, Model.definition, func.nullif(Model.resting_until > bindparam("now"), False))
    .join_from(ModelVersion, Model)
    .where(*_ACTIVE)
    .order_by(ModelVersion.id)
)
_kept: WeakKeyDictionary[Arena, tuple[str | None, list[Contender]]] = WeakKeyDictionary()


def request_for(config: ModelConfig, messages: Sequence[Message]) -> Request:
    return Request(
        model=config.upstream_id,
        messages=tuple(messages),
        system_prompt=config.system_prompt,
        params=config.params,
        deadlines=Deadlines(**config.timeouts.model_dump()),
        opens_in_reasoning=config.opens_in_reasoning,
        reasoning_markers=config.reasoning_markers,
    )


def active_contenders(arena: Arena, session: Session) -> list[Contender]:
    """The current version of each model that is neither paused nor retired.

    It is the same list until one of them changes, so do not change it.
    """
    state = session.scalar(_STATE, {"now": now()})
    if (kept := _kept.get(arena)) and kept[0] == state:
        return kept[1]
    contenders = _load(arena, session, *_ACTIVE)
    if session.scalar(_STATE, {"now": now()}) == state:
        _kept[arena] = state, contenders
    return contenders


def ready_among(arena: Arena, contenders: Sequence[Contender]) -> list[Contender]:
    """Local models get ready one by one. Any other provider is ready for all of its models, or for none."""

    def is_ready(contender: Contender) -> bool:
        return arena.providers.readiness(contender.config).state == "ready"

    one_of_each = {each.config.provider: each for each in contenders}
    local = {name for name in one_of_each if arena.config.providers[name].protocol == "local"}
    ready = {name for name, each in one_of_each.items() if name not in local and is_ready(each)}
    return [
        c for c in contenders if c.config.provider in ready or (c.config.provider in local and is_ready(c))
    ]


def prepare_models(arena: Arena) -> None:
    """Start getting the local ones ready. If the database is away, the first voter's request does that."""
    contenders = []
    with suppress(*DATABASE_TROUBLE), arena.db.read() as session:
        contenders = active_contenders(arena, session)
    for contender in contenders:
        arena.providers.readiness(contender.config)


def contenders_by_id(arena: Arena, session: Session, version_ids: Sequence[int]) -> dict[int, Contender]:
    """Those of the versions whose provider is still configured, paused and retired ones too."""
    return {found.version_id: found for found in _load(arena, session, ModelVersion.id.in_(version_ids))}


def connected_contenders(arena: Arena, session: Session) -> list[Contender]:
    """The current version of each model that can be called, paused ones too."""
    return _load(arena, session, ModelVersion.current, Model.retired_at.is_(None))


def contender_named(arena: Arena, session: Session, name: str) -> Contender:
    """The current version of a model, by its real name. It may be paused."""
    usable = connected_contenders(arena, session)
    for contender in usable:
        if contender.config.name == name:
            return contender
    names = ", ".join(contender.config.name for contender in usable) or "none"
    raise NotFound(f"No connected model is named {name!r}. The models are: {names}.")


def _load(arena: Arena, session: Session, *conditions: ColumnElement[bool] | object) -> list[Contender]:
    query = (
        select(ModelVersion, Model)
        .join(Model, Model.id == ModelVersion.model_id)
        .where(ModelVersion.provider.in_(arena.config.providers), *conditions)  # type: ignore[arg-type]
        .order_by(ModelVersion.id)
        .execution_options(populate_existing=True)  # the session may hold a model as it was a moment ago
    )
    return [
        Contender(
            model_id=model.id,
            version_id=version.id,
            rated_id=version.rated_as_id or version.id,
            label=version.label,
            config=definition_of(model, version),
            weight=model.weight,
            resting=model.resting_until is not None and model.resting_until > now(),
            body=arena.config.providers[version.provider or ""].body,
        )
        for version, model in session.execute(query)
    ]


def definition_of(model: Model, version: ModelVersion) -> ModelConfig:
    return ModelConfig.model_validate(
        model.definition
        | {
            "name": model.name,
            "provider": version.provider,
            "model": version.upstream_id,
            "system_prompt": version.system_prompt,
            "params": version.params,
            "opens_in_reasoning": version.opens_in_reasoning
            or model.definition.get("opens_in_reasoning", False),
        }
    )
