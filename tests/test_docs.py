"""The manual against the code, in both directions."""

import inspect
import re
import tomllib
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import get_args

import pytest
from markdown_it import MarkdownIt
from pydantic import BaseModel
from typer.main import get_command

import app.rating
from app.cli import COMMANDS, cli, load_command
from app.context import Arena
from app.main import create_app, jobs
from app.settings.config import Config
from app.settings.load import Environment, Settings, parse_config
from app.vocabulary import REASONS

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md"), *ROOT.glob("examples/*/*.md")])
FLAG = r"(?<![\w-])--[a-z][a-z-]*"
COMMON_FLAGS = {"--format", "--help"}


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


@cache
def tokens(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(read(page))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def code_in(page):
    """Every code span, and every line of a code block."""
    code = (token.content for token in tokens(page) if token.type in ("code_inline", "fence"))
    return [line for text in code for line in text.replace("\\\n", " ").splitlines()]


def links_in(page):
    targets = (token.attrGet("href") or token.attrGet("src") for token in tokens(page))
    return [target for target in targets if target and not re.match(r"[a-z]+:", target)]


def anchors_in(page):
    """As GitHub makes them."""
    found = tokens(page)
    headings = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def section(page, heading):
    return read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def rows(text):
    """For each row of a table: the code spans of its first cell, and its other cells."""
    table = (re.split(r"(?<!\\)\|", line)[1:-1] for line in text.splitlines() if line.startswith("|"))
    return [(names, rest) for first, *rest in table if (names := re.findall(r"`([^`]+)`", first))]


def names_in(text):
    return {name for names, _ in rows(text) for name in names}


@cache
def commands():
    """The flags of each command and group, by its words."""

    def walk(words, command):
        shown = (option for option in command.params if not getattr(option, "hidden", False))
        names = (name for option in shown for name in (*option.opts, *option.secondary_opts))
        yield words, {name for name in names if name.startswith("--")}
        for word, inner in getattr(command, "commands", {}).items():
            yield from walk((*words, word), inner)

    root = get_command(cli)
    root.commands = {name: load_command(name) for name in COMMANDS}
    return dict(walk(("arena",), root))


def is_group(words):
    return any(other[:-1] == words for other in commands())


def command_rows():
    """Each command of commands.md, with the text of its row and of the pages that the row links to."""
    for names, rest in rows(read("commands.md")):
        first = tuple(re.match(r"[a-z -]+", names[0])[0].split())
        row = next(
            line for line in read("commands.md").splitlines() if f"`{names[0]}`" in line.partition(" | ")[0]
        )
        text = " ".join([*rest, *map(read, re.findall(r"\]\(([\w-]+\.md)", row))])
        for words in (first, *((*first[:-1], name) for name in names[1:])):
            yield words, text


def settings(model=Config, prefix=""):
    """Each field of the config by its dotted path, such as `models.timeouts.total`."""
    for name, field in model.model_fields.items():
        yield prefix + name, field
        for kind in (field.annotation, *get_args(field.annotation)):
            if inspect.isclass(kind) and issubclass(kind, BaseModel):
                yield from settings(kind, f"{prefix}{name}.")


def documented_defaults():
    found = {}
    for heading in re.findall(r"^## (`\[.*\]`)$", read("settings.md"), re.MULTILINE):
        table = heading.strip("`[]").removesuffix(".NAME")
        for names, (default, _) in rows(section("settings.md", heading)):
            found |= {f"{table}.{name}": default.strip() for name in names}
    return found


@pytest.fixture(scope="module")
def bare_arena(tmp_path_factory):
    with closing(Arena(Settings(parse_config({"models": []}), tmp_path_factory.mktemp("docs")))) as arena:
        yield arena


def test_the_list_of_commands_is_whole():
    assert {words for words, _ in command_rows()} == {words for words in commands() if not is_group(words)}


def test_every_flag_is_where_its_command_points():
    for words, text in [*command_rows(), (("arena",), read("commands.md"))]:
        assert commands()[words] - COMMON_FLAGS - set(re.findall(FLAG, text)) == set(), " ".join(words)


def test_every_command_and_flag_in_the_manual_exists():
    every_flag = COMMON_FLAGS.union(*commands().values())
    for page in PAGES:
        for line in code_in(page):
            if line.startswith("--"):
                assert set(re.findall(FLAG, line)) <= every_flag, f"{page.name}: {line}"
            elif use := re.search(r"(?:^|\$ |bin/)arena ([^#]*)", line):
                words = ("arena",)
                for word in re.match(r"[a-z -]*", use[1].partition("--")[0])[0].split():
                    words += (word,) if is_group(words) else ()
                assert words in commands(), f"{page.name}: {line}"
                assert set(re.findall(FLAG, use[1])) <= commands()[words] | {"--help"}, f"{page.name}: {line}"


def test_the_list_of_settings_is_whole():
    paths = dict(settings()).keys()
    tables = {path.rpartition(".")[0] for path in paths}
    assert documented_defaults().keys() - tables == paths - tables


def test_the_stated_defaults_are_the_real_ones():
    fields = dict(settings())
    for path, stated in documented_defaults().items():
        field = fields[path]
        if field.is_required() or field.default is None:
            assert stated == ("required" if field.is_required() else "none"), path
        elif len(str(field.default)) < 60:  # a longer one is described in words
            assert tomllib.loads(f"value = {stated.strip('`')}")["value"] == field.default, path


def test_the_environment_variables_are_those_of_the_code():
    def mentioned(files):
        return {name for file in files for name in re.findall(r"\bARENA_[A-Z_]+", read(file))}

    of_the_arena = {f"ARENA_{name.upper()}" for name in Environment.model_fields}
    assert names_in(section("settings.md", "Environment")) == of_the_arena | mentioned(
        ROOT.glob("app/**/*.py")
    )
    of_the_tools = mentioned([ROOT / "docker-compose.yml", *ROOT.glob("tests/support/*.py")])
    assert mentioned(PAGES) == of_the_arena | of_the_tools


