"""Who is asking, and how often they may: accounts, roles, sessions, rate limits, and the admins' log."""

from app.auth import accounts, links, oidc, passwords, sessions
from app.auth.access import (
    RESEARCHER_PREFIX,
    SIGN_IN_PATH,
    TOKEN_ADMIN,
    bearer_token,
    client_address,
    environment_token,
    has_role,
    member_of,
    refusal,
    try_token,
)
from app.auth.accounts import announce_first_link, find_account, remove_account, withdraw_link
from app.auth.admin_log import LogEntry, command_admin, last_action, log_action, read_log
from app.auth.cookies import SignedCookie, clear_cookie, same, set_cookie
from app.auth.links import LINK_HOURS, pending_links
from app.auth.log_wording import LOG_DETAILS
from app.auth.rate_limits import RateLimit, in_words, network_of, spend
from app.auth.roles import A_ROLE, ROLES, Member, Role
from app.auth.sessions import SESSION_COOKIE, current_sign_in
from app.auth.tables import Account, PasswordLink
from app.auth.voter_sign_in import identify_voter, may_vote
