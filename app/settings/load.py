"""Reads the environment and the config file, and words what is wrong with them."""

import difflib
import logging
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import UserError
from app.settings.config import Config
from app.settings.site import EACH, ONE
from app.text import match_encoding

DEFAULT_CONFIG = Path("arena.toml")

_SLIPS = (
    (r"^\s*```", "Remove the ``` lines that were copied with it."),
    ("[\u00a0\u200b\u202f\ufeff]", "That line has a no-break or invisible space, as copied text may."),
    (r"=\s*[“”„‘’]", 'That line has curly quotation marks: use straight ones (").'),
    (r'=\s*"[A-Za-z]:\\', "Put a Windows path in single quotation marks."),
    (r"=\s*(True|False)\b", "Write true and false in lower case."),
    (r"^[^=]*=\s*(?!true|false)[A-Za-z]", 'Text goes in quotation marks ("like this").'),
    (r"^\s*\[models\]", "Each model begins with [[models]], in double brackets."),
)


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ARENA_", env_ignore_empty=True)

    config: Path | None = None
    database_url: str | None = None
    data_dir: Path = Path("arena-data")
    secret_key: str | None = None
    admin_token: str | None = None
    metrics_token: str | None = None
    log_format: Literal["text", "json"] = "text"


@dataclass(frozen=True)
class Settings:
    config: Config
    data_dir: Path
    config_path: Path | None = None
    database_url: str | None = field(default=None, repr=False)
    secret_key: str | None = field(default=None, repr=False)
    admin_token: str | None = field(default=None, repr=False)
    metrics_token: str | None = field(default=None, repr=False)

    def beside_config(self, path: Path) -> Path:
        """A path in the config file is relative to that file."""
        return (self.config_path.parent if self.config_path else Path()) / path.expanduser()

    @property
    def translations(self) -> Path | None:
        """The folder of the operator's own `.po` files."""
        folder = self.config.site.translations
        return folder and self.beside_config(folder)


def read_environment() -> Environment:
    try:
        return Environment()
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"ARENA_{str(fault['loc'][0]).upper()}: {fault['msg']}.") from None


def load_settings() -> Settings:
    environment = read_environment()
    path = environment.config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)
    config = parse_config(_read_toml(path), str(path)) if path else Config()
    return Settings(config, config_path=path, **environment.model_dump(exclude={"config", "log_format"}))


def parse_config(data: dict[str, Any], origin: str = "The config") -> Config:
    try:
        return Config.model_validate(data)
    except ValidationError as error:
        raise UserError("\n".join(f"{origin}: {_describe(fault)}" for fault in error.errors())) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        match = match_encoding(path.read_bytes())
        if match is None:
            raise UserError(f"{path} is not UTF-8. Save it with that encoding.")
        if match.encoding == "cp1252":
            logging.getLogger(__name__).warning("%s is not Unicode, and was read as Windows-1252.", path)
        text = str(match).replace("\r\n", "\n").replace("\r", "\n")
        return tomllib.loads(text)
    except FileNotFoundError:
        raise UserError(
            f"ARENA_CONFIG names {path}, which does not exist. `arena init` writes one."
        ) from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.{_likely_cause(text, error)}") from None


def _likely_cause(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The line itself is not quoted, since it may hold a secret."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    return next((f" {advice}" for pattern, advice in _SLIPS if re.search(pattern, line)), "")


def _describe(fault: ErrorDetails) -> str:
    location = [part for part in fault["loc"] if part not in (ONE, EACH, "[key]")]
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if fault["type"] == "extra_forbidden":
        nearest = difflib.get_close_matches(str(location[-1]).lower(), _keys_at(location[:-1]), 1, cutoff=0)
        return f"unknown key {where}. The nearest known one is {nearest[0]}."
    if fault["type"] == "list_type" and isinstance(fault["input"], dict):
        return f"{where} is a list: begin each entry with [[{where}]], in double brackets."
    if fault["type"] == "string_pattern_mismatch" and location[-1] == "api_key_env":
        return (
            f"{where} takes the name of an environment variable, such as OPENAI_API_KEY, not the key itself."
        )
    if fault["type"] == "string_pattern_mismatch" and str(location[-1]).endswith("_env"):
        return f"{where} takes the name of an environment variable. Put the secret itself in that variable."
    if fault["type"] == "missing":
        return f"{where} is missing."
    message = fault["msg"].removeprefix("Value error, ")
    return f"{where}: {message}." if where else f"{message}."


def _keys_at(location: Sequence[int | str]) -> list[str]:
    """The keys that the table at this place in the file may have."""
    section: type[BaseModel] = Config
    parts = iter(location)
    for part in parts:
        annotation = section.model_fields[str(part)].annotation
        if getattr(annotation, "__origin__", None) in (list, dict):
            next(parts)  # the index, or the name that the admin chose
        section = next(
            kind
            for kind in (annotation, *get_args(annotation))
            if isinstance(kind, type) and issubclass(kind, BaseModel)
        )
    return list(section.model_fields)
