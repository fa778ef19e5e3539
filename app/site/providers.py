"""Who gets voters' prompts, as far as that can be said without giving away a model on private trial."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from app.catalog import Contender, active_contenders, connected_contenders, public_models
from app.context import Arena
from app.settings import Config

_DEFAULT_DOMAINS = {"openai": "openai.com", "responses": "openai.com", "anthropic": "anthropic.com"}
# Endings that name nobody outside the operator's own network.
_PRIVATE = {"localhost", "local", "localdomain", "internal", "intranet", "lan", "home", "corp", "svc", "arpa"}


@dataclass(frozen=True)
class Recipients:
    """Never which model is whose."""

    # Of the models that answer battles, of the one that assigns topics, and of any other.
    names: list[str]
    labeller: str | None
    others: list[str]
    # Some model runs inside the arena itself, or at an address that names nobody.
    built_in: bool
    unnamed: bool
    # Whether or not their providers are among the others, since that would be a hint.
    on_trial: bool
    linked: bool


def recipients(arena: Arena) -> Recipients:
    """Paused models are among the others, since an admin may resume one at any moment."""
    config = arena.config
    with arena.db.read() as session:
        models, active = connected_contenders(arena, session), active_contenders(arena, session)
        public = public_models(session, [model.version_id for model in models])
    known = [m for m in models if not (m.config.code_name or public[m.version_id].on_trial)]
    in_battles = {m.version_id for m in active if m.weight > 0 or config.battles.named_mode == "everyone"}
    answering = [model for model in known if model.version_id in in_battles]
    labelling = [model for model in known if config.topics and model.config.name == config.topics.model]
    names, labellers = _names_of(config, answering), _names_of(config, labelling)
    others = _names_of(config, [model for model in known if model not in labelling]) - names
    return Recipients(
        names=sorted(filter(None, names), key=str.casefold),
        labeller=next(iter(labellers), None),
        others=sorted(filter(None, others), key=str.casefold),
        built_in=any(config.providers[model.config.provider].protocol == "local" for model in answering),
        unnamed=None in names | labellers | others,
        on_trial=len(known) < len(models),
        linked=any(config.providers[model.config.provider].safety_identifier for model in models),
    )


def domain_of(address: str) -> str | None:
    """Whose an address is, without the machine's own name. None for an IP address or a private name."""
    labels = (urlsplit(address).hostname or "").rstrip(".").split(".")
    if len(labels) < 2 or labels[-1] in _PRIVATE or not re.fullmatch(r"[^\W\d][\w-]+", labels[-1]):
        return None
    under_a_country = len(labels[-1]) == 2 and labels[-2] in (
        "ac",
        "co",
        "com",
        "edu",
        "gouv",
        "gov",
        "net",
        "org",
    )
    return ".".join(labels[-3 if under_a_country else -2 :])


def _names_of(config: Config, models: list[Contender]) -> set[str | None]:
    providers = {model.config.provider for model in models}
    return {_name_of(config, name) for name in providers if config.providers[name].protocol != "local"}


def _name_of(config: Config, name: str) -> str | None:
    provider = config.providers[name]
    if given := config.site.provider_names.get(name):
        return given
    return domain_of(provider.base_url) if provider.base_url else _DEFAULT_DOMAINS[provider.protocol]
