"""The refit: which boards there are, fitting them, and storing their snapshots."""

from app.leaderboard.fitting import job
from app.leaderboard.fitting.fitter import RefitMaterial, SliceFitter
from app.leaderboard.fitting.job import LOCK, STATE_ID, store_snapshot
from app.leaderboard.fitting.options import JOB_NAME, METHODS, RateOptions, rate_options
from app.leaderboard.fitting.thinning import pin, pin_snapshots, thinning_rule, unpin_snapshots
from app.leaderboard.fitting.waiting import request_full_refit
