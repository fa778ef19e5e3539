"""`arena translate`."""

from pathlib import Path
from typing import Annotated

import typer

from app.errors import UserError
from app.languages import language_code
from app.settings import load_settings
from app.translations import MODEL_TRANSLATED, Languages, check_known, coverage_of, write_catalogue
from app.whole_files import written_whole


def translate(
    language: Annotated[str, typer.Argument(help="The language's code, such as de or pt-BR.")],
    output: Annotated[Path | None, typer.Option(help="The file to write. By default LANGUAGE.po.")] = None,
) -> None:
    try:
        code = language_code(language)
    except ValueError as error:
        raise UserError(f"{error}.") from None
    check_known(code)
    settings, path = load_settings(), output or Path(f"{code}.po")
    if path.exists():
        raise UserError(f"{path} exists already, and was left as it is. Name another with --output.")
    languages = Languages(folder=settings.translations)
    chosen = languages.language(code)
    origin = f"\n{MODEL_TRANSLATED}" if languages.is_model_translated(chosen) else ""
    try:
        with written_whole(path) as file:
            write_catalogue(file, chosen, f"# Preference Arena in {chosen.name}.{origin}")
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None
    has = coverage_of(chosen)
    typer.echo(f"Wrote {path}, with {len(has.translated):,} of {has.total:,} messages translated.", err=True)
    for gone in sorted(has.unused):
        typer.echo(f"Left out, as this version does not say it: {gone!r}", err=True)
