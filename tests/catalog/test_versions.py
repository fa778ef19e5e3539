from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.catalog.contenders import active_contenders
from app.catalog.names import public_models, versions_for_labels
from app.catalog.sync import sync_for_command
from app.catalog.tables import Model, ModelVersion
from app.context import Arena
from app.db import now
from app.settings.config import Config
from tests.support.arenas import AURORA, BIRCH


def active(arena):
    with arena.db.read() as session:
        return {contender.label: contender.version_id for contender in active_contenders(arena, session)}


def test_a_change_of_parameters_makes_a_version_and_changing_back_returns_to_the_old(make_arena):
    first = active(make_arena())
    renamed_maker = active(make_arena(models=[AURORA | {"organization": "Other", "weight": 3}, BIRCH]))
    warmer = active(make_arena(models=[AURORA | {"params": {"temperature": 1.2}}, BIRCH]))
    assert renamed_maker == first
    assert set(warmer) == {"Aurora 70B (v2)", "Birch 9B"}
    assert active(make_arena()) == first


def test_a_model_that_leaves_the_config_is_retired_with_the_date_until_it_returns(make_arena):
    first = active(make_arena())
    arena = make_arena(models=[AURORA])
    with arena.db.read() as session:
        assert session.scalar(select(Model.retired_at).filter_by(name="Birch 9B")) is not None
        assert public_models(session)[first["Birch 9B"]].retired
    assert list(active(arena)) == ["Aurora 70B"]
    assert active(make_arena()) == first


@pytest.mark.only("sqlite")
def test_a_command_run_away_from_the_config_file_retires_nothing(arena):
    astray = Arena(replace(arena.settings, config=Config()))
    sync_for_command(astray)
    astray.close()
    assert set(active(arena)) == {"Aurora 70B", "Birch 9B"}


def test_an_imported_model_keeps_its_version_when_it_is_connected(make_arena):
    with make_arena(models=[BIRCH]).db.write() as session:
        imported = versions_for_labels(session, ["Aurora 70B"])
    assert active(make_arena())["Aurora 70B"] == imported["Aurora 70B"]


@pytest.mark.only("sqlite")
def test_a_model_on_trial_shows_only_its_code_name(make_arena):
    arena = make_arena(models=[AURORA | {"code_name": "Heron"}, BIRCH])
    with arena.db.read() as session:
        shown = {(model.name, model.organization) for model in public_models(session).values()}
    assert shown == {("Heron", None), ("Birch 9B", "Woodworks")}


def test_the_models_are_loaded_again_when_another_process_changes_one_and_only_then(arena, make_arena):
    def loaded():
        with arena.db.read() as session:
            return active_contenders(arena, session)

    other, soon = make_arena(), now() + timedelta(hours=1)
    changes = [
        (Model, {"weight": 0.1 + 1e-12}, lambda c: c.weight == 0.1 + 1e-12),
        (Model, {"weight": 0.1}, lambda c: c.weight == 0.1),
        (Model, {"resting_until": soon}, lambda c: c.resting),
        (Model, {"resting_until": now()}, lambda c: not c.resting),
        (Model, {"definition": AURORA | {"license": "MIT"}}, lambda c: c.config.license == "MIT"),
        (ModelVersion, {"rated_as_id": 2}, lambda c: c.rated_id == 2),
        (ModelVersion, {"opens_in_reasoning": True}, lambda c: c.config.opens_in_reasoning),
        (Model, {"paused": True}, lambda c: c.label == "Birch 9B"),
    ]
    for table, values, shows in changes:
        before = loaded()
        with other.db.write() as session:
            session.execute(update(Model).filter_by(id=1).values(failures_in_a_row=len(values)))
            session.execute(update(ModelVersion).filter_by(id=1).values(reported_id=str(values)))
        assert loaded() is before
        with other.db.write() as session:
            session.execute(update(table).filter_by(id=1).values(values))
        assert shows(loaded()[0]), values


@pytest.mark.only("postgres")
def test_a_page_that_read_a_model_just_before_its_change_leaves_no_old_copy_for_battles(arena):
    with arena.db.read() as page:
        shown = page.get(Model, 1)
        with arena.db.write() as session:
            session.execute(update(Model).filter_by(id=shown.id).values(weight=0))
        active_contenders(arena, page)
    with arena.db.read() as session:
        assert active_contenders(arena, session)[0].weight == 0
