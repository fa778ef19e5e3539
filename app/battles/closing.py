"""Stores the end of a turn: completed, failed, stopped, or lost with its process."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.battles import labels
from app.battles.giveaways import gives_itself_away
from app.battles.opening import OpenTurn
from app.battles.records import turns_of
from app.catalog import Answer, contenders_by_id
from app.context import Arena
from app.db import now
from app.rating import count_style
from app.texts import Battle, Turn, answers_of, delete_pieces, with_documents
from app.votes import Exclusion


def complete_turn(arena: Arena, opened: OpenTurn, a: Answer, b: Answer) -> str:
    """Returns the turn's status, which is not "done" where it was stopped meanwhile."""
    counts = {
        f"{term}_{side}": count
        for side, answer in (("a", a), ("b", b))
        for term, count in count_style(answer.text)._asdict().items()
    }
    named_itself = any(
        gives_itself_away(answer.text, answer.contender.config, opened.sent_texts) for answer in (a, b)
    )
    category = labels.categories(opened.prompts, arena.config.battles.categories, opened.attached)
    language = labels.language(opened.prompts)
    with arena.db.write() as session:
        battle, turn = _record_calls(arena, session, opened, a, b)
        if turn is None or turn.status != "answering":
            return turn.status if turn else "stopped"
        assert a.finished and b.finished
        turn.status, turn.finished_at = "done", now()
        turn.answer_a, turn.reasoning_a, turn.finish_a = a.text, a.reasoning, a.finished.reason
        turn.answer_b, turn.reasoning_b, turn.finish_b = b.text, b.reasoning, b.finished.reason
        versions = (a.contender.version_id, b.contender.version_id)
        if versions != (battle.version_a_id, battle.version_b_id):
            (battle.version_a_id, battle.version_b_id), battle.pairing_probability = versions, None
        battle.status = "ready"
        battle.completed_turns += 1
        battle.style_counts = {
            name: battle.style_counts.get(name, 0) + count for name, count in counts.items()
        }
        battle.named_itself |= named_itself
        battle.category, battle.language = category, language
        delete_pieces(session, turn)
        return "done"


def fail_turn(
    arena: Arena, opened: OpenTurn, a: Answer, b: Answer, failure: str, shown: Sequence[str]
) -> str:
    """Keeps what the voter saw, and no more. Returns the turn's status."""
    # A follow-up that is set aside was still read, and the voter may go on to vote on the earlier turns.
    seen = zip(shown, (a, b), strict=True)
    gave_away = any(
        gives_itself_away(text, answer.contender.config, opened.sent_texts) for text, answer in seen
    )
    with arena.db.write() as session:
        battle, turn = _record_calls(arena, session, opened, a, b)
        if turn is None:
            return "stopped"
        if turn.status == "answering":
            _end(battle, turn, failure)
        turn.answer_a, turn.answer_b = ("", "") if failure == "reasoning_shown" else shown
        delete_pieces(session, turn)
        if gave_away and not opened.replaceable:
            _spoil(session, battle)
        return turn.status


def _spoil(session: Session, battle: Battle) -> None:
    """A voter can stop a turn and vote before the process that was answering it hears of that."""
    if battle.vote_id is not None and battle.blind and not battle.named_itself:
        session.add(Exclusion(vote_id=battle.vote_id, reason="named_itself"))
    battle.named_itself = True


def set_aside(session: Session, battle: Battle, turn: Turn, failure: str) -> None:
    """Ends a turn from outside, keeping the text that its own process has saved."""
    session.execute(select(Turn.id).filter_by(id=turn.id).with_for_update())  # after any save under way
    turn.answer_a, turn.answer_b = answers_of(session, turn)
    _end(battle, turn, failure)
    delete_pieces(session, turn)


def _end(battle: Battle, turn: Turn, failure: str) -> None:
    turn.status = "stopped" if failure == "stopped" else "failed"
    turn.failure, turn.finished_at = failure, now()
    battle.status = "ready" if battle.completed_turns else "failed"


def answering_turn(session: Session, battle_id: str) -> Turn | None:
    return session.scalar(select(Turn).where(Turn.battle_id == battle_id, Turn.status == "answering"))


def interrupt(arena: Arena, session: Session, battle: Battle, turn: Turn) -> None:
    """Fails a turn whose process has died, keeping what that last saved."""
    set_aside(session, battle, turn, "interrupted")
    seen = {battle.version_a_id: turn.answer_a, battle.version_b_id: turn.answer_b}
    models = contenders_by_id(arena, session, list(seen)) if battle.completed_turns else {}
    prompts = [with_documents(each.prompt, each.attachments) for each in turns_of(session, battle.id)]
    if any(gives_itself_away(seen[id_], model.config, prompts) for id_, model in models.items()):
        _spoil(session, battle)


def _record_calls(
    arena: Arena, session: Session, opened: OpenTurn, a: Answer, b: Answer
) -> tuple[Battle, Turn | None]:
    """The turn is None where its voter has erased it meanwhile."""
    battle = session.get_one(Battle, opened.battle_id, with_for_update=True)
    turn = session.get(Turn, opened.id)
    if turn is not None and turn.battle_id != battle.id:  # SQLite gives an erased row's id to a new one
        turn = None
    if turn is not None and turn.call_a_id is not None:  # an earlier try was committed, but never told so
        return battle, turn
    # Recording locks a model's row. Always going in one order keeps two turns from waiting for each other.
    in_order = sorted((a, b), key=lambda answer: answer.contender.model_id)
    calls = {answer: answer.record(arena, session, "battle", battle.id) for answer in in_order}
    if turn is not None:
        turn.call_a_id, turn.call_b_id = calls[a].id, calls[b].id
    return battle, turn
