"""Makes a release: the votes, the boards fitted to exactly those, and what it takes to check them."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson
from pydantic import BaseModel

from app.context import Arena
from app.db import now
from app.errors import UserError
from app.exports import Export, ExportOptions
from app.formats import MB
from app.formats.writing import encode_votes
from app.jobs import Progress, silent
from app.leaderboard.fitting import RateOptions, RefitMaterial, pin
from app.notices import Notice
from app.rating import Board, Method, describe_method, resample_for
from app.releases.boards import Contents, Scope, outcome_counts, read_contents
from app.releases.dataset_card import dataset_card
from app.releases.manifest import (
    BOARDS,
    CARD,
    MANIFEST,
    VOTES,
    Boards,
    Manifest,
    PairCounts,
    PublishedBoard,
    Recipe,
    RecipeAnchor,
    checksum,
)
from app.releases.snapshots import ReleasedVotes, snapshots_of
from app.releases.store import SnapshotLink, snapshot_links
from app.releases.verifier import rebuild
from app.releases.wording import RELEASE_WORDING
from app.text import storable
from app.whole_files import written_whole

MAX_TITLE_LENGTH, MAX_DESCRIPTION_LENGTH = 200, 20_000


@dataclass(frozen=True)
class About:
    """What the admin says on the dataset card."""

    title: str = ""
    license: str = ""
    description: str = ""

    def __post_init__(self) -> None:
        if max(len(self.title), len(self.license)) > MAX_TITLE_LENGTH:
            raise UserError(f"A release's title and licence may have {MAX_TITLE_LENGTH} characters each.")
        if len(self.description) > MAX_DESCRIPTION_LENGTH:
            raise UserError(f"A release's description may have {MAX_DESCRIPTION_LENGTH:,} characters.")


def make_release(
    arena: Arena, out: IO[bytes], options: ExportOptions, about: About, progress: Progress = silent
) -> tuple[Manifest, ReleasedVotes]:
    vote_ids: list[Any] = []
    with tempfile.TemporaryFile() as votes:
        with arena.db.read_consistently() as session:
            export = Export(session, options)
            with closing(export.batches(progress, vote_ids.append)) as batches:
                if (first := next(batches, None)) is None:
                    code = {0: "nothing_to_release", 1: "only_one_undated"}.get(
                        export.undated_omitted, "only_undated"
                    )
                    raise UserError(Notice(code, {"votes": export.undated_omitted}), RELEASE_WORDING)
                votes.writelines(encode_votes(chain([first], batches), export.schema, "parquet"))
            material = RefitMaterial.read(session, arena.config.ratings)
        topics = arena.config.topics.names if arena.config.topics and export.has_topics else {}
        contents, fitted, boards = rated_votes(votes, material.options, progress, topics)
        manifest = Manifest(
            title=_one_line(about.title) or f"Votes of {arena.config.site.name}",
            license=_one_line(about.license) or arena.config.datasets.license,
            created_at=f"{now():%FT%TZ}",
            filters=options.filters.to_dict(),
            texts=options.texts,
            masked=options.texts and options.mask,
            attachments=options.attachments,
            votes=contents.total,
            undated_omitted=export.undated_omitted,
            topics=topics,
            boards=[recipe for recipe, _ in fitted],
        )
        methods = [
            describe_method(board) for recipe, board in fitted if Scope.of(recipe) == Scope.of(fitted[0][0])
        ]
        card = dataset_card(
            manifest, contents.sources, methods, storable(about.description).strip(), export.has_topics
        )
        members = {CARD: io.BytesIO(card.encode()), BOARDS: boards, VOTES: votes}
        return pack(out, manifest, members), ReleasedVotes(
            material, np.concatenate(vote_ids), options.filters, tuple(topics)
        )


def release_file(
    arena: Arena, path: Path, options: ExportOptions, about: About, progress: Progress = silent
) -> tuple[Manifest, list[SnapshotLink]]:
    """Writes the file whole or not at all, and pins its snapshots for good."""
    with writing(path) as out:
        manifest, released = make_release(arena, out, options, about, progress)
    with snapshots_of(arena, released, progress) as snapshot_ids, arena.db.write() as session:
        pin(session, snapshot_ids, f"release file of {manifest.created_at}")
        return manifest, snapshot_links(session, snapshot_ids)


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    try:
        with written_whole(path) as out:
            yield out
    except OSError as error:
        raise UserError(
            f"{path}: it cannot be written ({error.strerror}). Check the folder and its free space."
        ) from None


def rated_votes(
    votes: IO[bytes], settings: Mapping[Method, RateOptions], progress: Progress, topics: Collection[str] = ()
) -> tuple[Contents, list[tuple[Recipe, Board]], IO[bytes]]:
    """What a file of votes holds, the boards that are fitted to it, and those as a release's file."""
    contents = read_contents(
        votes, VOTES, partial(progress, Notice("reading_back")), may_be_empty=True, topics=topics
    )
    fitted = _fit(contents, settings, progress)
    return contents, fitted, _json(_published(contents, fitted))


def pack(out: IO[bytes], manifest: Manifest, members: Mapping[str, IO[bytes]]) -> Manifest:
    """Zips the members under the manifest, and returns that with their checksums."""
    manifest = manifest.model_copy(update={"files": {name: checksum(file) for name, file in members.items()}})
    with zipfile.ZipFile(out, "w") as archive:
        for name, file in {MANIFEST: _json(manifest), **members}.items():
            entry = zipfile.ZipInfo(name, now().timetuple()[:6])
            entry.compress_type = zipfile.ZIP_STORED if name.endswith(".parquet") else zipfile.ZIP_DEFLATED
            entry.external_attr = 0o644 << 16
            entry.file_size = file.seek(0, io.SEEK_END)
            file.seek(0)
            with archive.open(entry, "w") as member:
                shutil.copyfileobj(file, member, MB)
    return manifest


def _fit(
    contents: Contents, settings: Mapping[Method, RateOptions], progress: Progress
) -> list[tuple[Recipe, Board]]:
    fitted = []
    for scope, loaded in contents.by_scope.items():
        for method, options in settings.items():
            anchor = options["anchor"]
            recipe = Recipe(
                **scope._asdict(),
                method=method,
                rounds=options["rounds"],
                seed=options["seed"],
                # As on the leaderboard: in a study, the prompts are what was sampled.
                resample=resample_for(loaded.votes, fixed_prompts=scope.source is not None),
                anchor=RecipeAnchor(model=anchor[0], rating=anchor[1]) if anchor else None,
            )
            board = rebuild(loaded, recipe, progress)
            # What "auto" chooses may change with the software, so a release says what it chose.
            fitted.append((recipe.model_copy(update={"resample": board.settings.resample}), board))
    return fitted


def _published(contents: Contents, fitted: list[tuple[Recipe, Board]]) -> Boards:
    return Boards(
        boards=[
            PublishedBoard(**Scope.of(recipe)._asdict(), board=board.to_dict()) for recipe, board in fitted
        ],
        pairs=[
            PairCounts(**scope._asdict(), counts=outcome_counts(loaded))
            for scope, loaded in contents.by_scope.items()
        ],
        votes_fingerprint=contents.fingerprint,
    )


def _json(document: BaseModel) -> IO[bytes]:
    return io.BytesIO(
        orjson.dumps(document.model_dump(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    )


def _one_line(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())
