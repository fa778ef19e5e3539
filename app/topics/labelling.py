"""Has the model label the votes that wait. Each call is stored with its result, so a run can be cut off."""

import asyncio
import hashlib
import math
import time
from contextlib import aclosing
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from app.auth import log_action
from app.catalog import (
    Answer,
    Call,
    Contender,
    budget_spent,
    contender_named,
    safety_identifier,
    spending_today,
)
from app.context import Arena, Providers
from app.db import now
from app.errors import Unavailable
from app.exports import find_texts
from app.jobs import Job, Progress, request_run, silent, waiting_for
from app.notices import Notice
from app.topics.changes import assign_topics, note_setback, vote_is_kept
from app.topics.question import excerpt, question, read_reply
from app.topics.tables import TopicSetback
from app.topics.waiting import count, keep_list, topics_config, waiting
from app.votes import LIVE_SOURCE_ID, TopicList, Vote

JOB_NAME = "topics"
RECENT = timedelta(days=7)
_LOCK = "topics-labelling"
# A worker that shuts down waits for its jobs.
_JOB_SECONDS = 20
_FAILURES_TO_STOP = 3
_VOTES_AT_ONCE = 500


@dataclass
class Outcome:
    labelled: int = 0
    given_up: int = 0
    calls: int = 0
    cost: float = 0.0
    # Why it ended early, or left votes for another run.
    stopped: Unavailable | None = None


def label_recent(arena: Arena) -> None:
    """The job: recent live votes that have no topics, and were cast since the arena first had any."""
    if arena.config.topics is None:
        return
    with arena.db.write() as session:
        list_id = keep_list(session, arena.config.topics)
        since = max(session.scalars(select(func.min(TopicList.created_at))).one(), now() - RECENT)
    due = (TopicSetback.failed_calls == 0) | (TopicSetback.retry_at <= now())
    recent = (Vote.source_id == LIVE_SOURCE_ID) & (Vote.created_at >= since)
    with arena.db.lock(_LOCK, wait=False) as held:
        if not held:
            return
        run = _Run(arena, list_id, waiting(list_id, outdated=False, due=due).where(recent), silent)
        if run.total and run.contender.resting:
            raise Unavailable(f"{run.contender.label} is resting after failures, so votes wait for topics.")
        stopped = asyncio.run(run.all(_JOB_SECONDS)).stopped
    if stopped and stopped.code == "budget_spent":  # a cap that holds is no failure
        return
    if stopped and run.failures_in_a_row >= _FAILURES_TO_STOP:
        raise stopped
    with arena.db.read() as session:
        if kind := _outage(session, run.contender, waiting(list_id, outdated=False).where(recent)):
            raise Unavailable(f"{run.contender.label} failed ({kind}), so votes wait for topics.")
    if run.started < run.total:
        with arena.db.write() as session:
            request_run(session, JOB_NAME)


def _outage(session: Session, contender: Contender, votes: Select[Any]) -> str | None:
    """The last error's kind, where the last few calls failed and some of these votes wait for another try.

    A failing job is an alert. So one failed call is no failure, and a run with nothing due is no recovery.
    """
    failed = select(TopicSetback.vote_id).where(TopicSetback.failed_calls > 0)
    if not count(session, votes.where(Vote.id.in_(failed)).limit(1)):
        return None
    calls = select(Call.error_kind).filter_by(version_id=contender.version_id, purpose="topics")
    kinds = session.scalars(calls.order_by(Call.created_at.desc()).limit(_FAILURES_TO_STOP)).all()
    return kinds[0] if len(kinds) == _FAILURES_TO_STOP and all(kinds) else None


JOB = Job(JOB_NAME, 60, label_recent)


def label_all(
    arena: Arena, *, by: str, limit: int | None = None, retry: bool = False, progress: Progress = silent
) -> Outcome:
    """Every vote with no topics of today's list, newest first. `retry` takes in those that were given up."""
    config = topics_config(arena)
    with waiting_for(arena, _LOCK, progress):
        with arena.db.write() as session:
            list_id = keep_list(session, config)
            if retry:
                session.execute(delete(TopicSetback))
        run = _Run(arena, list_id, waiting(list_id, outdated=True), progress, limit)
        if run.total:
            with arena.db.write() as session:
                log_action(session, by, "topics_started", model=run.contender.label, votes=run.total)
        return asyncio.run(run.all())


