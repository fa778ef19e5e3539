"""The whole config file."""

from typing import Any, Self

from pydantic import model_validator

from app.settings.alerts import AlertsConfig
from app.settings.attachments import AttachmentsConfig
from app.settings.battles import BattlesConfig
from app.settings.datasets import DatasetsConfig
from app.settings.integrity import IntegrityConfig
from app.settings.limits import LimitsConfig
from app.settings.models import STARTER_MODELS, STARTER_PROVIDER, ModelConfig, ProviderConfig
from app.settings.ratings import RatingsConfig
from app.settings.sandbox import SandboxConfig
from app.settings.section import Name, Section
from app.settings.server import ServerConfig
from app.settings.sign_in import SignInConfig
from app.settings.site import SiteConfig
from app.settings.topics import TopicsConfig


class Config(Section):
    providers: dict[Name, ProviderConfig] = {}
    models: list[ModelConfig] = []
    site: SiteConfig = SiteConfig()
    battles: BattlesConfig = BattlesConfig()
    topics: TopicsConfig | None = None
    attachments: AttachmentsConfig = AttachmentsConfig()
    ratings: RatingsConfig = RatingsConfig()
    limits: LimitsConfig = LimitsConfig()
    datasets: DatasetsConfig = DatasetsConfig()
    integrity: IntegrityConfig = IntegrityConfig()
    sandbox: SandboxConfig = SandboxConfig()
    server: ServerConfig = ServerConfig()
    sign_in: SignInConfig = SignInConfig()
    alerts: AlertsConfig = AlertsConfig()

    @model_validator(mode="before")
    @classmethod
    def _default_to_starter_models(cls, data: Any) -> Any:
        if isinstance(data, dict) and "providers" not in data and "models" not in data:
            return data | {"providers": {STARTER_PROVIDER: {"protocol": "local"}}, "models": STARTER_MODELS}
        return data

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        seen: set[str] = set()
        for model in self.models:
            if model.provider not in self.providers:
                raise ValueError(
                    f"model {model.name!r} uses the provider {model.provider!r}, but there is no "
                    f"[providers.{model.provider}] (providers: {', '.join(self.providers) or 'none'})"
                )
            if model.accepts and not self.providers[model.provider].takes_images:
                raise ValueError(f"model {model.name!r} accepts images, but its provider's protocol has none")
            for name in filter(None, (model.name, model.code_name)):
                if name in seen:
                    raise ValueError(f"two models are named {name!r}; give each a name of its own")
                seen.add(name)
        return self

    @model_validator(mode="after")
    def _check_provider_names(self) -> Self:
        for name in self.site.provider_names.keys() - self.providers.keys():
            raise ValueError(f"site.provider_names has {name!r}, but there is no [providers.{name}]")
        return self

    @property
    def uses_starter_models(self) -> bool:
        return self.models == STARTER_MODELS

    @property
    def shares_board(self) -> bool:
        """Whether anyone at all may read the leaderboard."""
        return self.ratings.public and not self.sign_in.required_of_voters
