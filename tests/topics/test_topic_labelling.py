import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.auth.admin_log import read_log
from app.catalog import Call
from app.db import now
from app.errors import UserError
from app.texts import Battle, erase_texts
from app.topics import JOB, TopicSetback, correct_topics, label_all, remove_topic, summarize
from app.voters import Voter
from tests.support.arenas import AURORA, BIRCH, config_for
from tests.support.fake_provider import Failure, Gate
from tests.support.topics import TOPICS, by_keyword, labels, quoted_text, topics_section, voted
from tests.support.voting import play

sqlite_only = pytest.mark.only("sqlite")


@pytest.fixture
def arena(make_arena, fake):
    fake.script("birch-9b", by_keyword)
    return make_arena(topics=topics_section())


def sent(fake):
    return [quoted_text(request.messages) for request in fake.requests]


def summary(arena):
    with arena.db.read() as session:
        return summarize(arena, session)


def opt_out(arena, voter):
    with arena.db.write() as session:
        session.execute(update(Voter).filter_by(pseudonym=voter).values(keeps_texts_private=True))


def test_the_job_labels_new_votes_and_the_command_earlier_ones(arena, fake):
    earlier = voted(arena, "An old law", created_at=now() - timedelta(hours=1))
    JOB.run(arena)
    both = voted(arena, "law, says me@example.org", "Et ma santé ?", created_at=now())
    neither = voted(arena, "Hello", created_at=now())
    JOB.run(arena)
    JOB.run(arena)
    assert labels(arena) == {both: "law|santé", neither: ""}
    assert len(fake.requests) == 2
    assert not any(
        word in json.dumps(each.body) for each in fake.requests for word in ("me@", "first answer")
    )

    assert label_all(arena, by="admin").calls == 1
    assert labels(arena)[earlier] == "law"
    with arena.db.read() as session:
        assert session.scalars(select(Call.purpose)).all() == ["topics"] * 3


def test_private_and_erased_texts_are_never_sent_even_if_the_voter_opts_out_during_the_run(arena, fake):
    voted(arena, "law of a late one", voter="late")
    voted(arena, "law of a private one", voter="private")
    erased, first = voted(arena, "law erased"), voted(arena, "law in the open")
    opt_out(arena, "private")
    with arena.db.write() as session:
        erase_texts(session, session.scalars(select(Battle.id).filter_by(vote_id=erased)).all())
    fake.script("birch-9b", by_keyword, gate=(gate := Gate()))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(label_all, arena, by="admin")
        assert gate.reached.wait(20)
        opt_out(arena, "late")
        gate.open()
        run.result()
    assert sent(fake) == ["law in the open"]

    with arena.db.write() as session:
        erase_texts(session, session.scalars(select(Battle.id)).all())
    assert labels(arena) == {first: "law"}


def test_two_processes_ask_once_and_a_correction_made_meanwhile_wins(arena, make_arena, fake):
    JOB.run(arena)
    vote = voted(arena, "law", created_at=now())
    other = make_arena(topics=topics_section())
    fake.script("birch-9b", by_keyword, gate=(gate := Gate()))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(JOB.run, arena)
        assert gate.reached.wait(20)
        JOB.run(other)
        command = pool.submit(label_all, other, by="admin")
        with other.db.write() as session:
            correct_topics(other, session, vote, ["SANTÉ"], by="admin")
        gate.open()
        run.result(), command.result()
    assert (len(fake.requests), labels(arena)) == (1, {vote: "santé"})

    with arena.db.write() as session:
        correct_topics(arena, session, vote, None, by="admin")
        assert [each.action for each in read_log(session, "topics")] == [
            "Undid a correction of topics",
            "Corrected a vote's topics",
        ]
    assert labels(arena) == {vote: "law"}


@sqlite_only
def test_a_voter_finds_the_topics_in_their_download(arena, fake, client):
    JOB.run(arena)
    fake.script("birch-9b", "law")
    battle, _ = play(client, "Is there a law on this?")
    JOB.run(arena)
    assert client.get("/api/v1/me/download").json()["topics"] == {battle: ["law"]}


@sqlite_only
@pytest.mark.parametrize(("of_arena", "of_model"), [({"daily_cap": 4}, {}), ({}, {"daily_cap": 4})])
def test_it_leaves_half_of_a_cap_for_battles_and_another_run_goes_on(make_arena, fake, of_arena, of_model):
    fake.script("birch-9b", by_keyword, usage=(1_000_000, 1))
    models = [AURORA, BIRCH | {"prices": {"input": 1, "output": 0}} | of_model]
    arena = make_arena(topics=topics_section(), models=models, limits=of_arena)
    JOB.run(arena)
    for text in ("law 1", "law 2", "law 3", "law 3"):
        voted(arena, text, created_at=now())
    outcome = label_all(arena, by="admin")
    assert (outcome.labelled, outcome.cost, outcome.stopped.code) == (3, 2, "budget_spent")
    JOB.run(arena)
    assert summary(arena).waiting == 1

    label_all(make_arena(topics=topics_section(cap_share=1), models=models, limits=of_arena), by="admin")
    assert sent(fake) == ["law 3", "law 2", "law 1"]


