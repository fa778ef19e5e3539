"""The console's forms that copy live battles into a study."""

from typing import Annotated, get_args

from fastapi import Form, Query, Request, Response
from pydantic import BaseModel
from sqlalchemy import select

from app.admin.battle_search import categories
from app.admin.frame import Admin, console_router
from app.admin.replies import page, redirect
from app.admin.studies.progress import HOME, BlankIsNone, connected_models
from app.catalog import Model
from app.context import Arena
from app.errors import UserError
from app.notices import counted
from app.studies import STUDY_WORDING, study_named
from app.studies.setup import (
    MAX_PROMPTS,
    NAME_PATTERN,
    BattleChoice,
    Copies,
    add_entrants,
    create_study,
    draft_addition,
    draft_study,
    stored_already,
)
from app.vocabulary import AttachmentKind
from app.web import ArenaDep

_OF_FILES = get_args(AttachmentKind)

router = console_router("")


class ChoiceForm(BaseModel):
    both_bad: bool = False
    lost_by: str = ""
    category: str = ""
    since: str = ""
    until: str = ""
    limit: Annotated[int | None, BlankIsNone] = None
    battle: str = ""
    # Of a new study.
    name: str = ""
    models: list[str] = []

    @property
    def choice(self) -> BattleChoice:
        lost_by, ids = ([each] if each else [] for each in (self.lost_by, self.battle))
        return BattleChoice(self.both_bad, lost_by, self.category, self.since, self.until, self.limit, ids)


@router.get("/studies/new/battles")
def new_page(request: Request, arena: ArenaDep, form: Annotated[ChoiceForm, Query()]) -> Response:
    return _form_page(request, arena, None, form)


@router.post("/studies/new/battles")
def create(request: Request, arena: ArenaDep, admin: Admin, form: Annotated[ChoiceForm, Form()]) -> Response:
    try:
        draft = draft_study(arena, form.name.strip(), form.choice, form.models)
        with arena.db.read() as session:
            if stored_already(session, draft):
                message = f"{draft.name} exists already, from these battles. This is it, unchanged."
                return redirect(request, f"{HOME}/{draft.name}", message, tone="info")
        create_study(arena, draft, by=admin)
    except UserError as error:
        return _form_page(request, arena, None, form, error)
    return _copied(request, f"{HOME}/{draft.name}", draft.name, draft.copies)


@router.get("/studies/{name}/battles")
def add_page(request: Request, arena: ArenaDep, name: str) -> Response:
    return _form_page(request, arena, name, ChoiceForm())


@router.post("/studies/{name}/battles")
def add(
    request: Request, arena: ArenaDep, admin: Admin, name: str, form: Annotated[ChoiceForm, Form()]
) -> Response:
    try:
        copies = _add(arena, name, form.choice, admin)
    except UserError as error:
        return _form_page(request, arena, name, form, error)
    return _copied(request, f"{HOME}/{name}", name, copies)


@router.post("/battles/{battle_id}/copy")
def add_one(
    request: Request, arena: ArenaDep, admin: Admin, battle_id: str, study: Annotated[str, Form()]
) -> Response:
    copies = _add(arena, study, BattleChoice(ids=[battle_id]), admin)
    return _copied(request, f"/admin/battles/{battle_id}", study, copies)


def _add(arena: Arena, name: str, choice: BattleChoice, admin: str) -> Copies:
    with arena.db.read() as session:
        study = study_named(session, name)
    addition = draft_addition(arena, study, battles=choice)
    add_entrants(arena, addition, by=admin)
    return addition.copies


def _copied(request: Request, address: str, name: str, copies: Copies) -> Response:
    said = f"Copied {counted(len(copies.prompts), 'prompt')} into {name}, masked. No model has been called."
    message = f"{said if copies.prompts else 'Nothing was copied.'} {STUDY_WORDING.say_all(copies.notices)}"
    return redirect(request, address, message.strip(), tone="info" if copies.notices else "success")


def _form_page(
    request: Request, arena: Arena, name: str | None, form: ChoiceForm, error: UserError | None = None
) -> Response:
    with arena.db.read() as session:
        if name:
            study_named(session, name)
        fought = session.scalars(select(Model.name).where(Model.owner != "import").order_by(Model.name)).all()
    context = {
        "name": name,
        "form": form,
        "error": error and error.message,
        "models": connected_models(arena),
        "fought": list(fought),
        # Battles with files are never copied.
        "categories": [each for each in categories(arena, form.category) if each not in _OF_FILES],
        "name_pattern": NAME_PATTERN,
        "most_prompts": MAX_PROMPTS,
    }
    return page(request, "admin/studies/from_battles.html", context, status=error.status if error else 200)
