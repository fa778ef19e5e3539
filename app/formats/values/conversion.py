"""A chunk of any layout, as columns of the canonical schema."""

from collections.abc import Callable
from functools import cache
from itertools import starmap
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.formats.buffers import bytes_of, is_text
from app.formats.column_names import FLAG_COLUMNS, ColumnMap
from app.formats.containers.chunks import Chunk, Column, as_column, normalise, values_of
from app.formats.containers.source import Input
from app.formats.errors import CellError, RowFault
from app.formats.options import amount_field
from app.formats.schema import CONVERSATION, VOTE_SCHEMA
from app.formats.values import cells, conversations, outcomes
from app.formats.values.amounts import amounts
from app.formats.values.cells import Converted, Problems
from app.formats.values.own_ids import are_own_ids
from app.formats.values.times import Times
from app.vocabulary import CATEGORY_SEPARATOR, STYLE_COLUMNS, join_topics

# For turns and style counts. The rating engine takes no larger.
_LARGEST_NUMBER = 10**9
# Room for every topic that a list can have.
_LONGEST_TOPICS = 4000
_TAGS = {"math": "math", "creative_writing": "creative_writing", "if": "instruction_following"}
_TEXTS = ("conversation_a", "conversation_b", "prompt", "response_a", "response_b")
_ADDRESS = (
    r"^(?:(?:\d{1,3}\.){3}\d{1,3}(?:[:,/].*)?"
    r"|\[?(?i:(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|[0-9a-f:]*::[0-9a-f:.]*)(?:[%\],/].*)?)$"
)
# MT-Bench names its model judge `gpt4_pair`, or ["gpt-4", "pair-v2"].
_MODEL_JUDGE = r'^gpt-?4[\w.-]*_pair$|^\[["\'].*["\']pair-'


class Converter:
    """Converts the chunks of one file, in order."""

    def __init__(self, file: Input) -> None:
        self.file = file
        self.times = Times(file.options.dates)
        self.winners = outcomes.Winners(file)
        self._gave_text: set[str] = set()

    def convert(self, chunk: Chunk, layout: ColumnMap) -> tuple[dict[str, pa.Array], dict[int, RowFault]]:
        """Every column but `row` and `line`, and the first fault of each invalid row."""
        work = _Conversion(self, chunk, layout)
        work.read_battle()
        work.read_voter()
        work.read_details()
        work.read_texts_and_counts()
        work.read_further()
        for name in self.without_text(layout):
            # On a conversion of its own, since this look must not make a row invalid.
            if _Conversion(self, chunk, layout).gives_text(name):
                self._gave_text.add(name)
        for name in self.file.options.keep:
            kept = chunk.columns.get(normalise(name))
            work.out[name] = pa.nulls(len(chunk), pa.string()) if kept is None else cells.strings(kept)
        # A row with no vote need not be complete, but one that could not be parsed stays invalid.
        winner = work.out["winner"]
        faults = {at: fault for at, fault in work.faults.items() if winner[at].as_py() != outcomes.NO_VOTE}
        return work.out, faults | chunk.faults

    def without_text(self, layout: ColumnMap) -> list[str]:
        """Our text columns that have given no text so far, whether or not texts are asked for."""
        return [name for name in _TEXTS if name in layout.columns and name not in self._gave_text]


