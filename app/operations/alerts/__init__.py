"""What is wrong with the arena now. The console shows it, and a webhook is told when it starts and ends."""

from app.operations.alerts.conditions import Alert, current_alerts
from app.operations.alerts.job import alerts_job
from app.operations.alerts.webhook import check_webhook
from app.operations.alerts.wording import ALERT_WORDING
