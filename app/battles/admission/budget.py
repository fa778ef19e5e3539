"""Refuses a voter's turn once a daily cap is reached, without telling them which models answer."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.catalog import Model, active_contenders, budget_spent, midnight, spending_today
from app.context import Arena
from app.languages import _
from app.texts import Battle


def admit_to_budget(arena: Arena, session: Session, battle: Battle | None) -> None:
    """Refuse a voter's turn: in a new battle, or in `battle`. Whether it does says nothing of its models."""
    cap = Model.definition["daily_cap"].as_float()
    caps = session.execute(select(Model.id, cap).where(cap.is_not(None), Model.retired_at.is_(None))).all()
    overall = arena.config.limits.daily_cap
    if overall is None and not caps:
        return
    spending = spending_today(arena, session)
    spent = {model_id for model_id, limit in caps if spending.has_reached(limit, model_id)}
    closed = budget_spent(
        _(
            "The arena has used its budget for today, so it can write no more answers until midnight "
            "UTC. You can still vote on battles that you have open. Thank you for coming!"
        )
    )
    if spending.has_reached(overall):
        raise closed
    if not spent:
        return
    if battle is None or battle.may_change_models:  # a pair is yet to be drawn
        pool = [contender for contender in active_contenders(arena, session) if contender.weight > 0]
        left = {contender.rated_id for contender in pool if contender.model_id not in spent}
        if len(left) < 2 <= len(pool):
            raise closed
    # Refusing only the battles that hold a spent model would tell their voters who is answering. So every
    # battle ends that is old enough to hold one.
    elif battle.created_at <= max(spending.last_call.get(model_id, midnight()) for model_id in spent):
        raise budget_spent(
            _(
                "Part of today's budget ran out after this battle began, so it cannot go on. You can "
                "still vote on it, and start another."
            )
        )
