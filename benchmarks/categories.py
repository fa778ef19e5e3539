"""The built-in rules for categories: how often they are right in each language, and how their time grows.

The prompts are model-written and model-labelled. No rule may be fitted to them, or they measure nothing.
"""

import csv
import time
from pathlib import Path

from app.battles.category_rules import LANGUAGES
from app.battles.labels import categories

# Each starts a rule again and again and never completes it, or is a run of marks to be sorted.
HARD = ("write ", "écris ", "escribe ", "詩を", "اكتب ", "1", " ", "a", "\u0316\u0301", "\u0f73", "ﷺ")


def seconds(text):
    started = time.process_time()
    categories([text], {})
    return time.process_time() - started


def main():
    with Path(__file__).with_name("category_prompts.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for code in LANGUAGES:
        pairs = [(row["category"], categories([row[code]], {}) or "") for row in rows]
        found = [wanted == given for wanted, given in pairs if wanted]
        wrong = [bool(given) for wanted, given in pairs if not wanted]
        print(f"{code}: found {sum(found)} of {len(found)}; false alarms {sum(wrong)} of {len(wrong)}")
    for piece in HARD:
        short, long = (seconds((piece * size)[:size]) for size in (20_000, 200_000))
        print(f"{piece!r}: ten times the text takes {long / short:.1f} times as long, {long:.2f} s")


if __name__ == "__main__":
    main()
