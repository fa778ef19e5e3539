"""Messages with their values, and an operator's own catalogues."""

import re
from datetime import UTC, datetime

import pytest

from app.errors import UserError
from app.languages import _, gettext_html, local, ngettext, speaking
from app.notices import Notice, Wording
from app.translations import MODEL_TRANSLATED, Languages
from app.web.language import messages_for_scripts

VOTES = 'msgid "{n:,} vote"\nmsgid_plural "{n:,} votes"\n'


@pytest.fixture
def own(tmp_path):
    """`own(de="...")` gives the languages of an arena with these files."""

    def write(encoding="utf-8", **files):
        for code, text in files.items():
            (tmp_path / f"{code}.po").write_bytes(text.encode(encoding))
        return Languages(folder=tmp_path)

    return write


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("en", ["1,234,567", "2026", "+0.1", "12.3%", "5 Sep 2026", "P, Q and R"]),
        ("fr", ["1\u202f234\u202f567", "2026", "+0,1", "12,3\xa0%", "5 sept. 2026", "P, Q et R"]),
        ("ja", ["1,234,567", "2026", "+0.1", "12.3%", "2026年9月5日", "P、Q、R"]),
    ],
)
def test_values_follow_the_locale(code, expected):
    day = datetime(2026, 9, 5, tzinfo=UTC)
    values = [(1234567, ","), (2026, ""), (0.15, "+.1f"), (0.1234, ".1%"), (day, "date"), ("PQR", "list")]
    with speaking(Languages().offered[code]):
        assert [local(*value) for value in values] == expected


def test_a_new_language_has_its_own_plurals_in_notices_too(own):
    forms = 'msgstr[0] "jeden głos"\nmsgstr[1] "{n:,} głosy"\nmsgstr[2] "{n:,} głosów"\n'
    with speaking(own(pl=VOTES + forms).offered["pl"]):
        said = [ngettext("{n:,} vote", "{n:,} votes", n) for n in (1, 22, 25_000)]
        assert Wording({"few": "{votes:count vote}"}).say(Notice("few", {"votes": 3})) == "3 głosy"
    assert said == ["jeden głos", "22 głosy", "25\xa0000 głosów"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_correction_stands_over_the_shipped_catalogue(own, encoding):
    languages = own(encoding, fr='msgid "Copied"\r\nmsgstr "C\'est copié"\r\n', fr_ca="")
    shipped = Languages().offered["fr"]
    for code in ("fr", "fr-CA"):
        assert messages_for_scripts(languages.offered[code])["Copied"] == "C'est copié"
        assert languages.offered[code].message("Language") == shipped.message("Language") == "Langue"
        assert languages.is_model_translated(languages.offered[code])
    assert shipped.message("Copied") != "C'est copié"


def test_a_translation_and_its_values_stay_text(own):
    po = 'msgid "<more>See</more> {name}"\nmsgstr "{name} & <more>\\"<img src=x>\\"</more>"\n'
    with speaking(own(de=po).offered["de"]):
        html = gettext_html("<more>See</more> {name}", name="<more>{name}", more='/a?b="')
    assert html == '&lt;more&gt;{name} &amp; <a href="/a?b=&#34;">&#34;&lt;img src=x&gt;&#34;</a>'


def test_a_name_keeps_its_order_in_arabic():
    with speaking(Languages().offered["ar"]):
        assert _("{name}!", name="GPT (new)") == "\u2068GPT (new)\u2069!"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"de": '\nmsgid "Hi {name}"\nmsgstr "Hallo {Name}"'},
            "line 2: the translation of 'Hi {name}'",
        ),
        ({"de": 'msgid "Hi {name}"\nmsgstr "{name} {name.__class__}"'}, "has {name.__class__}"),
        ({"de": 'msgid "Of {all:,}"\nmsgstr "Von {all}"'}, "has {all}, which"),
        ({"de": 'msgid "Hi {name}"\nmsgstr "Hallo"'}, "lacks {name}"),
        ({"de": 'msgid "Hi"\nmsgstr "Hallo {"'}, "a brace with no partner"),
        ({"de": 'msgid "<em>Hi</em>"\nmsgstr "</em>Hallo<em>"'}, "not closed in order"),
        ({"de": VOTES + 'msgstr[0] "Eine"\nmsgstr[1] ""'}, "lacks one of its plural forms"),
        ({"de": VOTES + 'msgstr[0] "Eine Stimme"\nmsgstr[1] "Stimmen"'}, "lacks {n:,}"),
        ({"ja": VOTES + 'msgstr[0] "一票"'}, "lacks {n:,}"),
        ({"de": 'msgid "Hi"\nmsgstr "Hallo"\nWelt'}, "is not a valid .po file"),
        ({"de": 'msgid "Hi"\nmsgstr “Hallo”'}, "line 2"),
        ({"de": 'msgid "Hi"\nmsgstr "Hallo'}, "line 2"),
        ({"de": 'msgid "Hi"\nmsgstr "Hallo"\n\nmsgid "Hi"\nmsgstr "Servus"'}, "'Hi' twice"),
        ({"de": 'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=n;\\n"'}, "beyond nplurals"),
        ({"German": ""}, "has to be named for its language"),
        ({"xx": ""}, "Babel knows no language xx"),
    ],
)
def test_a_faulty_catalogue_is_refused_with_its_cause(own, files, message):
    with pytest.raises(UserError, match=re.escape(message)):
        own(**files)


