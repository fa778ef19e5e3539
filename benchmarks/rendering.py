"""CPU spent on rendering a streamed answer of 2,000 and of 20,000 characters.

    python -m benchmarks.rendering

Each answer arrives 25 characters at a time and is then rendered whole once, as on the battle page. The
comparison renders the whole text again on every update.
"""

import random
import time
from collections.abc import Callable

from rich.console import Console
from rich.table import Table

from app.markdown.blocks import render_answer
from app.markdown.maths import render_formula
from app.markdown.stream import AnswerStream

UPDATE_LENGTH = 25
SHORT, LONG = 2_000, 20_000
REPEATS = 5
VOCABULARY = "the a model answer vote rating interval because which every small larger result of and in is"


def words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(VOCABULARY.split(), k=count))


def sentence(rng: random.Random) -> str:
    return f"{words(rng, 9).capitalize()} **{words(rng, 2)}**, {words(rng, 7)} `x{rng.randrange(99)}`. "


def code_line(rng: random.Random) -> str:
    return f"    total = compute(items[{rng.randrange(99)}], key='{words(rng, 1)}')  # {words(rng, 3)}\n"


def section(rng: random.Random) -> str:
    items = "".join(f"- **{words(rng, 2)}**: {words(rng, 14)}\n" for _ in range(3))
    formula = f"\\(x_{{{rng.randrange(999)}}}^2\\)"
    return (
        f"## {words(rng, 3)}\n\n{sentence(rng)}{words(rng, 40)} {formula}.\n\n{items}\n"
        f"```python\n{code_line(rng)}{code_line(rng)}```\n\n"
    )


# How an answer of each shape begins, and what it repeats.
SHAPES: dict[str, tuple[str, Callable[[random.Random], str]]] = {
    "mixed": ("", section),
    "plain paragraph": ("", lambda rng: words(rng, 15) + ". "),
    "paragraph with markup": ("", sentence),
    "code fence": ("```python\n", code_line),
    "list": ("", lambda rng: f"1. {sentence(rng)}\n"),
    "nested list": ("- One item\n", lambda rng: f"  - {sentence(rng)}\n"),
    "quote": ("", lambda rng: f"> {sentence(rng)}\n>\n"),
    "table": ("| a | b | c |\n|---|---|--:|\n", lambda rng: f"| {words(rng, 2)} | {words(rng, 6)} | 12 |\n"),
    "one table cell": ("| a |\n|---|\n| ", sentence),
}


def make_answer(shape: str, length: int) -> str:
    text, repeated = SHAPES[shape]
    rng = random.Random(0)
    while len(text) < length:
        text += repeated(rng)
    return text[:length]


def stream(text: str) -> None:
    answer = AnswerStream()
    for start in range(0, len(text), UPDATE_LENGTH):
        answer.feed(text[start : start + UPDATE_LENGTH])
    render_answer(text)


def render_whole_each_time(text: str) -> None:
    for end in range(UPDATE_LENGTH, len(text) + 1, UPDATE_LENGTH):
        render_answer(text[:end])


def cpu_seconds(render: Callable[[str], None], text: str, repeats: int = REPEATS) -> float:
    times = []
    for _ in range(repeats):
        render_answer.cache_clear()
        render_formula.cache_clear()
        start = time.process_time()
        render(text)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    table = Table("Answer", f"{SHORT:,} (ms)", f"{LONG:,} (ms)", "Ratio", "µs an update")
    runs = [(shape, shape, stream, REPEATS) for shape in SHAPES]
    runs.append(("mixed, whole each time", "mixed", render_whole_each_time, 1))
    for label, shape, render, repeats in runs:
        short = cpu_seconds(render, make_answer(shape, SHORT))
        long = cpu_seconds(render, make_answer(shape, LONG), repeats)
        per_update = long / (LONG / UPDATE_LENGTH)
        table.add_row(
            label, f"{short * 1e3:.1f}", f"{long * 1e3:.1f}", f"{long / short:.1f}", f"{per_update * 1e6:.0f}"
        )
    Console().print(table)


if __name__ == "__main__":
    main()