class _Run:
    """Use only while holding the lock."""

    def __init__(
        self, arena: Arena, list_id: int, votes: Select[Any], progress: Progress, limit: int | None = None
    ) -> None:
        self.arena, self.config, self.list_id, self.progress = arena, topics_config(arena), list_id, progress
        self.votes = votes.order_by(Vote.id.desc())
        with arena.db.read() as session:
            self.contender = contender_named(arena, session, self.config.model)
            self.total = count(session, votes.limit(limit))
        self.outcome = Outcome()
        self.started = self.failures_in_a_row = 0
        self.deadline = math.inf
        # By a text's hash: votes that share a prompt cost one call, and get the same topics.
        self.known: dict[bytes, set[str]] = {}

    @property
    def goes_on(self) -> bool:
        in_time = time.monotonic() < self.deadline
        return in_time and self.started < self.total and self.failures_in_a_row < _FAILURES_TO_STOP

    async def all(self, seconds: float = math.inf) -> Outcome:
        if not self.total:
            return self.outcome
        async with aclosing(Providers(self.arena.settings)) as providers:
            await self._await_ready(providers)
            self.deadline, page = time.monotonic() + seconds, self.votes
            while self.goes_on and (ids := await asyncio.to_thread(self._ids, page)):
                page = self.votes.where(Vote.id < ids[-1])
                ids.reverse()
                try:
                    async with asyncio.TaskGroup() as workers:
                        for _ in range(self.config.at_once):
                            workers.create_task(self._take(ids, providers))
                except ExceptionGroup as group:
                    raise group.exceptions[0] from None
        return self.outcome

    async def _await_ready(self, providers: Providers) -> None:
        label, config = self.contender.label, self.contender.config
        while (found := await asyncio.to_thread(providers.readiness, config)).state == "preparing":
            self.progress(Notice("fetching", {"models": [label]}), None)
            await asyncio.sleep(0.5)
        if found.state != "ready":
            raise Unavailable(f"{label} is not ready. {found.message}")

    def _ids(self, votes: Select[Any]) -> list[int]:
        with self.arena.db.read() as session:
            return list(session.scalars(votes.limit(_VOTES_AT_ONCE)))

    async def _take(self, ids: list[int], providers: Providers) -> None:
        while ids and self.goes_on:
            self.progress(Notice("labelling"), self.started / self.total)
            self.started += 1
            try:
                await self._label(ids.pop(), providers)
            except Unavailable as refusal:
                self.outcome.stopped, self.deadline = refusal, -math.inf

    async def _label(self, vote_id: int, providers: Providers) -> None:
        while asked := await asyncio.to_thread(self._ask, vote_id):
            answer, text_hash = asked
            try:
                await answer.run(providers, self.arena.config.battles.max_answer_characters)
            except BaseException:
                self._keep(vote_id, answer, text_hash)  # it was paid for, as far as it came
                raise
            await asyncio.to_thread(self._keep, vote_id, answer, text_hash)
            self.outcome.calls += 1
            self.outcome.cost += answer.cost or 0.0
            if (error := answer.error) and error.is_outage and error.kind != "empty":
                self.failures_in_a_row += _FAILURES_TO_STOP if error.is_lasting else 1
                self.outcome.stopped = Unavailable(
                    f"{self.contender.label} failed ({error.kind}), so votes wait for topics. {error.fix}"
                )
                return
            self.failures_in_a_row = 0

    def _ask(self, vote_id: int) -> tuple[Answer, bytes] | None:
        """None where no call is needed, or allowed. Decided before each call, as a voter may opt out."""
        with self.arena.db.read_consistently() as session:
            found = session.execute(self.votes.add_columns(Vote.voter_id).where(Vote.id == vote_id)).first()
            if found is None:
                return None
            text = excerpt(_prompts(session, vote_id), self.config.max_characters)
            topics = self.known.get(text_hash := hashlib.sha256(text.encode()).digest()) if text else set()
            if topics is None:
                self._check_share_of_caps(session)
                setback = session.get(TopicSetback, vote_id)
                again = bool(setback and setback.list_id == self.list_id and setback.unreadable_replies)
                user = found.voter_id and safety_identifier(self.arena, found.voter_id)
                return Answer(
                    self.contender, [question(text, self.config.names, again=again)], user
                ), text_hash
        with self.arena.db.write() as session:
            if vote_is_kept(session, vote_id):
                self._assign(session, vote_id, topics)
        return None

    def _check_share_of_caps(self, session: Session) -> None:
        """The rest is kept for battles: labels can wait, and voters cannot."""
        model, share = self.contender, self.config.cap_share
        for cap, model_id, whose in (
            (self.arena.config.limits.daily_cap, None, "The arena"),
            (model.config.daily_cap, model.model_id, model.config.name),
        ):
            if cap is not None and spending_today(self.arena, session).has_reached(cap * share, model_id):
                raise budget_spent(
                    f"{whose} has spent {share:.0%} or more of its daily_cap, so labelling waits until "
                    "midnight UTC. That share is cap_share under [topics]."
                )

    def _keep(self, vote_id: int, answer: Answer, text_hash: bytes) -> None:
        whole = answer.finished is not None and answer.finished.reason not in ("cut_off", "filtered")
        topics = read_reply(answer.text, self.config.names) if whole else None
        with self.arena.db.write() as session:
            # A provider's words may quote the voter, and no erasure would find them here.
            answer.record(self.arena, session, "topics").error = None
            if not vote_is_kept(session, vote_id):
                return
            if topics is not None:
                self.known[text_hash] = topics
                self._assign(session, vote_id, topics)
            elif answer.finished or (answer.error and not answer.error.is_lasting):
                given_up = note_setback(session, vote_id, self.list_id, answer.error)
                self.outcome.given_up += given_up

    def _assign(self, session: Session, vote_id: int, topics: set[str]) -> None:
        assign_topics(session, vote_id, topics, self.contender.version_id, self.list_id)
        self.outcome.labelled += 1


def _prompts(session: Session, vote_id: int) -> list[str]:
    """Never the answers, so that a vote's topics cannot depend on its models."""
    texts = find_texts(session, [vote_id]).get(vote_id)
    return [each["content"] for each in (texts and texts.conversation_a) or () if each["role"] == "user"]
