"""One running arena: its settings, its database, its keys and its providers."""

import hashlib
import hmac
import secrets
import threading
from functools import cached_property

from sqlalchemy.exc import DBAPIError

from app.db import Database, Secret, insert, migrate, unreachable
from app.providers import Endpoint, Provider, Readiness, open_provider
from app.settings import ModelConfig, Settings
from app.translations import Languages


class Providers:
    """The configured providers, each opened at its first use.

    A provider's connections belong to one event loop: another loop needs a `Providers` of its own.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: dict[str, Provider] = {}
        self._lock = threading.Lock()

    def __getitem__(self, name: str) -> Provider:
        with self._lock:
            if name not in self._open:
                values = self._settings.config.providers[name].model_dump()
                if values["models_dir"] is not None:
                    values["models_dir"] = self._settings.beside_config(values["models_dir"])
                self._open[name] = open_provider(Endpoint(**values), self._settings.data_dir)
            return self._open[name]

    def readiness(self, model: ModelConfig) -> Readiness:
        """Also starts getting a local model ready, where that has not begun."""
        provider = self[model.provider]
        provider.prepare(model.upstream_id)
        return provider.readiness(model.upstream_id)

    async def aclose(self) -> None:
        while self._open:
            await self._open.popitem()[1].aclose()


class Arena:
    def __init__(self, settings: Settings) -> None:
        """Connects, and migrates the database where it is behind."""
        self.settings = settings
        self.config = settings.config
        self.db = Database(settings.database_url, settings.data_dir)
        migrate(self.db)
        # Those of the web server's event loop.
        self.providers = Providers(settings)
        try:
            self._secret_key = settings.secret_key or self._kept_secret("secret_key")
            # Kept apart from ARENA_SECRET_KEY, so that changing that one renames no voter.
            self._pseudonym_key = self._kept_secret("pseudonym_key")
        except DBAPIError as error:
            raise unreachable(self.db, error) from error

    @cached_property
    def languages(self) -> Languages:
        return Languages(self.config.site.language, self.config.site.languages, self.settings.translations)

    def sign(self, purpose: str, value: str) -> str:
        """A keyed hash, for things that may stop being valid when ARENA_SECRET_KEY changes."""
        return _keyed_hash(self._secret_key, purpose, value)

    def lasting_hash(self, purpose: str, value: str) -> str:
        """A keyed hash that stays the same for as long as the database lives."""
        return _keyed_hash(self._pseudonym_key, purpose, value)

    def close(self) -> None:
        self.db.close()

    def _kept_secret(self, name: str) -> str:
        with self.db.read() as session:
            if kept := session.get(Secret, name):
                return kept.value
        with self.db.write() as session:
            fresh = insert(session, Secret).values(name=name, value=secrets.token_hex(32))
            session.execute(fresh.on_conflict_do_nothing())
            return session.get_one(Secret, name).value


def _keyed_hash(key: str, purpose: str, value: str) -> str:
    message = f"{purpose}:{value}".encode(errors="surrogatepass")
    return hmac.digest(key.encode(), message, hashlib.sha256).hex()
