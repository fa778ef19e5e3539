"""Errors as `application/problem+json`, or as a page where a browser asked for one."""

import json
import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from sqlalchemy.exc import InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException

from app.errors import Unavailable, UserError
from app.languages import N_, _, current_language, speaking
from app.text import storable
from app.web.language import language_of
from app.web.templating import render

log = logging.getLogger(__name__)
PROBLEM_JSON = "application/problem+json"
# Python's names for these statuses differ from version to version.
_CODES = {414: "uri_too_long", 422: UserError.code}
# For pages. A problem's `title` is HTTP's own phrase in every language.
_TITLES = {
    400: N_("Bad Request"),
    401: N_("Unauthorized"),
    403: N_("Forbidden"),
    404: N_("Not Found"),
    405: N_("Method Not Allowed"),
    409: N_("Conflict"),
    410: N_("Gone"),
    413: N_("Request Entity Too Large"),
    414: N_("Request-URI Too Long"),
    422: N_("Unprocessable Entity"),
    429: N_("Too Many Requests"),
    500: N_("Internal Server Error"),
    503: N_("Service Unavailable"),
}


class Problem(BaseModel):
    """RFC 9457. `code` is for programs, `detail` for people."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str


def error_response(request: Request, error: UserError) -> Response:
    headers = {"retry-after": str(error.retry_after)} if error.retry_after else {}
    if error.status == HTTPStatus.UNAUTHORIZED:
        headers["www-authenticate"] = "Bearer"
    return _respond(request, error.status, error.message, error.code, headers)


def http_error_response(request: Request, error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    # The framework's own refusals say no more than the status does, in English.
    detail = _title(status) if error.detail == status.phrase else str(error.detail)
    if error.detail == "Not Found":
        detail = _("There is nothing at this address.")
    return _respond(request, status, detail, code_of(status), dict(error.headers or {}))


def code_of(status: HTTPStatus) -> str:
    return _CODES.get(status, status.name.lower())


def _title(status: int) -> str:
    return _(_TITLES.get(status) or HTTPStatus(status).phrase)


def _respond(request: Request, status: int, detail: str, code: str, headers: dict[str, str]) -> Response:
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=storable(detail), code=code)
    wants_page = "text/html" in request.headers.get("accept", "") and "hx-request" not in request.headers
    # Some programs ask for HTML by default, so the API gives a page only to a browser that follows a link.
    follows_link = request.headers.get("sec-fetch-dest") == "document"
    if wants_page and (follows_link or not request.scope["path"].startswith("/api/")):
        context = problem.model_dump() | {"title": _title(status)}
        return render(request, "error.html", context, status=status, headers=headers)
    return Response(json.dumps(problem.model_dump()), status, headers, PROBLEM_JSON)


def _unreadable(error: RequestValidationError) -> str:
    faults = error.errors()[:5]
    fields = [".".join(map(str, fault["loc"][1:])) or fault["loc"][0] for fault in faults]
    if current_language().code != "en":  # pydantic says what is wrong in English alone
        return _("The request cannot be read. Check its value for {fields:list}.", fields=fields)
    causes = (
        "the body is not valid JSON" if fault["type"] == "json_invalid" else f"{field}: {fault['msg']}"
        for field, fault in zip(fields, faults, strict=True)
    )
    return f"The request cannot be read: {'; '.join(causes)}."


def handle_errors(app: FastAPI) -> None:
    app.exception_handler(UserError)(error_response)
    app.exception_handler(HTTPException)(http_error_response)

    @app.exception_handler(RequestValidationError)
    def invalid_request(request: Request, error: RequestValidationError) -> Response:
        return error_response(request, UserError(_unreadable(error)))

    @app.exception_handler(OperationalError)
    @app.exception_handler(InterfaceError)
    @app.exception_handler(PoolTimeout)
    def database_down(request: Request, error: Exception) -> Response:
        log.error("The database is not answering: %s", str(error).partition("\n")[0])
        message = _("The arena cannot reach its database just now. Try again in a moment.")
        return error_response(request, Unavailable(message, code="database_unavailable", retry_after=2))

    @app.exception_handler(Exception)
    def crash(request: Request, error: Exception) -> Response:
        # This runs outside every middleware.
        with speaking(language_of(request)):
            detail = _("Something went wrong on our side. It has been logged.")
            return _respond(request, 500, detail, "internal", {})
