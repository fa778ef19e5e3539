"""Battles: pairing, answering, streaming, and the vote."""

from app.battles.category_rules import PATTERNS
from app.battles.giveaways import gives_itself_away, name_pattern
from app.battles.labels import language
from app.battles.records import turns_of
from app.battles.voting import TAGS
from app.texts import Battle, Turn
