"""Wiring: puts the features together as one web application and one list of jobs."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import cache

from fastapi import APIRouter, Depends, FastAPI
from starlette.middleware.gzip import GZipMiddleware
from starlette.routing import BaseRoute
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from app import __version__
from app.admin import account_pages, cohort_pages, model_pages, overview, receipts, sign_in_pages, topic_pages
from app.admin import battle_pages as admin_battles
from app.admin import data as admin_data
from app.admin import integrity as integrity_pages
from app.admin import studies as admin_studies
from app.admin.frame import lead_to_sign_in
from app.auth.access import note_board_reader
from app.auth.rate_limits import forget_expired
from app.auth.voter_sign_in import SignInRequired, require_sign_in
from app.battles import api as battles_api
from app.battles import attachments_api, my_battles_pages
from app.battles import pages as battle_pages
from app.battles.admission import proof
from app.battles.lost_turns import fail_lost_turns
from app.battles.service import Battles
from app.catalog.contenders import prepare_models
from app.catalog.sync import sync_models
from app.context import Arena
from app.db import search_index
from app.integrity.audit_run import audit_job
from app.jobs.runs import Job
from app.leaderboard.fitting.job import refit_job
from app.leaderboard_pages import api as leaderboard_api
from app.leaderboard_pages import pages as leaderboard_pages
from app.leaderboard_pages import sharing
from app.operations import activity, alerts_job, health, metrics, reference
from app.operations.requests import MeasureRequests
from app.operations.retention import enforce_retention
from app.releases import api as data_api
from app.releases import pages as data_pages
from app.releases import upkeep as data_upkeep
from app.resources import STATIC
from app.settings.load import load_settings
from app.site import OwnSite
from app.site import pages as site_pages
from app.studies import settle_copies
from app.studies.people import pages as study_pages
from app.studies.scores import PublishedCards
from app.texts import COPIES_JOB, index_turns
from app.texts.attachments import expire_uploads
from app.topics import JOB as TOPICS_JOB
from app.web import language, logo
from app.web.errors import handle_errors
from app.web.guard import Guard
from app.web.parameters import refuse_repeated_parameters
from app.web.templating import CachedStaticFiles

ROUTERS = [
    sign_in_pages.router,
    overview.router,
    model_pages.router,
    admin_battles.router,
    topic_pages.router,
    admin_battles.files_router,
    *admin_studies.ROUTERS,
    account_pages.router,
    battles_api.router,
    attachments_api.router,
    battle_pages.router,
    my_battles_pages.router,
    leaderboard_api.router,
    leaderboard_pages.router,
    sharing.router,
    site_pages.router,
    data_api.router,
    data_pages.router,
    admin_data.router,
    study_pages.router,
    proof.router,
    integrity_pages.router,
    cohort_pages.router,
    logo.router,
    language.router,
    health.router,
    metrics.router,
    reference.router,
]


def jobs(arena: Arena) -> list[Job]:
    return [
        refit_job(arena),
        data_upkeep.job,
        activity.JOB,
        receipts.JOB,
        Job("lost-turns", 10, fail_lost_turns),
        audit_job(arena),
        TOPICS_JOB,
        alerts_job(arena),
        Job("rate-limits", 60, forget_expired),
        Job("uploads", 600, expire_uploads),
        Job(COPIES_JOB, 60, settle_copies),
        Job("retention", 3600, enforce_retention),
        Job("search-index", 30, index_turns),
        Job("search-purge", 86_400, lambda arena: search_index.purge(arena.db)),
    ]


@cache
def _routes(voters_sign_in: bool, board_is_public: bool) -> list[BaseRoute]:
    """They hold no arena, so a process's applications share the work of reading their signatures."""
    checks = [refuse_repeated_parameters, *([require_sign_in] if voters_sign_in else [])]
    checks += [] if board_is_public else [note_board_reader]
    whole = APIRouter(dependencies=[Depends(check) for check in checks])
    for router in ROUTERS:
        whole.include_router(router)
    return whole.routes


def create_app(arena: Arena | None = None) -> FastAPI:
    arena = arena or Arena(load_settings())
    sync_models(arena)
    arena.db.pulse.gives_up = True
    battles = Battles(arena)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        async with aclosing(arena.providers), battles.turns.running():
            await asyncio.to_thread(prepare_models, arena)
            yield

    app = FastAPI(title="Preference Arena", version=__version__, lifespan=lifespan, openapi_url=None)
    app.state.arena, app.state.battles = arena, battles
    app.state.published_cards = PublishedCards()
    app.state.own_site = OwnSite(arena.settings, arena.languages)
    app.router.routes += _routes(arena.config.sign_in.required_of_voters, arena.config.ratings.public)
    app.mount("/static", CachedStaticFiles(directory=STATIC))
    handle_errors(app)
    app.exception_handler(SignInRequired)(lead_to_sign_in)
    server = arena.config.server
    app.add_middleware(GZipMiddleware, minimum_size=2000, compresslevel=4)
    app.add_middleware(sharing.ShareJson, config=arena.config)
    app.add_middleware(Guard, server=server)
    app.add_middleware(language.SpeakLanguage)
    app.add_middleware(MeasureRequests, log_requests=server.log_requests)
    app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=[str(net) for net in server.trusted_proxies])
    return app


def web_process() -> FastAPI:
    """The application of a process that does nothing else."""
    app = create_app()
    # Otherwise each full collection walks all the libraries' objects, while every stream stands still.
    gc.freeze()
    return app
