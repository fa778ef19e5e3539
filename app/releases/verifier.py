"""Rebuilds a release's boards from its votes, with no database, and says what differs."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from app import __version__
from app.errors import UserError
from app.formats import FormatError
from app.jobs import Progress, silent
from app.notices import Notice
from app.rating import Board, ConvergenceError, rate
from app.releases.boards import IMAGES, Contents, Scope, outcome_counts, read_contents
from app.releases.manifest import (
    BOARDS,
    MANIFEST,
    VOTES,
    Archive,
    Boards,
    Manifest,
    Recipe,
    checksum,
    open_archive,
)
from app.releases.wording import RELEASE_WORDING
from app.vote_files import FileVotes

# In rating points. Processors round differently, and the bootstrap's rounds are fitted less finely.
RATING_TOLERANCE = 0.005
INTERVAL_TOLERANCE = 0.1


@dataclass(frozen=True)
class Verification:
    manifest: Manifest
    sha256: str
    differences: list[Notice]
    warnings: list[Notice]
    # What the votes hold, where they can be read, and the Bradley-Terry boards that were rebuilt from them.
    contents: Contents | None
    boards: dict[Scope, Board]


def rebuild(loaded: FileVotes, recipe: Recipe, progress: Progress) -> Board:
    try:
        return rate(
            loaded.votes,
            recipe.method,
            rounds=recipe.rounds,
            seed=recipe.seed,
            resample=recipe.resample,
            anchor=(recipe.anchor.model, recipe.anchor.rating) if recipe.anchor else None,
            excluded=loaded.excluded,
            progress=partial(progress, _of_board("rating", recipe)),
        )
    except (ValueError, ConvergenceError) as error:
        raise UserError(_of_board("cannot_fit", recipe, reason=str(error)), RELEASE_WORDING) from None


def verify_release(path: Path, progress: Progress = silent) -> Verification:
    """Raises UserError for a file that is no release at all."""
    with open_archive(path, str(path)) as archive, tempfile.TemporaryFile() as votes:
        manifest, published = archive.manifest(), archive.boards()
        with path.open("rb") as whole:
            sha256 = checksum(whole).sha256
        differences = list(_files(archive, manifest))
        with archive.open(VOTES) as member:
            shutil.copyfileobj(member, votes)
        contents, rebuilt = None, dict[Scope, Board]()
        image_board = IMAGES in map(Scope.of, manifest.boards)
        try:
            contents = read_contents(
                votes,
                VOTES,
                partial(progress, Notice("reading")),
                image_board=image_board,
                may_be_empty=manifest.study is not None,
                topics=manifest.topics,
            )
        except FormatError as error:
            differences.append(error.notice)
        else:
            differences += _votes(contents, manifest, published)
            try:
                differences += _boards(contents, manifest, published, progress, rebuilt)
            except (KeyError, TypeError, AttributeError):
                raise archive.refusal(f"its {BOARDS} holds something that is not a board") from None
    warnings = []
    if differences and manifest.software_version != __version__:
        warnings.append(Notice("other_version", {"theirs": manifest.software_version, "ours": __version__}))
    return Verification(manifest, sha256, differences, warnings, contents, rebuilt)


def _files(archive: Archive, manifest: Manifest) -> Iterator[Notice]:
    for name in manifest.members:
        with archive.open(name) as member:
            if manifest.files.get(name) != checksum(member):
                yield Notice("wrong_checksum", {"file": name})
    for name in sorted(archive.members.keys() - {MANIFEST, *manifest.members}):
        yield Notice("stray_file", {"file": name})


def _votes(contents: Contents, manifest: Manifest, published: Boards) -> Iterator[Notice]:
    if contents.total != manifest.votes:
        yield Notice("wrong_total", {"stated": manifest.votes, "found": contents.total})
    if contents.fingerprint != published.votes_fingerprint:
        yield Notice("wrong_fingerprint")
    stated = {Scope.of(each): each.counts for each in published.pairs}
    for scope in {**stated, **contents.by_scope}:
        theirs = {row[:2]: row[2:] for row in stated.get(scope, ())}
        rows = outcome_counts(contents.by_scope[scope]) if scope in contents.by_scope else []
        ours = {row[:2]: row[2:] for row in rows}
        for pair in sorted(theirs.keys() | ours.keys()):
            if (was := theirs.get(pair, (0,) * 4)) != (now := ours.get(pair, (0,) * 4)):
                yield Notice(
                    "wrong_counts", {"models": pair, "board": str(scope), "stated": was, "found": now}
                )


def _boards(
    contents: Contents, manifest: Manifest, published: Boards, progress: Progress, rebuilt: dict[Scope, Board]
) -> Iterator[Notice]:
    if len(published.boards) != len(manifest.boards):
        yield Notice("wrong_boards", {"stated": len(manifest.boards), "found": len(published.boards)})
    for recipe, stated in zip(manifest.boards, published.boards, strict=False):
        scope = Scope.of(recipe)
        if scope != Scope.of(stated):
            yield _of_board("wrong_source", recipe)
        if scope not in contents.by_scope:
            yield _of_board("board_without_votes", recipe)
            continue
        if recipe.resample == "auto":
            # Only releases of version 0.1 say this, and there it chose between voters and single votes.
            by_voter = stated.board["settings"].get("resample") == "voter"
            recipe = recipe.model_copy(update={"resample": "voter" if by_voter else "vote"})
        try:
            board = rebuild(contents.by_scope[scope], recipe, progress)
        except UserError as error:
            yield error.notice
            continue
        if recipe.method == "bt":
            rebuilt[scope] = board
        for each in _compare(stated.board, board.to_dict()):
            yield _of_board("on_board", recipe, about=each.to_dict())


def _compare(theirs: dict[str, Any], ours: dict[str, Any]) -> Iterator[Notice]:
    """A later version may warn of other things, in other words; all else is compared."""
    lines, rebuilt = ({line["model"]: line for line in board["models"]} for board in (theirs, ours))
    if len(lines) != len(theirs["models"]):
        yield Notice("listed_twice")
    for stated, found in ((lines, rebuilt), (theirs["style"], ours["style"])):
        for name in {**stated, **found}:
            if name not in found or name not in stated:
                yield Notice("only_published" if name in stated else "only_rebuilt", {"name": name})
            else:
                yield from _fields(name, stated[name], found[name])
    yield from _fields("board", {"method": theirs["method"]}, ours)
    yield from _fields("votes", theirs["votes"], ours["votes"])
    yield from _fields("settings", theirs["settings"], ours["settings"])


def _fields(subject: str, theirs: dict[str, Any], ours: dict[str, Any]) -> Iterator[Notice]:
    # A later version may add fields, but these were always there.
    always = {"rating", "effect", "lower", "upper", "rank", "counted"} & ours.keys()
    for name in dict.fromkeys([*theirs, *sorted(always)]):
        was, now = theirs.get(name), ours.get(name)
        params = {"name": subject, "field": name, "stated": was, "found": now}
        if isinstance(was, int | float) and isinstance(now, float):
            if abs(was - now) > (INTERVAL_TOLERANCE if name in ("lower", "upper") else RATING_TOLERANCE):
                yield Notice("wrong_number", params)
        elif was != now:
            yield Notice("wrong_value", params | {"stated": str(was)[:200]})


def _of_board(code: str, recipe: Recipe, **params: Any) -> Notice:
    return Notice(code, {"method": recipe.method, "board": str(Scope.of(recipe)), **params})
