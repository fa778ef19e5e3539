"""A study's scores, and its suspect keys, to correct or to drop."""

from typing import Annotated, Any, Literal

from fastapi import Form, Path, Request, Response
from fastapi.responses import JSONResponse
from sqlalchemy import select

from app.admin.frame import Admin, console_router
from app.admin.paging import page_of, with_query
from app.admin.replies import page, redirect
from app.admin.studies.progress import BlankIsNone
from app.errors import NotFound, UserError
from app.jobs import running_tasks
from app.notices import counted
from app.score_files import words
from app.scoring import CHECKS, CheckName, KeyStyle
from app.studies import StudyPrompt, own_prompts, study_named
from app.studies.scores import (
    STUDY_SCORE_WORDING,
    Scoring,
    ScoringOptions,
    change_key,
    compare_by_key,
    has_keys,
    is_scored,
    last_scoring_task,
    prompt_named,
    read_prompt,
    restore_key,
    review_data,
    review_keys,
    scores_context,
    scores_data,
    scores_of,
    start_scoring,
)
from app.web import ArenaDep

SUSPECTS_A_PAGE = 10
Format = Literal["html", "json"]

router = console_router("/studies")


@router.get("/{name}/scores")
def scores_page(
    request: Request,
    arena: ArenaDep,
    name: str,
    baseline: str = "",
    candidate: str = "",
    format: Format = "html",
) -> Response:
    running_tasks(arena)  # which notices one that was cut off
    with arena.db.read_consistently() as session:
        study = study_named(session, name)
        scores, task = scores_of(session, study), last_scoring_task(session, study)
        context: dict[str, Any] = {
            "name": name,
            "keyed": scores is not None or has_keys(session, study),
            "erased": study.erased_at is not None,
            "scoring": session.get(Scoring, study.id) or Scoring(ks=[]),
            "checks": CHECKS,
            "task": task if task and not task.finished_at else None,
            "chosen": {"baseline": baseline, "candidate": candidate},
            "with_query": with_query,
        }
    superseded = task and scores and scores.scored_at > task.created_at
    failure = STUDY_SCORE_WORDING.say(task.error) if task and task.error and not superseded else None
    comparison, problem = None, None
    try:
        comparison = (
            compare_by_key(scores, baseline, candidate) if scores and baseline and candidate else None
        )
    except UserError as error:
        if format == "json":
            raise
        problem = error
    if format == "json":
        return JSONResponse(scores_data(scores, comparison) | {"warnings": scores.warnings if scores else []})
    context |= scores_context(scores, comparison) | {
        "failure": failure,
        "problem": problem and problem.message,
    }
    return page(request, "admin/studies/scores.html", context, status=problem.status if problem else 200)


@router.post("/{name}/scores")
def score(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: str,
    check: Annotated[CheckName | None, BlankIsNone, Form()] = None,
    key_as: Annotated[KeyStyle | None, BlankIsNone, Form()] = None,
    k: Annotated[str, Form(max_length=60)] = "",
) -> Response:
    with arena.db.read() as session:
        study = study_named(session, name)
    given, here = k.replace(",", " ").split(), f"/admin/studies/{name}/scores"
    if not all(each.isdecimal() and int(each) for each in given):
        raise UserError("For pass@k, give whole numbers from 1, as in 1, 5.")
    try:
        done = start_scoring(
            arena, study, ScoringOptions(check, key_as, list(map(int, given)), True), by=admin
        )
    except UserError as error:
        return redirect(request, here, STUDY_SCORE_WORDING.say(error.notice), tone="danger")
    return redirect(request, here, "The answers are checked." if done else None)


@router.get("/{name}/keys")
def keys_page(
    request: Request, arena: ArenaDep, name: str, prompt: str = "", format: Format = "html"
) -> Response:
    with arena.db.read_consistently() as session:
        study = study_named(session, name)
        review = review_keys(session, study)
        if format == "json":
            return JSONResponse(review_data(review))
        reasons: dict[str, list[str]] = {}
        for each in review.suspect_keys:
            reasons.setdefault(each.prompt_id, []).append(words.suspicion(each))
        listed, problem = list(reasons), None
        try:
            listed = [prompt_named(session, study, prompt.strip()).key] if prompt.strip() else listed
        except NotFound as error:
            listed, problem = [], error.message
        context = {
            "name": name,
            "erased": study.erased_at is not None,
            "scored": is_scored(session, study),
            "review": review,
            "prompt_rows": {
                each.prompt_id: prompt_named(session, study, each.prompt_id).id
                for each in review.changes
                if not each.undone_at
            },
            "reasons": reasons,
            "asked": prompt,
            "problem": problem,
            "readings": page_of(
                request,
                lambda start, count: [
                    read_prompt(session, study, prompt_named(session, study, key))
                    for key in listed[start : start + count]
                ],
                SUSPECTS_A_PAGE,
            ),
            "score_words": words,
            "counted": counted,
            "with_query": with_query,
        }
    return page(request, "admin/studies/keys.html", context)


@router.post("/{name}/keys/{number}")
def change(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: str,
    number: Annotated[int, Path(ge=1, lt=2**63)],
    action: Annotated[Literal["correct", "drop", "restore"], Form()],
    key: Annotated[str, Form()] = "",
    note: Annotated[str, Form()] = "",
) -> Response:
    with arena.db.read() as session:
        study = study_named(session, name)
        prompt_id = session.scalar(
            select(StudyPrompt.key).where(own_prompts(study.id), StudyPrompt.id == number)
        )
    if prompt_id is None:
        raise NotFound(f"{name} has no such prompt.")
    if action == "restore":
        restore_key(arena, study, prompt_id, by=admin)
    else:
        change_key(arena, study, prompt_id, key if action == "correct" else None, note, by=admin)
    done = {"correct": "corrected", "drop": "dropped", "restore": "the file’s own again"}[action]
    return redirect(request, f"/admin/studies/{name}/keys", f"The key of the prompt {prompt_id} is {done}.")
