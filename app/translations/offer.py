"""The languages that one arena offers, and the choice among them."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar, overload

from app.errors import UserError
from app.languages import ENGLISH, Language, Translation, current_language, language_code
from app.translations.catalogue import MODEL_TRANSLATED, read_catalogue, translations_in

SHIPPED = Path(__file__).with_name("catalogues")
_WISH = re.compile(r"\s*([\w-]+)\s*(?:;\s*q\s*=\s*([01](?:\.\d{0,3})?)\s*)?", re.IGNORECASE)
_MOST_WISHES = 20
T = TypeVar("T")


@cache
def _read_shipped(path: Path, code: str) -> dict[str, Translation]:
    return translations_in(read_catalogue(path, code), path)


def catalogues_in(folder: Path) -> dict[str, Path]:
    """The `.po` files by their languages. Hidden files are what editors and macOS leave beside them."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise UserError(f"{folder}, the folder of translations, cannot be read: {error.strerror}.") from None
    found: dict[str, Path] = {}
    for path in (path for path in paths if path.suffix.lower() == ".po"):
        try:
            code = language_code(path.stem)
        except ValueError:
            raise UserError(f"{path} has to be named for its language, such as de.po or pt-BR.po.") from None
        if found.setdefault(code, path) != path:
            raise UserError(f"{found[code]} and {path} are both for {code}. Keep one of them.")
    return found


class Languages:
    """The shipped catalogues, under the operator's own. A regional one falls back on its language's."""

    def __init__(self, default: str = "en", only: Sequence[str] = (), folder: Path | None = None) -> None:
        self._shipped, self.own = catalogues_in(SHIPPED), catalogues_in(folder) if folder else {}
        # The operator's are read now, so that a fault in one stops the start and no page.
        catalogues = {code: read_catalogue(path, code) for code, path in self.own.items()}
        self._corrections = {code: translations_in(catalogues[code], path) for code, path in self.own.items()}
        self._marked = {code for code, each in catalogues.items() if MODEL_TRANSLATED in each.header_comment}
        known = sorted({"en", *self._shipped, *self.own})
        if lacking := next((code for code in (default, *only) if code not in known), None):
            raise UserError(
                f"[site] names the language {lacking}, but there are only {', '.join(known)}. "
                f"`arena translate {lacking}` starts a translation."
            )
        self.offered = {code: self.language(code) for code in only or known}
        self.default = self.offered[default]

    def language(self, code: str) -> Language:
        if code == "en" and code not in self.own:
            return ENGLISH
        return Language(code, partial(self._translations, code))

    def own_messages(self, code: str) -> set[str]:
        """The English of what the operator's file for this language translates."""
        return set(self._corrections.get(code, ()))

    def is_used(self, code: str) -> bool:
        """Whether it is offered, or a regional language that falls back on it is."""
        return any(code in _with_fallbacks(offered) for offered in self.offered)

    def is_model_translated(self, language: Language) -> bool:
        """Whether any of its text is as it was shipped, or in a file that says a model translated it."""
        codes = _with_fallbacks(language.code)
        if self._marked.intersection(codes):
            return True
        own = {key for code in codes for key in self.own_messages(code)}
        return any(code in self._shipped for code in codes) and not own >= language.translations.keys()

    def find(self, wish: str) -> Language | None:
        """The offered language nearest to a code: `fr` for `fr-CA`, or `pt-BR` for `pt`."""
        codes = {code.lower(): language for code, language in self.offered.items()}
        wanted = _with_fallbacks(wish.strip().lower().replace("_", "-")[:40])
        kin = (code for code in codes if code.partition("-")[0] == wanted[-1])
        return next((codes[code] for code in (*wanted, *kin) if code in codes), None)

    def negotiate(self, accept_language: str) -> Language:
        wishes = filter(None, map(_WISH.fullmatch, accept_language.split(",")[:_MOST_WISHES]))
        ranked = sorted(((float(wish[2] or 1), wish[1]) for wish in wishes), key=lambda wish: -wish[0])
        return next(filter(None, (self.find(code) for weight, code in ranked if weight)), self.default)

    @overload
    def pick(self, given: Mapping[str, T]) -> T: ...
    @overload
    def pick(self, given: T) -> T: ...
    def pick(self, given: T | Mapping[str, T]) -> T:
        """A setting that may be given for each language: the reader's, else the site's, else the first."""
        if not isinstance(given, Mapping):
            return given
        codes = (*_with_fallbacks(current_language().code), *_with_fallbacks(self.default.code), *given)
        value: T = next(given[code] for code in codes if code in given)
        return value

    def _translations(self, code: str) -> dict[str, Translation]:
        merged: dict[str, Translation] = {}
        for each in reversed(_with_fallbacks(code)):
            if each in self._shipped:
                merged |= _read_shipped(self._shipped[each], each)
            merged |= self._corrections.get(each, {})
        return merged


def _with_fallbacks(code: str) -> list[str]:
    parts = code.split("-")
    return ["-".join(parts[:length]) for length in range(len(parts), 0, -1)]
