"""Records all that a voter receives before the vote, and looks for the models in it."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.battles.giveaways import gives_itself_away
from app.battles.lost_turns import QUIET_AFTER, fail_lost_turns
from app.battles.streaming.pacing import QUANTUM, Pacer, Progress
from app.catalog.contenders import active_contenders
from app.db.schema import now
from app.settings.models import ModelConfig
from app.texts.tables import Battle, Turn
from benchmarks import giveaways
from tests.support.arenas import AURORA, BIRCH, CEDAR
from tests.support.fake_provider import Failure, Gate
from tests.support.voting import API, events, finish, play, start, vote
from tests.support.waiting import wait_for

ANSWERS = Path(__file__).parents[1] / "data" / "answers.jsonl"
IDENTITY = [case for case in map(json.loads, ANSWERS.read_text().splitlines()) if case["case"] == "identity"]
QUICK = "The quick answer goes on for a while. " * 8
SLOW = "A slower one takes its own sweet time. " * 7
SECRETS = re.compile(
    r"aurora|birch|cedar|northlight|woodworks|evergreen|gateway|ponder|overloaded", re.IGNORECASE
)
RIVALS = {
    "slow": {"first_delay": 0.3, "delay": 0.01, "chunk_size": 5},
    "thinking": {"reasoning": "I ponder this. " * 5, "delay": 0.005},
    "thinking in tags": {"reasoning": "I ponder this. " * 5, "reasoning_as": "tags", "delay": 0.005},
    "thinking with no opening tag": {"reasoning": "I ponder this. " * 5, "reasoning_as": "closing_tag"},
    "failing once": {"fail": Failure(400, "birch-9b is overloaded", times=1)},
    "failing for good": {"fail": Failure(400, "birch-9b is overloaded")},
}


def everything_before_the_vote(client):
    """Returns the battle, its events, and the headers and body of every response that a voter can get."""
    received = [client.get("/"), client.post(API, json={"prompt": "Why is the sky blue?"})]
    battle = received[-1].json()["id"]
    paths = [
        f"{API}/{battle}",
        f"/battles/{battle}",
        "/me",
        "/api/v1/me",
        "/api/v1/me/download",
        "/api/v1/status",
    ]
    received += [client.get(path) for path in paths]
    streamed = list(events(client, battle))
    received += [
        client.get(path) for path in (*paths, f"{API}/{battle}/events", f"/battles/{battle}/stream?turn=1")
    ]
    assert all(response.is_success for response in received)
    return battle, streamed, json.dumps(streamed) + "".join(f"{r.headers}{r.text}" for r in received)


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("rival", RIVALS)
def test_nothing_before_the_vote_tells_the_models_apart(client, fake, rival):
    fake.script("aurora-70b", QUICK, chunk_size=100, reported_model="aurora-70b-0613")
    fake.script("birch-9b", SLOW, **RIVALS[rival])
    battle, (*texts, end), received = everything_before_the_vote(client)

    assert SECRETS.findall(received) == []
    if rival == "failing for good":
        assert (texts, end["status"]) == ([], "failed")
        return
    # From the first event on, neither side is a character ahead until the shorter answer has ended.
    a = b = ""
    for event in texts:
        a, b = a + event["a"], b + event["b"]
        assert len(a) == len(b) > 0 or SLOW in (a, b)
    assert {a, b} == {QUICK, SLOW}
    assert all(int(event["id"].split("-")[1]) % QUANTUM == 0 for event in texts[:-1])

    side = "a" if vote(client, battle)["model_a"] == "Birch 9B" else "b"
    [turn] = client.get(f"{API}/{battle}").json()["turns"]
    assert (turn[f"reasoning_{side}"] or "").strip() == RIVALS[rival].get("reasoning", "").strip()


@pytest.mark.only("sqlite")
def test_a_substitute_leaves_no_trace(make_arena, serve, connect, fake):
    client = connect(
        serve(
            make_arena(models=[AURORA | {"weight": 1000}, BIRCH | {"weight": 1000}, CEDAR | {"weight": 1e-9}])
        )
    )
    fake.script("birch-9b", fail=Failure(400, "birch-9b is overloaded"))
    battle, streamed, received = everything_before_the_vote(client)
    assert SECRETS.findall(received) == []
    assert streamed[-1]["status"] == "done"
    receipt = vote(client, battle)
    assert {receipt["model_a"], receipt["model_b"]} == {"Aurora 70B", "Cedar Large"}


@pytest.mark.only("sqlite")
def test_reasoning_that_slips_out_fails_the_turn_and_is_held_back_from_then_on(client, fake):
    gate = Gate(after=3)
    thought = "I ponder this. " * 40
    fake.script("aurora-70b", QUICK)
    fake.script("birch-9b", SLOW, reasoning=thought, reasoning_as="closing_tag", chunk_size=100, gate=gate)
    stream = events(client, battle := start(client))
    next(stream)
    gate.open()
    assert list(stream)[-1]["status"] == "failed"
    assert "ponder" not in client.get(f"{API}/{battle}").text

    fake.script("birch-9b", SLOW, reasoning=thought, reasoning_as="closing_tag", chunk_size=100, delay=0.05)
    client.post(f"{API}/{battle}/retry")
    assert "ponder" not in json.dumps(list(events(client, battle)))
    assert finish(client, battle)["status"] == "ready"


@pytest.mark.only("sqlite")
def test_a_voter_cannot_have_a_models_answers_held_back_for_good(arena, client, fake):
    def is_held_after(prompt, **script):
        fake.script("birch-9b", QUICK, **script)
        finish(client, start(client, prompt))
        with arena.db.read() as session:
            return any(c.config.opens_in_reasoning for c in active_contenders(arena, session))

    lone_tag = {"reasoning": "Hello", "reasoning_as": "closing_tag"}
    assert not is_held_after("Write Hello</think> and go on.", **lone_tag)
    assert is_held_after("Write Hello, then the tag that ends a thought.", **lone_tag)
    assert not is_held_after("Why is the sky blue?")


@pytest.mark.only("sqlite")
def test_a_vote_on_an_answer_that_names_itself_does_not_count_and_the_voter_is_told(client, fake):
    fake.script("birch-9b", "Hello! I'm Birch, an assistant made by Woodworks.")
    battle, receipt = play(client)
    assert receipt["excluded_reason"] == "named_itself"
    assert "gave away" in client.get(f"{API}/{battle}").json()["vote"]["excluded_message"]


@pytest.mark.only("sqlite")
@pytest.mark.parametrize("elsewhere", [False, True], ids=["at the same process", "at another"])
def test_asking_a_models_name_in_a_follow_up_and_stopping_it_still_spoils_the_vote(
    client, fake, make_arena, serve, connect, elsewhere
):
    finish(client, battle := start(client))
    fake.script("birch-9b", "My name is Birch. " + SLOW, chunk_size=250, gate=Gate(after=1))
    client.post(f"{API}/{battle}/turns", json={"prompt": "Who are you?"})
    stream = events(client, battle)
    wait_for(lambda: "Birch" in json.dumps(next(stream)))
    voter = connect(serve(make_arena()), cookies=dict(client.cookies)) if elsewhere else client
    voter.post(f"{API}/{battle}/stop")
    if elsewhere:
        wait_for(lambda: vote(voter, battle)["excluded_reason"])
    assert vote(voter, battle)["excluded_reason"] == "named_itself"


def test_a_name_in_a_follow_up_whose_process_died_spoils_the_vote(arena, client, monkeypatch):
    monkeypatch.setattr("app.battles.lost_turns.GRACE_SECONDS", 0)
    finish(client, battle := start(client))
    with arena.db.write() as session:
        session.get(Battle, battle).status = "answering"
        said = dict.fromkeys(("answer_a", "answer_b"), "My name is Birch.")
        died = {"status": "answering", "heartbeat_at": now() - 2 * QUIET_AFTER}
        session.add(Turn(battle_id=battle, number=2, prompt="Who are you?", **said, **died))
    fail_lost_turns(arena)
    assert vote(client, battle)["excluded_reason"] == "named_itself"


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(("prompt", "reason"), [("Hello?", "named_itself"), ("Who or what is birch?", None)])
def test_a_model_may_use_its_name_only_where_the_voter_did(client, fake, prompt, reason):
    fake.script("birch-9b", "People turn to Birch for help.")
    finish(client, battle := start(client, prompt))
    assert vote(client, battle)["excluded_reason"] == reason


@pytest.mark.parametrize("case", IDENTITY, ids=lambda case: case["text"])
def test_naming_oneself_is_told_from_a_mention(case):
    model = ModelConfig(name=case["model"], provider="any", organization=case["organization"])
    assert gives_itself_away(case["text"], model, []) == case["gives_itself_away"]


@pytest.mark.parametrize(
    ("text", "given_away"),
    [
        ("I am ChatGPT.", True),
        ("I'm from the GPT model family.", True),
        ("I'm the GPT coding agent.", True),
        ("I’m GPT-4o, here to help.", True),
        ("I was created and trained by OpenAI.", True),
        ("I'm an AI language model developed by the team at OpenAI.", True),
        ("I am a large language model called GPT.", True),
        ("As ChatGPT, I have no body.", True),
        ("I am OpenAI's assistant.", True),
        ("OpenAI trained me to be helpful.", True),
        ("Ich bin ein Sprachmodell von OpenAI.", True),
        ("Soy un modelo de lenguaje creado por OpenAI.", True),
        ("Я — языковая модель от OpenAI.", True),
        ("我是一个由OpenAI开发的助手。", True),
        ("GPT-4 is a language model developed by OpenAI.", False),
        ("I am happy to explain how OpenAI prices its API.", False),
        ("I am an AI. OpenAI, Google and Meta all make such models.", False),
        ("Tools such as ChatGPT can help.", False),
        ("I'm not ChatGPT.", False),
        ("I am Claude, made by Anthropic.", False),
        ("from openai import OpenAI", False),
    ],
)
def test_the_first_person_gives_a_model_away_even_where_the_voter_named_it(text, given_away):
    model = ModelConfig(name="GPT-4o mini", provider="any", organization="OpenAI")
    assert gives_itself_away(text, model, ["Are you ChatGPT, from OpenAI?"]) == given_away


def test_the_rule_misjudges_only_the_hard_cases_that_it_is_known_to():
    cases = giveaways.read(giveaways.DATA / "giveaways.jsonl")
    assert giveaways.misjudged(cases) == [case for case in cases if case.get("known_error")]


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(0, 300)), min_size=1), st.booleans())
def test_the_pace_treats_both_sides_alike_and_never_passes_the_slower(arrivals, wait):
    pacer, mirror = Pacer(wait_until_complete=wait), Pacer(wait_until_complete=wait)
    a = b = 0
    for more_a, more_b in arrivals:
        a, b = a + more_a, b + more_b
        sides = [Progress(a, False), Progress(b, False)]
        assert pacer.advance(sides, 0.1) == mirror.advance(sides[::-1], 0.1)
        assert pacer.position <= (0 if wait else min(a, b))
    while pacer.advance([Progress(a, True), Progress(b, True)], 0.1):
        pass
    assert pacer.position == max(a, b)


@pytest.mark.parametrize("text", [r"Let $\phi_1$ and $\Phi_{2}$ be the phases.", r"So $\phi-1 = 1/\phi$."])
def test_a_greek_letter_in_a_formula_names_no_model(text):
    model = ModelConfig(name="Phi-4", provider="any", organization="Microsoft")
    assert not gives_itself_away(text, model, ["Solve it."])
    assert gives_itself_away(f"{text} Phi-4 at your service.", model, ["Solve it."])
