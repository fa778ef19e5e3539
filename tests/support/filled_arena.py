"""Fills an arena so that its pages show all that they can."""

import base64

from app.exports.exporter import ExportOptions
from app.exports.filters import Filters
from app.integrity.audit_run import audit
from app.leaderboard.fitting.job import refit
from app.releases.builder import About
from app.releases.publishing import keep_release
from app.studies.scores import ScoringOptions, score_study
from tests.support import datasets, studies
from tests.support.arenas import AURORA, BIRCH, CEDAR
from tests.support.attachments import picture, upload
from tests.support.crowds import Crowd, store_live
from tests.support.fake_provider import Failure, Script
from tests.support.stored_votes import add_votes
from tests.support.voting import finish, play, start


def fill_boards(arena):
    """Two snapshots of each board, an import, a public release, and two flagged voters."""
    store_live(arena, Crowd(1, models=4).honest(60, 400).left_clickers(2, 50).votes())
    for other, lengths in ((BIRCH, (90, 40)), (CEDAR, (30, 80))):
        add_votes(arena, AURORA["name"], other["name"], "aabt" * 5, lengths=lengths, language="en")
    add_votes(arena, AURORA["name"], "Model 00", "ab" * 5)
    audit(arena)
    refit(arena)
    datasets.load(arena, datasets.OWN)
    refit(arena)
    release = keep_release(arena, ExportOptions(Filters()), About("First"), by="ada")
    with arena.db.write() as session:
        session.merge(release).public = True


def fill_studies(arena, fake):
    """A study in each state that has controls of its own. Returns the addresses of two invitations."""
    fake.script("cedar-large", studies.scripted_judge(lambda *shown: "A"))
    studies.uploaded_study(arena, "pilot", prompts=12)
    studies.judge_study(arena, "pilot", CEDAR["name"])
    fake.script("cedar-large", studies.scripted_grader())
    studies.grade_study(arena, studies.rubric_study(arena, "essays"), CEDAR["name"])
    fake.scripts.clear()
    token = studies.invitation_token(arena)
    studies.cast_votes(arena, token, "somebody", most=3)
    score_study(arena, studies.keyed_study(arena, "quiz"), ScoringOptions(), by="test")
    paid = studies.paid_token(arena, votes_each=2)
    for rater in ("5f3c", "6a4d"):  # so that an id is left when one has been erased
        studies.cast_votes(arena, paid, f"paid {rater}", platform_id=rater)
    image = "data:image/png;base64," + base64.b64encode(picture()).decode()
    asked = {"choices": ["red", "green"], "answer": "A", "attachments": [image]}
    studies.make_study(arena, "pictures", [row | asked for row in studies.numbered(8)])
    studies.make_study(arena, "unanswered", prompts=2, generate=False)
    return f"/studies/{token}", f"/studies/{studies.paid_token(arena, 'pictures')}"


def fill_battles(voter, fake):
    """Returns the addresses of one that is ready, one with a vote, and one that failed."""
    voted, _ = play(voter)
    finish(voter, ready := start(voter, "One that is ready", attachments=[upload(voter, picture())]))
    fake.default = Script(fail=Failure(400))
    finish(voter, failed := start(voter, "One that fails"))
    fake.default = Script()
    return [f"/battles/{battle}" for battle in (ready, voted, failed)]