def test_a_fuzzy_translation_is_left_out_with_a_warning(own, caplog):
    assert own(de='#, fuzzy\nmsgid "Hi"\nmsgstr "Hallo"').offered["de"].message("Hi") == "Hi"
    assert "marked fuzzy" in caplog.text


@pytest.mark.only("sqlite")
def test_an_operator_starts_a_language_and_the_doctor_checks_it(command, tmp_path):
    (tmp_path / "words").mkdir()
    command.configure({"site": {"translations": "words", "languages": ["de"]}})
    assert "names the language de" in command("doctor", "--no-models", check=False).stdout
    assert "with 0 of" in command("translate", "de", "--output", "words/de.po").stderr
    file = tmp_path / "words" / "de.po"
    text = file.read_text("utf-8").replace('"Copied"\nmsgstr ""', '"Copied"\nmsgstr "Kopiert"')
    file.write_text(text + 'msgid "Of old"\nmsgstr "Einst"\n', "utf-8")
    assert "exists already" in command("translate", "de", "--output", file, check=False).stderr
    said = " ".join(command("doctor", "--no-models").stdout.split())
    assert re.search("de has 1 of .* 1 msgid that this version does not say: 'Of old'", said)
    again = command("translate", "de").stderr
    assert "with 1 of" in again and "'Of old'" in again
    assert 'msgstr "Kopiert"' in (tmp_path / "de.po").read_text("utf-8")


@pytest.mark.only("sqlite")
def test_a_copy_of_a_shipped_catalogue_is_model_translated_until_its_heading_goes(command, tmp_path):
    (folder := tmp_path / "words").mkdir()
    command("translate", "fr", "--output", file := folder / "fr.po")

    def is_model_translated():
        languages = Languages(folder=folder)
        return languages.is_model_translated(languages.offered["fr"])

    assert is_model_translated()
    file.write_text(file.read_text("utf-8").replace(MODEL_TRANSLATED, "# Checked."), "utf-8")
    assert not is_model_translated()


@pytest.mark.only("sqlite")
def test_the_doctor_names_a_mistyped_msgid_and_a_language_that_is_not_offered(command, tmp_path):
    (folder := tmp_path / "words").mkdir()
    for code in ("de", "fr", "fr-CA"):
        (folder / f"{code}.po").write_text('msgid "My batles"\nmsgstr "Mes combats"\n' * (code == "fr"))
    command.configure({"site": {"translations": "words", "languages": ["en", "fr-CA"]}})
    said = " ".join(command("doctor", "--no-models").stdout.split())
    assert said.count("'My batles' (did you mean 'My battles'?)") == 1
    assert re.findall(r"(\S+) is not offered", said) == ["de"]


def test_the_faults_of_a_file_are_reported_together(tmp_path):
    (tmp_path / "de.po").write_text("".join(f'msgid "{n} {{name}}"\nmsgstr "{n}"\n\n' for n in range(23)))
    with pytest.raises(UserError) as refusal:
        Languages(folder=tmp_path)
    *faults, rest = refusal.value.message.splitlines()
    assert [fault.endswith("lacks {name}.") for fault in faults] == [True] * 20 and rest == "And 3 more."
