"""Voted battles with given prompts, for tests and benchmarks of topics."""

import re
import secrets

from sqlalchemy import select

from app.texts import Battle, Turn
from app.votes import TOPICS as IN_FORCE
from app.votes import Vote, VoteTopics
from tests.support.stored_votes import add_votes

TOPICS = {"law": "Contracts, rights and courts.", "santé": "Symptômes et médicaments."}


def voted(arena, *prompts, voter="somebody", result="a", **columns):
    """Stores a battle with a turn for each prompt, and returns the id of its vote."""
    [vote_id] = add_votes(arena, "Aurora 70B", "Birch 9B", result, voter=voter, **columns)
    with arena.db.write() as session:
        vote = session.get_one(Vote, vote_id)
        sides = {name: getattr(vote, name) for name in ("voter_id", "version_a_id", "version_b_id")}
        battle = Battle(id=secrets.token_hex(8), status="voted", blind=True, vote_id=vote_id, **sides)
        session.add(battle)
        session.flush()
        answers = {"answer_a": "The first answer.", "answer_b": "The second answer."}
        session.add_all(
            Turn(battle_id=battle.id, number=number, status="done", prompt=prompt, **answers)
            for number, prompt in enumerate(prompts, 1)
        )
    return vote_id


def topics_section(**changes):
    return {"model": "Birch 9B", "names": TOPICS, "at_once": 1} | changes


def quoted_text(messages):
    return re.search(r"<message_(\w+)>\n(.*)\n</message_\1>", messages[-1]["content"], re.DOTALL)[2]


def by_keyword(messages):
    """A labeller that names the topics whose names are in the text."""
    return ", ".join(name for name in TOPICS if name in quoted_text(messages)) or "none"


def labels(arena):
    """Each vote's topics as boards read them, by the vote's id."""
    with arena.db.read() as session:
        return dict(session.execute(select(VoteTopics.vote_id, IN_FORCE)).all())
