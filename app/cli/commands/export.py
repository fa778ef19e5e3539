"""`arena export` and `arena verify`."""

from pathlib import Path
from typing import Annotated

import typer

from app.auth import command_admin, log_action
from app.catalog import sync_models
from app.cli.arena import open_arena
from app.cli.output import FormatOption, print_csv, print_json, print_lines, print_note, print_warnings
from app.cli.steps import steps
from app.errors import UserError
from app.exports import ExportOptions, Filters, export_file, undated_note
from app.leaderboard import words
from app.notices import counted
from app.releases import RELEASE_WORDING, About, publish_release, release_file
from app.studies.exports import verify_archive
from app.votes import Slice

_CHOOSING, _RELEASE = "Choosing votes", "For a release"
_ENDINGS = (".jsonl", ".csv", ".parquet", ".jsonl.gz", ".csv.gz", ".zip")
_MOST_DIFFERENCES = 40


def _only(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(help=help, rich_help_panel=_CHOOSING)
    return option


def export(
    path: Annotated[
        Path,
        typer.Argument(
            help="A .jsonl, .csv or .parquet file of votes (.gz for the first two), or a .zip release."
        ),
    ],
    text: Annotated[bool, typer.Option(help="Include conversations and comments.")] = True,
    mask: Annotated[
        bool, typer.Option(help="Mask e-mail addresses, phone and card numbers and keys.")
    ] = True,
    attachments: Annotated[
        bool, typer.Option("--attachments", help="Include attached images, and the text of documents.")
    ] = False,
    since: Annotated[str | None, _only("Only from this day or moment, as 2026-03-01.")] = None,
    until: Annotated[str | None, _only("Only up to the end of this day, or up to this moment.")] = None,
    model: Annotated[str | None, _only("Only this model's votes.")] = None,
    category: Annotated[str | None, _only("Only this category.")] = None,
    language: Annotated[str | None, _only("Only this language.")] = None,
    source: Annotated[str | None, _only("Only this source.")] = None,
    counted_only: Annotated[
        bool,
        typer.Option("--counted-only", help="Omit votes that boards leave out.", rich_help_panel=_CHOOSING),
    ] = False,
    title: Annotated[str, typer.Option(help="The dataset card's title.", rich_help_panel=_RELEASE)] = "",
    license: Annotated[
        str, typer.Option(help="Such as cc-by-4.0. Default: the config's.", rich_help_panel=_RELEASE)
    ] = "",
    description: Annotated[
        str, typer.Option(help="Markdown for the card, such as credits.", rich_help_panel=_RELEASE)
    ] = "",
    publish: Annotated[
        bool,
        typer.Option(
            "--publish", help="Also offer it to everyone on the Data page.", rich_help_panel=_RELEASE
        ),
    ] = False,
) -> None:
    is_release = path.suffix.lower() == ".zip"
    if not path.name.lower().endswith(_ENDINGS) or path.is_dir():
        raise UserError(f"{path} does not name a file to write. End it in .jsonl, .csv, .parquet or .zip.")
    if (title or license or description or publish) and not is_release:
        raise UserError(
            "--title, --license, --description and --publish are for a release. End the path in .zip."
        )
    options = ExportOptions(
        Filters(since, until, model, category, language, source, counted_only), text, mask, attachments
    )
    warnings, pinned, published = [], [], []
    with open_arena() as arena, steps() as show:
        if arena.settings.config_path:
            sync_models(arena)  # a code name that is new in the file holds at once
        if is_release:
            about = About(title, license, description)
            if publish:
                manifest, kept, is_new = publish_release(
                    arena, path, options, about, by=command_admin(), progress=show
                )
                snapshots, site = kept.snapshots, (arena.config.server.public_url or "").rstrip("/")
                done = "Published it" if is_new else "The same release is already published"
                published = [f"{done} as {kept.name}: {site}/data#{kept.name}"]
                if not arena.config.ratings.public:
                    warnings.append("The leaderboard is not public, but this release shows its boards.")
            else:
                manifest, snapshots = release_file(arena, path, options, about, show)
            votes, undated = manifest.votes, manifest.undated_omitted
            for each in snapshots:
                board = words.slice_title(Slice(each.category or "", language or "", each.source or ""))
                pinned.append(f"Pinned {each.method}, {board}: {each.url}")
            if manifest.license == "unknown":
                warnings.append("It states no licence. Pass --license, or set `license` under [datasets].")
        else:
            votes, undated = export_file(arena, path, options, show)
        if undated:
            warnings.append(undated_note(undated))
        if not votes:
            warnings.append(
                "No vote passes the filters." if options.filters.to_dict() else "The arena has no votes."
            )
        code = "exported_no_texts" if not text else "exported_masked" if mask else "exported_unmasked"
        with arena.db.write() as session:
            log_action(session, command_admin(), code, path=str(path))
            if attachments:
                log_action(session, command_admin(), "exported_attachments", path=str(path))
    print_lines(f"Wrote {counted(votes, 'vote')} to {path}.", *published)
    for line in pinned:
        print_note(line)
    print_warnings(warnings)


def verify(
    release: Annotated[
        Path, typer.Argument(metavar="RELEASE.zip", help="As `arena export` or `arena study export` makes.")
    ],
    format: FormatOption = "table",
) -> None:
    with steps() as show:
        found = verify_archive(release, show)
    manifest, differences = found.manifest, list(map(RELEASE_WORDING.say, found.differences))
    if format == "json":
        facts = {"sha256": found.sha256, "votes": manifest.votes, "boards": len(manifest.boards)}
        notices = [each.to_dict() for each in found.differences]
        print_json({"verified": not differences, **facts, "differences": differences, "notices": notices})
    elif format == "csv":
        print_csv(["difference"], ([each] for each in differences))
    elif differences:
        print_lines(f"{release} does not verify:", *(f"- {each}" for each in differences[:_MOST_DIFFERENCES]))
        if len(differences) > _MOST_DIFFERENCES:
            print_lines(
                f"... and {len(differences) - _MOST_DIFFERENCES:,} more. `--format json` lists them all."
            )
    else:
        gives = f"its {manifest.votes:,} votes give its {len(manifest.boards)} boards, intervals included"
        if manifest.study is not None:
            gives = f"its answers and {counted(manifest.votes, 'vote')} give its report, intervals included"
        print_lines(f"{release} verifies: {gives}.", f"SHA-256: {found.sha256}")
    print_warnings(map(RELEASE_WORDING.say, found.warnings))
    if differences:
        raise typer.Exit(1)
