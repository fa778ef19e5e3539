"""The `arena` command. A command's module is imported only when it is asked for, so `--help` is quick."""

import pkgutil
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_group

from app import __version__
from app.cli.controls import FLAGS
from app.errors import UserError

# Each command's function, or the Typer that holds its sub-commands, and its help.
COMMANDS = {
    "serve": ("serve:serve", "Migrate the database, serve the arena, and run the periodic jobs."),
    "worker": ("worker:worker", "Run the periodic jobs, and nothing else."),
    "refit": ("refit:refit", "Refit the boards whose votes have changed, and print the overall board."),
    "init": (
        "init:init",
        "Write a commented config file, with examples for Ollama, OpenAI, OpenRouter and Anthropic.",
    ),
    "doctor": (
        "doctor:doctor",
        "Check the config, the database and every model, and say how to fix what fails.\n\n"
        "Each model is asked one short question. Exits with 1 where a check fails.",
    ),
    "translate": ("translate:translate", "Write a .po file, to add a language or to correct one."),
    "rate": ("rate:rate", "Rate the models in vote files, with no server or database."),
    "audit": ("audit:audit", "Flag suspect voters, and say how few votes first place rests on."),
    "agreement": (
        "agreement:agreement",
        "Say how often a judge agrees with people, and people with each other.",
    ),
    "score": ("score:score", "Check answers against keys, or sum up results, with no server or database."),
    "import": ("imports:import_", "Store the votes in these files: all of them, or none."),
    "export": ("export:export", "Write the votes to a file, or make a release that anyone can verify."),
    "verify": (
        "export:verify",
        "Rebuild a release's boards from its votes, with no database. Fails where they differ.",
    ),
    "models": ("models:models", "List, add, try and change models."),
    "admin": ("admin:admin", "Add, list and remove admins, and read what they did."),
    "imports": ("imports:imports", "List past imports, or undo one."),
    "tokens": ("tokens:tokens", "Give researchers access to the exports, or take it back."),
    "topics": ("topics:topics", "Have a model label votes with your own topics, and correct it."),
    "study": ("study:study", "Compare models on your own prompts."),
    "db": ("db:db", "Back up, restore or move the database."),
}


def load_command(name: str) -> Any:
    place, help = COMMANDS[name]
    found, holder = pkgutil.resolve_name(f"app.cli.commands.{place}"), typer.Typer()
    if isinstance(found, typer.Typer):
        holder.add_typer(found, name=name, help=help, no_args_is_help=True)
    else:
        holder.command(name, help=help)(found)
    return get_group(holder).commands[name]


class _LazyGroup(TyperGroup):
    """Lists each command by its help alone, and loads the one that is called."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, help) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=help))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            self.add_command(load_command(args[0]))
        return super().resolve_command(ctx, args)


cli = typer.Typer(
    cls=_LazyGroup,
    help="A self-hosted arena for language models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"preference-arena {__version__}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        cli(prog_name="arena")
    except UserError as error:
        typer.echo(f"Error: {error.wording.say(error.notice, FLAGS)}", err=True)
        sys.exit(1)
