"""The console's pages on the ledger, flagged voters and limits."""

from typing import Annotated, Literal

from fastapi import Form, Path, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.admin.frame import Admin, console_router
from app.admin.paging import paginate
from app.admin.replies import page, redirect
from app.auth import log_action
from app.catalog import public_models, spending_today
from app.context import Arena
from app.errors import UserError
from app.integrity import (
    INTEGRITY_WORDING,
    VoterReview,
    current_warnings,
    effect_of_voter,
    last_audit,
    reviews,
)
from app.jobs import JobRun, request_run
from app.rating.audit import described
from app.text import storable
from app.vocabulary import describe_reason
from app.voters import Voter, accepted_terms
from app.votes import Source, Vote, own_reason, select_votes
from app.web import ArenaDep

router = console_router("/integrity")
HOME = "/admin/integrity"
_SHOWN = {"waiting": reviews.UNDECIDED, "excluded": ("excluded",), "cleared": ("cleared",)}
_VOTES_A_PAGE = 20
_AFTER_UNDO = {
    "held": "This voter is held out again, and waits for a decision.",
    "flagged": "This voter is flagged again, and their votes count.",
    None: "This voter's votes count.",
}
Show = Literal["waiting", "excluded", "cleared"]


@router.get("")
def index(request: Request, arena: ArenaDep, show: Show = "waiting") -> Response:
    return _index(request, arena, show)


def _index(
    request: Request, arena: Arena, show: Show, typed: str = "", problem: str | None = None
) -> Response:
    with arena.db.read() as session:
        listed = (
            select(VoterReview, Voter.pseudonym)
            .join(Voter, Voter.id == VoterReview.voter_id)
            .where(VoterReview.state.in_(_SHOWN[show]))
            .order_by(VoterReview.state.desc(), VoterReview.voter_id.desc())
        )
        context = {
            "show": show,
            "typed": typed,
            "problem": problem,
            "found": paginate(request, session, listed),
            "last": last_audit(session),
            "run": session.get(JobRun, "audit"),
            "spent": spending_today(arena, session).total,
        }
    shared = {
        "warnings": current_warnings(arena),
        "config": arena.config,
        "describe_reason": describe_reason,
        "described": described,
        "say": INTEGRITY_WORDING.say_all,
    }
    return page(request, "admin/integrity.html", context | shared)


@router.post("/audit")
def audit_now(request: Request, arena: ArenaDep, admin: Admin) -> Response:
    with arena.db.write() as session:
        request_run(session, "audit")
        log_action(session, admin, "audit_asked")
    return redirect(request, HOME, "The audit has been asked for. Reload this page in a moment.")


@router.get("/voters")
def find_voter(request: Request, arena: ArenaDep, name: str = "", show: Show = "waiting") -> Response:
    try:
        with arena.db.read() as session:
            return redirect(request, _page_of(reviews.find_voter(session, name)))
    except UserError as error:
        return _index(request, arena, show, storable(name), error.message)


@router.get("/voters/{pseudonym}")
def show_voter(request: Request, arena: ArenaDep, pseudonym: str) -> Response:
    with arena.db.read_consistently() as session:
        voter = reviews.voter_named(session, pseudonym)
        votes = (
            select(Vote, own_reason())
            .join(Source, Source.id == Vote.source_id)
            .where(Vote.voter_id == voter.id, Source.active)
            # Not by the key alone, which tempts the planner to walk through everyone's votes.
            .order_by(Vote.created_at.desc().nulls_last(), Vote.id.desc())
        )
        review = session.get(VoterReview, voter.id)
        context = {
            "voter": voter,
            "accepted_terms": accepted_terms(session, Voter.id == voter.id),
            "review": review,
            "after_undo": review and reviews.state_after_undo(session, review),
            "effect": effect_of_voter(session, voter.id),
            "found": paginate(request, session, votes, _VOTES_A_PAGE),
            "models": public_models(session),
            "describe_reason": describe_reason,
            "say": INTEGRITY_WORDING.say_all,
            "max_note": reviews.MAX_NOTE_CHARACTERS,
        }
    return page(request, "admin/integrity_voter.html", context)


@router.post("/voters/{pseudonym}")
def decide(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    pseudonym: str,
    decision: Annotated[Literal["exclude", "clear", "undo"], Form()],
    note: Annotated[str, Form()] = "",
) -> Response:
    with arena.db.write() as session:
        voter = reviews.voter_named(session, pseudonym)
        if decision == "exclude":
            reviews.exclude_voter(session, voter.id, admin, note)
            outcome = "This voter's votes are left out."
        elif decision == "clear":
            reviews.clear_voter(session, voter.id, admin, note)
            outcome = "This voter's votes count, and no audit will hold them."
        else:
            state = reviews.undo_decision(session, voter.id, admin, note)
            outcome = f"The decision is undone. {_AFTER_UNDO[state]}"
    return redirect(request, _page_of(voter), f"{outcome} The boards follow at the next refit.")


@router.post("/votes/{vote_id}")
def decide_vote(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    vote_id: Annotated[int, Path(ge=1, lt=2**63)],
    decision: Annotated[Literal["exclude", "restore"], Form()],
    number: Annotated[int, Form(alias="page", ge=1, lt=10**7)] = 1,
) -> Response:
    with arena.db.write() as session:
        (reviews.exclude_vote if decision == "exclude" else reviews.restore_vote)(session, vote_id, by=admin)
        vote = session.get_one(Vote, vote_id)
        action = "Left out a vote" if decision == "exclude" else "Restored a vote"
        back = _back_from(session, vote) + (f"?page={number}" if number > 1 else "")
        of_vote, reason = select_votes(Vote.id, private=True)
        still = session.scalar(of_vote.where(Vote.id == vote_id, reason.is_not(None)))
    if decision == "restore" and still:
        message = f"{action}, but it still does not count: all of this voter's votes are left out."
        return redirect(request, back, message, tone="warning")
    return redirect(request, back, f"{action}. The boards follow at the next refit.")


def _page_of(voter: Voter) -> str:
    return f"{HOME}/voters/{voter.pseudonym}"


def _back_from(session: Session, vote: Vote) -> str:
    return HOME if vote.voter_id is None else _page_of(session.get_one(Voter, vote.voter_id))
