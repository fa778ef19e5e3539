"""`arena topics`: the operator's own topics, which a model assigns to votes."""

from dataclasses import asdict
from typing import Annotated

import typer

from app.auth import command_admin
from app.catalog import sync_for_command
from app.cli.arena import open_arena
from app.cli.output import Column, FormatOption, print_json, print_lines, print_records, print_warnings
from app.cli.steps import steps
from app.errors import UserError
from app.notices import counted
from app.settings import NO_TOPIC
from app.topics import correct_topics, label_all, remove_topic, summarize, vote_named

topics = typer.Typer()
_COLUMNS = (Column("name", "Topic"), Column("votes"), Column("description"))


@topics.command("list")
def list_(format: FormatOption = "table") -> None:
    """List the topics, and say how many votes wait for theirs."""
    with open_arena() as arena, arena.db.read_consistently() as session:
        found = summarize(arena, session)
    if format == "json":
        print_json(asdict(found))
        return
    gone = "(not in the config file)" if format == "table" else None
    rows = ([each.name, each.votes, each.description or gone] for each in found.topics)
    print_records(_COLUMNS, rows, format, "There are no topics. `arena init -` shows how to add [topics].")
    if format == "table" and found.topics:
        causes = ", ".join(f"{votes:,} {cause}" for cause, votes in found.given_up.items())
        print_lines(
            f"Model-labelled: {counted(found.labelled - found.corrected, 'vote')}. "
            f"Corrected by an admin: {found.corrected:,}. No topic fits {found.without_topic:,} of them all.",
            "A topic's board may count fewer: it has no votes on images, and none that are left out.",
            f"Waiting: {found.waiting:,} with no topics yet, and {found.outdated:,} with another list's.",
            *([f"Given up: {causes}."] if causes else []),
        )


@topics.command()
def label(
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**9, help="Only this many votes, to see the cost first.")
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Ask again about votes that were given up.")] = False,
) -> None:
    """Have the model label earlier and imported votes, newest first. Run it again to go on."""
    with open_arena() as arena:
        sync_for_command(arena)
        with steps() as show:
            outcome = label_all(arena, by=command_admin(), limit=limit, retry=retry, progress=show)
        with arena.db.read_consistently() as session:
            found = summarize(arena, session)
    cost = f", which cost {outcome.cost:,.4f}" if outcome.cost else ""
    print_lines(
        f"Labelled {counted(outcome.labelled, 'vote')} in {counted(outcome.calls, 'call')}{cost}. "
        f"Still waiting: {found.waiting + found.outdated:,}."
    )
    if given_up := sum(found.given_up.values()):
        print_warnings(
            [f"Given up: {counted(given_up, 'vote')}. `arena topics list` says why; --retry asks again."]
        )
    if outcome.stopped:
        raise outcome.stopped


@topics.command("set")
def set_(
    vote: Annotated[str, typer.Argument(help="The vote's id in an export, or its battle's id.")],
    names: Annotated[list[str] | None, typer.Argument(help=f"All of its topics, or `{NO_TOPIC}`.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to what the model assigned.")] = False,
) -> None:
    """Correct a vote's topics. The model never overrides that."""
    if undo == bool(names):
        raise UserError(f"Give the vote's topics, or `{NO_TOPIC}`, or else --undo.")
    chosen = [] if names and [name.casefold() for name in names] == [NO_TOPIC] else names or None
    with open_arena() as arena, arena.db.write() as session:
        correct_topics(arena, session, vote_named(session, vote), chosen, by=command_admin())
    print_lines("Saved. The boards follow at the next refit.")


@topics.command()
def remove(
    name: Annotated[str, typer.Argument(help="A topic that is no longer in the config file.")],
) -> None:
    """Take a topic off every vote for good, which ends its board."""
    with open_arena() as arena, arena.db.write() as session:
        votes = remove_topic(arena, session, name, by=command_admin())
    print_lines(f"Took it off {counted(votes, 'vote')}. Its board goes at the next refit.")
