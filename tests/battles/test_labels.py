import re
from itertools import chain

import pytest

from app.battles.category_rules import LANGUAGES
from app.battles.labels import categories, language


@pytest.mark.parametrize(
    ("prompts", "expected"),
    [
        (["Why does this fail?\n```\nx = [1\n```"], "code"),
        (["Sort a vector in C++"], "code"),
        (["What is 17 * 23?"], "maths"),
        (["Prove that there are infinitely many prime numbers."], "maths"),
        (["Write a short poem about rain."], "writing"),
        (["Write a haiku about Python."], "code|writing"),
        (["Who won the war of 1914-1918, and what happened on 9/11?"], None),
        (["How do I remove rust from a pan?"], None),
        (["word " * 400], "long_prompt"),
        (["Hello", "Now rephrase that."], "multi_turn|writing"),
    ],
)
def test_prompts_get_every_category_that_applies(prompts, expected):
    assert categories(prompts, {}) == expected


@pytest.mark.parametrize(
    ("expected", "prompts"),
    [
        (
            "writing",
            ["Écris un poème sur la mer", "E\u0301cris un poe\u0300me", "ecris un poeme sur la mer"],
        ),
        ("writing", ["Escríbeme un poema sobre el mar", "海についての詩を書いて", "اُكْتُبْ قَصِيدَةً عن البحر"]),
        (
            "code",
            ["Corrige cette fonction", "Arregla mi código", "Ｐｙｔｈｏｎでソートしたい", "أصلح هذا الكود"],
        ),
        (
            "maths",
            ["Démontrez que 7 est impair", "Resuelve la ecuación", "１７×２３は？", "كم يساوي ١٧ × ٢٣؟"],
        ),
        (
            None,
            ["Écris le code postal de Lyon", "Cuéntame la historia de Roma", "配列の要素数", "ما عاصمة مصر؟"],
        ),
    ],
)
def test_the_rules_know_four_more_languages_however_they_are_typed(expected, prompts):
    assert [categories([prompt], {}) for prompt in prompts] == [expected] * len(prompts)


def test_no_repeat_in_the_other_languages_rules_is_without_a_bound():
    patterns = [each for code, rules in LANGUAGES.items() if code != "en" for each in chain(*rules.values())]
    assert patterns and not [each for each in patterns if re.search(r"[*+]|,\}", each)]


def test_an_admins_pattern_meets_the_text_as_it_was_typed():
    assert categories(["Ma santé"], {"health": ["santé"]}) == "health"


def test_the_admin_adds_categories_and_patterns():
    extra = {"legal": [r"\bcontracts?\b"], "code": ["cobol"]}
    assert categories(["Review this Contract for a COBOL job"], extra) == "code|legal"


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Why is the sky blue?", "en"),
        ("Écris un poème sur la mer.", "fr"),
        ("¿Cuál es la capital de Perú?", "es"),
        ("東京の人口は？", "ja"),
        ("你好，请介绍一下你自己", "zh"),
        ("Warum geht das nicht?\n```python\nprint('the quick brown fox jumps over the lazy dog')\n```", "de"),
        ("hi", None),
        ("2 + 2", None),
    ],
)
def test_language_is_given_only_where_it_is_clear(prompt, expected):
    assert language([prompt]) == expected
