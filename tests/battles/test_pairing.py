import random
from collections import Counter

import pytest
from scipy.stats import chisquare
from sqlalchemy import update

from app.battles import pairing
from app.catalog.tables import Model, ModelVersion
from app.leaderboard import snapshots
from app.leaderboard.fitting.job import refit
from app.leaderboard.snapshots import LatestBoard
from tests.support.arenas import AURORA, BIRCH, CEDAR
from tests.support.stored_votes import add_votes


@pytest.mark.only("sqlite")
def test_pairs_come_as_often_as_their_stored_chances_say_while_the_pool_changes(make_arena, monkeypatch):
    monkeypatch.setattr(pairing, "_random", random.Random(0))
    arena = make_arena(models=[AURORA | {"weight": 1}, BIRCH | {"weight": 2}, CEDAR | {"weight": 3}])
    draw = pairing.Pairing(arena, LatestBoard(arena)).draw

    def drawn(times):
        pairs = (draw() for _ in range(times))
        return Counter((each.a.label[0] + each.b.label[0], round(each.probability * 11, 9)) for each in pairs)

    def change(table, **values):
        with arena.db.write() as session:
            session.execute(update(table).filter_by(id=3).values(values))

    counts = drawn(330)
    assert set(counts) == {("AB", 2), ("BA", 2), ("AC", 3), ("CA", 3), ("BC", 6), ("CB", 6)}
    assert chisquare(list(counts.values()), [15 * elevenths for _, elevenths in counts]).pvalue > 0.01
    change(ModelVersion, rated_as_id=2)
    assert set(drawn(40)) == {("AB", 11), ("BA", 11), ("AC", 11), ("CA", 11)}
    change(Model, paused=True)
    assert set(drawn(20)) == {("AB", 11), ("BA", 11)}


def test_the_board_is_read_again_when_a_name_changes_and_only_then(arena, monkeypatch):
    add_votes(arena, "Aurora 70B", "Birch 9B", "aab")
    refit(arena)
    latest, reads, read = LatestBoard(arena), [], snapshots.read_snapshot
    monkeypatch.setattr(latest, "NAMES_SECONDS", 0)
    monkeypatch.setattr(snapshots, "read_snapshot", lambda *a, **k: reads.append(1) or read(*a, **k))
    assert latest.read() is latest.read() and len(reads) == 1
    with arena.db.write() as session:
        session.execute(update(Model).filter_by(id=1).values(code_name="Heron"))
    assert [standing.model for standing in latest.read().models] == ["Heron", "Birch 9B"]
