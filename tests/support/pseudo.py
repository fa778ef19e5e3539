"""A pseudo-locale: every message in Cyrillic letters, so that any Latin word on a page was not translated."""

import re
import string
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import write_po

from app.translations import all_messages

# Babel writes this language's months and names of languages in Cyrillic too, and it has three plural forms.
PSEUDO = "ru"
LISTENER = Path(__file__).with_suffix(".js")
_LETTERS = "абцдефгхийклмнопщрстувшжыз"
_CYRILLIC = str.maketrans(string.ascii_letters, _LETTERS + _LETTERS.upper())


def pseudo(english):
    parts = re.split(r"(\{[^}]*\}|</?[a-z_]+>)", english)
    return "".join(part if at % 2 else part.translate(_CYRILLIC) for at, part in enumerate(parts))


def write_pseudo_locale(folder):
    """Returns the keys of `[site]` for an arena that speaks nothing else."""
    catalogue = Catalog(PSEUDO, fuzzy=False)
    for english, _, _ in all_messages():
        if len(english) == 1:
            catalogue.add(english[0], pseudo(english[0]))
        else:
            catalogue.add(english, [pseudo(english[1])] * catalogue.num_plurals)
    folder.mkdir(exist_ok=True)
    with (folder / f"{PSEUDO}.po").open("wb") as file:
        write_po(file, catalogue)
    return {"languages": [PSEUDO], "translations": folder}
