"""`arena translate`."""

from pathlib import Path
from typing import Annotated

import typer

from app.errors import UserError
from app.languages import language_code
from app.settings import load_settings
from app.translations import Languages, all_messages, check_known, write_catalogue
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
    origin = "\n# Some or all of it is model-translated." if languages.is_model_translated(chosen) else ""
    try:
        with written_whole(path) as file:
            done, total = write_catalogue(file, chosen, f"# Preference Arena in {chosen.name}.{origin}")
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None
    typer.echo(f"Wrote {path}, with {done:,} of {total:,} messages translated.", err=True)
    for gone in sorted(chosen.translations.keys() - {english[0] for english, *_ in all_messages()}):
        typer.echo(f"Left out, as this version does not say it: {gone!r}", err=True)
