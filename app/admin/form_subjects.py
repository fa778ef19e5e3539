"""What each of the console's forms rests on: the facts that must not have changed since it was drawn.

The facts are read from the data, so a change by a command or a job counts like one from another tab.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.datastructures import FormData

from app.admin.model_form import ModelForm
from app.auth import Account, PasswordLink
from app.catalog import Model, ModelVersion, current_version
from app.imports import Import
from app.integrity import VoterReview
from app.releases import Release
from app.studies import Invitation, RaterState, Study, is_published, scope_of
from app.studies.losses import tags_of
from app.studies.rubrics import grades_of
from app.studies.scores import Scoring, change_in_force, grader_of
from app.text import storable
from app.vocabulary import categories_in
from app.voters import PlatformId, Voter
from app.votes import Cohort, Exclusion, Vote, VoteTopics

# By the name that the admin is shown. None where the thing does not exist.
Facts = dict[str, Any] | None
Fields = Mapping[str, Any]


@dataclass(frozen=True)
class FormSubject:
    # Matches the start of a form's address, after /admin/. Its group names the thing.
    address: str
    read: Callable[[Session, str, Fields], Facts]
    # Its facts are the form's own fields, so that two edits of different fields can both be kept.
    by_field: bool = False
    # Whether it waits for the other forms of its section, which may be waiting for a refit or an import.
    takes_turns: bool = True
    # The facts as the form would leave them. One that is so already is in nobody's way.
    asks: Callable[[FormData], dict[str, Any]] = lambda _: {}


def _of_model(*names: str) -> Callable[[Session, str, Fields], Facts]:
    def read(session: Session, number: str, fields: Fields) -> Facts:
        if (model := session.get(Model, int(number))) is None:
            return None
        facts = {
            "state": "retired" if model.retired_at else "paused" if model.paused else "active",
            "weight": f"{model.weight:g}",
            "code_name": model.code_name,
            "reported_id": current_version(session, model).reported_id,
        }
        return {"name": model.name} | {name: facts[name] for name in names}

    return read


def _definition(session: Session, number: str, fields: Fields) -> Facts:
    model = session.get(Model, int(number))
    return ModelForm.of(model).editable() if model else None


def _aliases(session: Session, number: str, fields: Fields) -> Facts:
    own = select(ModelVersion.id).filter_by(model_id=int(number))
    concerned = ModelVersion.id.in_(own) | ModelVersion.rated_as_id.in_(own)
    aliases = select(ModelVersion).where(concerned, ModelVersion.rated_as_id.is_not(None))
    lines = [
        f"{each.label} counts for {session.get_one(ModelVersion, each.rated_as_id).label}"
        for each in session.scalars(aliases.order_by(ModelVersion.id))
    ]
    return {"aliases": "\n".join(lines)}


def _of_study(*names: str) -> Callable[[Session, str, Fields], Facts]:
    def read(session: Session, name: str, fields: Fields) -> Facts:
        study = session.scalar(select(Study).filter_by(name=name))
        if study is None and name != "battles":
            return None
        # The time tells a study from an earlier one of the same name.
        facts: dict[str, Any] = {"made": study.created_at if study else None}
        if "published" in names:
            facts["published"] = is_published(session, study)
        if "scoring" in names and study and (scoring := session.get(Scoring, study.id)):
            facts |= {
                "check": scoring.default_check,
                "keys_name_options_by": scoring.key_as,
                "k": str(scoring.ks),
            }
        elif "scoring" in names:
            facts |= {"check": None, "keys_name_options_by": None, "k": "[]"}
        if "grader" in names and study:
            grader = grader_of(session, study.id)
            facts["judge_in_use"] = grader and session.get_one(ModelVersion, grader.version_id).label
        if "votes" in names and study:
            facts["votes"] = session.scalar(select(func.count(Vote.id)).filter_by(source_id=study.source_id))
        if "ids" in names and study:
            ids = select(func.count(), func.max(PlatformId.voter_id)).filter_by(scope=scope_of(study.id))
            facts["platform_ids"], facts["latest_rater"] = session.execute(ids).one()
        return facts

    return read


def _invitation(session: Session, number: str, fields: Fields) -> Facts:
    invitation = session.get(Invitation, int(number))
    return {"made": invitation.created_at, "revoked": invitation.revoked_at} if invitation else None


def _rater(session: Session, address: str, fields: Fields) -> Facts:
    name, _, pseudonym = address.partition("/raters/")
    since = select(RaterState.excluded_at).join(Study, Study.id == RaterState.study_id).join(Voter)
    return {"excluded_since": session.scalar(since.where(Study.name == name, Voter.pseudonym == pseudonym))}


def _tags(session: Session, number: str, fields: Fields) -> Facts:
    return {"tags": ", ".join(tags_of(session, int(number)))}


def _key(session: Session, number: str, fields: Fields) -> Facts:
    change = change_in_force(session, int(number))
    return {"key": change and (change.key or "dropped"), "changed_at": change and change.created_at}


def _grades(session: Session, number: str, fields: Fields) -> Facts:
    return {"grades": ", ".join("met" if met else "not met" for met in grades_of(session, int(number)))}


def _release(session: Session, name: str, fields: Fields) -> Facts:
    release = session.scalar(select(Release).filter_by(name=name))
    return {"made": release.created_at, "public": release.public} if release else None


def _import(session: Session, number: str, fields: Fields) -> Facts:
    record = session.get(Import, int(number))
    return {"state": record.status} if record else None


def _voter(session: Session, pseudonym: str, fields: Fields) -> Facts:
    review = session.scalar(select(VoterReview).join(Voter).where(Voter.pseudonym == pseudonym))
    names = ("state", "decided_by", "decided_at", "note")
    return {name: getattr(review, name) if review else None for name in names}


def _vote(session: Session, number: str, fields: Fields) -> Facts:
    in_force = select(func.max(Exclusion.created_at)).filter_by(vote_id=int(number), undone_at=None)
    return {"left_out_since": session.scalar(in_force)}


def _topics(session: Session, number: str, fields: Fields) -> Facts:
    """Not the model's, which an admin's word overrides anyway."""
    corrected = session.scalar(select(VoteTopics.corrected).filter_by(vote_id=int(number)))
    return _corrected_topics(None if corrected is None else categories_in(corrected))


def _topics_asked(form: FormData) -> dict[str, Any]:
    return _corrected_topics(None if "undo" in form else [str(name) for name in form.getlist("topics")])


def _corrected_topics(names: list[str] | None) -> dict[str, Any]:
    return {"corrected_topics": None if names is None else ", ".join(sorted(names)) or "none"}


def _cohorts(session: Session, _: str, fields: Fields) -> Facts:
    made, restored = session.execute(select(func.max(Cohort.created_at), func.max(Cohort.undone_at))).one()
    return {"last_cohort_left_out": made, "last_cohort_restored": restored}


def _cohort(session: Session, number: str, fields: Fields) -> Facts:
    cohort = session.get(Cohort, int(number))
    return {"restored": cohort.undone_at} if cohort else None


def _admin(session: Session, _: str, fields: Fields) -> Facts:
    if not isinstance(name := fields.get("name"), str):
        return {}  # the name is still to be typed
    return {
        "admin_since": session.scalar(select(Account.created_at).filter_by(name=storable(name))),
        "link_works_until": session.scalar(select(PasswordLink.expires_at).filter_by(name=storable(name))),
    }


def _role(session: Session, _: str, fields: Fields) -> Facts:
    account = session.scalar(select(Account).filter_by(name=storable(str(fields.get("name", "")))))
    return {"account_made": account.created_at, "role": account.role} if account else None


_ID = r"([0-9]{1,9})"
# The first match counts, and a thing's last line covers any new form under its address. A form that matches
# none only adds something, and so cannot undo anything.
SUBJECTS = [
    FormSubject(rf"models/{_ID}/edit$", _definition, by_field=True),
    FormSubject(rf"models/{_ID}/weight$", _of_model("weight")),
    FormSubject(rf"models/{_ID}/(?:trial|end-trial)$", _of_model("code_name")),
    FormSubject(rf"models/{_ID}/(?:pause|resume|retire)$", _of_model("state")),
    FormSubject(rf"models/{_ID}/accept-id$", _of_model("reported_id")),
    FormSubject(rf"models/{_ID}/(?:alias|unalias)$", _aliases),
    FormSubject(rf"models/{_ID}/(?!try$)", _of_model("state", "weight", "code_name")),
    FormSubject(r"studies/([^/]+)/delete$", _of_study("published", "votes")),
    FormSubject(r"studies/([^/]+)/publication$", _of_study("published")),
    FormSubject(rf"studies/[^/]+/invitations/{_ID}/", _invitation),
    FormSubject(r"studies/[^/]+/answers/([0-9]{1,18})/tags$", _tags),
    FormSubject(r"studies/[^/]+/keys/([0-9]{1,18})$", _key),
    FormSubject(r"studies/[^/]+/grades/([0-9]{1,18})$", _grades),
    FormSubject(r"studies/([^/]+)/rubrics$", _of_study("grader")),
    FormSubject(r"studies/([^/]+)/scores$", _of_study("scoring")),
    FormSubject(r"studies/([^/]+/raters/[^/]+)$", _rater),
    FormSubject(r"studies/([^/]+)/forget$", _of_study("ids")),
    FormSubject(r"studies/([^/]+)/stop$", _of_study(), takes_turns=False),
    FormSubject(r"studies/([^/]+)/", _of_study()),
    FormSubject(r"data/releases/([^/]+)/", _release),
    FormSubject(rf"data/imports/{_ID}/", _import),
    FormSubject(r"topics/votes/([0-9]{1,18})$", _topics, asks=_topics_asked),
    FormSubject(r"integrity/voters/([^/]+)", _voter),
    FormSubject(r"integrity/votes/([0-9]{1,18})$", _vote),
    FormSubject(r"integrity/(cohorts)$", _cohorts),
    FormSubject(rf"integrity/cohorts/{_ID}/", _cohort),
    FormSubject(r"admins/(link|remove|withdraw)$", _admin),
    FormSubject(r"admins/(role)$", _role),
]


def subject_of(action: str) -> tuple[FormSubject, str] | None:
    """The subject of the form with this address, and the name or number of its thing."""
    path = storable(unquote(urlsplit(action).path))
    for subject in SUBJECTS:
        if found := re.match(f"/admin/{subject.address}", path):
            return subject, found[1]
    return None
