import base64
import csv
import io
import json
import re
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from html import unescape

import pytest
from sqlalchemy import select, update

from app.db import now
from app.errors import Conflict, UserError
from app.integrity import reviews
from app.operations.backup import back_up, restore
from app.prompt_files import File, PromptLimits, read_attention_pairs
from app.studies import delete_study, erase_study_texts, set_published, status_of
from app.studies.people import Platform, rater_decisions, raters_of
from app.studies.reports.evidence import Evidence
from app.studies.setup.draft import Overlap
from app.studies.tables import Showing
from app.tables import metadata
from app.votes import Vote
from tests.support.admins import logged_actions
from tests.support.arenas import config_for
from tests.support.attachments import picture
from tests.support.forms import open_form, shown
from tests.support.studies import (
    FINISH_URL,
    cast_votes,
    invitation_token,
    jsonl,
    make_study,
    paid_token,
    uploaded_study,
)

PID, OTHER = "5f3c9a1e2b7d4c0012ab34cd", "60aa11bb22cc33dd44ee55ff"
CHECKS = "prompt,better,worse\nCheck one?,Right,Wrong\nCheck two?,Right,Wrong\n"
PICTURE = "data:image/png;base64," + base64.b64encode(picture()).decode()


def preferring(*starts):
    return lambda prompt, a, b: "model_a" if a.startswith(starts) else "model_b"


CAREFUL, CONTRARY = preferring("P", "Right"), preferring("Q", "Wrong")


def rate(arena, token, platform_id, choose=CAREFUL, **options):
    return cast_votes(arena, token, platform_id, choose, platform_id=platform_id, **options)


def table(arena, study):
    with arena.db.read_consistently() as session:
        return {row.platform_id or row.rater: row for row in raters_of(session, study, with_ids=True)}


def exclude(arena, study, name, excluded=True):
    with arena.db.write() as session:
        voter = rater_decisions.rater_named(session, study, name)
        return rater_decisions.set_excluded(session, study, voter, excluded, by="ada")


def on_the_board(arena, study):
    with arena.db.read_consistently() as session:
        people = Evidence(session, study).people
        return len(people.votes), dict(people.selection.excluded)


def action(page):
    return unescape(re.search(r'id="vote" method="post" action="([^"]+)"', page.text)[1])


def stored_anywhere(arena, text):
    with arena.db.read() as session:
        return [t.name for t in metadata.sorted_tables if text in str(session.execute(select(t)).all())]


def test_a_rater_goes_on_from_any_device_and_gets_the_link_only_at_the_end(arena, url, connect):
    study = uploaded_study(arena)
    path = f"/studies/{paid_token(arena, votes_each=2)}"
    link = f"{path}?PROLIFIC_PID={PID}&STUDY_ID=1&SESSION_ID=2"
    laptop, phone = connect(url), connect(url)
    pages = [laptop.get(link)]
    assert table(arena, study) == {}
    pages.append(open_form(laptop, link, "/next").send(laptop))
    first = action(laptop.get(link))
    assert action(phone.get(link)) == first
    assert phone.post(first.replace(PID, OTHER), data={"winner": "tie"}).status_code == 404
    assert "ID is missing" in laptop.post(first.partition("?")[0], data={"winner": "tie"}).text
    pages.append(phone.post(first, data={"winner": "tie"}, follow_redirects=True))
    assert "Pair 2" in pages[-1].text and not any("C1A2B3" in page.text for page in pages)
    assert FINISH_URL in laptop.post(action(pages[-1]), data={"winner": "tie"}, follow_redirects=True).text
    assert FINISH_URL in connect(url).get(link).text
    assert FINISH_URL not in laptop.get(f"{path}?PROLIFIC_PID={OTHER}").text
    assert [(name, row.votes, row.finished) for name, row in table(arena, study).items()] == [(PID, 2, True)]


@pytest.mark.only("sqlite")
def test_a_rater_with_no_usable_id_is_asked_for_it(arena, client):
    study = uploaded_study(arena)
    path = f"/studies/{paid_token(arena)}"
    for value in ("", "{{%PROLIFIC_PID%}}", "%SURVEY_CODE%", "<b>x</b>", "a%00b", "a" * 129):
        page = client.get(f"{path}?PROLIFIC_PID={value}").text
        assert "What is your participant ID" in page and "<b>x" not in page
        assert ("That is not an ID" in page) == value.startswith(("<", "a"))
        assert client.post(f"{path}/next?PROLIFIC_PID={value}").is_client_error
    assert table(arena, study) == {}
    client.post(f"{path}/next?PROLIFIC_PID=[id]&PROLIFIC_PID=%20{PID}%20")
    assert list(table(arena, study)) == [PID]


