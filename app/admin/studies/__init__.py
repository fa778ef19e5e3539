"""The console's pages of studies."""

from app.admin.studies import (
    copies,
    exports,
    losses,
    people,
    probes,
    progress,
    reports,
    rubrics,
    scores,
    setup,
)

# The first two have addresses under /new, which the others would take for a study's name.
ROUTERS = [
    each.router
    for each in (setup, copies, progress, reports, losses, people, exports, scores, probes, rubrics)
]
