"""The web server, which is waitress with one change.

Waitress keeps a large request body in a temporary file, and drops the connection if that file
cannot be written. The three classes here make waitress mark the request with a header instead, so
that a page can say what went wrong.
"""

import socket
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

THREADS = 8
# This header marks a request whose body could not be stored. `RefusalMiddleware` reads the header
# as "Body-Lost".
BODY_LOST = "BODY_LOST"


class Body(OverflowableBuffer):
    """A request's body. If the temporary folder fills up, the whole body is read and dropped."""

    def __init__(self, overflow: int, headers: Any) -> None:
        super().__init__(overflow)
        self.headers = headers

    def append(self, data: bytes) -> None:
        if BODY_LOST in self.headers:
            return
        try:
            super().append(data)
        except OSError:
            with suppress(OSError):
                self.close()
            self.buf = None
            self.headers[BODY_LOST] = "1"


class Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:  # Waitress makes this receiver if the request has a body.
            self.body_rcv.buf = Body(self.adj.inbuf_overflow, self.headers)


class Channel(HTTPChannel):
    parser_class = Parser


def serve(listener: socket.socket) -> None:
    proxy_options: dict[str, Any] = {}
    if settings.TRUSTED_PROXY:
        proxy_options = {
            "trusted_proxy": settings.TRUSTED_PROXY,
            "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
        }
    server: Any = create_server(
        get_internal_wsgi_application(),
        sockets=[listener],
        # The limit is high, because each open browser keeps a few connections alive.
        connection_limit=500,
        asyncore_use_poll=True,
        threads=THREADS,
        **proxy_options,
    )
    server.channel_class = Channel
    server.run()