def test_one_id_on_several_devices_at_once_is_one_rater(arena):
    study = uploaded_study(arena, prompts=8)
    token = paid_token(arena, checks=2, votes_each=6)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda device: cast_votes(arena, token, device, CAREFUL, platform_id=PID), range(3)))
    [row] = table(arena, study).values()
    assert (row.votes, row.attention_passed) == (4, 2)


@pytest.mark.only("sqlite")
def test_the_way_back_carries_the_id_and_needs_a_vote(arena, client):
    uploaded_study(arena, prompts=2)
    platform = Platform("id", "https://sona.example/credit?experiment_id=1&survey_code={id}", "K7<b>")
    token = paid_token(arena, platform=platform, votes_each=5)
    rate(arena, token, "a+b@c")
    rate(arena, token, "idle", lambda *pair: None)
    done, idle = (client.get(f"/studies/{token}", params={"id": each}).text for each in ("a+b@c", "idle"))
    assert "experiment_id=1&amp;survey_code=a%2Bb%40c" in done and "K7&lt;b&gt;" in done
    assert "sona.example" not in idle and "K7" not in idle


@pytest.mark.only("sqlite")
def test_late_raters_get_the_pairs_that_they_are_paid_for_and_a_finish_lasts(arena, client):
    study = uploaded_study(arena, prompts=3, overlap=Overlap(0, 2))
    unlimited = paid_token(arena, checks=1)
    assert len(rate(arena, unlimited, PID)) == 4
    assert rate(arena, unlimited, "late", extra=True) == []
    assert "no pair left for you" in client.get(f"/studies/{unlimited}?PROLIFIC_PID=late").text
    assert len(rate(arena, paid_token(arena, votes_each=2), "late")) == 2
    exclude(arena, study, "late")
    exclude(arena, study, PID)
    assert len(rate(arena, unlimited, "third", most=1)) == 1
    assert FINISH_URL in client.get(f"/studies/{unlimited}?PROLIFIC_PID={PID}").text


@pytest.mark.only("sqlite")
def test_attention_pairs_fall_anywhere_on_either_side_and_make_no_vote(arena):
    study = uploaded_study(arena)
    token = paid_token(arena, checks=3, attention_each=2, votes_each=3)
    seen = [rate(arena, token, f"r{number}") for number in range(20)]
    checks = [(at, pair) for own in seen for at, pair in enumerate(own) if "Check" in pair.prompt]
    assert all(len({pair.prompt for pair in own}) == 3 for own in seen) and len(checks) == 40
    assert {at for at, _ in checks} == {0, 1, 2}
    assert ({pair.a for _, pair in checks}, len({pair.prompt for _, pair in checks})) == (
        {"Right", "Wrong"},
        3,
    )
    assert on_the_board(arena, study) == (20, {}) and status_of(arena, study).votes == 20
    assert not any("Check" in pair.prompt for pair in rate(arena, paid_token(arena, votes_each=5), "r0"))
    again = rate(arena, paid_token(arena, checks=3, votes_each=6), "r1")
    assert len({pair.prompt for pair in seen[1] + again if "Check" in pair.prompt}) == 3


@pytest.mark.only("sqlite")
def test_an_attention_pair_looks_and_acts_like_any_other(arena, client):
    uploaded_study(arena)
    path = f"/studies/{paid_token(arena, checks=2, votes_each=4)}"
    page, shapes = client.post(f"{path}/next?PROLIFIC_PID={PID}", follow_redirects=True), Counter()
    for number in range(1, 5):
        page = client.get(f"{path}?PROLIFIC_PID={PID}")
        assert f"Pair {number} <em>of 4" in page.text
        varying = r'(Check|Question) \d\?|Right|Wrong|[PQ] on \d|/pairs/[\w-]{16}|Pair \d|value="\d"'
        shapes[re.sub(varying, "", page.text)] += 1
        replies = [
            client.post(action(page), data=form) for form in ({"winner": "tie"}, {"winner": "tie"}, {})
        ]
        assert ["overruled" in reply.headers["location"] for reply in replies] == [False, False, True]
    assert list(shapes.values()) == [4]


