"""Vote files as `Votes` for the rating engine, with every vote that is left out accounted for."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.counting import Labels, is_about_images, is_apart, reasons_left_out
from app.errors import UserError
from app.formats import FileReport, ReadOptions, VoteReader, amount_field, similar_name_notices
from app.formats.containers import FileSource
from app.formats.values import flags, opening, own_id_hashes
from app.notices import Notice, quoted
from app.rating import SIDE, Votes
from app.text import IMPORTED_PROMPT, prompt_digest
from app.vocabulary import OUTCOMES, STYLE_TERMS, board_categories, board_category
from app.vote_files.style_counts import style_of, with_style_counts

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

# These repeat too seldom within a batch for a dictionary to make them smaller.
_VARIED = ("voter", "own_id")


@dataclass(frozen=True)
class FileSelection:
    """Which votes a board is about. The others are not read, and so are not in its tally."""

    category: str | None = None
    language: str | None = None
    source: str | None = None
    #: True takes model verdicts and False people's votes. None takes people's votes if there are any.
    verdicts: bool | None = None
    #: Takes model verdicts, and not people's votes, where `verdicts` is None and there are both.
    verdicts_first: bool = False
    #: Takes studies' votes with the others.
    studies: bool = False
    #: Takes votes on images with the others.
    images: bool = False


@dataclass(frozen=True)
class FileVotes:
    """The votes that count. The arrays have one entry for each row of `votes`."""

    votes: Votes
    #: For `rate(excluded=...)`.
    excluded: dict[str, int]
    #: The zero-based position among its file's data rows, and that file's position among the sources.
    rows: Ints
    files: Ints
    #: -1 where a vote names no turn.
    turns: Ints
    #: By the codes of `votes.prompt`: a prompt's id, or `text:` and a digest of its text.
    prompts: Sequence[str]
    are_verdicts: bool
    reports: list[FileReport] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def load_votes(
    sources: Sequence[FileSource],
    options: ReadOptions | None = None,
    selection: FileSelection | None = None,
    *,
    style: bool = False,
    prompts_from_text: bool = False,
    judged: Collection[str] = (),
    controls: Collection[str] = (),
) -> FileVotes:
    """Read files as one set of votes. Texts are read only for `style` counts or `prompts_from_text`.

    Without that, a vote with no `prompt_id` is still known by its prompt, unless it is an arena's own.
    `controls` are names as `rate` takes them, whose columns are read.

    A verdict on a live battle has the id of that battle's vote as its prompt. A vote whose id is among
    `judged` takes it as its prompt too, so that the two match.
    """
    style = style or any(name in STYLE_TERMS for name in controls)
    own = [name for name in dict.fromkeys(controls) if name not in (SIDE, *STYLE_TERMS)]
    options = replace(
        options or ReadOptions(),
        texts=style or prompts_from_text,
        keep=("study",),
        amounts=tuple(f"{name}_{side}" for name in own for side in "ab"),
        prompt_text=not prompts_from_text,
    )
    collector = Collector(
        selection, style=style, prompts_from_text=prompts_from_text, judged=judged, amounts=options.amounts
    )
    readers = [VoteReader(source, options) for source in sources]
    for reader in readers:
        collector.add_file(reader)
    reports = [reader.report for reader in readers]
    models = set().union(*(report.models for report in reports))
    if len(models) > options.limits.models:
        raise UserError(f"Together the files name more than the limit of {options.limits.models:,} models.")
    loaded = collector.finish()
    excluded = sum((report.left_out for report in reports), Counter(loaded.excluded))
    notices = [notice for report in reports for notice in report.notices]
    notices += [*similar_name_notices(models), *loaded.notices]
    return replace(loaded, excluded=dict(excluded), reports=reports, notices=list(dict.fromkeys(notices)))


class Collector:
    """Keeps what ratings need of each batch of `VOTE_SCHEMA`, and none of its text."""

    def __init__(
        self,
        selection: FileSelection | None = None,
        *,
        style: bool = False,
        prompts_from_text: bool = False,
        judged: Collection[str] = (),
        amounts: Sequence[str] = (),
    ) -> None:
        self._amounts = {name: amount_field(name) for name in amounts}
        self._selection = selection or FileSelection()
        self._style, self._prompts_from_text = style, prompts_from_text
        self._judged = pa.array(list(judged), pa.string())
        self._labels: dict[str, list[pa.Array]] = {}
        self._numbers: dict[str, list[NDArray[Any]]] = {}
        self._seen: dict[str, set[str]] = {"category": set(), "language": set(), "source": set()}
        self._files = 0

    def add_file(self, batches: Iterable[pa.RecordBatch]) -> None:
        for batch in batches:
            if len(selected := self._select(batch)):
                self._add(with_style_counts(selected) if self._style else selected)
        self._files += 1

    def finish(self) -> FileVotes:
        """Raises UserError if the selection matches no vote."""
        if not self._numbers:
            raise UserError(self._nothing_selected())
        numbers = {name: np.concatenate(self._numbers.pop(name)) for name in list(self._numbers)}
        sides = self._column("model_a", "model_b")
        model_a, model_b = np.split(sides.codes, 2)
        voter, prompt = self._column("voter"), self._column("prompt")

        selection = self._selection
        by_default = numbers["verdict"].any() if selection.verdicts_first else numbers["verdict"].all()
        are_verdicts = by_default if selection.verdicts is None else selection.verdicts
        other_kind = numbers["verdict"] != are_verdicts
        apart = is_apart(numbers["study"], other_kind)
        overall = selection.source is None and not (selection.studies or apart.all())
        on_images = self._column("category").where(is_about_images) & ~(numbers["study"] | numbers["verdict"])
        has_others = (~on_images & ~apart).any()
        earlier = {
            "duplicate": _repeats(pa.chunked_array(self._labels.pop("own_id")), numbers.pop("own_hash")),
            "human_vote" if are_verdicts else "model_verdict": other_kind,
            "study": apart & overall,
            "image": on_images & (has_others and not selection.images),
            "not_blind": ~numbers["blind"],
        }
        reasons = reasons_left_out(self._column("excluded_reason"), model_a == model_b, earlier)
        keep = reasons.codes < 0
        excluded = reasons.tally(~keep, numbers["count"])

        rows = slice(None) if keep.all() else keep
        kept = {name: column[rows] for name, column in numbers.items()}
        votes = Votes(
            models=sides.names,
            model_a=model_a[rows],
            model_b=model_b[rows],
            outcome=kept["outcome"],
            count=kept["count"] if (kept["count"] != 1).any() else None,
            voter=voter.codes[rows] if voter.names else None,
            prompt=prompt.codes[rows] if prompt.names else None,
            time=None if np.isnan(kept["time"]).all() else kept["time"],
            style_a=kept.get("style_a"),
            style_b=kept.get("style_b"),
            voters=list(voter.names) or None,
            controls={name: kept[held] for name, held in self._amounts.items()} or None,
        )
        notices = _verdict_notices(bool(are_verdicts), excluded["model_verdict"])
        if excluded["image"]:
            notices.append(Notice("images_left_out", {"votes": excluded["image"]}))
        return FileVotes(
            votes,
            dict(excluded),
            kept["row"],
            kept["file"],
            kept["turn"],
            prompt.names,
            bool(are_verdicts),
            [],
            notices,
        )

    def _column(self, *names: str) -> Labels:
        column = pa.chunked_array([chunk for name in names for chunk in self._labels.pop(name)])
        return Labels.of(column.dictionary_encode())

    def _select(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        for name, seen in self._seen.items():
            if (wanted := getattr(self._selection, name)) is None:
                continue
            matching, wanted = [], board_category(wanted) if name == "category" else wanted
            for value in batch[name].drop_null().unique().to_pylist():
                parts = board_categories(value) if name == "category" else [value]
                if len(seen) < 100:
                    seen.update(parts)
                if wanted.strip().casefold() in (part.strip().casefold() for part in parts):
                    matching.append(value)
            batch = batch.filter(pc.is_in(batch[name], pa.array(matching, pa.string())))
        return batch

    def _add(self, batch: pa.RecordBatch) -> None:
        labels = {
            name: batch[name] for name in ("model_a", "model_b", "voter", "excluded_reason", "category")
        }
        labels["prompt"] = _prompts(batch) if self._prompts_from_text else _plain_prompts(batch)
        labels["own_id"] = pc.if_else(batch["own_id"], batch["id"], pa.scalar(None, pa.string()))
        if len(self._judged):
            is_judged = pc.is_in(labels["own_id"], self._judged)
            labels["prompt"] = pc.if_else(is_judged, labels["own_id"], labels["prompt"])
        for name, column in labels.items():
            held = column if name in _VARIED else column.dictionary_encode()
            self._labels.setdefault(name, []).append(held)
        numbers = {
            "outcome": pc.index_in(batch["winner"], pa.array(OUTCOMES)).cast(pa.int8()),
            "time": pc.divide(batch["created_at"].cast(pa.int64()).cast(pa.float64(), safe=False), 1e6),
            "turn": batch["turn"].fill_null(-1),
            "verdict": batch["model_verdict"],
            "study": _in_study(batch),
            **{name: batch[name] for name in ("count", "blind", "row", *self._amounts.values())},
        }
        arrays = {name: column.to_numpy(zero_copy_only=False) for name, column in numbers.items()}
        arrays["own_hash"] = own_id_hashes(labels["own_id"])
        arrays["file"] = np.full(len(batch), self._files, np.int32)
        if self._style:
            arrays |= {f"style_{side}": style_of(batch, side, np.float32) for side in "ab"}
        for name, array in arrays.items():
            self._numbers.setdefault(name, []).append(array)

    def _nothing_selected(self) -> str:
        asked = {name: value for name in self._seen if (value := getattr(self._selection, name)) is not None}
        if not asked:
            return "There are no votes."
        wanted = " and ".join(f"the {name} {quoted(value)}" for name, value in asked.items())
        found = "; ".join(f"{name}: {', '.join(sorted(self._seen[name])[:20]) or 'none'}" for name in asked)
        return f"No vote has {wanted}. The votes have these ({found})."


def _repeats(own_ids: pa.ChunkedArray, hashes: NDArray[np.uint64]) -> Mask:
    """The later copies of votes that overlapping exports share."""
    if np.diff(np.sort(hashes)).all():  # Far cheaper than a dictionary of the ids.
        return np.zeros(len(own_ids), np.bool_)
    codes = own_ids.combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()
    # Codes are given in order of first appearance, so a first copy has a code above all before it.
    highest_before = np.concatenate([[-1], np.maximum.accumulate(codes)[:-1]])
    return np.asarray((codes >= 0) & (codes <= highest_before))


def _in_study(batch: pa.RecordBatch) -> pa.Array:
    if "study" not in batch.schema.names:
        return pa.repeat(False, len(batch))
    return pc.and_(batch["own_id"], flags(batch["study"])[0].fill_null(False))


def _prompts(batch: pa.RecordBatch) -> pa.Array:
    """An id that an import made up means nothing in another file, so the text comes before it."""
    ids = batch["prompt_id"]
    given = pc.if_else(pc.starts_with(ids, IMPORTED_PROMPT), pa.scalar(None, pa.string()), ids)
    if not given.null_count:
        return ids
    digests = [prompt_digest(opening(messages)) for messages in batch["conversation_a"].to_pylist()]
    return pc.coalesce(given, pa.array(digests, pa.string()), ids)


def _plain_prompts(batch: pa.RecordBatch) -> pa.Array:
    if "prompt_text" not in batch.schema.names:
        return batch["prompt_id"]
    texts = batch["prompt_text"].dictionary_encode()
    digests = pa.array(map(prompt_digest, texts.dictionary.to_pylist()), pa.string())
    return pc.coalesce(batch["prompt_id"], digests.take(texts.indices))


def _verdict_notices(are_verdicts: bool, left_out: int) -> list[Notice]:
    if are_verdicts:
        return [Notice("file_of_verdicts")]
    return [Notice("verdicts_left_out", {"votes": left_out})] if left_out else []
