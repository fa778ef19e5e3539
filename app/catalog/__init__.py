"""Models, their versions, and the record of every call to them."""

from app.catalog import asking
from app.catalog.asking import contender_to_try, offered_models, try_model
from app.catalog.calls import Answer, safety_identifier
from app.catalog.checkup import Finding, check_arena
from app.catalog.contenders import (
    Contender,
    active_contenders,
    connected_contenders,
    contender_named,
    contenders_by_id,
    ready_among,
)
from app.catalog.definitions import read_params
from app.catalog.listing import Entry, list_models
from app.catalog.manage import Editor, current_version, editing, model_named, owner_of, require_editable
from app.catalog.names import PublicModel, known_labels, public_models, state_of_names, versions_for_labels
from app.catalog.search import search_models
from app.catalog.spending import (
    CAP_WORDING,
    budget_spent,
    check_budget,
    midnight,
    spending_today,
    within_budget,
)
from app.catalog.sync import sync_for_command, sync_models, version_label
from app.catalog.tables import Call, Model, ModelVersion
from app.catalog.variants import Variant, identity_of, variant_of
