"""Tries the config, the database and the models, and words what to fix.

It stores nothing and migrates nothing, so a new config or version can be tried beside a running arena.
"""

import asyncio
import difflib
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from difflib import get_close_matches
from io import BytesIO
from typing import Literal

from sqlalchemy import false, select, update
from sqlalchemy.exc import DBAPIError

from app.catalog.contenders import definition_of, request_for
from app.catalog.tables import Model, ModelVersion
from app.context import Providers
from app.db import Database, UnusableDatabase, is_current, refuse_shared_sessions, unreachable
from app.errors import NotFound, UserError
from app.notices import counted
from app.providers import Finished, Image, Message, Provider, ProviderError, Receipt, WasReasoning
from app.settings import ModelConfig, Settings, load_settings
from app.translations import Languages, all_messages, coverage_of

_MOST_NAMED = 5

QUESTION = Message("user", "What is the capital of France? Answer in one word.")
MODELS_AT_ONCE = 8


@dataclass(frozen=True)
class Finding:
    check: Literal["config", "database", "models", "model", "alerts", "topics"]
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    mend: str = ""


def check_arena(names: Sequence[str] | None = None) -> Iterator[Finding]:
    """Findings as they are made. `names` picks the models to try; with None, all are."""
    try:
        settings = load_settings()
    except UserError as error:
        yield Finding("config", "Config", "failed", error.message, "Correct the file, and try again.")
        return
    yield _describe_config(settings)
    yield from _check_languages(settings)
    finding, from_console = _check_database(settings)
    yield finding
    models = {model.name: model for model in (*from_console, *settings.config.models)}
    if names is None and len(models) < 2:
        detail = f"A battle takes two models, and there {'is one' if models else 'are none'}."
        yield Finding("models", "Models", "failed", detail, "Add [[models]]: `arena init -` shows how.")
    if (topics := settings.config.topics) and topics.model not in models:
        detail = f"topics.model is {topics.model!r}, and no model has that name."
        yield Finding("topics", "Topics", "failed", detail, f"Name one of: {', '.join(models) or 'none'}.")
    for name in names or ():
        if name not in models:
            raise NotFound(f"No model is named {name!r}. The models are: {', '.join(models) or 'none'}.")
    yield from _check_models(settings, [models[name] for name in (models if names is None else names)])


def _describe_config(settings: Settings) -> Finding:
    detail = f"Read from {settings.config_path}." if settings.config_path else "There is no config file."
    if not settings.config.uses_starter_models:
        return Finding("config", "Config", "ok", detail)
    fix = "Uncomment or add [[models]] in it." if settings.config_path else "`arena init` connects others."
    return Finding("config", "Config", "warning", f"{detail} Two small starter models answer.", fix)


def _check_languages(settings: Settings) -> Iterator[Finding]:
    site = settings.config.site
    try:
        languages = Languages(site.language, site.languages, settings.translations)
    except UserError as error:
        yield Finding("config", "Languages", "failed", error.message)
        return
    for code, path in languages.own.items():
        has = coverage_of(languages.language(code))
        detail = f"{code} has {len(has.translated):,} of {has.total:,} messages."
        if len(has.translated) < has.total and not code.startswith("en"):
            fix = f"Run `arena translate {code} --output new.po`, fill in the gaps, and save it as {path}."
            yield Finding("config", "Languages", "warning", detail, fix)
        else:
            yield Finding("config", "Languages", "ok", detail)
        if unused := sorted(has.unused & languages.own_messages(code)):
            detail = f"{path} has {counted(len(unused), 'msgid')} that this version does not say: "
            detail += ", ".join(map(_with_nearest, unused[:_MOST_NAMED])) + ", and more" * (
                len(unused) > _MOST_NAMED
            )
            fix = "Make each msgid the same as the English, letter for letter, or delete its entry."
            yield Finding("config", "Languages", "warning", f"{detail}.", fix)
        if not languages.is_used(code):
            detail = f"{code} is not offered, since `languages` under [site] leaves it out."
            yield Finding("config", "Languages", "warning", detail, f'Add "{code}" there, or remove {path}.')


def _with_nearest(msgid: str) -> str:
    near = get_close_matches(msgid, {english[0] for english, _, _ in all_messages()}, n=1, cutoff=0.8)
    return f"{msgid!r} (did you mean {near[0]!r}?)" if near else repr(msgid)


