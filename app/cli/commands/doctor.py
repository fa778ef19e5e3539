"""`arena doctor`."""

import dataclasses
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Annotated

import typer

from app.catalog import Finding, check_arena
from app.cli.output import FormatOption, print_csv, print_json, print_paragraph, printable
from app.errors import UserError
from app.logs import start_logging
from app.operations import check_webhook
from app.settings import load_settings
from app.site import OwnSite
from app.translations import Languages

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_INDENT = " " * 9


def doctor(
    model: Annotated[
        list[str] | None, typer.Option("--model", help="Try only this model. May be given again.")
    ] = None,
    no_models: Annotated[bool, typer.Option("--no-models", help="Ask no model.")] = False,
    test_alert: Annotated[
        bool, typer.Option("--test-alert", help="Send a test to the alerts' webhook.")
    ] = False,
    format: FormatOption = "table",
) -> None:
    start_logging()
    findings = []
    for finding in chain(check_arena([] if no_models else model), _check_site(), _check_alerts(test_alert)):
        findings.append(finding)
        if format == "table":
            _print_finding(finding)
    healthy = all(finding.status != "failed" for finding in findings)
    if format == "json":
        print_json({"ok": healthy, "checks": [dataclasses.asdict(finding) for finding in findings]})
    elif format == "csv":
        print_csv([field.name for field in dataclasses.fields(Finding)], map(dataclasses.astuple, findings))
    raise typer.Exit(0 if healthy else 1)


def _check_site() -> Iterator[Finding]:
    with suppress(UserError):  # a faulty config or catalogue has been reported
        settings = load_settings()
        site = settings.config.site
        languages = Languages(site.language, site.languages, settings.translations)
        try:
            OwnSite(settings, languages)
        except UserError as error:
            yield Finding("config", "Pages and icon", "failed", error.message, "Correct it, and try again.")


def _check_alerts(send: bool) -> Iterator[Finding]:
    with suppress(UserError):  # a faulty config has been reported
        yield from check_webhook(load_settings().config, send=send)


def _print_finding(finding: Finding) -> None:
    typer.secho(finding.status.ljust(len(_INDENT)), fg=_COLOURS[finding.status], nl=False)
    typer.secho(printable(finding.name), bold=True)
    print_paragraph(finding.detail, _INDENT)
    if finding.mend:
        print_paragraph(f"Fix: {finding.mend}", _INDENT)