def test_the_config_examples_are_valid():
    examples = [(page, token.content) for page in PAGES for token in tokens(page) if token.info == "toml"]
    assert examples
    for page, example in examples:
        parse_config(tomllib.loads(example), page.name)


def test_the_list_of_routes_is_whole(bare_arena):
    paths = create_app(bare_arena).openapi()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert names_in(section("api.md", "Routes")) == routes


def test_the_list_of_jobs_is_whole(bare_arena):
    assert names_in(section("architecture.md", "Jobs")) == {job.name for job in jobs(bare_arena)}


def test_every_reason_for_leaving_a_vote_out_is_explained():
    assert names_in(section("integrity.md", "The ledger")) >= REASONS.keys()


def test_the_python_api_is_documented():
    assert set(app.rating.__all__) <= set(re.findall(r"\w+", " ".join(code_in("python-api.md"))))


def test_the_architecture_has_every_part_in_the_order_that_imports_keep():
    contracts = tomllib.loads(read(ROOT / "pyproject.toml"))["tool"]["importlinter"]["contracts"]
    [contract] = [each for each in contracts if each["type"] == "layers"]
    layers = section("architecture.md", "Layers")
    assert [names for names, _ in rows(layers)] == [re.findall(r"\w+", layer) for layer in contract["layers"]]
    assert {package.parent.name for package in ROOT.glob("app/*/__init__.py")} <= names_in(layers)
    assert {module.stem for module in ROOT.glob("app/[a-z]*.py")} <= set(re.findall(r"`(\w+)`", layers))


def test_links_lead_to_files_and_headings_that_exist():
    broken = []
    for page in PAGES:
        for link in links_in(page):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            if not target.exists() or (anchor and anchor not in anchors_in(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken, "\n".join(broken)


def test_the_source_files_that_the_manual_names_exist():
    source = r"(app|benchmarks|examples|scripts|static|tests)/[\w./-]*"
    named = {line for page in PAGES for line in code_in(page) if re.fullmatch(source, line)}
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_the_readme_leads_to_every_page():
    linked = {link.partition("#")[0] for link in links_in(ROOT / "README.md")}
    assert {f"docs/{page.name}" for page in DOCS.glob("*.md")} <= linked
