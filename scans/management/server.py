"""The web server."""

import socket
from typing import Any

import waitress
from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application
from django.urls import reverse
from waitress.task import ThreadedTaskDispatcher

THREADS = 8


class Dispatcher(ThreadedTaskDispatcher):
    """Health checks get threads of their own, as a frozen database holds all the others."""

    def __init__(self) -> None:
        super().__init__()
        self.set_thread_count(THREADS)
        self.health_path, self.for_health = reverse("health"), ThreadedTaskDispatcher()
        self.for_health.set_thread_count(2)

    def add_task(self, channel: Any) -> None:
        if getattr(channel.requests[0], "path", None) == self.health_path:
            self.for_health.add_task(channel)
        else:
            super().add_task(channel)


def serve(listener: socket.socket) -> None:
    proxy: dict[str, Any] = {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }
    waitress.serve(
        get_internal_wsgi_application(),
        sockets=[listener],
        # Each open browser keeps a few connections alive.
        connection_limit=500,
        asyncore_use_poll=True,
        _dispatcher=Dispatcher(),
        _quiet=True,
        **(proxy if settings.TRUSTED_PROXY else {}),
    )
