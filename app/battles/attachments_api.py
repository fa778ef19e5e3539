"""Attachments over HTTP. The pages use these routes too."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.attachment_files import clean_name
from app.battles.attaching import admit_upload, own_attachments, remove_upload
from app.battles.availability import AttachmentRules, attachment_rules
from app.battles.service import BattlesDep
from app.errors import TooLarge, UserError
from app.languages import _
from app.texts import AttachmentView, file_limits
from app.voters import VisitorDep
from app.web import ArenaDep, allow_body, inert_file

router = APIRouter(prefix="/api/v1/attachments", tags=["attachments"])

_ROOM_FOR_THE_FORM = 20_000
_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _BINARY}}
_CONTENTS = {kind: {"schema": _BINARY} for kind in ("image/png", "image/jpeg", "text/plain")}


@router.get("")
def get_attachment_rules(arena: ArenaDep) -> AttachmentRules:
    """What can be attached to a prompt."""
    return attachment_rules(arena)


# The form is no parameter, since FastAPI would read all of it before the sender's limits are checked.
@router.post(
    "",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}},
)
async def upload_attachment(request: Request, battles: BattlesDep) -> AttachmentView:
    """An image or a document, as the field `file`. Pass its `id` in `attachments` with a prompt."""
    await run_in_threadpool(admit_upload, battles.arena, battles.visitor)
    limits = file_limits(battles.arena.config)
    allow_body(request, limits.size + _ROOM_FOR_THE_FORM)
    try:
        async with request.form(max_files=1) as form:
            if not isinstance(file := form.get("file"), UploadFile):
                raise UserError("Send one file, as the field `file` of a multipart form.")
            return await battles.attach(file.file, clean_name(file.filename or ""))
    except ClientDisconnect:  # the voter took the file away again
        raise UserError(_("The upload broke off.")) from None
    except HTTPException as error:
        if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            message = _("The file is larger than the limit of {megabytes:g} MB.", megabytes=limits.megabytes)
            raise TooLarge(message, code="file_too_large") from None
        raise


@router.get("/{id}", response_class=Response, responses={200: {"content": _CONTENTS}})
def get_attachment(id: str, arena: ArenaDep, visitor: VisitorDep) -> Response:
    """What the models get: the image as it was written anew, or the document's text. Only for its voter."""
    with arena.db.read_consistently() as session:
        [attachment] = own_attachments(session, visitor, [id])
        return inert_file(attachment.content.data, attachment.content.media_type, attachment.name)


@router.delete("/{id}", status_code=204)
def delete_attachment(id: str, arena: ArenaDep, visitor: VisitorDep) -> None:
    """One that no prompt was sent with."""
    remove_upload(arena, visitor, id)
