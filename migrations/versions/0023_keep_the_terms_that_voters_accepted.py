"""Keep the terms that voters accepted"""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.create_table(
        "terms_acceptances",
        sa.Column("voter_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("accepted_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["voter_id"], ["voters.id"], name=op.f("fk_terms_acceptances_voter_id")),
        sa.PrimaryKeyConstraint("voter_id", "version", name=op.f("pk_terms_acceptances")),
    )
