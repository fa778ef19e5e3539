"""Words, numbers and dates in the reader's language.

A message is a whole English sentence, in the syntax of `str.format`. Python, templates and scripts say:

    _("Rank {rank} of {total:,}", rank=3, total=1200)
    ngettext("{n:,} vote", "{n:,} votes", 1200)

`N_` marks a constant, which `_` or a `Wording` translates later. `LocalFormatter` lists the formats, and
`marked_up` the tags that a template's message may hold. Outside a request, the language is English.
"""

from app.languages.formats import LocalFormatter, isolated, joined, local
from app.languages.language import (
    ENGLISH,
    PLURAL_SAMPLES,
    Language,
    Translation,
    current_language,
    language_code,
    speaking,
)
from app.languages.messages import N_, TAG, _, gettext_html, ngettext, ngettext_html, translated