def test_the_table_and_an_exclusion_that_is_undone(arena):
    study = uploaded_study(arena, prompts=4, overlap=Overlap(1, 3))
    token = paid_token(arena, checks=2)
    rate(arena, token, "careful")
    rate(arena, token, "also")
    rate(arena, token, "contrary", CONTRARY)
    with arena.db.write() as session:
        session.execute(update(Showing).values(shown_at=now() - timedelta(days=1)))

    def figures():
        rows = table(arena, study).items()
        return {
            name: (r.counted, r.attention_passed, r.attention_failed, r.agreement, r.compared)
            for name, r in rows
        }

    before = {"careful": (4, 2, 0, 0.5, 4), "also": (4, 2, 0, 0.5, 4), "contrary": (4, 0, 2, 0, 4)}
    assert figures() == before
    row = table(arena, study)["also"]
    assert row.median_seconds == 900 and 3600 <= row.seconds < 3900

    assert [exclude(arena, study, "contrary") for _ in range(2)] == [True, False]
    assert figures() == {"careful": (4, 2, 0, 1, 4), "also": (4, 2, 0, 1, 4), "contrary": (0, 0, 2, 0, 4)}
    assert on_the_board(arena, study) == (8, {"excluded_rater": 4})
    assert status_of(arena, study).votes_wanted == 16
    with arena.db.write() as session, pytest.raises(Conflict, match="Restore them"):
        reviews.restore_vote(session, session.scalar(select(Vote.id).order_by(Vote.id.desc())), by="ada")
    exclude(arena, study, "contrary", False)
    assert figures() == before and rate(arena, token, "needless") == []
    exclude(arena, study, "contrary")
    assert len(rate(arena, token, "instead")) == 6 and rate(arena, token, "needless") == []


@pytest.mark.only("sqlite")
def test_an_exclusion_takes_later_votes_and_leaves_other_studies_and_decisions_alone(arena):
    study, other = uploaded_study(arena), uploaded_study(arena, "other")
    token = invitation_token(arena)
    cast_votes(arena, token, "colleague", most=1)
    cast_votes(arena, invitation_token(arena, "other"), "colleague")
    [name] = table(arena, study)
    with arena.db.write() as session:
        reviews.exclude_vote(session, session.scalar(select(Vote.id).order_by(Vote.id)), by="ada")
    exclude(arena, study, name)
    cast_votes(arena, token, "colleague")
    assert (on_the_board(arena, study), on_the_board(arena, other)) == (
        (0, {"admin": 1, "excluded_rater": 3}),
        (4, {}),
    )
    exclude(arena, study, name, False)
    assert on_the_board(arena, study) == (3, {"admin": 1})


@pytest.mark.parametrize("how", ["admin", "rater", "retention", "deletion"])
def test_an_erased_id_is_nowhere_in_the_database(arena, client, url, connect, how):
    study, other = uploaded_study(arena), uploaded_study(arena, "other")
    token = paid_token(arena, checks=1, votes_each=2)
    client.post(f"/studies/{token}/next?PROLIFIC_PID={PID}")
    rate(arena, token, PID)
    exclude(arena, study, PID)
    stranger = connect(url)
    stranger.post(f"/studies/{token}/next?PROLIFIC_PID={PID}")
    assert stranger.delete("/api/v1/me").is_success and stored_anywhere(arena, PID) == ["platform_ids"]
    rate(arena, paid_token(arena, "other", votes_each=1), OTHER)
    if how == "admin":
        with arena.db.write() as session:
            assert rater_decisions.erase_platform_ids(session, study, None, by="ada") == 1
    elif how == "rater":
        assert client.get("/api/v1/me/download").json()["platform_ids"] == [PID]
        assert PID in client.get("/me").text
        open_form(client, "/me", "/erase").send(client)
    elif how == "retention":
        erase_study_texts(arena, other.created_at)
    else:
        delete_study(arena, study, by="ada")
    assert stored_anywhere(arena, PID) == [] and list(table(arena, other)) == [OTHER]
    assert bool(stored_anywhere(arena, "Check 0?")) == (how in ("admin", "rater"))
    if how != "deletion":
        assert [(row.votes, row.attention_passed, row.excluded) for row in table(arena, study).values()] == [
            (1, 1, True)
        ]


