"""What every request must pass: a host of our own, the page's own origin, the token, a size."""

import hashlib
import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zfd.bus.addresses import is_loopback
from zfd.core.toml import MAX_BYTES
from zfd.web.site import Access, is_exposed

SAFE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none';"
    " form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def session_cookie(token: str) -> tuple[str, str]:
    """Return the name and value of the cookie that stands for a token.

    Cookies are shared among a host's ports, so each token has a name of its own.
    """
    name, value = (
        hmac.new(token.encode(), use, hashlib.sha256).hexdigest() for use in (b"n", b"v")
    )
    return f"zfd-{name[:8]}", value


class Guard:
    """ASGI middleware. The page's own files hold no data, and need no token."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        names = [access.host, *access.hosts]
        if is_exposed(access):
            names += [socket.gethostname(), f"{socket.gethostname()}.local"]
        self._names = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFE_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_safely)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers, path = request.headers, request.scope["path"]
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(host):
            return 403, "the page does not go by this host name; a service takes http_hosts"
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return 403, "requests from other sites are refused"
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BYTES:
            return 413, f"a request states its length, of at most {MAX_BYTES // 10**6} MB"
        if path == "/" or path.startswith("/static/"):
            return None
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return 403, "requests from other sites are refused"
        if (token := self._access.token) is None:
            return None
        name, value = session_cookie(token)
        shown = (
            (headers.get("authorization"), f"Bearer {token}"),
            (request.cookies.get(name), value),
        )
        if any(hmac.compare_digest((given or "").encode(), due.encode()) for given, due in shown):
            return None
        return 401, "this page needs its token"

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in self._names or is_loopback(name):
                return "@" not in host
            # Only a name can be pointed at this machine by a stranger.
            return bool(ipaddress.ip_address(name)) and not is_loopback(self._access.host)
        except ValueError:
            return False
