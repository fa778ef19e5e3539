"""Who a voter is."""

from app.voters.identity import (
    Visitor,
    VisitorDep,
    admit_new_voter,
    ensure_voter,
    find_voter,
    get_visitor,
    pseudonym,
)
from app.voters.platform_ids import (
    ensure_by_platform_id,
    erase_own_platform_ids,
    find_by_platform_id,
    own_platform_ids,
)
from app.voters.tables import PlatformId, Voter
from app.voters.terms import Terms, accept_terms, accepted_terms, require_terms, terms_of