def test_a_rater_goes_on_after_a_backup_is_restored(arena, tmp_path):
    study = uploaded_study(arena)
    token = paid_token(arena, checks=2, votes_each=4)
    rate(arena, token, PID, most=3)
    before = table(arena, study)
    back_up(arena.db, tmp_path / "backup.zip")
    delete_study(arena, study, by="ada")
    restore(arena.db, tmp_path / "backup.zip", replace=True)
    assert table(arena, study) == before and len(rate(arena, token, PID)) == 1


@pytest.mark.only("sqlite")
def test_the_commands_and_that_only_the_raters_csv_has_ids(command, arena, fake, tmp_path):
    command.configure(config_for(fake.base_url))
    study = uploaded_study(arena)
    (checks := tmp_path / "checks.csv").write_text(CHECKS)
    assert "Nobody has started" in command("study", "raters", "pilot").stdout
    invite = (
        "study",
        "invite",
        "pilot",
        "--id-param",
        "PROLIFIC_PID",
        "--finish-url",
        FINISH_URL,
        "--attention",
        checks,
    )
    assert "lower --attention-each" in command(*invite, "--votes-each", 2, check=False).stderr
    made = command(*invite)
    assert "Without --votes-each" in made.stderr and FINISH_URL in command("study", "show", "pilot").stdout
    token = made.stdout.strip().rpartition("/")[2]
    rate(arena, token, "=1+1", most=1)
    rate(arena, token, PID)

    assert "no rater 'nobody'" in command("study", "exclude", "pilot", PID, "nobody", check=False).stderr
    assert not table(arena, study)[PID].excluded
    command("study", "exclude", "pilot", "=1+1", "--note", "@SUM(A1)")
    rows = list(csv.DictReader(io.StringIO(command("study", "raters", "pilot", "--format", "csv").stdout)))
    assert [(r["platform_id"], r["excluded"], r["note"]) for r in rows] == [
        ("'=1+1", "true", "'@SUM(A1)"),
        (PID, "false", ""),
    ]
    assert re.search(rf"{PID} .* 2 of 2 .* finished", command("study", "raters", "pilot").stdout)
    command("study", "exclude", "pilot", rows[0]["rater"], "--undo")

    set_published(arena, "pilot", True, by="ada")
    command("study", "export", "pilot", tmp_path / "study.zip")
    command("export", tmp_path / "votes.jsonl")
    with zipfile.ZipFile(tmp_path / "study.zip") as archive:
        texts = [archive.read(name).decode(errors="replace") for name in archive.namelist()]
    texts += [command("study", each, "pilot", "--format", "json").stdout for each in ("report", "raters")]
    texts.append((tmp_path / "votes.jsonl").read_text())
    assert rows[1]["rater"] in texts[-1] and json.loads(texts[-2])[1]["attention_passed"] == 2
    assert not any(secret in text for text in texts for secret in (PID, "C1A2B3", "Check one"))

    assert "--all" in command("study", "forget", "pilot", "--yes", check=False).stderr
    assert "Erased 1 platform id" in command("study", "forget", "pilot", PID, "--yes").stdout
    assert [row.platform_id for row in table(arena, study).values()] == ["=1+1", None]
    assert {"Excluded a rater", "Restored a rater", "Exported a study's raters"} <= {
        entry[1] for entry in logged_actions(arena)
    }


@pytest.mark.only("sqlite")
def test_the_console_keeps_a_refused_form_and_warns_of_giveaways(arena, admin, client):
    prompts = [{"prompt": "Why?", "rubric": "Be brief."}]
    answers = [{"prompt_id": 1, "model": model, "answer": model[0]} for model in ("Pine", "Quince")]
    study = make_study(arena, "pilot", prompts, (), answers)
    files = {"attention": ("checks.csv", CHECKS.encode())}

    def send(url):
        form = open_form(admin, "/admin/studies/pilot/invitations/new", "/invitations")
        return shown(admin, form.send(admin, files, id_param="workerId", finish_url=url, votes_each="3"))

    refused = send("javascript:alert(1)")
    assert "whole address" in refused and 'value="workerId"' in refused
    assert status_of(arena, study).invitations == () and stored_anywhere(arena, "Check one") == []
    assert "2 attention pairs without a rubric" in send(FINISH_URL)
    rate(arena, status_of(arena, study).invitations[0].path.rpartition("/")[2], "-1+1")
    raters = "/admin/studies/pilot/raters"
    assert ",'-1+1," in admin.get(f"{raters}?format=csv").text
    assert ["-1+1" in admin.get(f"{raters}?{q}").text for q in ("find=1%2B", "find=z", "format=json")] == [
        True,
        False,
        False,
    ]
    assert client.get(f"{raters}?format=csv").status_code == 401


