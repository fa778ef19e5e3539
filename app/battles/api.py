"""Battles as JSON."""

import json
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event
from pydantic import BaseModel, Field

from app.battles import my_battles
from app.battles.availability import Availability, availability, require_named_mode
from app.battles.pairing import choosable
from app.battles.service import BattlesDep
from app.battles.streaming.watching import Cursor, Update
from app.battles.views import BattleView
from app.battles.voting import TAGS, VoteReceipt, cast_vote, give_feedback
from app.errors import NotFound
from app.languages import _
from app.vocabulary import Winner
from app.voters import Terms, VisitorDep, accept_terms, terms_of
from app.web import ArenaDep, EventStream, renew_voter_token

router = APIRouter(prefix="/api/v1", tags=["battles"])

LastTurn = Annotated[
    int | None,
    Query(description="The `last_turn` that you read. A repeat acts once, and a newer turn gives 409."),
]
Version = Annotated[
    str | None, Query(max_length=100, description="The `version` that you read. A newer one gives 409.")
]


class Prompt(BaseModel):
    prompt: str
    attachments: list[str] = Field([], description="Ids from `POST /api/v1/attachments`.")


class NewBattle(Prompt):
    proof: str | None = Field(None, description="A solved challenge, where the arena asks for proof of work.")
    models: tuple[str, str] | None = Field(None, description="Choose the models. The vote will not count.")
    key: str | None = Field(
        None, max_length=100, description="Random. The same request with the same key starts one battle."
    )


class BattleId(BaseModel):
    id: str


class Ballot(BaseModel):
    winner: Winner


class Feedback(BaseModel):
    tags: list[str] = Field([], description=f"Any of: {', '.join(TAGS)}.")
    comment: str = ""


class Privacy(BaseModel):
    keeps_texts_private: bool


class Acceptance(BaseModel):
    version: str = Field(max_length=200, description="As `GET /api/v1/me/terms` gives it. Another gets 409.")


@router.get("/status")
def get_status(arena: ArenaDep) -> Availability:
    """Whether a battle can start."""
    return availability(arena)


@router.get("/side-by-side/models")
def list_model_choices(request: Request, arena: ArenaDep) -> list[str]:
    """The names that `models` takes when a battle starts."""
    require_named_mode(request)
    return list(choosable(arena))


@router.post("/battles", status_code=201)
async def start_battle(body: NewBattle, request: Request, battles: BattlesDep) -> BattleId:
    """Two anonymous models start to answer, and go on whether or not you listen."""
    if body.models:
        await run_in_threadpool(require_named_mode, request)
    return BattleId(id=await battles.start(body.prompt, body.proof, body.models, body.key, body.attachments))


@router.get("/battles/{id}")
def get_battle(id: str, battles: BattlesDep) -> BattleView:
    """Only for the battle's voter."""
    return battles.view(id)


@router.get("/battles/{id}/events", response_class=EventStream)
async def stream_battle(
    id: str, battles: BattlesDep, last_event_id: Annotated[str | None, Header()] = None
) -> Response:
    """The latest turn, from its start or from `Last-Event-ID`.

    Each `text` event has `turn`, and new text in `a` and `b`. The last event is `end`, with `turn` and its
    `status`: `done`, `failed` or `stopped`.
    """
    return EventStream(_events(await battles.watch(id, Cursor.parse(last_event_id))))


@router.post("/battles/{id}/turns", status_code=201)
async def follow_up(id: str, body: Prompt, battles: BattlesDep, last_turn: LastTurn = None) -> BattleId:
    """The same two models go on."""
    await battles.ask(id, body.prompt, last_turn, body.attachments)
    return BattleId(id=id)


@router.post("/battles/{id}/retry", status_code=201)
async def retry_turn(id: str, battles: BattlesDep, last_turn: LastTurn = None) -> BattleId:
    """Ask again the prompt of a turn that failed or was stopped."""
    await battles.ask(id, None, last_turn)
    return BattleId(id=id)


@router.post("/battles/{id}/stop", status_code=204)
async def stop_turn(id: str, battles: BattlesDep, last_turn: LastTurn = None) -> None:
    """Stop the answers under way, and set their turn aside."""
    await battles.stop(id, last_turn)


@router.post("/battles/{id}/skip", status_code=204)
async def skip_battle(id: str, battles: BattlesDep, last_turn: LastTurn = None) -> None:
    """Leave the battle with no vote."""
    await battles.stop(id, last_turn, skip=True)


@router.post("/battles/{id}/vote")
def vote(
    id: str, body: Ballot, arena: ArenaDep, visitor: VisitorDep, last_turn: LastTurn = None
) -> VoteReceipt:
    """Replies after the commit. The same vote again gets the same reply, and another vote gets 409."""
    return cast_vote(arena, visitor, id, body.winner, last_turn)


@router.put("/battles/{id}/feedback", status_code=204)
def set_feedback(
    id: str, body: Feedback, arena: ArenaDep, visitor: VisitorDep, version: Version = None
) -> None:
    """The reasons for a vote."""
    give_feedback(arena, visitor, id, body.tags, body.comment, version)


@router.get("/me")
def get_history(
    arena: ArenaDep, visitor: VisitorDep, page: Annotated[int, Query(ge=1)] = 1
) -> my_battles.History:
    """Your battles, newest first."""
    return my_battles.history(arena, visitor, page)


@router.get("/me/ranking")
def get_personal_ranking(arena: ArenaDep, visitor: VisitorDep) -> dict[str, Any]:
    """A board from your votes alone."""
    if (board := my_battles.personal_board(arena, visitor)) is None:
        raise NotFound(_("You have no blind votes yet."), code="no_votes")
    return board.to_dict()


@router.get("/me/download")
def download_history(arena: ArenaDep, visitor: VisitorDep, response: Response) -> my_battles.Download:
    """Everything that you wrote and were shown."""
    response.headers["content-disposition"] = 'attachment; filename="my-battles.json"'
    return my_battles.download(arena, visitor)


@router.put("/me/privacy", status_code=204)
def set_privacy(body: Privacy, arena: ArenaDep, visitor: VisitorDep, version: Version = None) -> None:
    """Keep your texts out of exports and releases, or let them in."""
    my_battles.keep_texts_private(arena, visitor, body.keeps_texts_private, version)


@router.get("/me/terms")
def get_terms(arena: ArenaDep, visitor: VisitorDep) -> Terms:
    """Whether you have to accept the operator's terms before you send a prompt."""
    return terms_of(arena, visitor)


@router.put("/me/terms", status_code=204)
def set_terms(body: Acceptance, arena: ArenaDep, visitor: VisitorDep) -> None:
    """Accept the terms at `/terms`."""
    accept_terms(arena, visitor, body.version)


@router.delete("/me", status_code=204)
def erase_me(request: Request, arena: ArenaDep, visitor: VisitorDep, version: Version = None) -> None:
    """Erase your texts and the link to your cookie or sign-in. Your votes stay, under a pseudonym."""
    my_battles.erase_voter(arena, visitor, version)
    renew_voter_token(request)


async def _events(updates: AsyncIterator[Update]) -> AsyncIterator[bytes]:
    async for update in updates:
        if update.end:
            name, data = "end", {"turn": update.cursor.turn, "status": update.end}
        elif update.a or update.b:
            name, data = "text", {"turn": update.cursor.turn, "a": update.a, "b": update.b}
        else:
            yield KEEPALIVE_COMMENT
            continue
        # Escaped to ASCII, since many clients take U+2028 and its like for the end of a line.
        yield format_sse_event(event=name, id=str(update.cursor), data_str=json.dumps(data))
