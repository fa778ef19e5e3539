"""Whether a battle can start, and if not, what to do about it. It names no model."""

from dataclasses import replace
from typing import Literal

from fastapi import Request
from pydantic import BaseModel, Field

from app.auth import has_role, refusal
from app.catalog import active_contenders, within_budget
from app.context import Arena
from app.errors import Forbidden
from app.languages import _
from app.web import get_arena


class Availability(BaseModel):
    state: Literal["ready", "preparing", "unavailable"]
    message: str
    done_bytes: int = Field(0, description="Of the local models' download.")
    total_bytes: int = 0
    starter_models: bool = Field(description="No models are configured, so two small local ones answer.")
    budget_spent: bool = Field(False, description="Daily caps leave no two models until midnight UTC.")


def availability(arena: Arena) -> Availability:
    starter = arena.config.uses_starter_models
    with arena.db.read() as session:
        contenders = [contender for contender in active_contenders(arena, session) if contender.weight > 0]
        affordable = within_budget(arena, session, contenders)
    if len({c.rated_id for c in affordable}) < 2 <= len({c.rated_id for c in contenders}):
        message = _(
            "The arena has used its budget for today, so no battle can start until midnight UTC. You "
            "can still vote on those that are open under My battles."
        )
        return Availability(state="unavailable", message=message, starter_models=starter, budget_spent=True)
    states = [(contender, arena.providers.readiness(contender.config)) for contender in affordable]
    if len({contender.rated_id for contender, readiness in states if readiness.state == "ready"}) >= 2:
        return Availability(state="ready", message="", starter_models=starter)
    if len({contender.rated_id for contender, readiness in states if readiness.state != "unavailable"}) >= 2:
        return Availability(
            state="preparing",
            message=_("The models are being downloaded and prepared. This happens once."),
            done_bytes=sum(readiness.done_bytes for _contender, readiness in states),
            total_bytes=sum(readiness.total_bytes for _contender, readiness in states),
            starter_models=starter,
        )
    message = _("A battle needs two models that can answer. If this arena is yours, run `arena doctor`.")
    for _contender, readiness in states:
        if starter and readiness.state == "unavailable":
            # Translators: takes the place of {model} in sentences such as "{model} could not be converted."
            message = replace(readiness, model=_("A starter model")).message
    return Availability(state="unavailable", message=message, starter_models=starter)


class AttachmentRules(BaseModel):
    """The same for every battle, so that they say nothing of its pair."""

    images: bool = Field(description="Two models take images. Documents need no such models.")
    max_files: int = Field(description="With one prompt. 0 where the arena takes none.")
    max_megabytes: float


def attachment_rules(arena: Arena, *, named: bool = False) -> AttachmentRules:
    """A model of weight 0 is never drawn, but can be `named`."""
    settings = arena.config.attachments
    with arena.db.read() as session:
        pool = [c for c in active_contenders(arena, session) if c.config.takes_images and (named or c.weight)]
    return AttachmentRules(
        images=settings.max_files > 0 and len({contender.rated_id for contender in pool}) >= 2,
        max_files=settings.max_files,
        max_megabytes=settings.max_megabytes,
    )


def may_choose_models(request: Request) -> bool:
    """May query the database: do not call it on the event loop."""
    return get_arena(request).config.battles.named_mode == "everyone" or has_role(request, "analyst")


def require_named_mode(request: Request) -> None:
    if not may_choose_models(request):
        raise refusal(
            request,
            Forbidden(
                _("Only admins and analysts may choose the models in this arena."), code="named_mode_closed"
            ),
        )
