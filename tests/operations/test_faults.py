"""Processes are killed, or told to stop, while people vote."""

import pytest

from tests.support.arenas import config_for
from tests.support.fake_provider import Gate
from tests.support.kills import is_ready, kill_while_voting
from tests.support.postgres import free_port
from tests.support.voting import events, finish, start, vote
from tests.support.waiting import wait_for

KILLS = ["web 0", "worker", "postgres", "web 1"] * 5


@pytest.mark.timeout(600)
def test_no_acknowledged_vote_is_lost_or_doubled_when_processes_are_killed(postgres, fake, tmp_path):
    crowd, stored = kill_while_voting(KILLS, fake, tmp_path, webs=2, voters=4, refit_seconds=0.5)
    assert stored >= len(crowd.acknowledged) >= len(KILLS)


@pytest.mark.only("sqlite")
@pytest.mark.cold
def test_shutdown_lets_answers_finish(command, connect, fake, url):
    command.configure(config_for(fake.base_url))
    server = command.start("serve", "--no-jobs", "--port", port := free_port())
    client = connect(f"http://127.0.0.1:{port}")
    wait_for(lambda: is_ready(client), seconds=120)
    fake.script(
        "birch-9b", "An answer that is under way. " * 20, chunk_size=250, gate=(gate := Gate(after=1))
    )
    next(events(client, battle := start(client)))

    server.terminate()
    wait_for(lambda: not is_ready(client))
    gate.open()
    server.wait(60)
    returning = connect(url, cookies=dict(client.cookies))
    assert finish(returning, battle)["status"] == "ready"
    vote(returning, battle)
