"""What the public may see of a published study's scores: one model's card, with no prompt, key or answer."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.catalog import PublicModel
from app.languages import ENGLISH, speaking
from app.score_files.words import NOT_SHOWN
from app.scoring import ScoreCard
from app.studies.records import entrants_in
from app.studies.scores.findings import grader_of
from app.studies.scores.tables import KeyChange, Scoring
from app.studies.scores.view import scores_of
from app.studies.scores.wording import STUDY_SCORE_WORDING
from app.studies.tables import Study, StudyEntrant, StudyPrompt
from app.votes import Source, SourceNames

# The others name rivals, or tell an admin what to do.
_PUBLIC_NOTICES = ("keys_changed", "few_prompts", "unanswered", "many_unreadable", "short_of_samples")
_WORDED_SAMPLING = ("reasoning_effort", "verbosity")


@dataclass(frozen=True)
class PublishedCard:
    study: str
    scored_at: datetime
    # Of the one model.
    card: ScoreCard

    @property
    def warnings(self) -> list[str]:
        return list(map(STUDY_SCORE_WORDING.say, self.card.notices))


class PublishedCards:
    """A card is made from all of a study's marks, and any visitor can ask for it, so each process keeps it.

    Whether a study is published, and what its models are called, are read anew every time.
    """

    # How long new findings, grades and probes can take to show.
    KEPT_SECONDS = 60

    def __init__(self) -> None:
        self._kept: dict[int, tuple[object, float, ScoreCard]] = {}
        self._making = threading.Lock()

    def of_model(self, session: Session, models: Mapping[int, PublicModel], name: str) -> list[PublishedCard]:
        """The latest scoring comes first. `models` has every version, and `name` is a public one."""
        versions = [id_ for id_, each in models.items() if each.name == name]
        entered = select(StudyEntrant.study_id).where(StudyEntrant.version_id.in_(versions))
        query = (
            select(Study, Scoring.scored_at)
            .join_from(Study, Scoring)
            .join(Source, Source.id == Study.source_id)
        )
        query = query.where(~Source.private, Scoring.scored_at.is_not(None), Study.id.in_(entered))
        cards = []
        for study, scored_at in session.execute(query.order_by(Scoring.scored_at.desc())).all():
            assert scored_at is not None
            card = _cut_to(self._card(session, study, scored_at, models), models[versions[0]])
            if card.scores:
                cards.append(PublishedCard(SourceNames(session).public(study.name), scored_at, card))
        return cards

    def _card(
        self, session: Session, study: Study, scored_at: datetime, models: Mapping[int, PublicModel]
    ) -> ScoreCard:
        named = [*entrants_in(session, study.id), grader_of(session, study.id)]
        changes = select(func.count(), func.count(KeyChange.undone_at)).join_from(KeyChange, StudyPrompt)
        rests_on = (
            scored_at,
            [models[each.version_id].name for each in named if each],
            tuple(session.execute(changes.where(StudyPrompt.study_id == study.id)).one()),
        )

        def kept() -> ScoreCard | None:
            basis, made_at, card = self._kept.get(study.id, (None, 0.0, None))
            return card if basis == rests_on and time.monotonic() - made_at < self.KEPT_SECONDS else None

        if card := kept():
            return card
        # Readers of every language share the card.
        with self._making, speaking(ENGLISH):
            if (card := kept()) is None:
                scores = scores_of(session, study)
                assert scores is not None
                card = replace(scores.card, suspect_keys=[], tallies={}, prompts_by_category={})
                self._kept[study.id] = (rests_on, time.monotonic(), card)
        return card


def _cut_to(card: ScoreCard, model: PublicModel) -> ScoreCard:
    name, given = model.name, card.method.sampling
    # A parameter's very name can say whose a model on trial is.
    sampling = {name: _sampling(given[name])} if name in given and not model.on_trial else {}
    return replace(
        card,
        scores=[each for each in card.scores if each.model == name and each.prompts],
        categories={
            category: own
            for category, scores in card.categories.items()
            if (own := [each for each in scores if each.model == name and each.prompts])
        },
        method=replace(card.method, sampling=sampling),
        probes=[replace(each, overtakes=[]) for each in card.probes if each.model == name],
        notices=[
            each
            for each in card.notices
            if each.code in _PUBLIC_NOTICES and each.params.get("models", [name]) == [name]
        ],
    )


def _sampling(params: Mapping[str, Any]) -> dict[str, Any]:
    """Other text among a model's parameters can name its provider, or an account, and is not shown."""
    return {
        name: value if isinstance(value, int | float) or name in _WORDED_SAMPLING else NOT_SHOWN
        for name, value in params.items()
    }
