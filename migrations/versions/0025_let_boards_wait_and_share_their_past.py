"""Let boards wait for more votes, and snapshots share their past"""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.add_column("boards", sa.Column("waits_until", sa.DateTime(timezone=True), nullable=True))
    op.add_column("refit_state", sa.Column("full_asked_at", sa.DateTime(timezone=True), nullable=True))
    op.create_table(
        "board_pasts",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("boards", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_board_pasts")),
    )
    with op.batch_alter_table("snapshot_details") as details:
        details.add_column(sa.Column("past_digest", sa.Text(), nullable=True))
        details.create_foreign_key(
            op.f("fk_snapshot_details_past_digest"), "board_pasts", ["past_digest"], ["digest"]
        )
