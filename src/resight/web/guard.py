"""Who may ask: only the holder of the printed link, from the app's own pages."""

import secrets
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
HEADERS = {
    "Cache-Control": "no-store",  # erased pictures must not linger in the browser
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; media-src blob:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, token: str, port: int) -> None:
        self._token, self._cookie = token, f"resight-{port}"
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in LOOPBACK_NAMES}

    async def __call__(self, request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        host = request.headers.get("host")
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This app answers only its own pages, on this machine.", 403, HEADERS)
        in_link = self._is_token(request.query_params.get("token", ""))
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not (in_link or self._is_token(bearer) or self._is_token(request.cookies.get(self._cookie, ""))):
            return PlainTextResponse("Open the link that 'resight serve' printed, with its token.", 401, HEADERS)
        response = await proceed(request)
        response.headers.update(HEADERS)
        if in_link:
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
        return response

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), self._token.encode())
