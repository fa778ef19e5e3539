"""What the operator has given the site. It is read at the start, so that a fault stops that and no page."""

import hashlib
from pathlib import Path

from app.errors import UserError
from app.languages import _
from app.settings import Settings
from app.site.accent import accent_css
from app.site.page_files import Page, read_page
from app.translations import Languages, check_known

ACCENT_PATH, ICON_PATH = "/accent.css", "/icon"
PRIVACY, TERMS = "privacy", "terms"
_ICONS = {".png": "image/png", ".svg": "image/svg+xml", ".ico": "image/x-icon"}


class OwnSite:
    def __init__(self, settings: Settings, languages: Languages) -> None:
        site, beside = settings.config.site, settings.beside_config
        self._languages = languages
        _check_codes(settings)
        self._pages = {
            slug: {
                code: read_page(beside(path), slug, languages.language(code))
                for code, path in (files if isinstance(files, dict) else {site.language: files}).items()
            }
            for slug, files in site.pages.items()
        }
        self.accent = accent_css(site.accent).encode() if site.accent else b""
        self.icon, self.icon_type = _read_icon(beside(site.icon)) if site.icon else (b"", "")
        self.accent_url, self.icon_url = _address(ACCENT_PATH, self.accent), _address(ICON_PATH, self.icon)

    def page(self, slug: str) -> Page | None:
        """In the reader's language, where it has been written in that."""
        return self._languages.pick(self._pages[slug]) if slug in self._pages else None

    def links(self) -> list[tuple[str, str, str | None]]:
        """For the footer: each title with its address, and its language where the operator wrote it."""
        pages = ((slug, page) for slug in self._pages if slug != PRIVACY and (page := self.page(slug)))
        own = [
            (page.title, "/terms" if slug == TERMS else f"/pages/{slug}", page.language.code)
            for slug, page in pages
        ]
        return [*own, (_("Privacy"), "/privacy", None)]


def _check_codes(settings: Settings) -> None:
    """A text for `jp`, where `ja` was meant, would never reach its readers."""
    site = settings.config.site
    pages = {f"pages.{slug}": files for slug, files in site.pages.items()}
    for key, given in {"welcome": site.welcome, "example_prompts": site.example_prompts, **pages}.items():
        for code in given if isinstance(given, dict) else ():
            try:
                check_known(code)
            except UserError as error:
                raise UserError(f"site.{key}: {error.message}") from None


def _read_icon(path: Path) -> tuple[bytes, str]:
    if (kind := _ICONS.get(path.suffix.lower())) is None:
        raise UserError(f"{path}, the icon under [site], has to be a .png, .svg or .ico file.")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}, the icon under [site], cannot be read: {error.strerror}.") from None
    if not content:
        raise UserError(f"{path}, the icon under [site], is empty.")
    return content, kind


def _address(path: str, content: bytes) -> str | None:
    """It changes with the content, so browsers may keep the file for good."""
    return f"{path}?v={hashlib.sha256(content).hexdigest()[:10]}" if content else None
