"""The console's pages of battles."""

from typing import Annotated

from fastapi import Query, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.admin.battle_search import (
    SHOWS,
    BattleFilters,
    Results,
    battle_pasted,
    categories,
    is_address,
    search,
)
from app.admin.blindness import OPEN_HOURS, concealed, own_voter_id
from app.admin.frame import Admin, MemberDep, console_router
from app.admin.paging import with_query
from app.admin.replies import page, redirect
from app.admin.rights import require_role
from app.admin.topic_pages import TopicsCard
from app.auth import log_action
from app.battles import TAGS, turns_of
from app.catalog import Call, Model, ModelVersion
from app.errors import NotFound, UserError
from app.markdown import render_answer
from app.studies.setup import places_for
from app.text import storable
from app.texts import UNUSED, Attachment, AttachmentView, Battle, answers_of
from app.vocabulary import OUTCOMES, describe_reason
from app.voters import Visitor, VisitorDep, Voter
from app.votes import IN_FORCE, Exclusion, Vote
from app.web import ArenaDep, get_arena, inert_file

router = console_router("/battles")
files_router = console_router("/attachments")


@router.get("")
def index(
    request: Request, arena: ArenaDep, visitor: VisitorDep, filters: Annotated[BattleFilters, Query()]
) -> Response:
    with arena.db.read() as session:
        if battle_id := battle_pasted(session, filters.q):
            return redirect(request, f"/admin/battles/{battle_id}")
        why_none = "This arena has no battle with this id." if is_address(filters.q) else None
        try:
            results = search(session, filters, own_voter_id(session, visitor))
        except UserError as error:  # shown under the form, which keeps what was typed
            if filters.after:
                raise
            results, why_none = Results([], None), error.message
        models = session.execute(
            select(Model.id, Model.name).where(Model.owner != "import").order_by(Model.name)
        ).all()
    context = {
        "filters": filters,
        "results": results,
        "why_none": why_none,
        "older": with_query(request, after=results.after) if results.after else None,
        "newest": with_query(request, after=None) if filters.after else None,
        "models": [tuple(model) for model in models],
        "shows": list(SHOWS.items()),
        "categories": categories(arena, filters.category),
    }
    more = "hx-request" in request.headers
    return page(request, "admin/battle_rows.html" if more else "admin/battles.html", context | {"more": more})


@router.get("/{battle_id}")
def show(request: Request, visitor: VisitorDep, battle_id: str) -> Response:
    return _battle_page(request, visitor, battle_id, revealed=False)


@router.post("/{battle_id}")
def reveal(request: Request, arena: ArenaDep, admin: Admin, visitor: VisitorDep, battle_id: str) -> Response:
    """Look at an open battle's models on purpose. If it is the admin's own, it stops being blind."""
    with arena.db.write() as session:
        battle = _battle(session, battle_id, lock=True)
        own = battle.voter_id == own_voter_id(session, visitor) and battle.vote_id is None
        if own:
            battle.blind = False
        log_action(session, admin, "own_battle_revealed" if own else "battle_revealed", battle=battle.id)
    return _battle_page(request, visitor, battle_id, revealed=True)


@files_router.get("/{attachment_id}")
def show_attachment(arena: ArenaDep, member: MemberDep, attachment_id: str) -> Response:
    """A battle's or a study's. An upload that was never sent is like a prompt that is still being typed."""
    with arena.db.read_consistently() as session:
        if not (
            file := session.scalar(select(Attachment).filter_by(id=storable(attachment_id)).where(~UNUSED))
        ):
            raise NotFound("There is no such attachment.")
        require_role(member, "viewer" if file.voter_id is None else "admin")
        return inert_file(file.content.data, file.content.media_type, file.name)


def _battle_page(request: Request, visitor: Visitor, battle_id: str, *, revealed: bool) -> Response:
    with get_arena(request).db.read_consistently() as session:
        battle, own_voter = _battle(session, battle_id), own_voter_id(session, visitor)
        hidden = not revealed and session.scalar(select(concealed(own_voter)).where(Battle.id == battle.id))
        # Errors, timings and reasoning name a model as surely as its name does.
        of_battle = select(Call).filter_by(purpose="battle", subject=battle.id).order_by(Call.id)
        calls = [] if hidden else session.scalars(of_battle).all()
        shown = (
            [] if hidden else [battle.version_a_id, battle.version_b_id, *(call.version_id for call in calls)]
        )
        vote = session.get(Vote, battle.vote_id) if battle.vote_id else None
        turns = turns_of(session, battle.id)
        context = {
            "battle": battle,
            "hidden": hidden,
            "own": battle.voter_id == own_voter,
            "voter": session.get_one(Voter, battle.voter_id),
            "turns": turns,
            "answers": {turn.id: dict(zip("ab", answers_of(session, turn), strict=True)) for turn in turns},
            "files": {turn.id: list(map(AttachmentView.of, turn.attachments)) for turn in turns},
            "calls": {call.id: call for call in calls},
            "versions": {
                v.id: v for v in session.scalars(select(ModelVersion).where(ModelVersion.id.in_(shown)))
            },
            "winner": OUTCOMES[vote.outcome] if vote else None,
            "reasons": _reasons(session, vote) if vote else [],
            "tags": [TAGS.get(tag, tag) for tag in battle.tags],
            "topics": TopicsCard.of(get_arena(request), session, vote.id) if vote else None,
            "copies": places_for(session, battle.id),
            "open_hours": OPEN_HOURS,
            "render_answer": render_answer,
        }
    return page(request, "admin/battle.html", context)


def _reasons(session: Session, vote: Vote) -> list[str]:
    its_own = (Exclusion.vote_id == vote.id) | (Exclusion.voter_id == vote.voter_id)
    reasons = set(session.scalars(select(Exclusion.reason).where(its_own, IN_FORCE)))
    sides = (session.get_one(ModelVersion, side) for side in (vote.version_a_id, vote.version_b_id))
    if len({version.rated_as_id or version.id for version in sides}) == 1:
        reasons.add("same_model")
    if not vote.blind:
        reasons.add("not_blind")
    return [describe_reason(reason) for reason in sorted(reasons)]


def _battle(session: Session, battle_id: str, *, lock: bool = False) -> Battle:
    if battle := session.get(Battle, storable(battle_id), with_for_update=lock or None):
        return battle
    raise NotFound("There is no such battle.")
