"""A message that lacks a value fails only when it is said, which for a rare one no other test may do."""

import ast
import re
from string import Formatter

from jinja2 import nodes

from app.languages import TAG
from app.resources import PACKAGE, TEMPLATES
from app.translations import script_messages
from app.web import environment

FORMS = {"_": 1, "ngettext": 2}


def fields(forms):
    return {re.match(r"\w*", name)[0] for form in forms for _, name, _, _ in Formatter().parse(form) if name}


def python_calls():
    for path in PACKAGE.rglob("*.py"):
        if "from app.languages import" in (source := path.read_text("utf-8")):
            for call in ast.walk(ast.parse(source)):
                if isinstance(call, ast.Call) and (count := FORMS.get(getattr(call.func, "id", None))):
                    forms = [arg.value for arg in call.args[:count] if isinstance(arg, ast.Constant)]
                    yield forms, fields(forms), {each.arg for each in call.keywords}


def template_calls():
    for path in TEMPLATES.rglob("*.html"):
        if re.search(r"\b(_|ngettext)\(", source := path.read_text("utf-8")):
            for call in environment.parse(source).find_all(nodes.Call):
                if count := FORMS.get(getattr(call.node, "name", None)):
                    forms = [arg.value for arg in call.args[:count] if isinstance(arg, nodes.Const)]
                    links = {name for _, name in TAG.findall("".join(forms))} - {
                        "strong",
                        "em",
                        "code",
                        "kbd",
                    }
                    yield forms, fields(forms) | links, {each.key for each in call.kwargs}


def test_each_message_is_given_its_values():
    calls = [*python_calls(), *template_calls()]
    named = [call for call in calls if None not in call[2]]  # what `**values` holds cannot be read here
    assert len(named) > 500
    assert [forms for forms, wanted, given in named if wanted - given - set("n" * (len(forms) == 2))] == []


def test_scripts_use_only_the_formats_that_they_can_fill_in():
    forms = [form for english, _, _ in script_messages() for form in english]
    assert forms and [form for form in forms if "{" in re.sub(r"\{\w+(:,)?\}", "", form)] == []
