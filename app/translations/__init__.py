"""The catalogues of messages: those that are shipped, an operator's own, and the choice among them."""

from app.translations.catalogue import MODEL_TRANSLATED, check_known
from app.translations.extraction import all_messages, coverage_of, script_messages, write_catalogue
from app.translations.offer import Languages
