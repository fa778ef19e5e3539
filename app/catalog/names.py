"""What a model version is called, given aliases and private trials."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.catalog.sync import version_label
from app.catalog.tables import Model, ModelVersion
from app.db import as_one_text, insert


@dataclass(frozen=True)
class PublicModel:
    """All that the public may know of a version. A model on trial has its code name and nothing else."""

    name: str
    organization: str | None
    license: str | None
    on_trial: bool
    retired: bool
    # The version that its votes count for: itself, unless it is an alias.
    rated_id: int


def public_models(session: Session, version_ids: Collection[int] | None = None) -> dict[int, PublicModel]:
    """By version id, for the given versions or all. An alias has the name of the version it counts for."""
    query = select(ModelVersion, Model).join(Model, Model.id == ModelVersion.model_id)
    wanted = query if version_ids is None else query.where(ModelVersion.id.in_(version_ids))
    rows = {version.id: (version, model) for version, model in session.execute(wanted)}
    targets = {version.rated_as_id for version, _ in rows.values() if version.rated_as_id} - rows.keys()
    if targets:
        found = session.execute(query.where(ModelVersion.id.in_(targets)))
        rows |= {version.id: (version, model) for version, model in found}
    in_use = {
        version.rated_as_id or version.id
        for version, model in rows.values()
        if (version.current or version.variant) and model.retired_at is None
    }
    named = {}
    for version_id, (version, _) in rows.items():
        # Aliases are one step deep: whoever makes one points it at a version that is not an alias.
        rated, model = rows[version.rated_as_id or version_id]
        on_trial = model.code_name is not None
        named[version_id] = PublicModel(
            name=_public_name(rated, model),
            organization=None if on_trial else model.organization,
            license=None if on_trial else model.license,
            on_trial=on_trial,
            retired=rated.id not in in_use,
            rated_id=rated.id,
        )
    return named


def state_of_names(session: Session) -> str | None:
    """It changes whenever any version's public name does, and costs far less than `public_models`."""
    named = select(ModelVersion.id, ModelVersion.label, ModelVersion.rated_as_id, Model.code_name)
    return session.scalar(as_one_text(named.join_from(ModelVersion, Model).order_by(ModelVersion.id)))


def _public_name(version: ModelVersion, model: Model) -> str:
    if model.code_name is None:
        return version.label
    if version.variant:
        return model.code_name + version.label.removeprefix(model.name)
    return version_label(model.code_name, version.number)


def known_labels(session: Session) -> dict[str, int]:
    """The version behind each label and code name."""
    known = {model.name: model.rated_id for model in public_models(session).values()}
    return known | dict(session.execute(select(ModelVersion.label, ModelVersion.id)).all())


def versions_for_labels(session: Session, labels: Iterable[str]) -> dict[str, int]:
    """The version behind each name in a vote file, adding a model for each name that is new."""
    known = known_labels(session)
    found = {}
    for label in sorted(set(labels)):
        if label not in known:
            session.execute(
                insert(session, Model).values(name=label, owner="import").on_conflict_do_nothing()
            )
            model_id = session.scalars(select(Model.id).where(Model.name == label)).one()
            version = insert(session, ModelVersion).values(model_id=model_id, number=1, label=label)
            session.execute(version.on_conflict_do_nothing())
            known[label] = session.scalars(select(ModelVersion.id).where(ModelVersion.label == label)).one()
        found[label] = known[label]
    return found
