"""The console's data pages: uploads, imports, releases and researchers' tokens."""

from dataclasses import asdict
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import Form, Query, Request, Response, UploadFile
from pydantic import BaseModel

from app.admin.frame import Admin, RowId, accepts_upload, console_router
from app.admin.replies import page, redirect
from app.admin.rights import require_role
from app.auth import Role, log_action
from app.context import Arena
from app.errors import Conflict, NotFound, UserError
from app.exports import ExportOptions, create_token, list_tokens, open_export, revoke_token
from app.formats import FileWording
from app.imports import (
    IMPORT_WORDING,
    WINNER_WORDS,
    Import,
    checks,
    list_imports,
    start_import,
    start_undo,
    start_upload,
    with_warnings,
)
from app.jobs import DATA_KINDS, TASK_WORDING, Task, latest_task, running_tasks, stop_task
from app.notices import Notice
from app.releases import (
    HUB_LICENSES,
    RELEASE_WORDING,
    WORDS,
    About,
    FilterFields,
    ReleaseView,
    filter_choices,
    find_release,
    held_back,
    list_releases,
    remove_release,
    set_public,
    start_release,
)
from app.text import storable
from app.web import ArenaDep, get_arena

MAX_UPLOAD_BYTES = 4 * 2**30
_MAX_FIELD_LENGTH = 2000
# What a file's notices call the controls of the upload forms.
FIELDS = {
    "map": "the “Columns” field",
    "encoding": "the “Encoding” field",
    "sheet": "the “Sheet” field",
    "dates": "the “Dates” field",
    "source": "the “Source” field",
    "distinct": "“Rows that equal another source’s are other votes” ticked",
}
_WORDING = FileWording(
    {**TASK_WORDING.sentences, **IMPORT_WORDING.sentences, **RELEASE_WORDING.sentences},
    IMPORT_WORDING.controls,
)

# A task whose options fill the form.
Like = Annotated[int | None, Query(ge=1, lt=2**31)]

router = console_router("/data")


class UploadForm(BaseModel):
    file: UploadFile | str = ""
    source: str = ""
    model_labelled: bool = False
    distinct: bool = False
    skip_invalid: bool = False
    dry_run: bool = False
    mapping: str = ""
    encoding: str = ""
    sheet: str = ""
    dates: Literal["", "day-first", "month-first"] = ""


class ReleaseForm(FilterFields):
    title: str = ""
    license: str = ""
    description: str = ""
    text: bool = False
    attachments: bool = False


@router.get("")
def imports_page(request: Request, arena: ArenaDep, like: Like = None) -> Response:
    form = UploadForm()
    if asked := _asked_of(arena, like, "upload"):
        typed = asked["options"] | asked["reading"] | {"mapping": "\n".join(asked["mapping"])}
        form = UploadForm(skip_invalid=asked["skip_invalid"], **{k: v for k, v in typed.items() if v})
    with arena.db.read() as session:
        waiting = checks.waiting_checks(session)
    shown = {"imports": list_imports(arena), "waiting": waiting, "form": form, "like": asked}
    return _page(request, arena, "imports", 200, max_bytes=MAX_UPLOAD_BYTES, **shown)


@router.post("/imports")
@accepts_upload(MAX_UPLOAD_BYTES)
def upload(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    form: Annotated[UploadForm, Form(media_type="multipart/form-data")],
) -> Response:
    if isinstance(form.file, str) or not form.file.filename:
        raise UserError("Choose a file to import.")
    name = _field(PureWindowsPath(form.file.filename).name) or "upload"
    asked = {
        "name": name,
        "options": form.model_dump(include={"model_labelled", "distinct", "dry_run"})
        | {"source": _field(form.source)},
        "reading": {key: _field(getattr(form, key)) for key in ("encoding", "sheet", "dates")},
        "mapping": [line.strip() for line in (_field(form.mapping) or "").splitlines() if line.strip()],
        "skip_invalid": form.skip_invalid,
    }
    file = form.file.file
    file.fileno()  # moves a small upload from memory to disk
    file.flush()
    file.seek(0)
    task_id = start_upload(arena, asked, file, by=admin).id
    return redirect(request, f"/admin/data/tasks/{task_id}")


@router.get("/imports/{import_id}")
def import_page(request: Request, arena: ArenaDep, import_id: RowId) -> Response:
    with arena.db.read() as session:
        if (record := session.get(Import, import_id)) is None or not record.report:
            raise NotFound("There is no report of such an import.")
    return page(request, "admin/data/import.html", {"record": record, "report": _worded(record.report)})


