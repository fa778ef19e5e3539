"""The console's pages for a study's invitations and raters."""

from pathlib import PureWindowsPath
from typing import Annotated, Literal

from fastapi import Form, Request, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from app.admin.data import FIELDS
from app.admin.frame import Admin, RowId, accepts_upload, console_router
from app.admin.paging import page_of
from app.admin.replies import page, redirect
from app.admin.studies.progress import HOME, BlankIsNone
from app.auth import log_action
from app.context import Arena
from app.errors import UserError
from app.formats import MB, ReadOptions
from app.formats.writing import MEDIA_TYPES, csv_text
from app.integrity import reviews
from app.notices import Notice
from app.prompt_files import PROMPT_FILE_WORDING, File, FileAttentionPair, read_attention_pairs
from app.studies import STUDY_WORDING, require_texts, study_named
from app.studies.people import (
    RATER_COLUMNS,
    RATERS_METHOD,
    Platform,
    invitations,
    rater_decisions,
    rater_words,
    raters_of,
)
from app.studies.setup import prompt_limits
from app.text import storable
from app.web import ArenaDep

MAX_UPLOAD_BYTES = 32 * MB

router = console_router("/studies")


class InvitationForm(BaseModel):
    label: str = ""
    votes_each: Annotated[int | None, BlankIsNone] = None
    id_param: str = ""
    finish_url: str = ""
    finish_code: str = ""
    attention: UploadFile | str = ""
    attention_each: Annotated[int | None, BlankIsNone] = None
    encoding: str = ""
    sheet: str = ""

    def attention_pairs(self, arena: Arena, notices: list[Notice]) -> list[FileAttentionPair]:
        if isinstance(self.attention, str) or not self.attention.filename:
            return []
        name = storable(PureWindowsPath(self.attention.filename).name)[-200:]
        options = ReadOptions(encoding=self.encoding.strip() or None, sheet=self.sheet.strip() or None)
        return read_attention_pairs(File(self.attention.file, name, options), prompt_limits(arena), notices)


@router.get("/{name}/invitations/new")
def invitation_page(request: Request, arena: ArenaDep, name: str) -> Response:
    with arena.db.read() as session:
        require_texts(study_named(session, name))
    return _invitation_page(request, name, InvitationForm())


@router.post("/{name}/invitations")
@accepts_upload(MAX_UPLOAD_BYTES)
def invite(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: str,
    form: Annotated[InvitationForm, Form(media_type="multipart/form-data")],
) -> Response:
    with arena.db.read() as session:
        require_texts(study := study_named(session, name))
    notices: list[Notice] = []
    try:
        pairs = form.attention_pairs(arena, notices)
        with arena.db.write() as session:
            made = invitations.invite(
                session,
                study,
                by=admin,
                label=form.label,
                votes_each=form.votes_each,
                platform=Platform(form.id_param, form.finish_url, form.finish_code),
                attention=pairs,
                attention_each=form.attention_each,
            )
            warnings = list(map(STUDY_WORDING.say, invitations.cautions(arena, session, made, pairs)))
    except UserError as error:
        return _invitation_page(request, name, form, error)
    warnings += [PROMPT_FILE_WORDING.say(notice, FIELDS) for notice in notices]
    if warnings:  # with no fragment, which would scroll them out of view
        return redirect(request, f"{HOME}/{name}", " ".join(["The link is made.", *warnings]), tone="warning")
    return redirect(request, f"{HOME}/{name}#people", "The link is ready to send.")


@router.post("/{name}/invitations/{number}/revoke")
def revoke(request: Request, arena: ArenaDep, admin: Admin, name: str, number: RowId) -> Response:
    with arena.db.write() as session:
        invitations.revoke(session, study_named(session, name), number, by=admin)
    return redirect(request, f"{HOME}/{name}", "The invitation is closed. Its votes stay.")


@router.get("/{name}/raters")
def raters_page(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: str,
    find: str = "",
    format: Literal["html", "json", "csv"] = "html",
) -> Response:
    with arena.db.read_consistently() as session:
        rows = raters_of(session, study_named(session, name), with_ids=format != "json")
    if format == "json":
        return JSONResponse([row.without_id() for row in rows])
    if format == "csv":
        with arena.db.write() as session:
            log_action(session, admin, "raters_exported", study=name)
        headers = {"content-disposition": f'attachment; filename="{name}-raters.csv"'}
        text = csv_text(RATER_COLUMNS, (row.cells() for row in rows))
        return Response(text, media_type=MEDIA_TYPES["csv"], headers=headers)
    part = find.strip().casefold()
    found = [row for row in rows if part in f"{row.rater} {row.platform_id or ''}".casefold()]
    context = {
        "name": name,
        "raters": rows,
        "find": storable(find),
        "found": page_of(request, lambda start, count: found[start : start + count]),
        "say": rater_words,
        "method": RATERS_METHOD,
        "max_note": reviews.MAX_NOTE_CHARACTERS,
    }
    return page(request, "admin/studies/raters.html", context)


@router.post("/{name}/raters/{pseudonym}")
def decide(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: str,
    pseudonym: str,
    decision: Annotated[Literal["exclude", "restore", "forget"], Form()],
    note: Annotated[str, Form()] = "",
    number: Annotated[int, Form(alias="page", ge=1, lt=10**7)] = 1,
) -> Response:
    with arena.db.write() as session:
        study, excluded = study_named(session, name), decision == "exclude"
        voter = rater_decisions.rater_named(session, study, pseudonym)
        if decision == "forget":
            outcome = rater_words.erased(
                rater_decisions.erase_platform_ids(session, study, [voter], by=admin)
            )
        else:
            changed = rater_decisions.set_excluded(session, study, voter, excluded, by=admin, note=note)
            outcome = rater_words.decided(excluded, changed)
    return redirect(request, f"{HOME}/{name}/raters" + (f"?page={number}" if number > 1 else ""), outcome)


@router.post("/{name}/forget")
def forget_all(request: Request, arena: ArenaDep, admin: Admin, name: str) -> Response:
    with arena.db.write() as session:
        count = rater_decisions.erase_platform_ids(session, study_named(session, name), None, by=admin)
    return redirect(request, f"{HOME}/{name}/raters", rater_words.erased(count))


def _invitation_page(
    request: Request, name: str, form: InvitationForm, error: UserError | None = None
) -> Response:
    context = {
        "name": name,
        "form": form,
        "error": error and error.wording.say(error.notice, FIELDS),
        "most_votes_each": invitations.MAX_VOTES_EACH,
    }
    return page(request, "admin/studies/invite.html", context, status=error.status if error else 200)
