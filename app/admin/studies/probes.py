"""A study's probes: what they found, what more would cost, and running them."""

from typing import Annotated, Any

from fastapi import Form, Query, Request, Response

from app.admin.frame import Admin, console_router
from app.admin.replies import page, redirect
from app.admin.studies.progress import HOME, BlankIsNone, RunForm, connected_models
from app.errors import UserError
from app.jobs import Task
from app.scoring import PROBES, ProbeName
from app.studies import status_of, study_named
from app.studies.probes import ProbeRequest, paraphrases_of, probing, start_probes
from app.studies.runs import MAX_CONCURRENCY, money
from app.studies.scores import STUDY_SCORE_WORDING, scores_context, scores_of
from app.web import ArenaDep

PARAPHRASES_SHOWN = 50

router = console_router("/studies")


class ProbeForm(RunForm):
    only: tuple[ProbeName, ...] = ()
    sample: Annotated[int | None, BlankIsNone] = None
    paraphraser: str = ""

    def request(self) -> ProbeRequest:
        return ProbeRequest(self.only, self.sample, self.paraphraser or None)


@router.get("/{name}/probes")
def probes_page(
    request: Request, arena: ArenaDep, name: str, form: Annotated[ProbeForm, Query()]
) -> Response:
    with arena.db.read() as session:
        study = study_named(session, name)
    status = status_of(arena, study)
    context: dict[str, Any] = {"work": None, "obstacle": None, "left_out": []}
    with arena.db.read_consistently() as session:
        if not status.answering:
            try:
                work = probing(arena, session, study, form.request())
                left_out = list(map(STUDY_SCORE_WORDING.say, work.plan.notices))
                context |= {"work": work, "estimate": work.estimate(session), "left_out": left_out}
            except UserError as error:
                context["obstacle"] = STUDY_SCORE_WORDING.say(error.notice)
        context |= scores_context(None if status.answering else scores_of(session, study)) | {
            "task": session.get(Task, status.task) if status.task else None,
            "paraphrases": [] if status.answering else paraphrases_of(session, study, PARAPHRASES_SHOWN),
        }
    context |= {"name": name, "status": status, "form": form, "run": form, "all_probes": PROBES}
    context |= {"models": connected_models(arena), "money": money, "most_at_once": MAX_CONCURRENCY}
    return page(request, "admin/studies/probes.html", context)


@router.post("/{name}/probes")
def probe(
    request: Request, arena: ArenaDep, admin: Admin, name: str, form: Annotated[ProbeForm, Form()]
) -> Response:
    with arena.db.read() as session:
        study, here = study_named(session, name), f"{HOME}/{name}/probes"
    try:
        with arena.db.read() as session:
            work = probing(arena, session, study, form.request())
            if work.is_done(session):
                return redirect(request, here, "These probes have all been run.", tone="info")
        start_probes(work, form.limits(), by=admin)
    except UserError as error:
        return redirect(request, here, STUDY_SCORE_WORDING.say(error.notice), tone="danger")
    return redirect(request, here)
