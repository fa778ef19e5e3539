"""The format of a release, and how to open one from anywhere without trusting it."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, Any, Literal, TypeVar

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from app import __version__
from app.errors import UserError
from app.formats import MB
from app.notices import quoted

FORMAT = "preference-arena-release"
FORMAT_VERSION = 1
MANIFEST, VOTES, BOARDS, CARD = "manifest.json", "votes.parquet", "boards.json", "README.md"
# What a study's archive has besides.
ANSWERS, PROMPTS, REPORT, PAGE = "answers.parquet", "prompts.jsonl", "report.json", "report.html"
MAX_MEMBERS = 100
MAX_BYTES = {MANIFEST: 4 * MB, BOARDS: 128 * MB, CARD: 4 * MB, VOTES: 64 * 1024 * MB}
MAX_STUDY_BYTES = {ANSWERS: 64 * 1024 * MB, PROMPTS: 16 * 1024 * MB, REPORT: 128 * MB, PAGE: 128 * MB}
# Parquet is compressed already, so a member that swells beyond this is a bomb.
MAX_RATIO, FREE_BYTES = 100, 128 * MB

Document = TypeVar("Document", bound=BaseModel)


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class RecipeAnchor(_Part):
    model: str
    rating: float


class Recipe(_Part):
    """One board: the votes that it reads, and the arguments of `app.rating.rate`."""

    source: str | None
    model_verdict: bool
    category: str | None = None
    method: Literal["bt", "style", "elo"]
    rounds: int = Field(ge=1, le=10_000)
    seed: int = Field(ge=0, lt=2**63)
    resample: Literal["auto", "vote", "voter", "prompt", "both"]
    anchor: RecipeAnchor | None


class Checksum(_Part):
    bytes: int
    sha256: str


class Manifest(_Part):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    software_version: str = __version__
    title: str
    license: str
    created_at: str
    filters: dict[str, str | bool]
    texts: bool
    masked: bool
    attachments: bool = False
    # When the texts of voters who had since opted out or erased were last taken out.
    texts_withdrawn_at: str | None = None
    votes: int
    # Votes with no time, which a date filter left out. None in a release that did not count them.
    undated_omitted: int | None = None
    # The name of the study that this is the archive of. It alone may have no votes, and so no board.
    study: str | None = None
    # The arena's topics, each with its sentence. One that has votes has a board, which is model-labelled.
    topics: Annotated[dict[str, str], Field(max_length=1000)] = {}
    boards: Annotated[list[Recipe], Field(max_length=3003)]
    files: dict[str, Checksum] = {}

    @field_validator("boards")
    @classmethod
    def _has_a_board(cls, boards: list[Recipe], info: ValidationInfo) -> list[Recipe]:
        if not boards and info.data.get("study") is None:
            raise ValueError("a release has at least 1 board")
        return boards

    @property
    def members(self) -> list[str]:
        """The files beside the manifest."""
        return [VOTES, BOARDS, CARD, *(() if self.study is None else MAX_STUDY_BYTES)]


class PublishedBoard(_Part):
    source: str | None
    model_verdict: bool
    category: str | None = None
    board: dict[str, Any]


class PairCounts(_Part):
    source: str | None
    model_verdict: bool
    category: str | None = None
    # Two names, then the votes for the first, for the second, for a tie and for both bad.
    counts: list[tuple[str, str, int, int, int, int]]


class Boards(_Part):
    # In the order of the manifest's.
    boards: list[PublishedBoard]
    pairs: list[PairCounts]
    # Of the votes' values without their texts, whatever bytes they are stored in.
    votes_fingerprint: str


class Archive:
    """A release's members by name. Nothing is unpacked to a path that the zip names."""

    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._archive, self.name = archive, name
        entries = archive.infolist()
        if len(entries) > MAX_MEMBERS:
            raise self.refusal(f"it has {len(entries):,} members, and the limit is {MAX_MEMBERS}")
        # Unpacking and packing again by hand adds a folder around the files, and on a Mac its notes.
        entries = [
            e for e in entries if not (e.is_dir() or "__MACOSX/" in e.filename or ".DS_Store" in e.filename)
        ]
        folders = [
            e.filename.removesuffix(MANIFEST) for e in entries if e.filename.split("/")[-1] == MANIFEST
        ]
        folder = min(folders, key=len, default="")
        self.members = {entry.filename.removeprefix(folder): entry for entry in entries}
        if len(self.members) < len(entries):
            raise self.refusal("two of its members have the same name")
        for member, limit in MAX_BYTES.items():
            self._check(member, limit)

    def open(self, member: str) -> IO[bytes]:
        return self._archive.open(self.members[member])

    def manifest(self) -> Manifest:
        data = self.json(MANIFEST)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise self.refusal(f"its {MANIFEST} is not that of a Preference Arena release")
        if data.get("format_version") != FORMAT_VERSION:
            raise UserError(
                f"{self.name} has release format {quoted(data.get('format_version'))}, and Preference Arena "
                f"{__version__} reads format {FORMAT_VERSION}. Upgrade it."
            )
        manifest = self._parsed(Manifest, MANIFEST, data)
        for member, limit in MAX_STUDY_BYTES.items() if manifest.study is not None else ():
            self._check(member, limit)
        return manifest

    def boards(self) -> Boards:
        return self._parsed(Boards, BOARDS, self.json(BOARDS))

    def refusal(self, cause: str) -> UserError:
        return _refusal(self.name, cause)

    def _check(self, member: str, limit: int) -> None:
        if (entry := self.members.get(member)) is None:
            raise self.refusal(f"it has no {member}")
        # zipfile reads no further than the size that a member declares.
        limit = min(limit, max(FREE_BYTES, entry.compress_size * MAX_RATIO))
        if entry.file_size > limit:
            raise self.refusal(
                f"its {member} unpacks to {entry.file_size:,} bytes, over the limit of {limit:,}"
            )
        if entry.flag_bits & 1:
            raise self.refusal("it is protected by a password")
        # The other methods inflate a whole block at once, whatever its size.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.refusal(f"its {member} is packed with another method than Deflate")

    def json(self, member: str) -> Any:
        with self.open(member) as file:
            text = file.read((MAX_BYTES | MAX_STUDY_BYTES)[member])
        try:
            return orjson.loads(text.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError as error:
            raise self.refusal(f"its {member} is not valid JSON ({error})") from None

    def _parsed(self, kind: type[Document], member: str, data: Any) -> Document:
        try:
            return kind.model_validate(data)
        except ValidationError as error:
            fault = error.errors()[0]
            place = quoted(".".join(map(str, fault["loc"])))
            raise self.refusal(f"in its {member}, {place} is wrong ({fault['msg']})") from None


@contextmanager
def open_archive(file: Path | IO[bytes], name: str) -> Iterator[Archive]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield Archive(archive, name)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise _refusal(name, f"it is not a zip file, or is damaged ({error})") from None
    except OSError as error:
        raise UserError(f"{name} cannot be read: {error.strerror or error}.") from None


def _refusal(name: str, cause: str) -> UserError:
    return UserError(f"{name} cannot be opened as a release: {cause}. Get it again from its publisher.")


def checksum(file: IO[bytes]) -> Checksum:
    file.seek(0)
    digest, size = hashlib.sha256(), 0
    while block := file.read(MB):
        digest.update(block)
        size += len(block)
    return Checksum(bytes=size, sha256=digest.hexdigest())
