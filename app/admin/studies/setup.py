"""The console's forms for making a study and for adding to one."""

from pathlib import PurePath, PureWindowsPath
from typing import Annotated, Any

from fastapi import Form, Request, Response, UploadFile
from pydantic import BaseModel

from app.admin.data import FIELDS
from app.admin.frame import Admin, accepts_upload, console_router
from app.admin.replies import page, redirect
from app.admin.studies.progress import HOME, BlankIsNone, connected_models
from app.context import Arena
from app.errors import UserError
from app.formats import ReadOptions
from app.notices import Notice, listed
from app.prompt_files import PROMPT_FILE_WORDING, File, parse_prompt_map
from app.studies import MAX_SHOTS, Posing, Reading, study_named
from app.studies.setup import (
    MAX_OVERLAP_VOTERS,
    MAX_SAMPLES,
    NAME_PATTERN,
    Asking,
    Overlap,
    add_entrants,
    create_study,
    draft_addition,
    draft_study,
    read_examples,
    read_variant,
    stored_already,
)
from app.text import storable
from app.web import ArenaDep

MAX_UPLOAD_BYTES = 256 * 2**20

router = console_router("/studies")


class EntrantsForm(BaseModel):
    models: list[str] = []
    answers: list[UploadFile | str] = []
    system_prompts: list[UploadFile | str] = []
    samples: Annotated[int | None, BlankIsNone] = None
    reuse: bool = False
    mapping: str = ""
    encoding: str = ""
    sheet: str = ""

    def files(self, uploads: list[UploadFile | str]) -> list[File]:
        options = ReadOptions(
            mapping=parse_prompt_map(self.mapping.splitlines()),
            encoding=self.encoding.strip() or None,
            sheet=self.sheet.strip() or None,
        )
        chosen = (each for each in uploads if not isinstance(each, str))
        return [
            File(each.file, storable(PureWindowsPath(each.filename).name)[-200:], options)
            for each in chosen
            if each.filename
        ]

    def asking(self, notices: list[Notice]) -> Asking:
        files = self.files(self.system_prompts)
        variants = [read_variant(PurePath(file.name).stem, file, notices) for file in files]
        return Asking(variants, self.samples, self.reuse)


class NewStudy(EntrantsForm):
    name: str = ""
    prompts: UploadFile | str = ""
    attachments: UploadFile | str = ""
    overlap_percent: float = 100 * Overlap.share
    overlap_voters: int = Overlap.voters
    shots: Annotated[int | None, BlankIsNone] = None
    examples: UploadFile | str = ""
    read: Reading = "reply"

    def posing(self, arena: Arena, notices: list[Notice]) -> Posing:
        files = self.files([self.examples])
        return Posing(self.shots or 0, read_examples(arena, files[0], notices) if files else (), self.read)


@router.get("/new")
def new_page(request: Request, arena: ArenaDep) -> Response:
    return _form_page(request, arena, "new", NewStudy())


@router.post("")
@accepts_upload(MAX_UPLOAD_BYTES)
def create(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    form: Annotated[NewStudy, Form(media_type="multipart/form-data")],
) -> Response:
    notices: list[Notice] = []
    try:
        if not (prompts := form.files([form.prompts])):
            raise UserError("Choose a file of prompts.")
        overlap, asking = Overlap(form.overlap_percent / 100, form.overlap_voters), form.asking(notices)
        answers = form.files(form.answers)
        files, posing = next(iter(form.files([form.attachments])), None), form.posing(arena, notices)
        draft = draft_study(
            arena, form.name.strip(), prompts[0], form.models, answers, overlap, asking, files, posing
        )
        with arena.db.read() as session:
            exists = stored_already(session, draft) is not None
        if exists:
            message = f"{draft.name} exists already, with these prompts and models. This is it, unchanged."
            return redirect(request, f"{HOME}/{draft.name}", message, tone="info")
        create_study(arena, draft, by=admin)
    except UserError as error:
        return _form_page(request, arena, "new", form, error)
    return _stored(request, draft.name, f"{draft.name} is stored.", [*notices, *draft.notices])


@router.get("/{name}/add")
def add_page(request: Request, arena: ArenaDep, name: str) -> Response:
    with arena.db.read() as session:
        study_named(session, name)
    return _form_page(request, arena, "add", EntrantsForm(), name=name)


@router.post("/{name}/add")
@accepts_upload(MAX_UPLOAD_BYTES)
def add(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: str,
    form: Annotated[EntrantsForm, Form(media_type="multipart/form-data")],
) -> Response:
    with arena.db.read() as session:
        study = study_named(session, name)
    notices: list[Notice] = []
    try:
        addition = draft_addition(arena, study, form.models, form.files(form.answers), form.asking(notices))
        add_entrants(arena, addition, by=admin)
    except UserError as error:
        return _form_page(request, arena, "add", form, error, name=name)
    if addition.is_empty:
        message = (
            "Any answers that could be reused are taken." if form.reuse else "It has all of that already."
        )
        return redirect(request, f"{HOME}/{name}", message, tone="info")
    added = listed(addition.lineup.samples) if addition.lineup.samples else "more samples"
    return _stored(request, name, f"Added {added}.", [*notices, *addition.notices])


def _stored(request: Request, name: str, what: str, notices: list[Notice]) -> Response:
    warnings = [PROMPT_FILE_WORDING.say(notice, FIELDS) for notice in notices]
    message = " ".join([what, "No model has been called yet.", *warnings])
    return redirect(request, f"{HOME}/{name}", message, tone="warning" if warnings else "success")


def _form_page(
    request: Request,
    arena: Arena,
    template: str,
    form: EntrantsForm,
    error: UserError | None = None,
    **more: Any,
) -> Response:
    context = {
        "form": form,
        "error": error and error.wording.say(error.notice, FIELDS),
        "models": connected_models(arena),
        "name_pattern": NAME_PATTERN,
        "most_voters": MAX_OVERLAP_VOTERS,
        "most_shots": MAX_SHOTS,
        "most_samples": MAX_SAMPLES,
    }
    return page(
        request, f"admin/studies/{template}.html", context | more, status=error.status if error else 200
    )
