"""Keeps a public arena honest: audits, decisions on voters, and warnings for admins."""

from app.catalog import check_budget, spending_today
from app.integrity import cohorts, reviews
from app.integrity.audit_run import audit_job
from app.integrity.effect import effect_of_voter
from app.integrity.findings import last_audit
from app.integrity.incidents import record_incident
from app.integrity.reviews import find_voter
from app.integrity.tables import VoterReview
from app.integrity.warnings import INTEGRITY_WORDING, current_warnings, integrity_notices
