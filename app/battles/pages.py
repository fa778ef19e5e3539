"""The pages on which a battle starts, runs and is voted on.

htmx gets back the parts of the page that changed. The same forms work without it, by a redirect.
"""

import secrets
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse

from app.battles import my_battles
from app.battles.availability import attachment_rules, availability, may_choose_models, require_named_mode
from app.battles.pairing import choosable
from app.battles.service import BattlesDep, VoterBattles
from app.battles.streaming.page_stream import battle_events
from app.battles.views import BattleView
from app.battles.voting import MAX_COMMENT_CHARACTERS, TAGS, cast_vote, give_feedback
from app.errors import UserError
from app.markdown import render_answer
from app.vocabulary import Winner
from app.voters import VisitorDep, accept_terms, terms_of
from app.web import ArenaDep, EventStream, get_arena, render, render_text

router = APIRouter(include_in_schema=False)

Text = Annotated[str, Form()]
Mode = Annotated[Literal["blind", "named"], Form()]
Attached = Annotated[list[str] | None, Form()]
# The version of the terms whose box was ticked.
Ticked = Annotated[str, Form(max_length=200)]
LastTurn = Annotated[int | None, Form()]
Version = Annotated[str | None, Form(max_length=100)]


@router.get("/")
def home(
    request: Request, battles: BattlesDep, edit: str | None = None, skipped: str | None = None
) -> Response:
    """`edit` names a battle whose prompt got no answers, to be changed and sent again."""
    earlier = battles.view(edit) if edit else None
    context = _start_context(battles, earlier, skipped)
    return render(request, "battles/home.html", context | {"may_choose": may_choose_models(request)})


@router.get("/side-by-side")
def side_by_side(
    request: Request, battles: BattlesDep, edit: str | None = None, skipped: str | None = None
) -> Response:
    """It offers the models of the battle named by `edit`, or else those that the voter chose last."""
    require_named_mode(request)
    earlier = battles.view(edit) if edit else None
    if earlier and earlier.model_a and earlier.model_b:
        wanted = [earlier.model_a.name, earlier.model_b.name]
    else:
        wanted = my_battles.last_chosen_models(battles.arena, battles.visitor)
    choices = list(choosable(battles.arena))
    spare = (name for name in choices if name not in wanted)
    context = _start_context(battles, earlier, skipped) | {
        "rules": attachment_rules(battles.arena, named=True),
        "choices": choices,
        "chosen": [name if name in choices else next(spare, None) for name in wanted] or choices[:2],
        "missing": [name for name in wanted if name not in choices],
    }
    return render(request, "battles/side_by_side.html", context)


@router.get("/battles/availability")
def poll_availability(request: Request, arena: ArenaDep) -> Response:
    return render(request, "battles/availability.html", {"availability": availability(arena)})


@router.post("/battles")
async def start(
    request: Request,
    battles: BattlesDep,
    prompt: Text = "",
    proof: Text = "",
    model_a: Text = "",
    model_b: Text = "",
    mode: Mode = "blind",
    private: Annotated[bool, Form()] = False,
    key: Annotated[str | None, Form(max_length=100)] = None,
    attachments: Attached = None,
    terms: Ticked = "",
) -> Response:
    models = (model_a, model_b) if mode == "named" or model_a or model_b else None
    if models:
        await run_in_threadpool(require_named_mode, request)
    if private:  # No tick is no choice: the voter may have opted out since this page was loaded.
        await run_in_threadpool(my_battles.keep_texts_private, battles.arena, battles.visitor, private)
    await _accept(battles, terms)
    battle_id = await battles.start(prompt, proof or None, models, key, attachments or ())
    return _go_to(request, f"/battles/{battle_id}")


@router.get("/battles/{id}")
def show(id: str, request: Request, battles: BattlesDep, seen: str = "") -> Response:
    battle = battles.view(id)
    if not _from_htmx(request):
        rules = attachment_rules(battles.arena, named=not battle.blind)
        terms = terms_of(battles.arena, battles.visitor)
        return HTMLResponse(_draw(request, battle, "battles/battle.html", rules=rules, terms=terms))
    # Drawing the same buttons again could swallow the click that brought the window to the front.
    return Response(status_code=204) if seen == _stage(battle) else HTMLResponse(_draw(request, battle))


