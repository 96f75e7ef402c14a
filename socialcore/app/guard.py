"""Who may speak to the app: only its own page, in a browser that was given its link."""

import secrets
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from fastapi.requests import HTTPConnection
from fastapi.responses import PlainTextResponse

Message = MutableMapping[str, Any]
# Vue compiles the page's templates as it runs, which counts as `eval`.
_OWN_PAGE = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"
# A file in the folder may be the user's, so it never runs as part of the page.
_FILE = f"{_OWN_PAGE}; sandbox allow-scripts allow-downloads"
_REFUSAL = "Open the link that socialcore printed when it started. Each start has a new one."


class Guard:
    """Wraps the whole server, its sockets and its static files included."""

    def __init__(self, inner: Callable[..., Awaitable[None]], port: int) -> None:
        self.inner = inner
        self.token = secrets.token_urlsafe(24)
        self.link = f"http://127.0.0.1:{port}/?token={self.token}"
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._cookie = f"socialcore-{port}"

    def allows(self, request: HTTPConnection) -> bool:
        """Another Host is a site's name that was pointed here, and another Origin is its page."""
        host = request.headers.get("host")
        is_from_here = request.headers.get("origin") in (None, f"http://{host}")
        given = request.query_params.get("token") or request.cookies.get(self._cookie, "")
        has_token = secrets.compare_digest(given.encode(errors="replace"), self.token.encode())
        return host in self._hosts and is_from_here and has_token

    async def __call__(self, scope: Message, receive: Any, send: Any) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self._headers(scope["path"])]
            await send(message)

        if scope["type"] == "lifespan" or self.allows(HTTPConnection(scope)):
            await self.inner(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)

    def _headers(self, path: str) -> list[tuple[bytes, bytes]]:
        headers = {
            "content-security-policy": _FILE if path.startswith("/files/") else _OWN_PAGE,
            "cross-origin-resource-policy": "same-origin",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
        }
        if path == "/":
            headers["set-cookie"] = f"{self._cookie}={self.token}; HttpOnly; SameSite=Strict"
        return [(name.encode(), value.encode()) for name, value in headers.items()]
