"""Streams the stored votes out as files."""

from app.exports import columns
from app.exports.exporter import Export, ExportOptions, export_file, open_export
from app.exports.filters import Filters, matching, undated_note
from app.exports.tables import ResearcherToken
from app.exports.texts import Texts, find_texts
from app.exports.tokens import create_token, list_tokens, revoke_token, use_token