@pytest.mark.parametrize(
    ("platform", "cause"),
    [
        (Platform("PROLIFIC_PID={{%PROLIFIC_PID%}}"), "only its name"),
        (Platform("note"), "only its name"),
        *(
            (Platform("id", url), "whole address")
            for url in (
                "platform.example/x",
                "//platform.example",
                "https://",
                "https://a b",
                "https://u:p@platform.example",
                "https://{id}.example",
            )
        ),
        (Platform("id", "https://platform.example/?c={{code}}"), "nothing fills in"),
        (Platform(None, "https://platform.example/?c={id}"), "name the parameter"),
        (Platform("id", "https://platform.example/" + "a" * 2000), "limit is 2,000"),
        (Platform(finish_code="a\nb"), "one line"),
    ],
)
def test_a_platform_that_cannot_work_is_refused(platform, cause):
    with pytest.raises(UserError, match=cause):
        platform.checked()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("prompt,better,worse\n", "no attention pairs"),
        ("prompt,better,other\nWhy?,a,b\n", "needs `prompt`, `better` and `worse`"),
        ("prompt,better,worse\nWhy?,a,\n", "line 2.*`worse` is empty"),
        ("prompt,better,worse\nWhy?,a,a\n", "are the same"),
        ("prompt,better,worse\nWhy?,a,b\nWhy?,a,b\n", "line 3.*twice"),
    ],
)
def test_a_bad_file_of_attention_pairs_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        read_attention_pairs(File(io.BytesIO(text.encode()), "checks.csv"), PromptLimits(), [])


@pytest.mark.only("sqlite")
def test_an_attention_pair_can_be_a_whole_conversation(arena):
    study = uploaded_study(arena, prompts=1)
    row = {
        "system": "Be kind.",
        "turns": ["One?", "Two?"],
        "chosen": ["Right", "c"],
        "rejected": ["Wrong", "d"],
    }
    pairs = read_attention_pairs(
        jsonl([row | {"rubric": "Truth", "note": "x"}]), PromptLimits(), notices := []
    )
    assert "note" in str(notices)
    seen = cast_votes(arena, invitation_token(arena, attention=pairs), "colleague", CAREFUL)
    [pair] = [each for each in seen if each.rubric == "Truth"]
    assert pair.history == [{"role": "system", "content": "Be kind."}]
    assert pair.later == [("Two?", *("cd" if pair.a == "Right" else "dc"))]
    assert [row.attention_passed for row in table(arena, study).values()] == [1]


@pytest.mark.only("sqlite")
def test_a_paid_rater_gets_the_files_of_their_open_pair(arena, client):
    prompts = [{"prompt": "What colour?", "attachments": [PICTURE]}]
    answers = [{"prompt_id": 1, "model": model, "answer": model[0]} for model in ("Pine", "Quince")]
    make_study(arena, "pilot", prompts, (), answers)
    page = client.post(f"/studies/{paid_token(arena)}/next?PROLIFIC_PID={PID}", follow_redirects=True)
    [address] = re.findall(r'src="(/studies/[^"]+)"', page.text)
    assert client.get(address).headers["content-type"].startswith("image/")
    assert client.get(address.replace(PID, OTHER)).status_code == 404


def test_an_attention_pair_with_an_image_is_refused():
    content = [{"type": "text", "text": "Which?"}, {"type": "image_url", "image_url": {"url": PICTURE}}]
    row = {"messages": [{"role": "user", "content": content}], "better": "Red", "worse": "Six"}
    with pytest.raises(UserError, match="cannot have an image"):
        read_attention_pairs(jsonl([row]), PromptLimits(), [])
