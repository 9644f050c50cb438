"""Who may see the owner's files: only a browser that has opened the address with the token.

Anybody on this computer can reach the port, and gets samples, uploads and a workspace.
"""

import hashlib
import os
import re
import secrets
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import quote

import psutil
import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import config

from milviz._utils.places import workspace_root

WHERE_THE_TOKEN_IS = "the address with a token that the terminal showed when the explorer started"
_BROWSER = "milviz"  # the cookie that leads to a browser's workspace
_SECRET = re.compile("[0-9a-f]{32}")
_DAYS = 24 * 3600
_token = secrets.token_hex(24)
# Others can read a browser's command line, so the token given there works once, and only for us.
_launch_tokens: set[str] = set()


def is_owner() -> bool:
    if not st.session_state.get("is owner"):
        name, key = _owners_cookie()
        is_known = _is_same(st.context.cookies.get(name), key)
        st.session_state["is owner"] = is_known or config.get_option("global.appTest")
    return st.session_state["is owner"]


def browser_secret() -> str:
    """Where cookies are blocked, each session is a browser of its own."""
    return _secret_or_new(st.context.cookies.get(_BROWSER))


class Cookies:
    """Middleware that trades the token for a cookie, and gives each browser its secret."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        if "token" in request.query_params:
            return await _without_token(request)(scope, receive, send)

        async def send_with_secret(message: Message) -> None:
            if message["type"] == "http.response.start":
                secret, response = _secret_or_new(request.cookies.get(_BROWSER)), Response()
                _set_cookie(response, request, _BROWSER, secret, 400 * _DAYS)
                MutableHeaders(scope=message).append("set-cookie", response.headers["set-cookie"])
            await send(message)

        # The page asks for this before it connects. The page itself will not do: reached by a
        # link on another site, it comes without the cookie, which would then be replaced.
        is_greeting = scope["path"].endswith("/_stcore/host-config")
        return await self.app(scope, receive, send_with_secret if is_greeting else send)


@asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    """Print and open the address with the token. At the end, write what is not yet on disk."""
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host, port = st.get_option("browser.serverAddress"), st.get_option("server.port")
    folder = f"/{st.get_option('server.baseUrlPath').strip('/')}/".replace("//", "/")
    address = f"{scheme}://{host}:{port}{folder}?token="
    print(f"  With your own files, for you alone: {address}{_token}\n", flush=True)
    if not st.get_option("server.headless"):
        _launch_tokens.add(launch := secrets.token_hex(24))
        threading.Thread(target=webbrowser.open, args=[address + launch], daemon=True).start()
    yield
    if keeper := sys.modules.get("milviz.ui.keeper"):
        keeper.flush()


def _without_token(request: Request) -> Response:
    """The same address, so that the token stays out of shared links and off the projector."""
    token, rest = request.query_params["token"], request.url.remove_query_params("token").query
    page = quote(request.url.path.rpartition("/")[2])
    response = RedirectResponse(f"./{page}{'?' * bool(rest)}{rest}", 303)
    is_launch = token in _launch_tokens and _comes_from_the_owner(request)
    if is_launch or _is_same(token, _token):
        _launch_tokens.discard(token)
        _set_cookie(response, request, *_owners_cookie(), 30 * _DAYS)
    return response


def _comes_from_the_owner(request: Request) -> bool:
    owner = psutil.Process().username()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            ends = process.net_connections("tcp") if process.username() == owner else ()
            if any(tuple(each.laddr) == request.client for each in ends):
                return True
    return False


@cache
def _owners_cookie() -> tuple[str, str]:
    """Its name and value. The value is kept in the workspace, so that it outlasts a restart."""
    key = secrets.token_hex(16)
    with suppress(OSError, ValueError):
        if root := workspace_root():
            root.mkdir(0o700, parents=True, exist_ok=True)
            descriptor = os.open(root / "owner-key", os.O_RDWR | os.O_CREAT, 0o600)
            with os.fdopen(descriptor, "r+") as file:
                found = os.fstat(descriptor)
                if os.name == "nt" or (found.st_uid == os.getuid() and not found.st_mode & 0o077):
                    if not (kept := file.read()):
                        file.write(key)
                    key = kept if _SECRET.fullmatch(kept) else key
    return f"milviz-owner-{hashlib.sha256(key.encode()).hexdigest()[:8]}", key


def _set_cookie(response: Response, request: Request, name: str, value: str, age: int) -> None:
    is_secure = "https" in (request.url.scheme, request.headers.get("X-Forwarded-Proto"))
    response.set_cookie(name, value, age, secure=is_secure, httponly=True, samesite="strict")


def _secret_or_new(cookie: str | None) -> str:
    return cookie if cookie and _SECRET.fullmatch(cookie) else secrets.token_hex(16)


def _is_same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest(str(given).encode(), secret.encode())
