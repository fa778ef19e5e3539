"""Refuses a query parameter that is repeated where it takes one value. FastAPI would keep the last."""

from typing import get_args, get_origin

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Cookie, Header, Path

from app.errors import UserError
from app.languages import _


def single_value(request: Request, name: str, default: str = "") -> str:
    """A repeat that loses nothing is accepted: the same value again, or a value after a blank."""
    *earlier, last = request.query_params.getlist(name) or [default]
    if lost := next((value for value in earlier if value not in ("", last)), None):
        raise UserError(
            _(
                "`{name}` takes one value, but was given {first!r} and {second!r}.",
                name=name,
                first=lost[:60],
                second=last[:60],
            )
        )
    return last


async def refuse_repeated_parameters(request: Request) -> None:
    """A dependency of every route. Lists may repeat, and so may parameters that the route does not read."""
    if len(request.query_params) == len(request.query_params.multi_items()):
        return
    for field in get_flat_params(request.scope["route"].dependant):
        elsewhere = isinstance(field.field_info, Path | Header | Cookie)
        if not elsewhere and not _is_list(field.field_info.annotation):
            single_value(request, field.alias)


def _is_list(annotation: object) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, get_args(annotation)))