class _Conversion:
    def __init__(self, converter: Converter, chunk: Chunk, layout: ColumnMap) -> None:
        self.converter, self.chunk, self.layout = converter, chunk, layout
        self.file, self.limits = converter.file, converter.file.limits
        self.out: dict[str, pa.Array] = {}
        self.faults = dict(chunk.faults)

    def read_battle(self) -> None:
        for name in ("model_a", "model_b"):
            column = self._column(name)
            names = self.out[name] = self._label(name)
            if isinstance(column, list) or (column is not None and pa.types.is_nested(column.type)):
                problem = CellError("nested_model", ours=name)
                nested = [at for at, value in enumerate(values_of(column)) if isinstance(value, list | dict)]
                self._note(name, dict.fromkeys(nested, problem))
            self._note_where(name, names.is_null(), CellError("no_model"))
        self.out["winner"] = self._winner()
        count = self._read("count", lambda column: cells.wholes(column, self.limits.count, pa.int64()))
        if count.null_count and (given := self._column("count")) is not None:
            # A missing key means one vote, but an empty cell in a table of counts may as well mean none.
            blank = pa.array([value is not None for value in values_of(given)])
            self._note_where("count", pc.and_(count.is_null(), blank), CellError("no_count"))
        self.out["count"] = count.fill_null(1)

    def _winner(self) -> pa.Array:
        columns = self.layout.columns
        if "score_a" in columns:
            self.file.warn("higher_score_wins", columns=[columns["score_a"], columns["score_b"]])
            return outcomes.from_scores(self._score("score_a"), self._score("score_b"))
        if "winner" not in columns:
            flags = {outcome: self._flag(name) for outcome, name in FLAG_COLUMNS.items()}
            winner, problems = outcomes.from_flags(flags)
            self._note("winner", problems)
            return winner
        if "loser" in columns:
            return pa.repeat("model_a", len(self.chunk))
        words = self._label("winner")
        if "both_equal" in columns:
            equal = self._flag("both_equal").fill_null(False)
            unnamed = pc.is_in(words.fill_null(""), pa.array(cells.MISSING))
            self._note_where("both_equal", pc.and_not(equal, unnamed), CellError("equal_and_chosen"))
            words = pc.if_else(equal, "tie", words)
        winner = self._outcome("winner", words)
        if "second_winner" not in columns:
            return winner
        self.file.warn("two_orders", columns=[columns["winner"], columns["second_winner"]])
        return outcomes.from_two_orders(winner, self._outcome("second_winner", self._label("second_winner")))

    def _outcome(self, name: str, words: pa.Array) -> pa.Array:
        winner, problems = self.converter.winners.convert(
            words, self.out["model_a"], self.out["model_b"], self.layout.outcomes, self.layout.scale
        )
        self._note(name, problems)
        return winner

    def read_voter(self) -> None:
        voter = self.out["voter"] = self._label("voter", cells.MISSING)
        origin = self.layout.columns.get("voter")
        addresses = origin in ("ip", "ip_address")
        self.out["voter_is_address"] = voter.is_valid() if addresses else _are_addresses(voter)
        verdict = pc.or_(self._label("judge_model", cells.MISSING).is_valid(), self.layout.verdicts)
        if origin == "judge":
            verdict = pc.or_(verdict, _matches(voter, _MODEL_JUDGE))
        self.out["model_verdict"] = pc.coalesce(self._flag("model_verdict"), verdict)

    def read_details(self) -> None:
        for name in ("id", "prompt_id", "excluded_reason"):
            self.out[name] = self._label(name, cells.MISSING)
        for name in ("language", "source"):  # `nan` is a language.
            self.out[name] = self._label(name)
        self.out["own_id"] = are_own_ids(self.out["id"])
        self.out["category"] = self._with_topics(self._category())
        self.out["created_at"] = self._read("created_at", self.converter.times.convert)
        self.out["turn"] = pc.add(self._whole("turn"), pa.scalar(1 - self.layout.first_turn, pa.int32()))
        self.out["blind"] = self._flag("blind").fill_null(True)

    def _category(self) -> pa.Array:
        column = self._column("category")
        if column is None and "category_tag" in self.layout.columns:
            tags = self._column("category_tag") or [None] * len(self.chunk)
            column = self._each("category_tag", values_of(tags), self._tagged)
            for names, is_code in zip(column, self._flag("is_code").to_pylist(), strict=True):
                if is_code and names is not None:
                    names.append("code")
        elif column is None or is_text(column):
            return self._label("category")
        joined = [
            CATEGORY_SEPARATOR.join(sorted(map(str, value))) if isinstance(value, list) else value
            for value in values_of(column)
        ]
        categories, problems = cells.labels(as_column(joined), self.limits.name_length)
        self._note("category", problems)
        return categories

    def _with_topics(self, categories: pa.Array) -> pa.Array:
        """Only in our own exports: in any other file, a column of that name may mean anything."""
        if (column := self.chunk.columns.get("topics")) is None or not self.out["own_id"].true_count:
            return categories
        given, problems = cells.labels(column, _LONGEST_TOPICS)
        self._note("category", problems)
        topics = pc.if_else(self.out["own_id"], given, pa.scalar(None, pa.string()))
        joined = starmap(cache(join_topics), zip(categories.to_pylist(), topics.to_pylist(), strict=True))
        return pc.if_else(topics.is_null(), categories, pa.array(joined, pa.string()))

    def _tagged(self, tags: Any) -> list[str]:
        """The categories that LMArena's classifiers set, as in `{"math_v0.1": {"math": true}}`."""
        tags = None if cells.is_missing(tags) else conversations.nested(tags, self.limits.nesting)
        groups = (
            [group for group in tags.values() if isinstance(group, dict)] if isinstance(tags, dict) else []
        )
        return [ours for theirs, ours in _TAGS.items() if any(group.get(theirs) is True for group in groups)]

    def read_further(self) -> None:
        for name in self.file.options.amounts:
            column = self.chunk.columns.get(normalise(name), pa.nulls(len(self.chunk)))
            self.out[amount_field(name)], problems = amounts(column)
            self._note(name, problems)
        if self.file.options.prompt_text:
            self.out["prompt_text"] = self._prompt_text()

    def _prompt_text(self) -> pa.Array:
        """Where no id names the prompt. An arena's own export keeps to its ids, as that arena's boards do."""
        texts = pa.nulls(len(self.chunk), pa.string())
        wanted = pc.and_not(self.out["prompt_id"].is_null(), self.out["own_id"])
        if wanted.true_count and (plain := self._column("prompt")) is not None:
            texts = pc.if_else(wanted, cells.strings(plain), texts)
        wanted = pc.and_(wanted, texts.is_null())
        if wanted.true_count and (whole := self._column("conversation_a")) is not None:
            # On a conversion of its own: a conversation that cannot be read only leaves its prompt unknown.
            aside = _Conversion(self.converter, self.chunk, self.layout)
            openings = map(conversations.opening, aside._messages("conversation_a", values_of(whole)))
            texts = pc.if_else(wanted, pa.array(openings, pa.string()), texts)
        return texts

    def read_texts_and_counts(self) -> None:
        for name in STYLE_COLUMNS:
            self.out[name] = self._whole(name)
        for side in "ab":
            self.out[f"conversation_{side}"] = pa.nulls(len(self.chunk), CONVERSATION)
        if not self.file.options.texts:
            return
        sides = self._conversations()
        if sides:
            self.out["conversation_a"], self.out["conversation_b"] = (
                pa.array(s, CONVERSATION) for s in sides
            )
        if "conv_metadata" in self.layout.columns:
            answered = [conversations.has_answer(each) for each in sides[0]] if sides else None
            self._use_foreign_counts(answered or [False] * len(self.chunk))

    def gives_text(self, name: str) -> bool:
        column: Column = self._column(name)
        if _is_empty(column):
            return False
        # Nearly always the first cell settles it.
        values = (value for part in (column[:1], column[1:]) for value in values_of(part))
        whole = name.startswith("conversation")
        return any(conversations.has_text(value, whole, self.limits.nesting) for value in values)

    def _conversations(self) -> list[list[conversations.Conversation | None]]:
        columns = [self._column(name) for name in _TEXTS]
        if all(_is_empty(column) for column in columns):
            return []
        whole_a, whole_b, *texts = ([None] * len(self.chunk) if c is None else values_of(c) for c in columns)
        sides = [self._messages("conversation_a", whole_a), self._messages("conversation_b", whole_b)]
        for at, row in enumerate(zip(*texts, strict=True)):
            if sides[0][at] is None and sides[1][at] is None:
                sides[0][at], sides[1][at] = conversations.from_texts(*row)
        return sides

    def _messages(self, name: str, values: list[Any]) -> list[conversations.Conversation | None]:
        return self._each(name, values, lambda value: conversations.from_messages(value, self.limits.nesting))

    def _use_foreign_counts(self, answered: list[bool]) -> None:
        metadata = self._column("conv_metadata")
        if metadata is None or all(answered):
            return
        needed = [None if has else value for has, value in zip(answered, values_of(metadata), strict=True)]
        rows = self._each(
            "conv_metadata", needed, lambda v: conversations.foreign_counts(v, self.limits.nesting)
        )
        for name in STYLE_COLUMNS:
            given = as_column([row.get(name) if row else None for row in rows])
            counts, problems = cells.wholes(given, _LARGEST_NUMBER, pa.int32())
            self._note("conv_metadata", problems)
            self.out[name] = pc.coalesce(self.out[name], counts)
        if any(rows):
            self.file.warn("counts_in_tokens")

    def _column(self, name: str) -> Column | None:
        origin, _, path = self.layout.columns.get(name, "\0").partition(".")
        column = self.chunk.columns.get(origin)
        if column is None or not path:
            return column
        return as_column(self._each(name, values_of(column), lambda value: self._follow(value, path)))

    def _follow(self, value: Any, path: str) -> Any:
        value = None if cells.is_missing(value) else conversations.nested(value, self.limits.nesting)
        for step in path.split("."):
            if isinstance(value, list):
                value = {str(at): item for at, item in enumerate(value)}
            value = value.get(step) if isinstance(value, dict) else None
        return value

    def _read(self, name: str, convert: Callable[[Column], Converted], kind: pa.DataType = None) -> pa.Array:
        column = self._column(name)
        if column is None:
            return pa.nulls(len(self.chunk), kind or VOTE_SCHEMA.field(name).type)
        array, problems = convert(column)
        self._note(name, problems)
        return array

    def _label(self, name: str, missing: tuple[str, ...] = ("",)) -> pa.Array:
        return self._read(
            name, lambda column: cells.labels(column, self.limits.name_length, missing), pa.string()
        )

    def _flag(self, name: str) -> pa.Array:
        return self._read(name, cells.flags, pa.bool_())

    def _score(self, name: str) -> pa.Array:
        scores = self._read(name, lambda c: cells.convert(c, cells.parse_score, pa.float64()), pa.float64())
        self._note_where(name, scores.is_null(), CellError("no_score"))
        return scores

    def _whole(self, name: str) -> pa.Array:
        return self._read(name, lambda column: cells.wholes(column, _LARGEST_NUMBER, pa.int32()))

    def _each(self, name: str, values: list[Any], parse: Callable[[Any], Any]) -> list[Any]:
        results = []
        for at, value in enumerate(values):
            try:
                results.append(parse(value))
            except CellError as error:
                results.append(None)
                self._note(name, {at: error})
        return results

    def _note(self, name: str, problems: Problems) -> None:
        column = self.layout.columns.get(name, name)
        for at, problem in problems.items():
            self.faults.setdefault(at, RowFault(problem.in_column(column)))

    def _note_where(self, name: str, mask: pa.Array, problem: CellError) -> None:
        if mask.true_count:
            self._note(
                name, dict.fromkeys(np.flatnonzero(mask.to_numpy(zero_copy_only=False)).tolist(), problem)
            )


def _matches(strings: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(strings, pattern).fill_null(False)


def _are_addresses(voters: pa.Array) -> pa.Array:
    text = bytes_of(voters).tobytes()
    return _matches(voters, _ADDRESS) if b"." in text or b":" in text else pa.repeat(False, len(voters))


def _is_empty(column: Column | None) -> bool:
    if column is None or isinstance(column, list):
        return column is None
    return bool(
        column.null_count == len(column) or (is_text(column) and not pc.max(pc.binary_length(column)).as_py())
    )