@router.post("/imports/{import_id}/undo")
def undo(request: Request, arena: ArenaDep, admin: Admin, import_id: RowId) -> Response:
    started = start_undo(arena, import_id, by=admin)
    return redirect(request, f"/admin/data/tasks/{started.id}")


@router.get("/tasks/{task_id}")
def task_page(request: Request, arena: ArenaDep, task_id: RowId) -> Response:
    task = _task(request, task_id)
    with arena.db.read() as session:
        # What has become of its result since.
        import_id, name = task.result.get("import_id"), task.result.get("name")
        release = find_release(session, name) if name else None
        if release and release.created_at > task.heartbeat_at:  # a later one has taken the name
            release = None
        shown = {
            "task": task,
            "result": _worded(task.result) if task.kind == "upload" and task.state == "done" else task.result,
            "say": _say,
            "successor": task.error and latest_task(session, _subject(task)),
            "record": session.get(Import, import_id) if import_id else None,
            "release": release and ReleaseView.of(session, release),
            "import_task": checks.import_of(session, task),
            "can_import": checks.can_import(task),
            "winner_words": WINNER_WORDS,
        }
    template = "admin/data/task_state.html" if "hx-request" in request.headers else "admin/data/task.html"
    return page(request, template, WORDS | shown)


@router.get("/tasks/{task_id}/notice")
def task_notice(request: Request, task_id: RowId) -> Response:
    """The lists ask until the task has ended. They do not reload, since their forms may be half filled."""
    if (task := _task(request, task_id)).state == "running":
        return Response(status_code=204)
    return page(request, "admin/data/task_ended.html", {"task": task})


@router.post("/tasks/{task_id}/stop")
def stop(request: Request, arena: ArenaDep, admin: Admin, task_id: RowId) -> Response:
    task = _task(request, task_id)
    with arena.db.write() as session:
        if stop_task(session, task_id, admin):
            log_action(session, admin, "task_stopped", number=task_id, kind=task.kind)
    message = None if task.state == "running" else "It had ended, so nothing was stopped."
    return redirect(request, f"/admin/data/tasks/{task_id}", message, tone="info")


@router.post("/tasks/{task_id}/again")
def start_again(request: Request, arena: ArenaDep, admin: Admin, task_id: RowId) -> Response:
    task = _task(request, task_id)
    with arena.db.read() as session:
        successor = latest_task(session, _subject(task))
    if successor or task.state != "stopped":
        return redirect(request, f"/admin/data/tasks/{(successor or task).id}")
    if task.kind == "release":
        started = start_release(arena, task.request, by=admin, subject=_subject(task))
    elif task.kind == "undo":
        started = start_undo(arena, task.request["import_id"], by=admin)
    elif check_id := task.request.get("check_id"):
        started = start_import(arena, _task(request, check_id), by=admin)
    else:  # its file is gone
        return redirect(request, f"/admin/data?like={task_id}")
    if started.is_new:
        with arena.db.write() as session:
            log_action(session, admin, "task_started_again", number=task_id, kind=task.kind)
    return redirect(request, f"/admin/data/tasks/{started.id}")


@router.post("/tasks/{task_id}/import")
def import_check(request: Request, arena: ArenaDep, admin: Admin, task_id: RowId) -> Response:
    check = _task(request, task_id)
    started = start_import(arena, check, by=admin)
    return redirect(request, f"/admin/data/tasks/{started.id}")


@router.post("/tasks/{task_id}/discard")
def discard_check(request: Request, arena: ArenaDep, task_id: RowId) -> Response:
    check = _task(request, task_id)
    with arena.db.read() as session:
        if checks.import_of(session, check):
            raise Conflict("These votes have been imported meanwhile. To take them out, undo the import.")
    if check.kept_until:
        checks.discard(arena, task_id)
    return redirect(request, "/admin/data", "The checked votes are discarded.")


@router.get("/releases")
def releases_page(request: Request, arena: ArenaDep, like: Like = None) -> Response:
    asked = _asked_of(arena, like, "release")
    form = ReleaseForm()
    if asked:
        ticks = {"text": asked["texts"], "attachments": asked.get("attachments", False)}
        form = ReleaseForm(**asked["about"], **asked["filters"], **ticks)
    return _releases_page(request, arena, form)


