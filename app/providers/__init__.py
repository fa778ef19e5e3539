"""Turns a conversation into a stream of events, whoever serves the model."""

from pathlib import Path

from app.providers.base import Provider
from app.providers.body_template import check_template, fill_template, placeholders_in
from app.providers.choices import unwrap_choice
from app.providers.errors import ProviderError, redact
from app.providers.markers import mentions_marker
from app.providers.proxy import proxy_for
from app.providers.read_gate import ReadGate
from app.providers.readiness import Readiness
from app.providers.receipt import PIXELS_PER_TOKEN, Receipt, image_tokens
from app.providers.types import (
    BY_LIKELIHOOD,
    CUT_OFF,
    LIKELIHOOD_PROTOCOLS,
    Deadlines,
    Endpoint,
    Finished,
    Image,
    Message,
    Reasoning,
    Request,
    Text,
    WasReasoning,
)


def open_provider(endpoint: Endpoint, data_dir: Path) -> Provider:
    """Make the provider for an endpoint. Nothing is connected or loaded until it is used."""
    # Imported here, so that commands which ask no model do not pay for aiohttp.
    if endpoint.protocol == "openai":
        from app.providers.openai import OpenAIProvider

        return OpenAIProvider(endpoint)
    if endpoint.protocol == "responses":
        from app.providers.responses import ResponsesProvider

        return ResponsesProvider(endpoint)
    if endpoint.protocol == "anthropic":
        from app.providers.anthropic import AnthropicProvider

        return AnthropicProvider(endpoint)
    if endpoint.protocol == "http":
        from app.providers.service import ServiceProvider

        return ServiceProvider(endpoint)
    from app.providers.local.provider import LocalProvider

    return LocalProvider(endpoint, data_dir)
