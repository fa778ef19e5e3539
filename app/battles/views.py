"""A battle as its voter may see it. One view feeds the page, the API and the voter's download."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.battles.failures import MESSAGES
from app.battles.lost_turns import fail_if_lost, is_quiet
from app.battles.records import models_of, own_battle, turns_of
from app.battles.voting import excluded_reason, feedback_version
from app.catalog import PublicModel
from app.context import Arena
from app.languages import _
from app.providers import CUT_OFF
from app.rating import Board
from app.texts import AttachmentView, Battle, Turn, answers_of
from app.vocabulary import OUTCOMES, Winner, describe_reason
from app.voters import Visitor
from app.votes import Vote


class TurnView(BaseModel):
    number: int
    status: Literal["answering", "done", "failed", "stopped"]
    prompt: str
    attachments: list[AttachmentView]
    a: str
    b: str
    cut_off_a: bool = Field(description="The answer was ended by a length limit or a filter.")
    cut_off_b: bool
    reasoning_a: str | None = Field(description="Only after the vote.")
    reasoning_b: str | None
    message: str | None = Field(description="Why the turn did not complete.")


class RatingView(BaseModel):
    """From the last Bradley-Terry board of all votes, with its 95% bootstrap interval."""

    method: str
    rating: float
    lower: float
    upper: float
    rank: int
    votes: int
    provisional: bool


class RevealedModel(BaseModel):
    name: str
    organization: str | None
    rating: RatingView | None


class VoteView(BaseModel):
    winner: Winner
    excluded_reason: str | None
    excluded_message: str | None
    tags: list[str]
    comment: str | None
    version: str = Field(description="Of the tags and the comment.")


class BattleView(BaseModel):
    id: str
    status: Literal["answering", "ready", "failed", "voted"]
    created_at: datetime
    blind: bool
    turns: list[TurnView] = Field(description="The completed turns, and the one being answered.")
    set_aside: TurnView | None = Field(
        description="The last turn, if it failed or was stopped. It can be retried."
    )
    unfinished_turns: list[TurnView] = Field(description="Every turn that failed or was stopped.")
    last_turn: int = Field(description="The number of the latest turn, whatever became of it.")
    can_follow_up: bool
    erased: bool
    model_a: RevealedModel | None = Field(description="After the vote, or where the voter chose the models.")
    model_b: RevealedModel | None
    vote: VoteView | None

    @property
    def has_images(self) -> bool:
        return any(file.kind == "image" for turn in self.turns for file in turn.attachments)


def battle_view(arena: Arena, visitor: Visitor, battle_id: str, board: Board | None) -> BattleView:
    with arena.db.read_consistently() as session:
        battle = own_battle(session, visitor, battle_id)
        turns = turns_of(session, battle_id)
        view = view_of(arena, session, battle, turns, board)
    if battle.status == "answering" and is_quiet(turns[-1].heartbeat_at) and fail_if_lost(arena, battle_id):
        return battle_view(arena, visitor, battle_id, board)
    return view


def view_of(
    arena: Arena, session: Session, battle: Battle, turns: Sequence[Turn], board: Board | None
) -> BattleView:
    voted = battle.vote_id is not None
    model_a = model_b = None
    if battle.is_revealed:
        model_a, model_b = (_model(model, board) for model in models_of(session, battle))
    views = [_turn(session, turn, voted) for turn in turns]
    kept = [view for view in views if view.status in ("done", "answering")]
    return BattleView(
        id=battle.id,
        status=battle.status,
        created_at=battle.created_at,
        blind=battle.blind,
        turns=kept,
        set_aside=views[-1] if views and views[-1] not in kept and not voted else None,
        unfinished_turns=[view for view in views if view not in kept],
        last_turn=views[-1].number if views else 0,
        can_follow_up=battle.status == "ready" and battle.completed_turns < arena.config.battles.max_turns,
        erased=battle.erased_at is not None,
        model_a=model_a,
        model_b=model_b,
        vote=_vote(session, battle) if voted else None,
    )


def _turn(session: Session, turn: Turn, voted: bool) -> TurnView:
    a, b = answers_of(session, turn)
    return TurnView(
        number=turn.number,
        status=turn.status,
        prompt=turn.prompt,
        attachments=list(map(AttachmentView.of, turn.attachments)),
        a=a,
        b=b,
        cut_off_a=turn.finish_a in CUT_OFF,
        cut_off_b=turn.finish_b in CUT_OFF,
        reasoning_a=turn.reasoning_a or None if voted else None,
        reasoning_b=turn.reasoning_b or None if voted else None,
        message=_(MESSAGES[turn.failure]) if turn.failure else None,
    )


def _model(model: PublicModel, board: Board | None) -> RevealedModel:
    rating = (
        RatingView(method=board.method, **vars(board[model.name])) if board and model.name in board else None
    )
    return RevealedModel(name=model.name, organization=model.organization, rating=rating)


def _vote(session: Session, battle: Battle) -> VoteView:
    vote = session.get_one(Vote, battle.vote_id)
    reason = excluded_reason(session, vote)
    return VoteView(
        winner=OUTCOMES[vote.outcome],
        excluded_reason=reason,
        excluded_message=describe_reason(reason) if reason else None,
        tags=battle.tags,
        comment=battle.comment,
        version=feedback_version(battle),
    )
