"""What every page and route shares: guards, errors and templates."""

from app.web.access import ArenaDep, get_arena, site_url
from app.web.bounds import allow_body
from app.web.connection import BoundedConnection
from app.web.cookies import is_https
from app.web.errors import PROBLEM_JSON, Problem, error_response
from app.web.events import EventStream
from app.web.files import inert_file
from app.web.guard import content_policy, renew_voter_token, voter_token
from app.web.parameters import single_value
from app.web.templating import environment, render, render_text
