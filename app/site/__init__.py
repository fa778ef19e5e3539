"""The operator's own site: their pages, terms, colour and icon, and what the arena does with voters' data."""

from app.site.own_site import OwnSite
