"""The operator's topics: how far the labelling has come, and correcting a vote."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import Form, Path, Query, Request, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.admin.frame import Admin, console_router
from app.admin.paging import page_of
from app.admin.replies import page, redirect
from app.auth import has_role
from app.catalog import ModelVersion
from app.context import Arena
from app.jobs import JobRun
from app.text import storable
from app.texts import Battle, Turn
from app.topics import JOB, RECENT, TopicSetback, correct_topics, summarize, topics_on_offer
from app.vocabulary import CATEGORY_SEPARATOR, TOPIC_PREFIX, categories_in
from app.votes import TOPICS, VoteTopics
from app.web import ArenaDep

_BATTLES_A_PAGE = 20
_PROMPT_CHARACTERS = 200

router = console_router("/topics")


@dataclass(frozen=True)
class TopicsCard:
    """A vote's topics, on its battle's page. None is where the model, or an admin, has said nothing."""

    offered: list[str]
    assigned: list[str] | None
    corrected: list[str] | None
    model: str | None
    setback: TopicSetback | None

    @classmethod
    def of(cls, arena: Arena, session: Session, vote_id: int) -> "TopicsCard":
        labels = session.get(VoteTopics, vote_id) or VoteTopics()
        assigned, corrected = (
            None if cell is None else categories_in(cell) for cell in (labels.assigned, labels.corrected)
        )
        model = session.scalar(select(ModelVersion.label).filter_by(id=labels.version_id))
        return cls(
            topics_on_offer(arena, labels), assigned, corrected, model, session.get(TopicSetback, vote_id)
        )


@router.get("")
def index(request: Request, arena: ArenaDep, topic: Annotated[str, Query(max_length=200)] = "") -> Response:
    with arena.db.read_consistently() as session:
        latest = partial(_latest, session, storable(topic))
        context = {
            "summary": summarize(arena, session),
            "job_error": has_role(request, "admin")
            and session.scalar(select(JobRun.error).filter_by(name=JOB.name)),
            "days": RECENT.days,
            "prefix": TOPIC_PREFIX,
            "topic": storable(topic),
            # Voters' texts are for admins alone.
            "battles": page_of(request, latest, _BATTLES_A_PAGE) if has_role(request, "admin") else None,
        }
    return page(request, "admin/topics.html", context)


@router.post("/votes/{vote_id}")
def correct(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    vote_id: Annotated[int, Path(ge=1, lt=2**63)],
    topics: Annotated[list[str], Form(default_factory=list)],
    undo: Annotated[bool, Form()] = False,
) -> Response:
    with arena.db.write() as session:
        correct_topics(arena, session, vote_id, None if undo else topics, by=admin)
        battle_id = session.scalar(select(Battle.id).filter_by(vote_id=vote_id))
    done = "The correction is undone." if undo else "The topics are saved."
    to = f"/admin/battles/{battle_id}" if battle_id else "/admin/topics"
    return redirect(request, to, f"{done} The boards follow at the next refit.")


def _latest(session: Session, topic: str, start: int, count: int) -> list[dict[str, object]]:
    first = select(func.substr(Turn.prompt, 1, _PROMPT_CHARACTERS))
    first = first.where(Turn.battle_id == Battle.id, Turn.status == "done").order_by(Turn.number).limit(1)
    query = select(
        Battle.id,
        Battle.created_at,
        first.scalar_subquery().label("prompt"),
        TOPICS.label("topics"),
        VoteTopics.corrected.is_not(None).label("corrected"),
    )
    query = query.join(VoteTopics, VoteTopics.vote_id == Battle.vote_id).where(TOPICS.is_not(None))
    if topic:
        bar = CATEGORY_SEPARATOR
        query = query.where((bar + TOPICS + bar).contains(bar + topic + bar, autoescape=True))
    rows = session.execute(query.order_by(VoteTopics.vote_id.desc()).offset(start).limit(count))
    return [row._asdict() | {"topics": categories_in(row.topics)} for row in rows]
