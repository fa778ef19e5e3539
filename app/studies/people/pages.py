"""The page on which invited people vote. Its forms work with htmx and without."""

from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from app.auth import try_token
from app.errors import TooMany
from app.markdown import render_answer
from app.studies.people import voting
from app.studies.people.invitations import PATH, open_invitation
from app.studies.people.platforms import MAX_ID_LENGTH, platform_id_among
from app.studies.tables import Invitation
from app.vocabulary import Winner
from app.voters import Visitor, VisitorDep
from app.web import ArenaDep, get_arena, inert_file, render

router = APIRouter(prefix=PATH, include_in_schema=False)
# What the page says of the last choice.
Note = Literal["overruled", "skipped", "too_fast", "withdrawn"]


@dataclass(frozen=True)
class Arrival:
    """Who has come, through which link. An id stays in every address, so that each tab keeps its own."""

    visitor: Visitor
    token: str
    id_param: str | None
    platform_id: str | None

    @property
    def path(self) -> str:
        return f"{PATH}/{self.token}"

    def query(self, note: Note | None = None) -> str:
        given = {self.id_param: self.platform_id, "note": note}
        query = urlencode({name: value for name, value in given.items() if name and value})
        return query and f"?{query}"

    def address(self, ending: str = "", note: Note | None = None) -> str:
        return self.path + ending + self.query(note)


def _arrival(token: str, request: Request, arena: ArenaDep, visitor: VisitorDep) -> Arrival:
    def look_up() -> Invitation:
        with arena.db.read() as session:
            return open_invitation(session, token)

    name = try_token(request, "invitation", token, look_up).id_param
    return Arrival(visitor, token, name, name and platform_id_among(request.query_params.getlist(name)))


ArrivalDep = Annotated[Arrival, Depends(_arrival)]


@router.get("/{token}")
def show(request: Request, who: ArrivalDep, note: Note | None = None) -> Response:
    if who.id_param and not who.platform_id:
        given = request.query_params.get(who.id_param, "")[:MAX_ID_LENGTH]
        given = "" if "%" in given else given  # the platform's unfilled placeholder, which nobody typed
        return render(request, "studies/ask_id.html", {"who": who, "given": given, "longest": MAX_ID_LENGTH})
    return _draw(request, who, "studies/page.html", False, note)


@router.get("/{token}/attachments/{attachment_id}")
def show_attachment(attachment_id: str, arena: ArenaDep, who: ArrivalDep) -> Response:
    with arena.db.read_consistently() as session:
        file = voting.shown_file(session, who.visitor, who.token, attachment_id, who.platform_id)
        return inert_file(file.content.data, file.content.media_type, file.name)


@router.post("/{token}/next")
def begin(
    request: Request, arena: ArenaDep, who: ArrivalDep, extra: Annotated[bool, Form()] = False
) -> Response:
    voting.next_pair(arena, who.visitor, who.token, who.platform_id, extra=extra)
    return _changed(request, who, extra)


@router.post("/{token}/pairs/{showing_id}")
def vote(
    showing_id: str,
    request: Request,
    arena: ArenaDep,
    who: ArrivalDep,
    winner: Annotated[Winner | None, Form()] = None,
    extra: Annotated[bool, Form()] = False,
) -> Response:
    """With no winner, the pair is skipped."""
    note: Note | None = None
    try:
        if not voting.cast_vote(arena, who.visitor, who.token, showing_id, winner, who.platform_id):
            note = "overruled"
        elif winner is None:
            note = "skipped"
    except voting.PairWithdrawn:
        note = "withdrawn"
    try:
        voting.next_pair(arena, who.visitor, who.token, who.platform_id, extra=extra)
    except TooMany:  # an error would pass for a refusal of the vote, which is stored
        note = note if note in ("overruled", "withdrawn") else "too_fast"
    return _changed(request, who, extra, note)


def _changed(request: Request, who: Arrival, extra: bool, note: Note | None = None) -> Response:
    if "hx-request" in request.headers:
        return _draw(request, who, "studies/step.html", extra, note)
    return RedirectResponse(who.address(note=note), 303)


def _draw(request: Request, who: Arrival, template: str, extra: bool, note: Note | None) -> Response:
    context = {
        "standing": voting.standing(get_arena(request), who.visitor, who.token, who.platform_id),
        "who": who,
        "extra": extra,
        "note": note,
        "render_answer": render_answer,
    }
    return render(request, template, context)
