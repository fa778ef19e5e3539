"""An index that says which numbered texts may hold a substring: GIN on Postgres, FTS5 on SQLite.

Its terms are hashes of short runs of characters, made here. The databases' own trigrams would need an
extension on Postgres, follow its locale, and miss the many Japanese and Chinese words of two characters.

On Postgres the table is unlogged, since its WAL would be several times that of the texts. So it is empty
after a crash and on a replica. Backups leave it out too. Whoever fills it goes on from `last_indexed`.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, column, delete, insert, select, table, text
from sqlalchemy.orm import Session

from app.db import bulk
from app.db.database import Database, is_postgres

NAME = "search_index"
_INDEX = table(NAME, column("rowid"), column("terms"))
# From here on lie symbols and the scripts of East Asia, where one character says as much as three letters.
_FIRST_WIDE = 0x2070
_MIX = np.uint64(0x9E3779B97F4A7C15)
_MERGED_PAGES_A_STEP = 500

Terms = NDArray[np.uint16]


def is_part(name: str | None) -> bool:
    """Whether a table is this index, or one of those in which FTS5 keeps it."""
    return (name or "").startswith(NAME)


def terms_of(words: str) -> Terms:
    """A text has all the terms of its substrings, whatever their case. One or two letters have none.

    A change here needs a migration that empties the index.
    """
    # Locales differ on the Turkish dotted and dotless i, so all four are one letter here.
    folded = words.casefold().replace("\u0307", "").replace("\u0131", "i")
    ones = np.frombuffer(folded.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    twos = ones[:-1] << np.uint64(21) | ones[1:]
    threes = twos[:-1] << np.uint64(21) | ones[2:]
    wide = ones >= _FIRST_WIDE
    wide_twos = wide[:-1] | wide[1:]
    runs = np.concatenate([ones[wide], twos[wide_twos], threes[~(wide_twos[:-1] | wide[2:])]])
    return np.unique((runs * _MIX >> np.uint64(48)).astype(np.uint16))


def last_indexed(session: Session) -> int:
    return session.scalar(select(_INDEX.c.rowid).order_by(_INDEX.c.rowid.desc()).limit(1)) or 0


def add(session: Session, texts: Mapping[int, str]) -> None:
    rows = [{"rowid": key, "terms": _stored(session, terms_of(words))} for key, words in texts.items()]
    session.execute(insert(_INDEX), rows)


def remove(session: Session, keys: Collection[int]) -> None:
    session.execute(delete(_INDEX).where(_INDEX.c.rowid.in_(keys)))


def holding(session: Session, terms: Terms) -> Select[Any]:
    """The numbers of the texts that have all these terms, of which there must be some."""
    has = "terms @> CAST(:terms AS smallint[])" if is_postgres(session) else f"{NAME} MATCH :terms"
    return select(_INDEX.c.rowid).where(text(has).bindparams(terms=_stored(session, terms)))


def purge(db: Database) -> None:
    """FTS5 keeps the terms of removed texts until its segments are merged. Postgres has autovacuum."""
    # A negative count starts a merge of all segments, and a positive one goes on with it.
    pages, changes = -_MERGED_PAGES_A_STEP, 2
    while changes >= 2 and not db.is_postgres:
        with bulk.step(db) as session:
            before = session.scalar(text("SELECT total_changes()"))
            session.execute(text(f"INSERT INTO {NAME} ({NAME}, rank) VALUES ('merge', {pages})"))
            pages, changes = abs(pages), session.scalar(text("SELECT total_changes()")) - before


def _stored(session: Session, terms: Terms) -> str:
    if is_postgres(session):
        return "{" + ",".join(map(str, terms.view(np.int16).tolist())) + "}"
    # A character for each. To the ascii tokenizer and to MATCH, any that is not ASCII is a letter.
    return " ".join((terms.astype("<u4") + 0x10000).tobytes().decode("utf-32-le"))