@sqlite_only
def test_an_unreadable_reply_is_asked_once_more_and_then_given_up(arena, fake):
    fake.script("birch-9b", "Let me think about that.")
    JOB.run(arena)
    vote = voted(arena, "law", created_at=now())
    JOB.run(arena)
    JOB.run(arena)
    label_all(arena, by="admin")
    assert ["response_format" in each.body for each in fake.requests] == [False, True]
    assert (labels(arena), summary(arena).given_up, summary(arena).waiting) == ({}, {"unreadable": 1}, 0)

    fake.script("birch-9b", by_keyword)
    label_all(arena, by="admin", retry=True)
    assert (labels(arena), summary(arena).given_up) == ({vote: "law"}, {})


@sqlite_only
def test_a_failing_vote_waits_and_is_given_up_but_a_refused_key_costs_no_vote_a_try(arena, fake):
    JOB.run(arena)
    voted(arena, "a secret law", created_at=now())
    fake.script("birch-9b", fail=Failure(401))
    with pytest.raises(UserError, match=r"Birch 9B failed \(auth\)"):
        JOB.run(arena)
    fake.script("birch-9b", fail=Failure(400, "Cannot take 'a secret law'"))
    JOB.run(arena)
    JOB.run(arena)
    with arena.db.read() as session:
        assert session.scalars(select(TopicSetback.failed_calls)).all() == [1]
        assert session.scalars(select(Call.error)).all() == [None, None]
    assert [label_all(arena, by="admin").calls for _ in range(5)] == [1, 1, 1, 1, 0]
    assert summary(arena).given_up == {"bad_request": 1}


@sqlite_only
def test_the_job_fails_from_the_third_failed_call_until_the_model_answers(arena, fake):
    """Its state is an alert, so one failed call must not set it, nor a run with nothing due clear it."""
    JOB.run(arena)
    fake.script("birch-9b", fail=Failure(400))
    for text in ("law 1", "law 2"):
        voted(arena, text, created_at=now())
        JOB.run(arena)
    voted(arena, "law 3", created_at=now())
    for _ in range(2):
        with pytest.raises(UserError, match=r"Birch 9B failed \(bad_request\)"):
            JOB.run(arena)
    fake.script("birch-9b", by_keyword)
    vote = voted(arena, "law 4", created_at=now())
    JOB.run(arena)
    assert labels(arena) == {vote: "law"}


def test_a_new_list_keeps_labels_until_the_command_redoes_them(arena, make_arena, fake):
    JOB.run(arena)
    kept, redone, corrected = (voted(arena, f"law {n}", voter=str(n), created_at=now()) for n in range(3))
    JOB.run(arena)
    opt_out(arena, "0")
    with arena.db.write() as session:
        correct_topics(arena, session, corrected, ["law", "santé"], by="admin")
        with pytest.raises(UserError, match="still in"):
            remove_topic(arena, session, "law", by="admin")

    fake.script("birch-9b", "droit")
    changed = make_arena(topics=topics_section(names={"droit": "La loi.", "santé": TOPICS["santé"]}))
    JOB.run(changed)
    assert (len(fake.requests), summary(changed).outdated) == (3, 1)
    label_all(changed, by="admin")
    assert labels(changed) == {kept: "law", redone: "droit", corrected: "law|santé"}
    with changed.db.write() as session:
        assert remove_topic(changed, session, "law", by="admin") == 2
    assert labels(changed) == {kept: "", redone: "droit", corrected: "santé"}


@sqlite_only
def test_the_commands_label_imported_votes_and_correct_them(command, fake, tmp_path):
    (tmp_path / "votes.csv").write_text(
        "model_a,model_b,winner,prompt,response_a,response_b\nP,Q,tie,A law,x,y\nP,Q,tie,Hello,x,y\n"
    )
    command("import", "votes.csv")
    assert "has no topics" in command("topics", "label", check=False).stderr
    command.configure(config_for(fake.base_url, topics=topics_section(model="Nobody")))
    assert "No connected model is named 'Nobody'" in command("topics", "label", check=False).stderr
    assert "topics.model is 'Nobody'" in command("doctor", check=False).stdout

    fake.script("birch-9b", by_keyword)
    command.configure(config_for(fake.base_url, topics=topics_section()))
    assert "Labelled 1 vote in 1 call. Still waiting: 1." in command("topics", "label", "--limit", 1).stdout
    command("topics", "label")
    command("export", "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(row["topics"], row["topics_by"]) for row in rows] == [
        ("law", "model:Birch 9B"),
        (None, "model:Birch 9B"),
    ]
    assert (
        "The topics are: law, santé" in command("topics", "set", rows[0]["id"], "sport", check=False).stderr
    )
    command("topics", "set", rows[0]["id"], "none")
    command("topics", "set", rows[1]["id"], "santé")
    found = json.loads(command("topics", "list", "--format", "json").stdout)
    assert ([each["votes"] for each in found["topics"]], found["corrected"]) == ([0, 1], 2)
    assert "Corrected by an admin: 2." in command("topics", "list").stdout
    command("imports", "undo", 1)
    assert json.loads(command("topics", "list", "--format", "json").stdout)["labelled"] == 0
