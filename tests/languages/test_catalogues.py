"""The shipped catalogues against the messages of the code."""

from collections import defaultdict

import pytest

from app.errors import UserError
from app.translations import Languages, all_messages, coverage_of
from app.translations.offer import SHIPPED

CODES = ["ar", "es", "fr", "ja"]


@pytest.mark.parametrize("code", CODES)
def test_a_shipped_catalogue_has_every_message_and_no_other(code):
    """Reading it also checks its placeholders."""
    language = Languages().offered[code]
    lacking = {english[0] for english, _, _ in all_messages()} - language.translations.keys()
    assert (lacking, coverage_of(language).unused) == (set(), set()), f"Run `arena translate {code}`."


def test_every_shipped_catalogue_is_checked():
    assert sorted(path.stem for path in SHIPPED.iterdir()) == CODES


def test_a_changed_placeholder_would_be_noticed(tmp_path):
    before, _, after = (SHIPPED / "fr.po").read_text("utf-8").rpartition("{n:,}")
    (tmp_path / "fr.po").write_text(before + "{nombre:,}" + after, "utf-8")
    with pytest.raises(UserError, match="nombre"):
        Languages(folder=tmp_path)


def test_a_message_has_the_same_forms_wherever_it_is_said():
    """A catalogue knows it by its first form alone."""
    forms = defaultdict(set)
    for english, _, _ in all_messages():
        forms[english[0]].add(english)
    assert [said for said in forms.values() if len(said) > 1] == []