@router.get("/battles/{id}/stream")
async def stream(id: str, turn: int, request: Request, battles: BattlesDep) -> Response:
    updates = await battles.watch(id)
    return EventStream(battle_events(updates, turn, lambda: _draw(request, battles.view(id))))


@router.post("/battles/{id}/turns")
async def follow_up(
    id: str,
    request: Request,
    battles: BattlesDep,
    prompt: Text = "",
    last_turn: LastTurn = None,
    attachments: Attached = None,
    terms: Ticked = "",
) -> Response:
    await _accept(battles, terms)
    await battles.ask(id, prompt, last_turn, attachments or ())
    return await run_in_threadpool(_changed, request, battles, id)


@router.post("/battles/{id}/retry")
async def retry(
    id: str, request: Request, battles: BattlesDep, last_turn: LastTurn = None, terms: Ticked = ""
) -> Response:
    await _accept(battles, terms)
    await battles.ask(id, None, last_turn)
    return await run_in_threadpool(_changed, request, battles, id)


@router.post("/battles/{id}/stop")
async def stop(id: str, request: Request, battles: BattlesDep, last_turn: LastTurn = None) -> Response:
    await battles.stop(id, last_turn)
    return await run_in_threadpool(_changed, request, battles, id)


@router.post("/battles/{id}/skip")
async def skip(
    id: str, request: Request, battles: BattlesDep, mode: Mode = "blind", last_turn: LastTurn = None
) -> Response:
    await battles.stop(id, last_turn, skip=True)
    start_page = "/" if mode == "blind" else "/side-by-side"
    return _go_to(request, f"{start_page}?skipped={id}")


@router.post("/battles/{id}/vote")
def vote(
    id: str,
    request: Request,
    battles: BattlesDep,
    winner: Annotated[Winner, Form()],
    last_turn: LastTurn = None,
) -> Response:
    cast_vote(battles.arena, battles.visitor, id, winner, last_turn)
    return _changed(request, battles, id)


@router.post("/battles/{id}/feedback")
def feedback(
    id: str,
    request: Request,
    arena: ArenaDep,
    visitor: VisitorDep,
    tags: Annotated[list[str] | None, Form()] = None,
    comment: Text = "",
    version: Version = None,
) -> Response:
    version = give_feedback(arena, visitor, id, tags or [], comment, version)
    if _from_htmx(request):
        return render(request, "battles/reasons_saved.html", {"version": version})
    return _go_to(request, f"/battles/{id}")


async def _accept(battles: VoterBattles, ticked: str) -> None:
    if ticked:
        await run_in_threadpool(accept_terms, battles.arena, battles.visitor, ticked)


def _start_context(
    battles: VoterBattles, earlier: BattleView | None, skipped_id: str | None
) -> dict[str, object]:
    skipped = None
    if skipped_id:
        with suppress(UserError):  # The address may have been shared, or the battle erased.
            skipped = battles.view(skipped_id)
    return {
        "availability": availability(battles.arena),
        "key": secrets.token_urlsafe(16),
        "history": my_battles.history(battles.arena, battles.visitor),
        "prompt": earlier.set_aside.prompt if earlier and earlier.set_aside else "",
        "files": earlier.set_aside.attachments if earlier and earlier.set_aside else [],
        "rules": attachment_rules(battles.arena),
        "skipped": skipped,
        "terms": terms_of(battles.arena, battles.visitor),
    }


def _stage(battle: BattleView) -> str:
    stage = f"{battle.status}-{battle.last_turn}"
    return f"{stage}-{battle.vote.version}" if battle.vote else stage


def _draw(request: Request, battle: BattleView, template: str = "battles/update.html", **more: object) -> str:
    context = more | {
        "battle": battle,
        "stage": _stage(battle),
        "render_answer": render_answer,
        "ratings_are_public": get_arena(request).config.ratings.public,
        "tags": TAGS,
        "max_comment": MAX_COMMENT_CHARACTERS,
    }
    return render_text(request, template, context)


def _changed(request: Request, battles: VoterBattles, battle_id: str) -> Response:
    if _from_htmx(request):
        return HTMLResponse(_draw(request, battles.view(battle_id)))
    return _go_to(request, f"/battles/{battle_id}")


def _go_to(request: Request, path: str) -> Response:
    return Response(headers={"hx-redirect": path}) if _from_htmx(request) else RedirectResponse(path, 303)


def _from_htmx(request: Request) -> bool:
    return request.headers.get("hx-request-type") == "partial"
