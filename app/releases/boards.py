"""The boards of a release. Making one and verifying it both rate its file of votes, here."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from app.counting import Labels, is_about_images, is_apart
from app.formats import ReadOptions, VoteReader
from app.releases.manifest import PairCounts, PublishedBoard, Recipe
from app.vocabulary import IMAGE_CATEGORY, OUTCOMES, STYLE_COLUMNS, TOPIC_PREFIX, categories_in, topic_named
from app.vote_files import Collector, FileSelection, FileVotes

# What a board depends on, and what says where a vote belongs. Part of release format 1.
_FINGERPRINTED = (
    *("id", "model_a", "model_b", "winner", "count", "voter", "created_at", "prompt_id", "turn"),
    *("category", "language", "blind", "excluded_reason", "source", "model_verdict", "study", *STYLE_COLUMNS),
)


class Scope(NamedTuple):
    """The overall board has people's votes outside studies. Studies, judges, images and topics get one."""

    source: str | None = None
    model_verdict: bool = False
    category: str | None = None

    @classmethod
    def of(cls, part: Recipe | PublishedBoard | PairCounts) -> "Scope":
        return cls(part.source, part.model_verdict, part.category)

    @property
    def is_topic(self) -> bool:
        """Its votes are on the overall board too."""
        return topic_named(self.category or "") is not None

    def __str__(self) -> str:
        if self.source is None:
            return f"{self.category} (model-labelled)" if self.is_topic else self.category or "overall"
        return f"{self.source} (model-labelled)" if self.model_verdict else self.source


OVERALL = Scope()
IMAGES = Scope(category=IMAGE_CATEGORY)


@dataclass(frozen=True)
class Contents:
    """What a release's file of votes holds."""

    by_scope: dict[Scope, FileVotes]
    total: int
    sources: dict[str, int]
    fingerprint: str


def read_contents(
    file: IO[bytes],
    name: str,
    progress: Callable[[float | None], None],
    *,
    image_board: bool = True,
    may_be_empty: bool = False,
    topics: Collection[str] = (),
) -> Contents:
    """A release from before there was an `image_board` counts that category like any other."""
    with suppress(pa.ArrowException, OSError):  # The reader says what is wrong with it.
        if may_be_empty and not pq.read_metadata(file).num_rows:
            return Contents({}, 0, {}, "")
    file.seek(0)
    options = ReadOptions(
        texts=False, keep=("study",), progress=lambda done, size: progress(done / size if size else None)
    )
    collectors: dict[Scope, Collector] = {}
    sources: Counter[str] = Counter()
    digests = {column: hashlib.sha256() for column in _FINGERPRINTED}
    reader = VoteReader(file, options, name=name)
    for read in reader:
        study = pc.equal(pc.utf8_lower(read["study"]), "true").fill_null(False)
        batch = read.drop_columns("study").append_column("study", study)
        for column, digest in digests.items():
            digest.update(_canonical(batch[column]))
        sources.update(
            {each["values"] or "": each["counts"] for each in batch["source"].value_counts().to_pylist()}
        )
        apart = is_apart(*(batch[name].to_numpy(zero_copy_only=False) for name in ("study", "model_verdict")))
        category = Labels.of(pa.chunked_array([batch["category"]]))
        on_images = category.where(is_about_images) & image_board
        _collect(collectors, OVERALL, batch.filter(~apart & ~on_images))
        _collect(collectors, IMAGES, batch.filter(~apart & on_images))
        for name in (TOPIC_PREFIX + topic for topic in topics):
            on_topic = category.where(partial(_has, name))
            _collect(collectors, Scope(category=name), batch.filter(~apart & ~on_images & on_topic))
        for scope, part in _by_source(batch.filter(apart)):
            _collect(collectors, scope, part)
    scopes = sorted(
        collectors, key=lambda scope: (scope != OVERALL, scope != IMAGES, scope.is_topic, str(scope))
    )
    return Contents(
        by_scope={scope: collectors.pop(scope).finish() for scope in scopes},
        total=reader.report.votes,
        sources=dict(sources),
        fingerprint=hashlib.sha256(b"".join(digest.digest() for digest in digests.values())).hexdigest(),
    )


def outcome_counts(loaded: FileVotes) -> list[tuple[Any, ...]]:
    """Each pair's names and votes by outcome. One changed vote shows here, however many there are."""
    votes = loaded.votes
    size = len(votes.models)
    codes = (np.asarray(votes.model_a, np.int64) * size + votes.model_b) * len(OUTCOMES) + votes.outcome
    pairs: dict[tuple[str, str], list[int]] = {}
    for code, count in zip(*(each.tolist() for each in np.unique(codes, return_counts=True)), strict=True):
        pair, outcome = divmod(code, len(OUTCOMES))
        a, b = (votes.models[side] for side in divmod(pair, size))
        if a > b:
            a, b, outcome = b, a, {0: 1, 1: 0}.get(outcome, outcome)
        pairs.setdefault((a, b), [0] * len(OUTCOMES))[outcome] += count
    return [(*pair, *counts) for pair, counts in sorted(pairs.items())]


def _has(category: str, joined: str) -> bool:
    return category in categories_in(joined)


def _by_source(batch: pa.RecordBatch) -> Iterator[tuple[Scope, pa.RecordBatch]]:
    names = batch["source"].fill_null("")
    for name in names.unique().to_pylist():
        part = batch.filter(pc.equal(names, name))
        for verdict in part["model_verdict"].unique().to_pylist():
            yield Scope(name, verdict), part.filter(pc.equal(part["model_verdict"], verdict))


def _collect(collectors: dict[Scope, Collector], scope: Scope, batch: pa.RecordBatch) -> None:
    if len(batch):
        if scope not in collectors:
            collectors[scope] = Collector(
                FileSelection(verdicts=scope.model_verdict, images=True), style=True
            )
        collectors[scope].add_file([batch])


def _canonical(column: pa.Array) -> bytes:
    """The same bytes for the same values, however the file was cut into batches."""
    if pa.types.is_string(column.type):
        return "".join(f"{cell}\0" for cell in column.fill_null("").to_pylist()).encode()
    return bytes(column.cast(pa.int64()).fill_null(-(2**63)).to_numpy().astype("<i8").tobytes())