def _check_database(settings: Settings) -> tuple[Finding, list[ModelConfig]]:
    """Also returns the models that were added in the console."""
    try:
        with closing(Database(settings.database_url, settings.data_dir)) as db:
            try:
                refuse_shared_sessions(db)
                current = is_current(db)
                _try_writing(db, current)
                models = _console_models(db) if current else []
            except DBAPIError as error:
                raise unreachable(db, error) from error
    except UnusableDatabase as error:
        return Finding("database", "Database", "failed", error.cause, error.fix), []
    state = "is up to date" if current else "will be migrated when the arena starts"
    return Finding("database", "Database", "ok", f"{db.description} can be written, and {state}."), models


def _try_writing(db: Database, current: bool) -> None:
    with db.engine.execution_options(writes=True).connect() as connection:  # rolls back as it closes
        if current:
            connection.execute(update(Model).where(false()).values(paused=False))
        else:
            connection.exec_driver_sql("CREATE TABLE arena_checkup (id INTEGER)")


def _console_models(db: Database) -> list[ModelConfig]:
    query = (
        select(Model, ModelVersion)
        .join(ModelVersion, ModelVersion.model_id == Model.id)
        .where(Model.owner == "console", Model.retired_at.is_(None), ModelVersion.current)
        .order_by(Model.id)
    )
    with db.read() as session:
        return [definition_of(model, version) for model, version in session.execute(query)]


def _check_models(settings: Settings, models: list[ModelConfig]) -> Iterator[Finding]:
    providers = Providers(settings)
    turns = asyncio.Semaphore(MODELS_AT_ONCE)

    async def check(model: ModelConfig) -> Finding:
        if model.provider not in settings.config.providers:
            detail, fix = "Its provider has left the config file.", f"Put [providers.{model.provider}] back."
            return Finding("model", model.name, "warning", detail, f"{fix} Or retire the model.")
        async with turns:
            return await check_model(providers[model.provider], model)

    async def stop() -> None:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await providers.aclose()

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        tasks = [loop.create_task(check(model)) for model in models]
        try:
            for task in tasks:
                yield loop.run_until_complete(task)
        finally:
            runner.run(stop())


async def check_model(provider: Provider, model: ModelConfig) -> Finding:
    """Ask one short question, with the model's own settings. A local model is fetched first."""
    provider.prepare(model.upstream_id)
    while provider.readiness(model.upstream_id).state == "preparing":
        await asyncio.sleep(0.1)
    started, finished, took_back = time.monotonic(), Finished("unknown"), False
    receipt = Receipt()
    question = replace(QUESTION, images=(_sample_image(),)) if model.takes_images else QUESTION
    try:
        async for event in provider.stream(request_for(model, [question]), receipt):
            took_back |= isinstance(event, WasReasoning)
            if isinstance(event, Finished):
                finished = event
    except ProviderError as error:
        return Finding("model", model.name, "failed", error.detail, await _fix_for(provider, model, error))
    detail = (
        f"Answered in {time.monotonic() - started:.1f} s, as {receipt.reported_model or model.upstream_id}."
    )
    doubts = list(_doubts(model, finished, receipt, took_back))
    detail = " ".join([detail, *(doubt for doubt, _ in doubts)])
    return Finding("model", model.name, "warning" if doubts else "ok", detail, " ".join(m for _, m in doubts))


def _doubts(
    model: ModelConfig, finished: Finished, receipt: Receipt, took_back: bool
) -> Iterator[tuple[str, str]]:
    if took_back:
        yield "Its reasoning has no opening tag, so voters would see it.", "Set opens_in_reasoning = true."
    if finished.reason == "cut_off":
        yield "Even this short answer was cut off.", "Raise the token limit in its params."
    if receipt.usage.estimated and model.prices:
        yield (
            "It reports no token counts.",
            (
                "Take its costs as estimates, or have it send `usage`. With OpenAI's protocol, leave "
                "stream_options on."
            ),
        )


def _sample_image() -> Image:
    import PIL.Image

    PIL.Image.new("RGB", (64, 64), "blue").save(png := BytesIO(), "PNG")
    return Image("image/png", png.getvalue(), 64, 64)


async def _fix_for(provider: Provider, model: ModelConfig, error: ProviderError) -> str:
    if error.kind == "bad_request" and model.takes_images:
        return f"It was sent an image. If it cannot take one, remove `accepts`. Otherwise: {error.fix}"
    if error.kind != "not_found":
        return error.fix
    try:
        offered = await provider.list_models()
    except ProviderError:
        return error.fix
    if not offered or model.upstream_id in offered:
        return error.fix
    nearest = difflib.get_close_matches(model.upstream_id, offered, 3, cutoff=0)
    return f"Set `model` to an id that the provider offers. The nearest: {', '.join(nearest)}."
