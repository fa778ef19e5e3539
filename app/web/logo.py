"""The admin's own logo."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from app.errors import NotFound
from app.languages import _
from app.web.access import ArenaDep
from app.web.templating import LOGO_PATH

router = APIRouter(include_in_schema=False)


@router.get(LOGO_PATH)
def logo(arena: ArenaDep) -> FileResponse:
    configured = arena.config.site.logo
    if configured is None or not (path := arena.settings.beside_config(configured)).is_file():
        raise NotFound(_("There is no logo file. Check `logo` under [site] in the config file."))
    return FileResponse(path, headers={"cache-control": "no-cache"})
