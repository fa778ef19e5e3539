from datetime import UTC, datetime

import pytest

from app.formats.wording import FILE_WORDING
from tests.support.vote_files import (
    HEADER,
    VOTE,
    battles,
    column,
    json_lines,
    read,
    reader_of,
    refusal,
    rows_of,
    with_cells,
)

NINE = datetime(2026, 3, 13, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("words", "outcome"),
    [
        (["model_a", "Model A", "a", "LEFT", "A is better", "Ａ", "a.", "x", "X "], "model_a"),
        (["model_b", "MODEL-B", "B", "right", "y"], "model_b"),
        (["tie", "Draw", "tie (inconsistent)", "both good"], "tie"),
        (["both_bad", "Both bad", "tie (bothbad)"], "both_bad"),
    ],
)
def test_outcomes_have_many_spellings(words, outcome):
    assert set(column("winner", HEADER + "".join(f"\nx,y,{word}" for word in words))) == {outcome}


@pytest.mark.parametrize("word", ["", "z", "1", "0", "0.5", "skip", "NaN", "both", "tie?"])
def test_an_unknown_outcome_is_never_a_tie(word):
    assert refusal(f"{HEADER}\nx,y,tie\nx,y,{word}\n").line == 3


def test_the_rest_of_the_file_tells_whether_a_is_a_side_or_a_model():
    clash = f"{HEADER}\nB,A,A\n"
    assert column("winner", clash + "C,A,C\n") == ["model_b", "model_a"]
    assert column("winner", clash + "C,D,B\n") == ["model_a", "model_b"]
    assert "both an outcome and the name" in str(refusal(clash))
    assert column("winner", f"{HEADER}\nmodel_b,model_a,model_a\n") == ["model_a"]


def test_a_chosen_model_contradicts_both_equal():
    assert "both_equal" in str(
        refusal("model_a_name,model_b_name,chosen_model_name,both_equal\nx,y,x,true\n")
    )


def test_names_are_text_with_tidy_edges():
    content = f"{HEADER}\n007,1e3,007\nNA, Bor\u030cek\u00a09B\u200b ,tie\n\x1b[1mx\x1b[0m,y\x00,tie\n"
    assert battles(content) == [("007", "1e3", "model_a"), ("NA", "Bořek 9B", "tie"), ("x", "y", "tie")]
    assert battles(json_lines({"model_a": 7, "model_b": 3.5, "winner": 7.0})) == [("7", "3.5", "model_a")]


def test_a_nested_model_is_not_taken_for_a_name():
    assert refusal(json_lines(VOTE | {"model_a": {"name": "x"}})).problem.code == "nested_model"


def test_names_that_differ_in_case_or_spacing_get_a_warning():
    reader = reader_of(f"{HEADER}\nGPT 4,gpt4,tie\nGPT 4,gpt-5,tie\n")
    assert len(rows_of(reader)) == 2
    assert reader.report.to_dict()["similar_names"] == [["GPT 4", "gpt4"]]
    assert FILE_WORDING.say(reader.report.notices[0]).startswith("'GPT 4' and 'gpt4' differ")


def test_text_is_kept_as_it_is_but_for_what_cannot_be_stored():
    (vote,) = read(json_lines(VOTE | {"prompt": " a\x00b\ud800\n", "voter": "v\udc00v"}))
    assert (vote["conversation_a"][0]["content"], vote["voter"]) == (" a\ufffdb\ufffd\n", "v\ufffdv")


def test_spellings_of_nothing_are_not_voters_or_reasons():
    assert column("voter", with_cells("voter", "NA", "nan", "", "Nan")) == [None, None, None, "Nan"]
    assert column("excluded_reason", with_cells("excluded_reason", "None", "admin")) == [None, "admin"]


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[(cell, 1200) for cell in ("1200", " 1200 ", "1200.0", "1200,00", "1.2e3", "１２００")],
        *[(cell, 1200) for cell in ("1,200", "1\u00a0200", "1,200.00", "1.200,00", "1.200,000", "1'200")],
        *[(cell, 1_000_000) for cell in ("1,000,000", "1.000.000", "1 000 000,0", "1,000,000.000")],
    ],
)
def test_counts_have_many_spellings(cell, number):
    assert column("count", with_cells("count", cell)) == [number]


