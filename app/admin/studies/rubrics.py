"""A study's rubrics: having a judge grade them, and grading a sample to measure that judge by."""

from typing import Annotated, Any

from fastapi import Form, Path, Query, Request, Response

from app.admin.frame import Admin, console_router
from app.admin.paging import page_of
from app.admin.replies import page, redirect
from app.admin.studies.progress import RunForm, connected_models
from app.catalog import Model, ModelVersion
from app.errors import UserError
from app.jobs import running_tasks
from app.markdown import render_answer
from app.notices import counted
from app.rating.judges import ENOUGH_MATCHES, ENOUGH_PROMPTS
from app.score_files import words
from app.studies import study_named
from app.studies.rubrics import (
    count_graded,
    estimate_grading,
    graded_answers,
    next_answer,
    save_grades,
    start_grading,
    to_grade,
)
from app.studies.runs import MAX_CONCURRENCY, money
from app.studies.scores import STUDY_SCORE_WORDING, ScoringOptions, grader_of, last_scoring_task, scores_of
from app.web import ArenaDep

GRADED_A_PAGE = 10
_OF_RUBRICS = ("unjudged", "findings_failed", "grades_itself")
AnswerId = Annotated[int, Path(ge=1, lt=2**63)]

router = console_router("/studies")


class GradingForm(RunForm):
    judge: str = ""
    retry_failed: bool = False


@router.get("/{name}/rubrics")
def rubrics_page(
    request: Request, arena: ArenaDep, name: str, form: Annotated[GradingForm, Query()]
) -> Response:
    running_tasks(arena)  # which notices one that was cut off
    models = connected_models(arena)
    with arena.db.read_consistently() as session:
        study = study_named(session, name)
        scores, grader = scores_of(session, study), grader_of(session, study.id)
        task, open_ = last_scoring_task(session, study), study.erased_at is None
        stopped = [task.error] if task and task.error else (grader and grader.stopped) or []
        context: dict[str, Any] = {
            "scores": scores if scores and scores.card.model_labelled else None,
            "gaps": [
                STUDY_SCORE_WORDING.say(each) for each in scores.card.notices if each.code in _OF_RUBRICS
            ]
            if scores
            else [],
            "erased": not open_,
            "estimate": None,
            "problem": None,
            "task": task if task and not task.finished_at else None,
            "stopped": " ".join(map(STUDY_SCORE_WORDING.say, stopped)),
            "in_use": grader
            and session.get_one(Model, session.get_one(ModelVersion, grader.version_id).model_id).name,
            "more_to_grade": open_ and next_answer(session, study) is not None,
            "graded": page_of(
                request, lambda *part: graded_answers(session, study, *part) if open_ else [], GRADED_A_PAGE
            ),
        }
        try:
            if form.judge:
                options = ScoringOptions()
                context["estimate"] = estimate_grading(
                    arena, session, study, form.judge, options, form.retry_failed
                )
        except UserError as error:
            context["problem"] = error.message
    return _page(request, "rubrics", name, form=form, models=models, **context)


@router.post("/{name}/rubrics")
def grade_by_judge(
    request: Request, arena: ArenaDep, admin: Admin, name: str, form: Annotated[GradingForm, Form()]
) -> Response:
    with arena.db.read() as session:
        study = study_named(session, name)
        estimate_grading(arena, session, study, form.judge, ScoringOptions(), form.retry_failed)  # may refuse
    start_grading(arena, study, form.judge, form.limits(), form.retry_failed, by=admin)
    return redirect(request, f"/admin/studies/{name}/rubrics")


@router.get("/{name}/grades")
def next_to_grade(request: Request, arena: ArenaDep, name: str) -> Response:
    """Each answer has an address of its own, so that Back leads to the last one, to mend a slip."""
    with arena.db.read() as session:
        number = next_answer(session, study_named(session, name))
    if number is None:
        return redirect(request, f"/admin/studies/{name}/rubrics", "No answer is left to grade.", tone="info")
    return redirect(request, f"/admin/studies/{name}/grades/{number}")


@router.get("/{name}/grades/{number}")
def grade_page(request: Request, arena: ArenaDep, name: str, number: AnswerId) -> Response:
    with arena.db.read_consistently() as session:
        study = study_named(session, name)
        answer, so_far = to_grade(session, study, number), count_graded(session, study)
    return _page(request, "grade", name, answer=answer, so_far=so_far)


@router.post("/{name}/grades/{number}")
def grade(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: str,
    number: AnswerId,
    met: Annotated[list[int], Form(default_factory=list)],
) -> Response:
    with arena.db.write() as session:
        save_grades(session, study_named(session, name), number, met, by=admin)
    return redirect(request, f"/admin/studies/{name}/grades")


def _page(request: Request, template: str, name: str, **context: Any) -> Response:
    helpers = {each.__name__: each for each in (counted, money, render_answer)} | {"score_words": words}
    limits = {"run": RunForm(), "most_at_once": MAX_CONCURRENCY, "enough": (ENOUGH_MATCHES, ENOUGH_PROMPTS)}
    return page(request, f"admin/studies/{template}.html", {"name": name, **helpers, **limits, **context})
