"""Releases of votes with their boards, their verification, and the page that offers all downloads."""

from app.releases import manifest
from app.releases.builder import About, pack, rated_votes, release_file
from app.releases.dataset_card import HUB_LICENSES, markdown_table
from app.releases.downloads import DownloadResponse, FilterFields
from app.releases.manifest import Archive, Manifest, open_archive
from app.releases.pages import WORDS, filter_choices
from app.releases.publishing import publish_release, start_release
from app.releases.store import (
    ReleaseLink,
    ReleaseView,
    find_release,
    held_back,
    list_releases,
    releases_by_snapshot,
    remove_release,
    set_public,
)
from app.releases.tables import Release
from app.releases.verifier import Verification, verify_release
from app.releases.wording import RELEASE_WORDING