@pytest.mark.parametrize(
    "cell", ["1.5", "1.200", "-1", "", "n/a", "inf", "0x10", "1_0", "10000001", "9" * 40]
)
def test_a_doubtful_count_is_refused(cell):
    assert refusal(with_cells("count", cell)).problem.params["column"] == "count"


def test_a_count_of_zero_is_no_vote_and_a_missing_key_is_one():
    reader = reader_of(json_lines(VOTE | {"count": 0}, VOTE, VOTE | {"count": 3}))
    assert [(vote["row"], vote["count"]) for vote in rows_of(reader)] == [(1, 1), (2, 3)]
    assert (reader.report.read, reader.report.not_votes) == (4, {"zero_count": 1})


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-13T09:00:00Z",
        "2026-03-13 09:00",
        "2026-03-13T14:30:00+05:30",
        "2026-03-13T04:00:00.000000000-0500",
        "2026-03-13 09:00:00 UTC",
        "2026/3/13 9:00",
        "13.03.2026 09:00",
        "13/03/26 09:00:00",
        "3/13/2026, 9:00 AM",
        "13 Mar 2026 09:00",
        "March 13th, 2026 at 9:00 am",
        "Fri, 13 Mar 2026 09:00:00 GMT",
        "20260313T090000Z",
        "2026年3月13日 09:00",
        "13. 3. 2026 9:00",
        "2026-03-13 10:00 UTC+1",
        "13 mars 2026 10:00 GMT+01:00",
        "1773392400",
        "1773392400.0",
        "1773392400000",
        "1773392400000000000",
        "46094.375",
    ],
)
def test_times_have_many_spellings(cell):
    assert column("created_at", with_cells("created_at", cell, "")) == [NINE, None]
    assert column("created_at", with_cells("created_at", cell, "NaT")) == [NINE, None]


@pytest.mark.parametrize(
    "cell",
    [
        "soon",
        "2026-02-30",
        "0001-01-01",
        "9999-01-01",
        "13.03.2026 25:00",
        "1e99",
        "March 2026",
        "13 March",
        "09:00",
        "Friday",
        "01 02 2026",
        "Sun 01/02/2026",
        "2026-03-13 09:00 CST",
        "2026-03-13 09.30",
    ],
)
def test_what_is_not_a_time_is_refused(cell):
    assert "not a date" in str(refusal(with_cells("created_at", cell)))


def test_day_and_month_are_never_guessed():
    def months(*cells, **options):
        return [time.month for time in column("created_at", with_cells("date", *cells), **options)]

    assert refusal(with_cells("date", "01/02/2026")).problem.code == "ambiguous_date"
    assert months("01/02/2026", dates="month-first") == [1]
    assert months("01/02/2026", "28/02/2026") == [2, 2]
    assert months("01/02/2026", "01/28/2026") == [1, 1]
    assert refusal(with_cells("date", "28/02/2026", "02/28/2026")).line == 3


def test_a_counter_in_the_time_column_keeps_its_order():
    times = column("created_at", with_cells("timestamp", 1, 45_000, 90_000))
    assert times == sorted(times)


@pytest.mark.parametrize("last", ["g", "F", "/", ":", "`", "", "00"])
def test_among_an_exports_ids_one_that_only_looks_alike_is_foreign(last):
    own = "pa_" + "09af" * 8
    for alike in (own[:-1] + last, "ap_" + own[3:]):
        assert column("own_id", json_lines(VOTE | {"id": own}, VOTE | {"id": alike})) == [True, False]
