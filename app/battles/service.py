"""What a voter does to get answers. Pages and the API both call this."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import IO, Annotated, TypeVarTuple

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import func, select

from app.battles import opening, repeats
from app.battles.admission.checks import admit
from app.battles.attaching import Question, Uploads, ids_of, question_of
from app.battles.closing import answering_turn, set_aside
from app.battles.opening import OpenTurn
from app.battles.pairing import Pairing
from app.battles.records import own_battle, turns_of
from app.battles.streaming.running_turns import RunningTurns
from app.battles.streaming.watching import Cursor, Update, watch_running, watch_stored
from app.battles.views import BattleView, battle_view
from app.context import Arena
from app.db import now
from app.languages import ENGLISH, speaking
from app.leaderboard import LatestBoard
from app.providers import Message
from app.texts import AttachmentView, Battle, Turn
from app.voters import Visitor, VisitorDep
from app.web import ArenaDep

Rest = TypeVarTuple("Rest")


class Battles:
    """What a web process keeps for all its battles. `app.main` makes it."""

    def __init__(self, arena: Arena) -> None:
        self.board = LatestBoard(arena)
        self.pairing = Pairing(arena, self.board)
        self.turns = RunningTurns(arena)
        self.uploads = Uploads(arena)


@dataclass(frozen=True)
class VoterBattles:
    """The battles of the visitor who sent a request. Another voter's are refused."""

    arena: Arena
    visitor: Visitor
    _shared: Battles

    def view(self, battle_id: str) -> BattleView:
        board = self._shared.board.read() if self.arena.config.ratings.public else None
        return battle_view(self.arena, self.visitor, battle_id, board)

    async def attach(self, file: IO[bytes], name: str) -> AttachmentView:
        return await self._shared.uploads.add(self.visitor, file, name)

    async def start(
        self,
        prompt: str,
        proof: str | None,
        models: tuple[str, str] | None,
        key: str | None,
        attachments: Sequence[str] = (),
    ) -> str:
        """Returns the battle's id. Naming `models` makes it a side-by-side, which is not blind."""
        arena, visitor = self.arena, self.visitor
        prompt = opening.clean_prompt(arena, prompt)
        battle_id = repeats.battle_id_for(arena, visitor, key, prompt, models, attachments)
        # A repeat is recognised before admission, so that it needs no new proof and meets no limit.
        if key is None or not await run_in_threadpool(self._is_started, battle_id):
            question = await self._question(prompt, attachments)
            await admit(arena, visitor, question.message, proof=proof)
            await self._open(opening.open_battle, battle_id, question, models)
        return battle_id

    async def ask(
        self, battle_id: str, follow_up: str | None, last_turn: int | None, attachments: Sequence[str] = ()
    ) -> None:
        """The next turn: `follow_up`, or without one a retry of the last prompt."""
        question = None
        if follow_up is not None:
            question = await self._question(opening.clean_prompt(self.arena, follow_up), attachments)
        battle, turns = await run_in_threadpool(self._read, battle_id)
        if opening.is_due(battle, turns, question, last_turn):
            question = question or await self._question(turns[-1].prompt, ids_of(turns[-1].attachments))
            await admit(self.arena, self.visitor, question.message, battle=battle)
            await self._open(opening.open_next_turn, battle, question, follow_up is None, last_turn)

    async def stop(self, battle_id: str, last_turn: int | None, *, skip: bool = False) -> None:
        """Set aside the turn that is being answered, if any. A skip also leaves the battle with no vote."""
        number = await run_in_threadpool(self._store_stop, battle_id, last_turn, skip)
        # Where another process answers, it notices at its next save.
        if number and (running := self._shared.turns.find(battle_id, number)):
            await running.stop()

    async def watch(self, battle_id: str, after: Cursor | None = None) -> AsyncIterator[Update]:
        """The latest turn's text, from its start or from `after`, and then its end.

        A battle that is not the visitor's is refused here, before any response has begun.
        """
        number = await run_in_threadpool(self._latest_turn, battle_id)
        position = after.position if after and after.turn == number else 0
        if running := self._shared.turns.find(battle_id, number):
            return watch_running(running, position)
        return watch_stored(self.arena, battle_id, Cursor(number, position))

    async def _question(self, prompt: str, attachments: Sequence[str]) -> Question:
        if not attachments:
            return Question(prompt, [], Message("user", prompt))
        return await run_in_threadpool(question_of, self.arena, self.visitor, prompt, attachments)

    async def _open(
        self, store: Callable[[Arena, Pairing, Visitor, *Rest], OpenTurn | None], *rest: *Rest
    ) -> None:
        if opened := await run_in_threadpool(store, self.arena, self._shared.pairing, self.visitor, *rest):
            # The task would keep this request's language, for all that it stores and logs.
            with speaking(ENGLISH):
                self._shared.turns.launch(opened)

    def _store_stop(self, battle_id: str, last_turn: int | None, skip: bool) -> int | None:
        with self.arena.db.write() as session:
            battle = own_battle(session, self.visitor, battle_id, lock=True)
            repeats.require_latest(turns_of(session, battle_id), last_turn, "skip" if skip else "stop")
            if skip and battle.status != "voted":
                battle.skipped_at = battle.skipped_at or now()
            if (turn := answering_turn(session, battle_id)) is None:
                return None
            set_aside(session, battle, turn, "stopped")
            return turn.number

    def _is_started(self, battle_id: str) -> bool:
        with self.arena.db.read() as session:
            return repeats.is_started(session, battle_id)

    def _read(self, battle_id: str) -> tuple[Battle, list[Turn]]:
        with self.arena.db.read_consistently() as session:
            return own_battle(session, self.visitor, battle_id), turns_of(session, battle_id)

    def _latest_turn(self, battle_id: str) -> int:
        with self.arena.db.read() as session:
            own_battle(session, self.visitor, battle_id)
            return session.scalar(select(func.max(Turn.number)).where(Turn.battle_id == battle_id)) or 0


async def _voter_battles(request: Request, arena: ArenaDep, visitor: VisitorDep) -> VoterBattles:
    return VoterBattles(arena, visitor, request.app.state.battles)


BattlesDep = Annotated[VoterBattles, Depends(_voter_battles)]
