"""The console's pages for seeing a study through."""

from typing import Annotated, Any

from fastapi import Form, Query, Request, Response
from pydantic import BaseModel, BeforeValidator

from app.admin.frame import Admin, console_router
from app.admin.replies import form_page, page, redirect
from app.catalog import connected_contenders
from app.context import Arena
from app.errors import Conflict, NotFound, UserError
from app.studies import (
    Study,
    delete_study,
    list_studies,
    set_published,
    status_of,
    study_named,
    study_or_battles,
)
from app.studies.judges import MAX_SAMPLE, Assignment, assign, estimate_assignment, is_at_work
from app.studies.people import invitations
from app.studies.reports import words
from app.studies.runs import MAX_CONCURRENCY, Answering, Limits, money, start_run, stop_runs
from app.web import ArenaDep

HOME = "/admin/studies"

router = console_router("/studies")

BlankIsNone = BeforeValidator(lambda value: value or None)


class RunForm(BaseModel):
    concurrency: int = Limits.concurrency
    max_cost: Annotated[float | None, BlankIsNone] = None

    def limits(self) -> Limits:
        return Limits(self.concurrency, self.max_cost)


class JudgeForm(RunForm):
    judge: str = ""
    sample: Annotated[int | None, BlankIsNone] = None
    retry_failed: bool = False
    number: int | None = None
    against: str = ""

    def assignment(self, study: str) -> Assignment:
        return Assignment(
            study, self.judge, self.sample, self.retry_failed, self.number, against=self.against or None
        )


@router.get("")
def studies_page(request: Request, arena: ArenaDep) -> Response:
    with arena.db.read() as session:
        return page(request, "admin/studies/list.html", {"studies": list_studies(session)})


@router.get("/{name}")
def study_page(request: Request, arena: ArenaDep, name: str) -> Response:
    study = _found(arena, name)
    status = status_of(arena, study)
    context: dict[str, Any] = {
        "status": status,
        "estimate": None,
        "obstacle": None,
        "most_sample": MAX_SAMPLE,
        "most_votes_each": invitations.MAX_VOTES_EACH,
    }
    if study and status.unanswered and not (status.answering or status.erased):
        try:
            with arena.db.read() as session:
                context["estimate"] = Answering(arena, study).estimate(session)
        except Conflict as error:
            context["obstacle"] = error.message
    return _page(request, "study", name, models=connected_models(arena), **context)


@router.post("/{name}/answers")
def answer(
    request: Request, arena: ArenaDep, admin: Admin, name: str, form: Annotated[RunForm, Form()]
) -> Response:
    study, limits = _study(arena, name), form.limits()
    with arena.db.read() as session:
        if not Answering(arena, study).estimate(session).calls:
            return redirect(request, f"{HOME}/{name}", "No answer is missing.", tone="info")
    start_run(arena, study, limits, by=admin)
    return redirect(request, f"{HOME}/{name}")


@router.get("/{name}/judge")
def judge_page(request: Request, arena: ArenaDep, name: str, form: Annotated[JudgeForm, Query()]) -> Response:
    _found(arena, name)
    try:
        with arena.db.read() as session:
            estimate = estimate_assignment(arena, session, form.assignment(name))
    except UserError as error:
        return redirect(request, f"{HOME}/{name}", error.message, tone="danger")
    return _page(request, "judge", name, form=form, estimate=estimate)


@router.post("/{name}/judge")
def judge(
    request: Request, arena: ArenaDep, admin: Admin, name: str, form: Annotated[JudgeForm, Form()]
) -> Response:
    assignment, limits = form.assignment(name), form.limits()
    # Before anything is stored, since a run takes up no verdict that is added after its start.
    if is_at_work(arena, assignment):
        message = "That judge is at work already. Wait until it has ended, or stop it."
        return redirect(request, f"{HOME}/{name}", message, tone="info")
    with arena.db.read() as session:
        estimate = estimate_assignment(arena, session, assignment)
    if not estimate.calls:
        return redirect(request, f"{HOME}/{name}", "Nothing is left for that judge to do.", tone="info")
    start_run(arena, assign(arena, assignment, by=admin), limits, by=admin)
    return redirect(request, f"{HOME}/{name}")


@router.post("/{name}/stop")
def stop(
    request: Request, arena: ArenaDep, admin: Admin, name: str, task: Annotated[int | None, Form()] = None
) -> Response:
    if not stop_runs(arena, _found(arena, name), admin, task):
        message = "That run had ended, so nothing was stopped." if task else "Nothing is running."
        return redirect(request, f"{HOME}/{name}", message, tone="info")
    return redirect(
        request, form_page(request) or f"{HOME}/{name}", "It stops once the calls under way have ended."
    )


@router.post("/{name}/publication")
def publish(
    request: Request, arena: ArenaDep, admin: Admin, name: str, published: Annotated[bool, Form()] = False
) -> Response:
    outcome = set_published(arena, name, published, by=admin)
    return redirect(request, f"{HOME}/{name}", outcome)


@router.post("/{name}/delete")
def delete(request: Request, arena: ArenaDep, admin: Admin, name: str) -> Response:
    try:
        delete_study(arena, _study(arena, name), by=admin)
    except NotFound as error:  # the page that the form came from is gone too
        return redirect(request, HOME, error.message, tone="info")
    return redirect(request, HOME, f"{name} is deleted.")


def _found(arena: Arena, name: str) -> Study | None:
    with arena.db.read() as session:
        return study_or_battles(session, name)


def _study(arena: Arena, name: str) -> Study:
    with arena.db.read() as session:
        return study_named(session, name)


def connected_models(arena: Arena) -> list[str]:
    with arena.db.read() as session:
        return [contender.config.name for contender in connected_contenders(arena, session)]


def _page(request: Request, template: str, name: str, **context: Any) -> Response:
    shared = {"name": name, "words": words, "money": money, "run": RunForm(), "most_at_once": MAX_CONCURRENCY}
    return page(request, f"admin/studies/{template}.html", shared | context)
