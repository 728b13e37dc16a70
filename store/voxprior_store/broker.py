"""Celery's transport, made to reach Redis exactly as the store does.

kombu reads a URL its own way: it rejects redis-py's options, and verifies no certificate.
"""

from typing import Any

from kombu.transport import redis as kombu_redis
from redis.connection import Connection, parse_url


class Channel(kombu_redis.Channel):
    # An acknowledgement that met a dead Redis would cost its slot for good. The sweeper already
    # publishes a lost message again, so none is sent.
    ack_emulation = False

    def _connparams(self, asynchronous: bool = False) -> dict[str, Any]:
        wanted = parse_url(self.connection.client.transport_options["url"])
        self.connection_class = wanted.pop("connection_class", Connection)
        defaults = super()._connparams(asynchronous)
        if "path" in wanted:
            defaults = self._filter_tcp_connparams(**defaults)
            del defaults["host"], defaults["port"]
        return dict(defaults | wanted)


class Transport(kombu_redis.Transport):
    Channel = Channel
