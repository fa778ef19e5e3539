import gc

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [
    "tests.support.databases",
    "tests.support.forks",
    "tests.support.arenas",
    "tests.support.admins",
    "tests.support.browser",
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Files are handed to the test processes in order. A slow one at the end would leave the others idle.
SLOW_FIRST = (
    *(
        "test_every_control.py",
        "test_pseudo_locale.py",
        "test_faults.py",
        "firefox",
        "test_openapi.py",
        "test_every_form.py",
    ),
    *("browser", "test_study_in_browser.py", "test_leaderboard_in_browser.py", "test_local.py", "datasets"),
    *("studies", "battles", "integrity", "imports", "exports", "releases", "admin", "web", "operations"),
)
# `make check` leaves out the tests that need any of these.
SLOW_FIXTURES = {"browser", "firefox", "postgres", "dialect", "reference_data"}


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make check`")


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses by the marks
def pytest_collection_modifyitems(items):
    def place(item):
        return next(
            (at for at, name in enumerate(SLOW_FIRST) if name in item.path.parts[-2:]), len(SLOW_FIRST)
        )

    items.sort(key=place)
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")


def pytest_collection_finish():
    """The libraries and the tests' own objects stay to the end, so no collection needs to walk them."""
    gc.freeze()
    gc.set_threshold(20_000)
