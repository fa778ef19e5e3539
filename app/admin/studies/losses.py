"""The answers that lost, to read and to tag."""

from typing import Annotated, Literal
from urllib.parse import parse_qsl, urlencode

from fastapi import Form, Path, Request, Response
from fastapi.responses import JSONResponse

from app.admin.frame import Admin, console_router
from app.admin.paging import page_of, with_query
from app.admin.replies import page, redirect
from app.markdown import render_answer
from app.notices import counted
from app.studies import require_texts, study_named
from app.studies.losses import (
    MAX_TAG_LENGTH,
    Losses,
    LossFilter,
    change_tags,
    count_tags,
    in_words,
    loss_data,
    tags_of,
)
from app.studies.reports import Evidence, words
from app.web import ArenaDep

LOSSES_A_PAGE = 10
_OF_THE_VIEW = (*LossFilter._fields, "by", "page")

router = console_router("/studies")


@router.get("/{name}/losses")
def losses_page(
    request: Request,
    arena: ArenaDep,
    name: str,
    model: str = "",
    category: str = "",
    tag: str = "",
    untagged: bool = False,
    by: str = "",
    saved: int = 0,
    format: Literal["html", "json"] = "html",
) -> Response:
    wanted = LossFilter(model, category, tag, untagged)
    with arena.db.read_consistently() as session:
        study = study_named(session, name)
        evidence = Evidence(session, study)
        losses = Losses(evidence, rater := evidence.fullest(by))
        found = [] if study.erased_at else list(losses.worst_first(wanted))
        if format == "json":
            require_texts(study)
            return JSONResponse([loss_data(losses.read(each)) for each in found])
        context = {
            "name": name,
            "erased": study.erased_at is not None,
            "entrants": [each.name for each in losses.entrants],
            "categories": losses.categories,
            "raters": [each for each in evidence.raters if len(each.votes) or each is rater],
            "rater": rater,
            "wanted": wanted,
            "saved": saved,
            "longest_tag": MAX_TAG_LENGTH,
            "tags": count_tags(session, study),
            "found": len(found),
            "readings": page_of(
                request,
                lambda start, count: list(map(losses.read, found[start : start + count])),
                LOSSES_A_PAGE,
            ),
        }
    helpers = (counted, in_words, render_answer, with_query)
    context |= {each.__name__: each for each in helpers} | {"words": words}
    return page(request, "admin/studies/losses.html", context)


@router.post("/{name}/answers/{number}/tags")
def save_tags(
    request: Request,
    arena: ArenaDep,
    admin: Admin,
    name: str,
    number: Annotated[int, Path(ge=1, lt=2**63)],
    tags: Annotated[list[str], Form(default_factory=list)],
    new: Annotated[str, Form()] = "",
    view: Annotated[str, Form(max_length=2000)] = "",
    place: Annotated[int, Form(ge=1, le=LOSSES_A_PAGE)] = 1,
) -> Response:
    with arena.db.write() as session:
        study = study_named(session, name)
        change_tags(session, study, number, add=[*tags, new], remove=tags_of(session, number), by=admin)
    # By its place, so that where the answer has left the list the next one is in view.
    query = {key: value for key, value in parse_qsl(view) if key in _OF_THE_VIEW} | {"saved": str(number)}
    return redirect(request, f"/admin/studies/{name}/losses?{urlencode(query)}#loss-{place}")
