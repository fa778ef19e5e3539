"""Kills web processes, the worker and Postgres outright while people vote, and checks what is left."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import httpx
from sqlalchemy import func, select

from app.db import Database, now
from app.jobs.tables import JobRun
from app.leaderboard.tables import BoardState, SnapshotDetails
from app.texts.tables import Battle
from app.vocabulary import OUTCOMES
from app.votes.tables import Vote
from tests.support.arenas import Command, config_for, new_client
from tests.support.fake_provider import Script
from tests.support.forks import Fork
from tests.support.postgres import Postgres, free_port
from tests.support.voting import API
from tests.support.waiting import wait_for


def is_ready(client, url=""):
    with suppress(httpx.TransportError):
        return client.get(f"{url}/readyz").is_success


class Crowd:
    """Voters who send each request to any server, and repeat a vote until it is acknowledged."""

    def __init__(self, urls):
        self.urls = urls
        self.acknowledged = {}
        self.boards = []
        self.repeated_votes = []
        self.leaving = threading.Event()

    def keep_voting(self, seed):
        chance = random.Random(seed)
        with new_client("") as client:

            def send(method, path, **options):
                while True:
                    with suppress(httpx.TransportError):
                        response = client.request(method, chance.choice(self.urls) + path, **options)
                        if response.status_code != 503:
                            assert response.is_success, response.text
                            return response.json()
                    if path.endswith("/vote"):
                        self.repeated_votes.append(path)
                    if self.leaving.wait(0.1):
                        raise InterruptedError

            with suppress(InterruptedError):
                send("GET", "/api/v1/me")
                while not self.leaving.is_set():
                    battle = send("POST", API, json={"prompt": f"Question {chance.random()}"})["id"]
                    # A voter who waits too long walks away, and leaves the battle to the arena.
                    for _ in range(20):
                        self.leaving.wait(0.1)
                        if send("GET", f"{API}/{battle}")["status"] == "ready":
                            winner = chance.choice(OUTCOMES)
                            send("POST", f"{API}/{battle}/vote", json={"winner": winner})
                            self.acknowledged[battle] = winner
                            break
                    self.boards.append(send("GET", "/api/v1/leaderboard?method=bt"))


def kill_while_voting(victims, fake, folder, *, webs, voters, refit_seconds):
    """Victims are "worker", "postgres", and "web 0" and so on. Returns the crowd, and the votes stored.

    Each dies at a random moment once it is in use and another vote is in. Others may still be starting.
    """
    fake.default = Script("An answer in a few chunks.", delay=0.03)
    ports = {f"web {number}": free_port() for number in range(webs)}
    urls = {name: f"http://127.0.0.1:{port}" for name, port in ports.items()}
    arguments = {name: ("serve", "--no-jobs", "--port", port) for name, port in ports.items()}
    arguments["worker"] = ("worker",)
    crowd, chance = Crowd(list(urls.values())), random.Random(0)

    with Postgres(durable=True) as cluster, ExitStack() as stack, new_client("") as probe:
        url = cluster.create_database()
        db = stack.enter_context(closing(Database(url, folder)))
        command = Command(folder, stack, Fork, ARENA_DATABASE_URL=url)
        command.configure(config_for(fake.base_url, ratings={"refit_seconds": refit_seconds}))
        processes = {name: command.start(*arguments[name]) for name in arguments}

        killed_at = dict.fromkeys(arguments, now())

        def until(condition):
            def supervised():
                # What was still starting when Postgres was killed has ended with an error.
                for name in [name for name, process in processes.items() if process.poll() is not None]:
                    processes[name] = command.start(*arguments[name])
                for voter in voting:
                    assert crowd.leaving.is_set() or not voter.done(), voter.result()
                return condition()

            wait_for(supervised, seconds=120, every=0.1)

        def kill(victim):
            before = len(crowd.acknowledged)
            until(lambda: len(crowd.acknowledged) > before)
            affected = [url for name, url in urls.items() if victim in (name, "postgres")]
            until(lambda: all(is_ready(probe, url) for url in affected))
            if victim == "worker":
                until(lambda: _count(db, JobRun, JobRun.started_at > killed_at[victim]))
            time.sleep(chance.uniform(0, 0.3))
            if victim == "postgres":
                cluster.kill()
                cluster.start()
            else:
                processes[victim].kill()
                processes[victim].wait()
                killed_at[victim] = now()

        pool = stack.enter_context(ThreadPoolExecutor(voters))
        stack.callback(crowd.leaving.set)
        voting = [pool.submit(crowd.keep_voting, seed) for seed in range(voters)]
        for victim in victims:
            kill(victim)
        until(lambda: all(is_ready(probe, url) for url in crowd.urls))
        crowd.leaving.set()
        for voter in voting:
            voter.result()

        until(lambda: _count(db, Battle, Battle.status == "answering") == 0)
        stored = _check_votes(db, crowd)
        board = f"{crowd.urls[0]}/api/v1/leaderboard?method=bt"
        until(lambda: probe.get(board).json()["votes"]["read"] == stored)
        _check_boards(db, crowd)
    return crowd, stored


def _check_votes(db, crowd):
    with db.read() as session:
        stored = session.execute(select(Battle.id, Vote.outcome).join(Vote, Vote.id == Battle.vote_id)).all()
    assert crowd.acknowledged.items() <= {(battle, OUTCOMES[outcome]) for battle, outcome in stored}
    assert _count(db, Vote) == len(stored) == _count(db, Battle, Battle.status == "voted")
    return len(stored)


def _check_boards(db, crowd):
    whole = BoardState.snapshot_id.in_(select(SnapshotDetails.snapshot_id))
    assert _count(db, BoardState, whole) == _count(db, BoardState) > 0
    shown = [board for board in crowd.boards if board["votes"]["counted"]]
    assert shown
    for board in shown:
        votes = board["votes"]
        assert votes["read"] == votes["counted"] + sum(votes["excluded"].values())
        assert [model["votes"] for model in board["models"]] == [votes["counted"]] * 2


def _count(db, table, *conditions):
    with db.read() as session:
        return session.scalar(select(func.count()).select_from(table).where(*conditions))
