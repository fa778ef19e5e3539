"""What a layer has to report is a code with values. A front end makes the sentence for its own reader."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from app.languages import LocalFormatter, _, current_language, isolated, joined, translated
from app.vocabulary import describe_reason, plain_name

_NAMES_SHOWN = 5
_QUOTE_WIDTH = 60


@dataclass(frozen=True)
class Notice:
    """`params` holds plain JSON values. Names of models go under `models`, so that they can be renamed."""

    code: str
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def to_dict(self) -> dict[str, Any]:
        return {"code": self.code, "params": dict(self.params)}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any] | str) -> Self:
        """Reads what `to_dict` wrote. Format 1 stored a finished sentence, which is passed on as it is."""
        return (
            cls("text", {"text": stored})
            if isinstance(stored, str)
            else cls(stored["code"], stored["params"])
        )


class Wording(LocalFormatter):
    """A table of sentences by code, in the syntax of `str.format`, with six more formats.

    `{votes:count vote}` gives "1,200 votes", `{models:list}` gives "P, Q and R", `{value:quote}` quotes a
    value from a file, `{reason:reason}` says why a vote is left out, and `{cause:notice}` words a notice that
    is held in another. `{control[encoding]}` is whatever the front end calls that option: a flag in the
    terminal, a field's label on a page. `controls` has the words for a front end that gives none.
    `{terms:terms}` lists style terms.
    A sentence that is marked with `N_` is said in the reader's language.
    """

    def __init__(self, sentences: Mapping[str, str], controls: Mapping[str, str] | None = None) -> None:
        self.sentences, self.controls = {"text": "{text}", **sentences}, controls or {}

    def say(self, notice: Notice, controls: Mapping[str, str] | None = None) -> str:
        control = {**self.controls, **(controls or {})}
        return self.vformat(
            translated(self.sentences[notice.code]), (), {"control": control, **notice.params}
        )

    def say_all(self, notices: Iterable[Notice]) -> str:
        return " ".join(map(self.say, notices))

    def format_field(self, value: Any, format_spec: str) -> Any:
        match format_spec.split(" ", 1):
            case ["count", noun]:
                return counted(value, noun)
            case ["list"]:
                return listed(value)
            case ["terms"]:
                return listed(plain_name("term", term) for term in value)
            case ["reason"]:
                return describe_reason(value)
            case ["notice"]:
                return self.say(Notice.from_stored(value))
            case ["quote"]:
                return quoted(value)
        return super().format_field(value, format_spec)


def counted(number: int, noun: str) -> str:
    """Translators get the noun where a marked sentence has `:count noun`. Elsewhere, use `ngettext`."""
    singular = "{n:,} " + noun
    return LocalFormatter().format(current_language().message(singular, singular + "s", number), n=number)


def listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    if len(ordered) > _NAMES_SHOWN:
        ordered[_NAMES_SHOWN - 1 :] = [_("{rest:,} more", rest=len(ordered) - _NAMES_SHOWN + 1)]
    return joined(ordered)


def with_commas(items: Iterable[str]) -> str:
    # Translators: what stands between the items of a list that has no "and".
    return as_phrase(_(", ").join(map(isolated, items)))


def with_semicolons(clauses: Iterable[str]) -> str:
    # Translators: what stands between the clauses of a list.
    return as_phrase(_("; ").join(map(isolated, clauses)))


def labelled(label: str, value: str) -> str:
    return as_phrase(_("{label}: {value}", label=label, value=value))


def as_phrase(text: str) -> str:
    """Text that has only values and punctuation would not tell a browser that it runs from right to left."""
    return "\u200f" + text if current_language().direction == "rtl" else text


def with_range(value: str, lower: str, upper: str) -> str:
    # Translators: a number with its interval, as in "1012 (990 to 1034)".
    return _("{value} ({lower} to {upper})", value=value, lower=lower, upper=upper)


def quoted(value: object, width: int = _QUOTE_WIDTH) -> str:
    """A value from a file, short, and with its control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= width else text[: width - 1] + "…")
