from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.postgres import free_port
from tests.support.waiting import wait_for

EXAMPLE = Path(__file__).parents[2] / "examples" / "french" / "arena.toml"


@pytest.mark.only("sqlite")
def test_the_french_example_starts_as_it_is(command, connect, fake, tmp_path):
    # The fake provider stands for a hub with no models, so that nothing is downloaded.
    command.environment |= {"HF_ENDPOINT": fake.base_url, "HF_HOME": str(tmp_path / "hub")}
    command.environment["ARENA_CONFIG"] = str(EXAMPLE)
    port = free_port()
    server = command.start("serve", "--port", port, "--no-jobs")
    client = connect(f"http://127.0.0.1:{port}")

    def home_page():
        assert server.poll() is None, (command.folder / "log").read_text()
        with suppress(httpx.TransportError):
            return client.get("/").text

    home = wait_for(home_page, seconds=120)
    for part in ('<html lang="fr"', "Posez votre question", "Écris un poème sur la mer", 'value="2026-01"'):
        assert part in home
    assert "Conditions d’utilisation" in client.get("/terms").text
    assert "Terms of use" in client.get("/terms", headers={"accept-language": "en"}).text
    for path in ("/privacy", "/pages/a-propos", "/pages/mentions-legales", "/icon", "/leaderboard/embed"):
        client.get(path).raise_for_status()
