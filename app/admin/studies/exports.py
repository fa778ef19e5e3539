"""A study as files to download."""

import tempfile
from contextlib import ExitStack
from functools import partial

from fastapi import Request, Response

from app.admin.frame import Admin, console_router
from app.admin.replies import page
from app.formats import MB
from app.formats.writing import MEDIA_TYPES
from app.releases import DownloadResponse
from app.studies import study_named
from app.studies.exports import StudyFormat, write_study
from app.web import ArenaDep

router = console_router("/studies")


@router.get("/{name}/export")
def export_page(
    request: Request, arena: ArenaDep, admin: Admin, name: str, format: StudyFormat | None = None
) -> Response:
    if format is None:
        with arena.db.read() as session:
            erased = study_named(session, name).erased_at is not None
        return page(request, "admin/studies/export.html", {"name": name, "erased": erased})
    with ExitStack() as stack:
        # Written whole first, so that a slow download holds no connection to the database.
        file = stack.enter_context(tempfile.TemporaryFile())
        write_study(arena, name, format, file, by=admin)
        size = file.tell()
        file.seek(0)
        kind, ending = (
            ("application/zip", ".zip") if format == "zip" else (MEDIA_TYPES[format], f"-answers.{format}")
        )
        response = DownloadResponse(
            iter(partial(file.read, MB // 2), b""), stack.pop_all(), kind, name + ending
        )
    response.headers["content-length"] = str(size)
    return response
