"""Keeping an arena running: health, metrics, alerts, the API's reference, and backups."""

from app.operations import activity, model_health
from app.operations.alerts import ALERT_WORDING, Alert, alerts_job, check_webhook, current_alerts
from app.operations.backup import BackupManifest, back_up, move, restore
from app.operations.model_health import ModelHealth
from app.operations.tables import DayOfBattles, DayOfCalls
