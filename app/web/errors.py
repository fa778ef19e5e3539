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
from app.languages import _, speaking
from app.text import storable
from app.web.language import language_of
from app.web.templating import render

log = logging.getLogger(__name__)
PROBLEM_JSON = "application/problem+json"
# Python's names for these statuses differ from version to version.
_CODES = {414: "uri_too_long", 422: UserError.code}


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
    detail = "There is nothing at this address." if error.detail == "Not Found" else str(error.detail)
    return _respond(request, status, detail, code_of(status), dict(error.headers or {}))


def code_of(status: HTTPStatus) -> str:
    return _CODES.get(status, status.name.lower())


def _respond(request: Request, status: int, detail: str, code: str, headers: dict[str, str]) -> Response:
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=storable(detail), code=code)
    wants_page = "text/html" in request.headers.get("accept", "") and "hx-request" not in request.headers
    # Some programs ask for HTML by default, so the API gives a page only to a browser that follows a link.
    follows_link = request.headers.get("sec-fetch-dest") == "document"
    if wants_page and (follows_link or not request.scope["path"].startswith("/api/")):
        return render(request, "error.html", problem.model_dump(), status=status, headers=headers)
    return Response(json.dumps(problem.model_dump()), status, headers, PROBLEM_JSON)


def handle_errors(app: FastAPI) -> None:
    app.exception_handler(UserError)(error_response)
    app.exception_handler(HTTPException)(http_error_response)

    @app.exception_handler(RequestValidationError)
    def invalid_request(request: Request, error: RequestValidationError) -> Response:
        faults = (
            "the body is not valid JSON"
            if fault["type"] == "json_invalid"
            else f"{'.'.join(map(str, fault['loc'][1:])) or fault['loc'][0]}: {fault['msg']}"
            for fault in error.errors()[:5]
        )
        return error_response(request, UserError(f"The request cannot be read: {'; '.join(faults)}."))

    @app.exception_handler(OperationalError)
    @app.exception_handler(InterfaceError)
    @app.exception_handler(PoolTimeout)
    def database_down(request: Request, error: Exception) -> Response:
        log.error("The database is not answering: %s", str(error).partition("\n")[0])
        message = "The arena cannot reach its database just now. Try again in a moment."
        return error_response(request, Unavailable(message, code="database_unavailable", retry_after=2))

    @app.exception_handler(Exception)
    def crash(request: Request, error: Exception) -> Response:
        # This runs outside every middleware.
        with speaking(language_of(request)):
            detail = _("Something went wrong on our side. It has been logged.")
            return _respond(request, 500, detail, "internal", {})
