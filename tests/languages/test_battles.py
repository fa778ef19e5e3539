"""A voter is answered in their language, and nothing that outlasts their request is."""

import re

import pytest
from sqlalchemy import select

from app.battles.streaming.turn import RunningTurn
from app.languages import current_language
from app.texts import Turn
from tests.support import voting
from tests.support.attachments import SVG, UPLOADS, pdf
from tests.support.fake_provider import Gate
from tests.support.pseudo import PSEUDO, pseudo, write_pseudo_locale

pytestmark = pytest.mark.only("sqlite")

LATIN = re.compile("[A-Za-z]")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return write_pseudo_locale(tmp_path_factory.mktemp("translations")) | {"languages": ["en", PSEUDO]}


@pytest.fixture
def arena(make_arena, site):
    return make_arena(site=site)


@pytest.fixture
def voter(connect, url):
    return connect(url, headers={"accept-language": PSEUDO})


def begin(voter):
    return voter.post("/battles", data={"prompt": "Hello"}).headers["location"]


def test_each_stream_and_page_of_one_answer_is_in_its_own_readers_language(voter, fake):
    gate = Gate()
    for model in ("aurora-70b", "birch-9b"):
        fake.script(model, "```python\nx = 1\n```\n\n![](https://far.example/a.png)", gate=gate)
    path = begin(voter)
    with (
        voter.stream("GET", f"{path}/stream?turn=1") as own,
        voter.stream("GET", f"{path}/stream?turn=1", headers={"accept-language": "en"}) as english,
    ):
        gate.open()
        streams = [stream.read().decode().strip().split("\n\n") for stream in (own, english)]
    for (*growing, whole), said in zip(streams, (pseudo, str), strict=True):
        for html in ("".join(growing), whole):
            assert set(re.findall('data-copy="code">(.*?)<', html)) == {said("Copy")}
            assert said("Image: untitled") in html


def test_a_turn_runs_in_english_and_its_failure_is_worded_when_it_is_shown(voter, arena, fake, monkeypatch):
    spoken, run = [], RunningTurn.run

    async def noting_the_language(turn):
        spoken.append(current_language().code)
        await run(turn)

    monkeypatch.setattr(RunningTurn, "run", noting_the_language)
    fake.script("aurora-70b", gate=Gate())
    path = begin(voter)
    voter.post(f"{path}/stop")
    assert spoken == ["en"]
    with arena.db.read() as session:
        assert session.scalar(select(Turn.failure)) == "stopped"
    message = "You stopped these answers."
    assert pseudo(message) in voter.get(path).text
    assert voter.get(f"/api/v1{path}").json()["set_aside"]["message"] == message


def test_the_log_stays_english_when_a_voter_is_refused(make_arena, site, serve, connect, fake, caplog):
    moderation = {"url": f"{fake.base_url}/moderations", "api_key_env": "A_KEY_THAT_IS_NOT_SET"}
    arena = make_arena(
        site=site | {"languages": ["ar", PSEUDO], "language": "ar"}, integrity={"moderation": moderation}
    )
    assert connect(serve(arena)).post("/battles", data={"prompt": "Hello"}).status_code == 503
    [line] = [line for line in caplog.messages if "A_KEY_THAT_IS_NOT_SET" in line]
    assert line.isascii()


def test_an_upload_is_described_and_refused_in_the_language_that_the_script_asks_for(voter):
    def send(data, **params):
        return voter.post(UPLOADS, files={"file": ("1", data)}, params=params).json()

    assert send(pdf("One", "Two"), lang=PSEUDO)["summary"].startswith(pseudo("2 pages, "))
    refusal = send(SVG, lang=PSEUDO)
    assert refusal["code"] == "svg_file" and not LATIN.search(refusal["detail"])
    assert "is an SVG drawing" in send(SVG)["detail"]


def test_refusals_have_the_voters_words_and_numbers(make_arena, site, serve, connect):
    arena = make_arena(site=site, limits={"enabled": True, "voter_prompts_per_minute": 1})
    voter = connect(serve(arena), headers={"accept-language": PSEUDO})
    battle = voting.start(voter)
    replies = [
        voter.post("/battles", data={"prompt": "x" * 123_456}),
        voter.post("/battles", data={"prompt": "Again"}),
        voter.post("/battles", data={"prompt": "x" * 3_000_000}),
        voter.post(f"/battles/{battle}/skip", data={"last_turn": 7}),
        voter.get("/?" + "x" * 20_000),
        voter.put("/me"),
        voter.get("/nowhere"),
    ]
    assert [reply.status_code for reply in replies] == [422, 429, 413, 409, 414, 405, 404]
    details = [reply.json()["detail"] for reply in replies]
    assert "123\xa0456" in details[0]
    assert list(filter(LATIN.search, details)) == []
    assert LATIN.findall(voter.get("/me?page=x").json()["detail"]) == list("page")