@router.post("/releases")
def make_release(
    request: Request, arena: ArenaDep, admin: Admin, form: Annotated[ReleaseForm, Form()]
) -> Response:
    try:
        about = About(
            storable(form.title), storable(form.license), storable(form.description).replace("\r\n", "\n")
        )
        asked = {"about": asdict(about), "filters": form.filters().to_dict(), "texts": form.text}
        asked["attachments"] = form.attachments
        with open_export(arena, ExportOptions(form.filters(), form.text, attachments=form.attachments)):
            pass  # refuses a filter that can match nothing, while the form is still at hand
        task_id = start_release(arena, asked, by=admin).id
    except UserError as error:
        return _releases_page(request, arena, form, error)
    return redirect(request, f"/admin/data/tasks/{task_id}")


@router.post("/releases/{name}/access")
def set_access(
    request: Request, arena: ArenaDep, admin: Admin, name: str, public: Annotated[bool, Form()] = False
) -> Response:
    with arena.db.write() as session:
        set_public(session, name, public, by=admin)
    whom = "Anyone" if public else "Only admins and researchers"
    return redirect(request, "/admin/data/releases", f"{whom} can now download {name}.zip.")


@router.post("/releases/{name}/delete")
def delete_release(request: Request, arena: ArenaDep, admin: Admin, name: str) -> Response:
    with arena.db.write() as session:
        remove_release(session, name, by=admin)
    return redirect(request, "/admin/data/releases", f"{name}.zip is deleted.")


@router.get("/tokens")
def tokens_page(request: Request, arena: ArenaDep) -> Response:
    return _tokens_page(request, arena)


@router.post("/tokens")
def make_token(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: Annotated[str, Form()] = "",
    text: Annotated[bool, Form()] = False,
) -> Response:
    with arena.db.write() as session:
        record, token = create_token(session, name, reads_texts=text, by=admin)
    return _tokens_page(request, arena, {"name": record.name, "token": token})


@router.post("/tokens/{token_id}/revoke")
def revoke(request: Request, arena: ArenaDep, admin: Admin, token_id: RowId) -> Response:
    with arena.db.write() as session:
        record = revoke_token(session, token_id, by=admin)
    return redirect(request, "/admin/data/tokens", f"The token of {record.name} is revoked.")


def _task(request: Request, task_id: int) -> Task:
    arena = get_arena(request)
    running_tasks(arena)  # which notices whether it has been cut off
    with arena.db.read() as session:
        task = session.get(Task, task_id)
    if task is None or task.kind not in DATA_KINDS:
        raise NotFound("There is no such upload or release. Their reports are kept for 30 days.")
    require_role(request.state.member, _role_for(task))
    return task


def _role_for(task: Task) -> Role:
    return "analyst" if task.kind == "release" else "admin"


def _subject(task: Task) -> str:
    """What every new start of this task shares, so that only one is made."""
    return task.subject or f"task {task.id}"


def _asked_of(arena: Arena, task_id: int | None, kind: str) -> dict[str, Any] | None:
    with arena.db.read() as session:
        task = session.get(Task, task_id) if task_id else None
    return task.request if task and task.kind == kind else None


def _releases_page(
    request: Request, arena: Arena, form: ReleaseForm, error: UserError | None = None
) -> Response:
    with arena.db.read() as session:
        releases, held = list_releases(session), held_back(session)
    return _page(
        request,
        arena,
        "releases",
        error.status if error else 200,
        releases=releases,
        held_back=held,
        form=form,
        error=error and error.message,
        choices=filter_choices(arena),
        licenses=HUB_LICENSES,
        default_license=arena.config.datasets.license,
    )


def _tokens_page(request: Request, arena: Arena, made: dict[str, str] | None = None) -> Response:
    with arena.db.read() as session:
        tokens = list_tokens(session)
    return _page(request, arena, "tokens", tokens=tokens, made=made)


def _page(request: Request, arena: Arena, name: str, status: int = 200, **context: Any) -> Response:
    running = [
        task
        for task in running_tasks(arena)
        if task.kind in DATA_KINDS and request.state.member.is_at_least(_role_for(task))
    ]
    return page(request, f"admin/data/{name}.html", WORDS | context | {"running": running}, status=status)


def _say(notice: Notice | dict[str, Any] | str) -> str:
    return _WORDING.say(notice if isinstance(notice, Notice) else Notice.from_stored(notice), FIELDS)


def _worded(report: dict[str, Any]) -> dict[str, Any]:
    refused = [row | {"cause": _say(row.get("notice") or row["cause"])} for row in report.get("refused", ())]
    return with_warnings(report, FIELDS) | {"refused": refused}


def _field(text: str) -> str | None:
    if len(text) > _MAX_FIELD_LENGTH:
        raise UserError(f"A field of the form has more than {_MAX_FIELD_LENGTH:,} characters.")
    return storable(text).strip() or None
