"""The cookies that recognise a browser for as long as it allows."""

from starlette.datastructures import MutableHeaders
from starlette.requests import Request

from app.settings import ServerConfig

_SECONDS = 400 * 86_400


def is_https(request: Request, server: ServerConfig) -> bool:
    return request.scope["scheme"] == "https" or (server.public_url or "").startswith("https:")


def add_lasting_cookie(headers: MutableHeaders, name: str, value: str, secure: bool) -> None:
    attributes = f"Max-Age={_SECONDS}; Path=/; HttpOnly; SameSite=Lax" + "; Secure" * secure
    headers.append("set-cookie", f"{name}={value}; {attributes}")
