"""A study's report, and the comparison of two of its models, each as a page and as JSON."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from app.admin.frame import console_router
from app.admin.paging import with_query
from app.admin.replies import page
from app.charts import Scale
from app.errors import Conflict, UserError
from app.leaderboard import METHOD_NAMES
from app.markdown import render_answer
from app.notices import counted
from app.rating.judges import with_interval
from app.studies import study_named, study_or_battles
from app.studies.decision import decide, decision_data, page_context, standalone_page
from app.studies.reports import (
    REPORT_WORDING,
    Evidence,
    Result,
    StudyMethod,
    compare,
    comparison_data,
    entrants_of,
    gaps,
    prompts_with,
    reading,
    report_card,
    unchecked,
    words,
)
from app.studies.scores import has_keys
from app.web import ArenaDep

READINGS_A_PAGE = 10
_SHARES = Scale(0, 1, [(0, "0%"), (0.5, "50%"), (1, "100%")])
_HELPERS = {
    "words": words,
    "counted": counted,
    "with_interval": with_interval,
    "with_query": with_query,
}

Format = Literal["html", "json"]
router = console_router("/studies")


@router.get("/{name}/report")
def report_page(
    request: Request,
    arena: ArenaDep,
    name: str,
    method: StudyMethod = "bt",
    by: str = "",
    format: Format | Literal["file"] = "html",
) -> Response:
    with arena.db.read_consistently() as session:
        evidence = Evidence(session, study_or_battles(session, name))
        decision = decide(arena, evidence, method, by)
        keyed = (
            evidence.study and not (decision.chosen or decision.scores) and has_keys(session, evidence.study)
        )
    if format == "json":
        return JSONResponse(decision_data(decision))
    if format == "file":
        saved_as = {"content-disposition": f'attachment; filename="{name}-report.html"'}
        return HTMLResponse(standalone_page(decision), headers=saved_as)
    deciders = [each for each in evidence.raters if len(each.selection.votes)]
    context = {
        "name": name,
        "method": method,
        "methods": METHOD_NAMES,
        "by": by,
        "deciders": deciders,
        "keyed": keyed,
    }
    return page(request, "admin/studies/report.html", _HELPERS | page_context(decision) | context)


@router.get("/{name}/compare")
def compare_page(
    request: Request,
    arena: ArenaDep,
    name: str,
    baseline: str = "",
    candidate: str = "",
    by: str = "",
    result: Result = "lost",
    category: str = "",
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
    format: Format = "html",
) -> Response:
    with arena.db.read_consistently() as session:
        study = study_named(session, name)
        evidence, entrants = Evidence(session, study), entrants_of(session, study)
        if not entrants:
            raise Conflict(f"{name} has no entrants to compare yet. Add some on its page.")
        baseline, candidate = baseline or entrants[0].label, candidate or entrants[:2][-1].label
        chosen = {"baseline": baseline, "candidate": candidate, "by": by}
        context = _HELPERS | {"name": name, "entrants": entrants, "raters": evidence.raters, "chosen": chosen}
        try:
            comparison = compare(evidence, baseline, candidate, by)
        except UserError as error:
            if format == "json":
                raise
            context |= {"comparison": None, "problem": error.message}
            return page(request, "admin/studies/compare.html", context, status=error.status)
        if format == "json":
            return JSONResponse(comparison_data(evidence, comparison))
        card = report_card(evidence, comparison.rater) if comparison.rater.judge else None
        doubts = [unchecked(comparison.rater, card)] if card and not card.checked else []
        prompts, end = prompts_with(comparison, result, category), number * READINGS_A_PAGE
        context |= {
            "comparison": comparison,
            "card": card,
            "warnings": list(map(REPORT_WORDING.say, [*doubts, *gaps(evidence)])),
            "scale": _SHARES,
            "result": result,
            "category": category,
            "found": len(prompts),
            "erased": study.erased_at is not None,
            "readings": [reading(session, comparison, each) for each in prompts[end - READINGS_A_PAGE : end]],
            "previous": with_query(request, page=number - 1) + "#prompts" if number > 1 else None,
            "next": with_query(request, page=number + 1) + "#prompts" if end < len(prompts) else None,
            "render_answer": render_answer,
        }
    return page(request, "admin/studies/compare.html", context)
