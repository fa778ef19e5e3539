"""Every feature's tables together, for migrations and backups. Importing them registers them."""

import app.admin.tables
import app.auth.tables
import app.catalog.tables
import app.exports.tables
import app.imports.tables
import app.integrity.tables
import app.jobs.tables
import app.leaderboard.tables
import app.operations.tables
import app.releases.tables
import app.studies.scores.tables
import app.studies.tables
import app.texts.tables
import app.topics.tables
import app.voters.tables
import app.votes.tables  # noqa: F401
from app.db.schema import Base

metadata = Base.metadata
