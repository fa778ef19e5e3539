"""`[alerts]`: the webhook that is told when something breaks."""

from pydantic import Field

from app.settings.section import Section, VariableName


class AlertsConfig(Section):
    # Whoever has a webhook's address can post to it, so like a key it stays in the environment.
    webhook_env: VariableName | None = None
    check_seconds: float = Field(15, ge=0.1, le=3600)
    all_clear_seconds: float = Field(300, ge=0, le=86_400)
    cap_share: float = Field(0.8, gt=0, le=1)
