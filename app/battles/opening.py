"""Stores the start of a turn: a new battle, a follow-up or a retry."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.battles import labels
from app.battles.admission.checks import make_room
from app.battles.attaching import Question, ids_of, own_attachments
from app.battles.availability import attachment_rules
from app.battles.pairing import DrawnPair, Pairing, chosen_pair, no_images
from app.battles.records import own_battle, turns_of
from app.battles.repeats import is_asked, is_started, require_latest
from app.catalog import Contender, contenders_by_id
from app.context import Arena
from app.db import take_turns
from app.errors import Conflict, UserError
from app.languages import _, ngettext
from app.providers import Message
from app.text import storable
from app.texts import Attachment, Battle, Turn, TurnAttachment, hold_attachments, kinds_of, user_message
from app.vocabulary import AttachmentKind
from app.voters import Visitor, ensure_voter


@dataclass(frozen=True)
class OpenTurn:
    """A stored turn that waits for its answers."""

    id: int
    battle_id: str
    number: int
    # The prompts of the completed turns, and this one's.
    prompts: list[str]
    # The kind of each attachment of those prompts.
    attached: list[AttachmentKind]
    contenders: tuple[Contender, Contender]
    conversations: tuple[list[Message], list[Message]]
    replaceable: bool
    voter_id: int

    @property
    def has_images(self) -> bool:
        return "image" in self.attached

    @property
    def sent_texts(self) -> list[str]:
        """The prompts with their documents."""
        return [message.content for message in self.conversations[0] if message.role == "user"]


def clean_prompt(arena: Arena, prompt: str) -> str:
    prompt = storable(prompt).replace("\r\n", "\n").strip("\n").rstrip()
    limit = arena.config.battles.max_prompt_characters
    if not prompt.strip("\u200b\u200c\u200d\u2060\ufeff \t\n"):
        raise UserError(
            _("The prompt is empty. Type something for the models to answer."), code="empty_prompt"
        )
    if len(prompt) > limit:
        raise UserError(
            ngettext(
                "The prompt has {n:,} character, and the limit is {limit:,}. Shorten it.",
                "The prompt has {n:,} characters, and the limit is {limit:,}. Shorten it.",
                len(prompt),
                limit=limit,
            ),
            code="prompt_too_long",
        )
    return prompt


def prompt_hash(arena: Arena, prompt: str, attachments: Sequence[Attachment] = ()) -> str:
    """The same words about another file are another prompt."""
    parts = [" ".join(prompt.casefold().split()), *sorted({each.sha256 for each in attachments})]
    return arena.lasting_hash("prompt", "\n".join(parts))[:32]


def open_battle(
    arena: Arena,
    pairing: Pairing,
    visitor: Visitor,
    battle_id: str,
    question: Question,
    models: tuple[str, str] | None,
) -> OpenTurn | None:
    """Returns None, as does `open_next_turn`, where the same request has been stored."""
    images = bool(question.message.images)
    pair = chosen_pair(arena, models, images) if models else _draw(arena, pairing, images)
    with arena.db.write() as session:
        take_turns(session, f"battle:{battle_id}")
        if is_started(session, battle_id):
            return None
        battle = Battle(
            id=battle_id,
            voter_id=ensure_voter(arena, session, visitor).id,
            blind=models is None,
            skipped_at=None,  # or adding the turn, which clears it, would update the row
            prompt_hash=prompt_hash(arena, question.prompt, question.attachments),
            category=labels.categories(
                [question.prompt], arena.config.battles.categories, kinds_of(question.attachments)
            ),
        )
        _assign(battle, pair)
        session.add(battle)
        session.flush()
        return _add_turn(arena, session, visitor, battle, [], question, (pair.a, pair.b))


def open_next_turn(
    arena: Arena,
    pairing: Pairing,
    visitor: Visitor,
    seen: Battle,
    question: Question,
    is_retry: bool,
    last_turn: int | None,
) -> OpenTurn | None:
    """A follow-up or a retry. A blind battle with nothing to vote on gets a fresh pair."""
    pair = (
        _draw(arena, pairing, bool(question.message.images)) if is_retry and seen.may_change_models else None
    )
    with arena.db.write() as session:
        battle = own_battle(session, visitor, seen.id, lock=True)
        turns = turns_of(session, seen.id)
        if not is_due(battle, turns, None if is_retry else question, last_turn):
            return None
        if not is_retry:
            _require_room_for_follow_up(arena, battle)
        elif pair and battle.may_change_models:
            _assign(battle, pair)
            return _add_turn(arena, session, visitor, battle, turns, question, (pair.a, pair.b))
        return _add_turn(
            arena, session, visitor, battle, turns, question, _same_models(arena, session, battle)
        )


def is_due(battle: Battle, turns: Sequence[Turn], follow_up: Question | None, last_turn: int | None) -> bool:
    """Whether to ask `follow_up`, or without one to retry the last turn. False for a repeat."""
    if is_asked(turns, last_turn, follow_up):
        return False
    require_latest(turns, last_turn, "ask")
    _require_idle(battle)
    if follow_up is None and turns[-1].status == "done":
        raise Conflict(_("The last turn completed, so there is nothing to retry."), code="nothing_to_retry")
    return True


def _draw(arena: Arena, pairing: Pairing, images: bool) -> DrawnPair:
    if images and not attachment_rules(arena).images:
        raise no_images(_("This arena has no two models that take images. Remove the image."))
    return pairing.draw(images)


def _require_idle(battle: Battle) -> None:
    if battle.status == "voted":
        raise Conflict(
            _("This battle has been voted on, so it is over. Start a new one."), code="already_voted"
        )
    if battle.erased_at is not None:
        raise Conflict(_("This battle's texts have been erased. Start a new one."), code="erased")
    if battle.status == "answering":
        raise Conflict(_("The models are still answering. Wait for them, or stop them."), code="answering")


def _require_room_for_follow_up(arena: Arena, battle: Battle) -> None:
    if battle.status == "failed":
        raise Conflict(_("The first turn did not complete. Retry it, or start a new battle."), code="failed")
    if battle.completed_turns >= (limit := arena.config.battles.max_turns):
        raise Conflict(
            ngettext(
                "A battle has at most {n:,} turn. Vote, and start another.",
                "A battle has at most {n:,} turns. Vote, and start another.",
                limit,
            ),
            code="too_many_turns",
        )


def _assign(battle: Battle, pair: DrawnPair) -> None:
    battle.version_a_id, battle.version_b_id = pair.a.version_id, pair.b.version_id
    battle.pairing_probability = pair.probability


def _same_models(arena: Arena, session: Session, battle: Battle) -> tuple[Contender, Contender]:
    found = contenders_by_id(arena, session, [battle.version_a_id, battle.version_b_id])
    if len(found) < 2:
        raise Conflict(
            _("One of this battle's models has left the arena, so it cannot go on."), code="model_gone"
        )
    return found[battle.version_a_id], found[battle.version_b_id]


def _require_room_for_images(arena: Arena, images: int, models: tuple[Contender, Contender]) -> None:
    if images > (limit := arena.config.attachments.max_images_per_battle):
        raise UserError(
            ngettext(
                "A battle takes at most {n:,} image, and this would make {images:,}.",
                "A battle takes at most {n:,} images, and this would make {images:,}.",
                limit,
                images=images,
            ),
            code="too_many_attachments",
        )
    # The words are the same whichever of the two it is, or both.
    if images and not all(model.config.takes_images for model in models):
        raise no_images(
            _(
                "This battle cannot go on with an image. Remove it, or use it in a new battle, which "
                "draws models that take images."
            )
        )


def _add_turn(
    arena: Arena,
    session: Session,
    visitor: Visitor,
    battle: Battle,
    earlier: Sequence[Turn],
    question: Question,
    models: tuple[Contender, Contender],
) -> OpenTurn:
    done = [past for past in earlier if past.status == "done"]
    attached = [kind for asked in done for kind in kinds_of(asked.attachments)] + kinds_of(
        question.attachments
    )
    _require_room_for_images(arena, attached.count("image"), models)
    make_room(arena, session)
    turn = Turn(battle_id=battle.id, number=len(earlier) + 1, status="answering", prompt=question.prompt)
    battle.status, battle.skipped_at = "answering", None
    session.add(turn)
    session.flush()
    if question.attachments:
        hold_attachments(session)  # they may have been removed since they were read
        for position, each in enumerate(own_attachments(session, visitor, ids_of(question.attachments))):
            session.add(TurnAttachment(turn_id=turn.id, position=position, attachment_id=each.id))
    a: list[Message] = []
    b: list[Message] = []
    for past in done:
        asked = user_message(past.prompt, past.attachments)
        a += asked, Message("assistant", past.answer_a)
        b += asked, Message("assistant", past.answer_b)
    return OpenTurn(
        id=turn.id,
        battle_id=battle.id,
        number=turn.number,
        prompts=[*(past.prompt for past in done), question.prompt],
        attached=attached,
        contenders=models,
        conversations=([*a, question.message], [*b, question.message]),
        replaceable=battle.may_change_models,
        voter_id=battle.voter_id,
    )
