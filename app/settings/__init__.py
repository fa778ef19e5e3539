"""Settings: secrets and locations from the environment, the rest from the config file."""

from app.settings.battles import BattlesConfig
from app.settings.config import Config
from app.settings.integrity import ModerationConfig
from app.settings.load import Settings, load_settings, read_environment
from app.settings.models import ModelConfig, Timeouts
from app.settings.ratings import Anchor, RatingsConfig
from app.settings.server import ServerConfig
from app.settings.sign_in import OidcConfig, is_protected
from app.settings.topics import NO_TOPIC, TOPIC_SEPARATORS, TopicsConfig
