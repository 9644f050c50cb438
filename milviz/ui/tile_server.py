"""Tiles of the slides that pages show, each under an address that only that page is told.

A zoom thus runs no script, and no path ever comes from a browser.
"""

import hmac
import secrets
import threading
from collections.abc import Callable
from typing import TypeAlias

from cachetools import LRUCache
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from milviz._utils.errors import InputError

Painter: TypeAlias = Callable[[int, int, int], tuple[bytes, str]]  # level, x, y → file and its type

_SECRET = secrets.token_bytes(32)
_painters: LRUCache[str, Painter] = LRUCache(256)
_lock = threading.Lock()


def offer(content: str, painter: Painter) -> str:
    """The address of its tiles. It is the same for the same ``content``, so they load only once."""
    token = hmac.new(_SECRET, content.encode(), "sha256").hexdigest()[:32]
    with _lock:
        _painters[token] = painter
    return f"tiles/{token}"


def _tile(request: Request) -> Response:
    asked = request.path_params
    with _lock:
        painter = _painters.get(asked["token"])
    if painter is None:
        return Response(status_code=404)
    try:
        content, kind = painter(asked["level"], asked["x"], asked["y"])
    except InputError:
        return Response(status_code=404)
    return Response(content, media_type=kind, headers={"Cache-Control": "no-store"})


ROUTE = Route("/{base:path}tiles/{token}/{level:int}/{x:int}/{y:int}", _tile)
