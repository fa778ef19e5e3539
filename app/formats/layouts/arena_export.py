"""This arena's own exports and releases."""

from app.formats.layouts import VoteLayout

LAYOUT = VoteLayout(
    name="Preference Arena export",
    precedence=40,
    matches=lambda names: "excluded_reason" in names,
    # No mapping names these. Imports read most of them, and topics go among the categories.
    quiet_columns=(
        *("study", "tossed", "pairing_probability", "tags", "version_a", "version_b", "comment"),
        *("topics", "topics_by"),
    ),
)
