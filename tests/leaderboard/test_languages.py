"""A board in other languages than English."""

import re
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import pytest

from app.charts.svg import text_width, wrap
from app.languages import Language, speaking
from app.leaderboard import LatestBoard, words
from app.leaderboard.fitting.job import refit
from app.score_files.words import four_questions
from app.scoring import Mark, ProbeMark, ScoreMethod, probe_results, score_card
from app.studies import set_published
from app.studies.scores import ScoringOptions, change_key, score_study
from tests.support.admins import sign_in_client
from tests.support.pseudo import PSEUDO, pseudo, write_pseudo_locale
from tests.support.stored_votes import add_votes
from tests.support.studies import keyed_study

pytestmark = pytest.mark.only("sqlite")
OTHER = {"accept-language": PSEUDO}


@pytest.fixture
def arena(make_arena, tmp_path):
    site = write_pseudo_locale(tmp_path / "po") | {"languages": ["en", PSEUDO, "ar"]}
    arena = make_arena(site=site)
    add_votes(arena, "Pine", "Rowan", "aaab" * 300, lengths=(900, 400), category="code", language="fr")
    add_votes(arena, "Pine", "Yew", "aa", lengths=(400, 900), category="long_prompt", tossed=True)
    add_votes(arena, "Pine", "Yew", "a", blind=False)
    refit(arena)
    return arena


def test_readers_of_two_languages_share_a_score_card_but_not_its_words(arena, client):
    study = keyed_study(arena)
    score_study(arena, study, ScoringOptions(), by="ada")
    change_key(arena, study, "4", "B", by="ada")
    set_published(arena, study.name, True, by="ada")
    first, second, third = (
        unescape(client.get("/leaderboard/model?name=Pine", headers=headers).text)
        for headers in (OTHER, {}, OTHER)
    )
    for phrase in ("Admins have changed keys", "How was it measured?", "chosen by", "Winless so far"):
        assert phrase in second and pseudo(phrase) not in second
        assert all(pseudo(phrase) in page and phrase not in page for page in (first, third))


def test_json_and_csv_are_the_same_for_every_reader(client):
    for view in ("?", "/compare?a=Pine&b=Rowan&", "/model?name=Pine&", "?category=none&"):
        for format in ("json", "csv"):
            address = f"/api/v1/leaderboard{view}format={format}"
            assert client.get(address, headers=OTHER).raise_for_status().text == client.get(address).text


def test_a_download_is_refused_in_the_reader_s_language_and_its_file_has_none(arena, client):
    sign_in_client(arena, client)
    refusal = client.get("/data/votes", params={"model": "Larch", "lang": PSEUDO})
    assert refusal.status_code == 422 and pseudo("No vote has the model") in refusal.text
    files = [client.get("/data/votes", params={"format": "csv", "lang": code}) for code in (PSEUDO, "en")]
    assert files[0].raise_for_status().content == files[1].content


def test_the_board_that_pairs_battles_keeps_no_reader_s_language(arena):
    with speaking(arena.languages.offered[PSEUDO]):
        board = LatestBoard(arena).read()
    assert board.warnings[0].startswith("Winless so far: Yew")


def test_shown_numbers_follow_the_locale_and_those_for_machines_do_not(client):
    for view in ("", "/charts", "/compare", "/model?name=Pine"):
        english, other = (client.get(f"/leaderboard{view}", headers=each).text for each in ({}, OTHER))
        assert "1,202" in english and "1\xa0202" in other
        for_machines = r'(?:data-(?:votes|rates|close)|<option value|href(?=="/(?:api|leaderboard)))="[^"]*"'
        assert re.findall(for_machines, english) == re.findall(for_machines, other)
        assert not re.search(r' (?:c?[xy][12]?|width|height)="[^"]*,', other)


def test_a_saved_chart_has_its_method_in_the_reader_s_language_and_direction(client):
    reply = client.get("/leaderboard/charts/style.svg?method=style", headers=OTHER)
    assert reply.headers["cache-control"] == "no-store"
    assert set(re.findall("[A-Za-z]+", " ".join(ElementTree.fromstring(reply.text).itertext()))) == {"UTC"}
    chart = ElementTree.fromstring(client.get("/leaderboard/charts/style.svg?lang=ar").text)
    note = chart[-1][0]
    assert (note.get("direction"), float(note.get("x"))) == ("rtl", float(chart.get("width")) - 20)


def test_a_probe_s_finding_is_translated_whole(arena):
    prompts = list(map(str, range(60)))
    card = score_card([Mark("Pine", at, True) for at in prompts], {}, ScoreMethod())
    marks = [ProbeMark("Pine", "format", "5 shots", at, False) for at in prompts]
    card = replace(card, probes=probe_results(card.tallies, marks))
    assert "Format: Pine moves with the format, -100.0 points (" in four_questions(card)[2][1]
    with speaking(arena.languages.offered[PSEUDO]):
        assert re.findall("[A-Za-z]+", four_questions(card)[2][1]) == ["Pine"]


def test_a_language_is_named_by_its_code_or_its_english_name():
    with speaking(Language("fr")):
        names = [words.filter_value("language", stored) for stored in ("ja", "Japanese", "unknown")]
    assert names == ["japonais (ja)", "japonais", "unknown"]


def test_a_sign_stays_before_its_number_in_arabic():
    with speaking(Language("ar")):
        assert words.signed(-12) == "\u2068−12\u2069"
    assert text_width("\u2068−12\u2069") == text_width("−12")


def test_a_note_with_no_spaces_is_wrapped_and_no_line_starts_with_a_full_stop():
    note = "引き分けは半勝。" * 12
    lines = wrap(note, 7 * 12)
    assert "".join(lines) == note and max(map(text_width, lines)) <= 7 * 12
    assert not any(line.startswith("。") for line in lines)
