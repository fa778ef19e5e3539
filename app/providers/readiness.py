"""Whether a model can be asked now, and if not, why."""

from dataclasses import dataclass
from typing import Literal

from app.languages import N_, _

_CAUSES = {
    "": "",
    "misconfigured": "{detail}",
    "preparing": "Preparing {model}",
    "downloading": "Downloading {model}",
    "converting": "Converting {model}",
    "not_fetched": N_("{model} has not been fetched yet. `arena serve` does that."),
    "not_downloaded": (
        N_(
            "{model} could not be downloaded. Check the connection to huggingface.co and the free "
            "disk space: the arena will try again. Or run `arena init` to connect other models."
        )
    ),
    "not_converted": N_("{model} could not be converted. Check its files, and the free disk space."),
    "not_stored": (
        N_(
            "{model} cannot be stored ({detail}). Set ARENA_DATA_DIR to a folder that can be written "
            "and has room."
        )
    ),
    "unsupported": (
        N_(
            "{model} cannot be run by the local protocol: {detail}. Serve it with Ollama or "
            "llama.cpp, and connect that through the openai protocol."
        )
    ),
    "killed": (
        N_(
            "{model} could not be prepared: the process ended with code {detail}. Check the free "
            "memory and disk space: the arena will try again."
        )
    ),
}


@dataclass(frozen=True, slots=True)
class Readiness:
    state: Literal["ready", "preparing", "unavailable"]
    done_bytes: int = 0
    total_bytes: int = 0
    cause: str = ""
    model: str = ""
    detail: str = ""

    @property
    def message(self) -> str:
        """For the admin: it may name the model."""
        return _(_CAUSES[self.cause], model=self.model, detail=self.detail)
